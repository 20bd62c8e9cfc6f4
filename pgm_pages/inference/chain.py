"""A hidden chain, and the evidence that it receives."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pgm_pages._base.arrays import Bools, Floats, Ints, log, offsets_of

MAX_OPENING = 100.0
"""The largest size of step evidence, in nats, for which the scaled recursions are exact."""

BAND = 4
"""How many states' messages a step adds up side by side, in registers."""


class Evidence(NamedTuple):
    """What the pages say, on a log scale."""

    page: Floats
    """(T, K): the log-likelihood of each page given its category; or (T, S), given its state."""
    opening: Floats | None = None
    """(T, K): added where page t is in a part of category k and the page before is in another."""

    def weighted(self, weight: float) -> "Evidence":
        if weight == 1:
            return self
        if weight == 0:
            return Evidence(np.zeros_like(self.page))
        if self.opening is None:
            return Evidence(weight * self.page)
        return Evidence(weight * self.page, (weight * self.opening).clip(-MAX_OPENING, MAX_OPENING))


class Edges(NamedTuple):
    """A sparse matrix by bands of target states.

    Band b has the entries `offsets[b]` up to `offsets[b + 1]`. An entry is a source, with a row
    of `values` that gives its weight to each target of the band.
    """

    offsets: Ints
    sources: Ints
    values: Floats

    @classmethod
    def of(cls, matrix: Floats, width: int = BAND, logs: bool = False) -> "Edges":
        padded = np.pad(matrix, [(0, 0), (0, -len(matrix) % width)])
        bands = padded.reshape(len(matrix), -1, width).transpose(1, 0, 2)
        stored = np.asarray(bands.any(axis=2))
        values = bands[stored].ravel()
        return cls(
            offsets_of(stored.sum(axis=1)).astype(np.uint64),
            stored.nonzero()[1].astype(np.uint64),
            log(values) if logs else values,
        )


class Moves(NamedTuple):
    """Transitions, split so that a step costs by the edges and step evidence is one factor."""

    within: Edges
    """Between two states of one part."""
    across: Edges
    """To another part, where more probable than the floor."""
    floor: Floats
    """(S,): the least that each state gives to every state of the other parts. A smoothed
    grammar's prior is all in here. Empty where it would save no work."""
    by_part: Ints
    """The states, sorted by their parts."""


@dataclass(frozen=True, eq=False)
class Chain:
    """P(x_1..x_T, stop) = start[x_1] * prod_t transitions[x_t, x_t+1] * end[x_T]."""

    start: Floats
    transitions: Floats
    end: Floats
    category: Ints
    """Each state's category: 0, 1, ... K - 1 in order, each at least once."""
    host: Ints | None = None
    """`part`, if any state interrupts another category, as a plate does a chapter."""

    @property
    def part(self) -> Ints:
        """The category of the part of the document that each state is in: mostly, its own."""
        return self.category if self.host is None else self.host

    @cached_property
    def changes(self) -> Bools:
        """(S, S): whether a step leaves its part."""
        return np.asarray(self.part[:, None] != self.part)

    @cached_property
    def first_states(self) -> Ints:
        """(K,): where each category's run of states begins."""
        return np.flatnonzero(np.diff(self.category, prepend=-1))

    def by_category(self, probabilities: Floats) -> Floats:
        """Sum (..., S) to (..., K), without letting rounding pass 1."""
        if len(self.first_states) == len(self.category):
            return probabilities
        return np.minimum(np.add.reduceat(probabilities, self.first_states, axis=-1), 1)

    def by_part(self, probabilities: Floats) -> Floats:
        """Sum (..., S) to (..., K), counting each state to its part."""
        if self.host is None:
            return self.by_category(probabilities)
        return np.asarray(probabilities @ np.eye(len(self.first_states))[self.host])

    def columns(self, width: int) -> Ints:
        """Each state's column in an array that has one per state, or else one per category."""
        return np.arange(width) if width == len(self.category) else self.category

    @cached_property
    def excerpt(self) -> "Chain":
        """The chain for some pages out of a document: any state may be the first or the last."""
        states = len(self.start)
        independent = (self.transitions == self.start).all()
        start = self.start if independent else np.full(states, 1 / states)
        return replace(self, start=start, end=np.ones(states))

    @cached_property
    def reversed(self) -> "Chain":
        return Chain(self.end, self.transitions.T, self.start, self.category, self.host)

    @cached_property
    def log_incoming(self) -> Edges:
        """Every transition, one target at a time."""
        return Edges.of(self.transitions, width=1, logs=True)

    @cached_property
    def sum_moves(self) -> Moves:
        within, _, excess, floor = self._split
        return Moves(Edges.of(within), Edges.of(excess), floor, self._by_part)

    @cached_property
    def sum_moves_backwards(self) -> Moves:
        within, _, excess, floor = self._split
        return Moves(Edges.of(within.T), Edges.of(excess.T), floor, self._by_part)

    @cached_property
    def max_moves(self) -> Moves:
        """On a log scale. An edge competes with the floor and so, unlike in a sum, includes it."""
        within, across, _, floor = self._split
        return Moves(
            Edges.of(within, logs=True), Edges.of(across, logs=True), log(floor), self._by_part
        )

    @cached_property
    def plain_max_moves(self) -> Moves:
        """With no evidence on the steps, one pass can take all the edges."""
        within, across, _, floor = self._split
        no_bands = Edges(np.zeros(1, np.uint64), np.empty(0, np.uint64), np.empty(0))
        return Moves(no_bands, Edges.of(within + across, logs=True), log(floor), self._by_part)

    @cached_property
    def _by_part(self) -> Ints:
        return np.argsort(self.part, kind="stable").astype(np.uint64)

    @cached_property
    def _split(self) -> tuple[Floats, Floats, Floats, Floats]:
        """Edges within parts; those across, with the floor and without it; the floor."""
        within, across = self.transitions * ~self.changes, self.transitions * self.changes
        floor = self.transitions.min(axis=1, where=self.changes, initial=1.0)
        excess = np.maximum(across - floor[:, None], 0)
        if 2 * np.count_nonzero(excess) >= np.count_nonzero(across):
            return within, across, across, np.empty(0)
        return within, across * (excess > 0), excess, floor
