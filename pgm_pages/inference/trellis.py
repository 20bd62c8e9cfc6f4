"""A chain unrolled over the pages of some documents, and the questions that it answers."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pgm_pages._base.arrays import Floats, Ints, log, softmax
from pgm_pages.inference import kernels
from pgm_pages.inference.chain import Chain, Evidence, Moves

_NOTHING = np.empty((0, 0))


class NoPathError(Exception):
    """Every path has probability zero. The layer that knows the names turns this into words."""

    def __init__(self, page: int, at_end: bool, reached: Ints) -> None:
        super().__init__(page, at_end, reached)
        self.page = page
        """The first page that no path reaches or, with `at_end`, on which none may stop."""
        self.at_end = at_end
        self.reached = reached
        """The last states that paths did reach; none, before a first page."""


class Path(NamedTuple):
    states: Ints
    log_probability: Floats
    """For each document, of its best path and its evidence together."""


class Expectations(NamedTuple):
    marginals: Floats
    """(T, S): P(X_t | all the evidence)."""
    log_likelihood: Floats
    """For each document."""
    transitions: Floats
    """(S, S): how often each step is expected to be taken, if asked for."""
    openings: Floats
    """(T, K): the probability that a part of category k begins on page t, if asked for."""


class Messages(NamedTuple):
    scaled: Floats
    """(T, S): log forward messages, less their maximum."""
    shifts: Floats
    """(T,): what was taken off at each page."""
    closing: Floats
    """(documents, S): the last scaled messages, with the end factor."""
    beliefs: Floats
    arrivals: Floats


@dataclass(frozen=True, eq=False)
class Trellis:
    """Documents end to end: document d is pages `offsets[d]` up to `offsets[d + 1]`.

    >>> rain = Chain(np.array([.5, .5]), np.array([[.7, .3], [.3, .7]]), np.ones(2), np.arange(2))
    >>> two_umbrellas = Evidence(np.log([[.9, .2], [.9, .2]]))
    >>> trellis = Trellis(rain, two_umbrellas, np.array([0, 2]))
    >>> np.exp(trellis.log_forward())
    array([[0.45  , 0.1   ],
           [0.3105, 0.041 ]])
    >>> trellis.sum_product().marginals.round(3)
    array([[0.883, 0.117],
           [0.883, 0.117]])
    """

    chain: Chain
    evidence: Evidence
    offsets: Ints

    def given(self, known: Floats | None) -> "Trellis":
        """The trellis with more evidence on the pages' categories, (T, K), or states, (T, S)."""
        if known is None:
            return self
        page = self.evidence.page
        if page.shape != known.shape:
            page, known = self.log_page(), known[:, self.chain.columns(known.shape[1])]
        page = page + known
        return replace(self, evidence=self.evidence._replace(page=page))

    def sum_product(self, transitions: bool = False, openings: bool = False) -> Expectations:
        """Belief propagation; on request, with the expected transitions or openings."""
        chain, messages = self.chain, self.forward()
        marginals = messages.beliefs
        marginals[self.offsets[1:] - 1] = softmax(messages.closing)
        counts = np.zeros(chain.transitions.shape) if transitions else _NOTHING
        stays = np.zeros((len(marginals), len(chain.first_states))) if openings else _NOTHING
        kernels.smooth(
            chain.sum_moves_backwards,
            chain.log_incoming,
            np.require(chain.transitions, float, ["C", "W"]),
            chain.part,
            self._opening,
            self.offsets,
            messages.scaled,
            messages.arrivals,
            marginals,
            counts,
            stays,
        )
        # Rounding can leave a certain state a hair above 1.
        np.minimum(marginals, 1, out=marginals)
        opens = np.maximum(chain.by_part(marginals) - stays, 0) if openings else _NOTHING
        return Expectations(marginals, self._log_totals(messages), counts, opens)

    def max_product(self) -> Path:
        """The most probable sequence of states (Viterbi)."""
        chain, messages = self.chain, self.forward(maximise=True)
        states = np.empty(self.offsets[-1], np.int64)
        states[self.offsets[1:] - 1] = messages.closing.argmax(axis=1)
        kernels.trace_back(
            chain.log_incoming, chain.part, self._opening, self.offsets, messages.scaled, states
        )
        return Path(states, self._shift_totals(messages) + messages.closing.max(axis=1))

    def forward(self, maximise: bool = False) -> Messages:
        """The forward pass. Raises `NoPathError` if a document is impossible."""
        chain = self.chain
        page = np.require(self.evidence.page, float, ["C", "W"])
        scaled, shifts = np.empty((len(page), len(chain.start))), np.empty(len(page))
        beliefs = _NOTHING if maximise else np.empty_like(scaled)
        arrivals = _NOTHING if maximise else np.empty_like(scaled)
        stuck = kernels.forward(
            log(chain.start),
            self._max_moves if maximise else chain.sum_moves,
            chain.log_incoming,
            chain.part,
            chain.columns(page.shape[1]),
            page,
            self._opening,
            self.offsets,
            maximise,
            scaled,
            shifts,
            beliefs,
            arrivals,
        )
        last = self.offsets[1:] - 1
        closing = scaled[last if stuck < 0 else last[last < stuck]] + log(chain.end)
        unfinished = np.flatnonzero(closing.max(axis=1) == -np.inf)
        if unfinished.size:
            final = int(last[unfinished[0]])
            raise NoPathError(final, True, np.flatnonzero(scaled[final] > -np.inf))
        if stuck >= 0:
            before = np.empty(0) if stuck in self.offsets else scaled[stuck - 1]
            raise NoPathError(stuck, False, np.flatnonzero(before > -np.inf))
        return Messages(scaled, shifts, closing, beliefs, arrivals)

    def log_page(self) -> Floats:
        """(T, S): the page evidence for each state."""
        page = self.evidence.page
        return page[:, self.chain.columns(page.shape[1])]

    @cached_property
    def log_entering(self) -> Floats:
        """(T, S): the evidence on a step into each state, for the steps in `chain.changes`."""
        entering = np.zeros((self.offsets[-1], len(self.chain.start)))
        if self.evidence.opening is not None:
            entering[1:] = self.evidence.opening[1:, self.chain.part]
        return entering

    def log_step(self, t: int) -> Floats:
        """(S, S): the transition into page t, with the evidence on that step."""
        return np.asarray(log(self.chain.transitions) + self.chain.changes * self.log_entering[t])

    def log_forward(self, maximise: bool = False) -> Floats:
        """(T, S) for one document: log P(evidence up to t, X_t), or that of the best path."""
        messages = self.forward(maximise)
        return np.asarray(messages.scaled + messages.shifts.cumsum()[:, None])

    def log_backward(self) -> Floats:
        """(T, S) for one document: log P(evidence after t, the end | X_t)."""
        messages = self._reversed().forward()
        arrivals = messages.arrivals[1:]
        log_arrivals = np.log(arrivals, out=arrivals.copy(), where=arrivals > 0)
        shifts = messages.shifts.cumsum()[:-1, None]
        unscaled = np.vstack([log(self.chain.end), log_arrivals + shifts])
        return np.asarray(unscaled[::-1] - np.roll(self.log_entering, -1, axis=0))

    def log_onward(self, maximise: bool = False) -> Floats:
        """(T, S): `log_backward` with page t's own evidence, or that of the best path onward."""
        return np.asarray(self._reversed().log_forward(maximise)[::-1] - self.log_entering)

    def log_likelihood(self) -> Floats:
        """For each document, by the forward pass alone."""
        return self._log_totals(self.forward())

    def posterior_step(self, t: int, onward: Floats) -> Floats:
        """(S, S): P(X_t | X_t-1, all the evidence), given `log_onward()`.

        A state that cannot occur stays where it is.
        """
        step = softmax(self.log_step(t) + onward[t])
        return np.asarray(step + np.diag(~step.any(axis=1)))

    def _reversed(self) -> "Trellis":
        """One document from its last page to its first.

        Evidence for *entering* a part is evidence for being in it, less the same for staying
        in it, and staying has no direction.
        """
        entering, opening = self.log_entering, self.evidence.opening
        if opening is not None:
            opening = np.roll(opening, -1, axis=0)[::-1]
        page = self.log_page() + entering - np.roll(entering, -1, axis=0)
        chain = replace(self.chain.reversed, end=np.ones(len(self.chain.start)))
        return Trellis(chain, Evidence(page[::-1], opening), self.offsets)

    def _log_totals(self, messages: Messages) -> Floats:
        closing = np.logaddexp.reduce(messages.closing, axis=1)
        return np.asarray(self._shift_totals(messages) + closing)

    @property
    def _opening(self) -> Floats:
        opening = self.evidence.opening
        return _NOTHING if opening is None else np.require(opening, float, ["C", "W"])

    @property
    def _max_moves(self) -> Moves:
        return self.chain.plain_max_moves if self.evidence.opening is None else self.chain.max_moves

    def _shift_totals(self, messages: Messages) -> Floats:
        return np.add.reduceat(messages.shifts, self.offsets[:-1])
