"""The unrolled network, a column for each page, with the posteriors drawn in its nodes."""

from collections.abc import Hashable, Iterator, Sequence

import numpy as np

from pgm_pages._base.arrays import Floats
from pgm_pages.sequence.posterior import Posterior
from pgm_pages.views.arguments import expect
from pgm_pages.views.cards import card, card_height, label_room, top_bars
from pgm_pages.views.palette import INK, MUTED, SHADE, colours, state_colours
from pgm_pages.views.picture import Picture, figure
from pgm_pages.views.shapes import Box, Line, Shape, Sketch, Text, arrow, stack
from pgm_pages.views.text_metrics import SMALL, distinct_names
from pgm_pages.views.windows import Window, pages_title, strips, window

COLUMNS = 5
TOP_BARS = 3
_CARD = 150
_PITCH = 170
_EDGE = 23
"""Room on either side for the arrows from and to the rest of the chain."""
_DROP = 24


def unrolled(posterior: Posterior, pages: Window = None) -> Picture:
    """The network of `model.unroll`, over five pages around the least certain, or over `pages`.

    `pages` is one page to centre on, or a range of them.
    """
    expect("unrolled", posterior, Posterior)
    positions, network = window(posterior, pages, COLUMNS), _Network(posterior)
    note = (
        "X is the grammar's state and C its category; their bars are the highest posterior "
        "probabilities. Shaded nodes are observed, and their bars are the highest likelihoods, "
        "relative to the best: D is the page itself"
    )
    if network.opening is not None:
        note += "; H is the evidence, such as a heading, on which part opens at a step"
    if posterior.known is not None and posterior.known[positions].any():
        note += "; L is what you said of the page"
    if posterior.model.switch or posterior.model.grammar.host is not None:
        note += ". The nodes of parts and of section starts are left out: see `structure`"
    # A step's node hangs between two pages, so it needs both in one row.
    rows = strips(positions, COLUMNS, overlap=int(network.opening is not None))
    body = stack(map(network.strip, rows), 24)
    return figure(f"The unrolled network, {pages_title(posterior, positions)}", body, f"{note}.")


class _Network:
    def __init__(self, posterior: Posterior) -> None:
        self.posterior, self.grammar = posterior, posterior.model.grammar
        self.page, self.opening = posterior.model.evidence(posterior.scores)
        palette = colours(self.grammar.categories)
        painted = [palette[name] for name in self.grammar.categories]
        self.categories = _keys(self.grammar.categories, painted)
        self.states = _keys(self.grammar.states, state_colours(self.grammar))
        self.rows = min(TOP_BARS, len(self.states))
        self.height = card_height(self.rows)

    def strip(self, positions: range) -> Sketch:
        sketch = Sketch(2 * _EDGE + _PITCH * (len(positions) - 1) + _CARD, 0)
        known = self.posterior.known
        has_headings = self.opening is not None and len(positions) > 1
        has_known = known is not None and known[positions].any()
        layers = ["X", "C", *["H"] * has_headings, "D", *["L"] * bool(has_known)]
        ends = self.grammar.has_end and positions.stop == len(self.posterior.pages)
        tops = {
            kind: (38 if ends else 22) + row * (self.height + _DROP)
            for row, kind in enumerate(layers)
        }
        sketch.height = tops[layers[-1]] + self.height + 1
        for column, t in enumerate(positions):
            left = _EDGE + _PITCH * column
            sketch.add(*self._column(t, left, tops))
            if column and self.opening is not None:
                sketch.add(*self._heading(t, self.opening[t], left, tops))
        sketch.add(*self._closing(positions[-1], sketch, tops["X"]))
        return sketch

    def _column(self, t: int, left: float, tops: dict[str, float]) -> Iterator[Shape]:
        posterior, middle, level = self.posterior, left + _CARD / 2, tops["X"] + self.height / 2
        yield Text(
            middle, tops["X"] - 12, f"page {posterior.pages[t]}", colour=MUTED, anchor="middle"
        )
        if t:
            yield arrow((left - _PITCH + _CARD, level), (left, level))
        yield self._node("X", t, left, tops, self.states, posterior.state_marginals.to_numpy()[t])
        yield self._node("C", t, left, tops, self.categories, posterior.marginals.to_numpy()[t])
        yield arrow((middle, tops["X"] + self.height), (middle, tops["C"]))
        likelihoods = np.exp(self.page[t] - self.page[t].max())
        if posterior.model.tied:
            yield self._node("D", t, left, tops, self.categories, likelihoods)
            yield arrow((middle, tops["C"] + self.height), (middle, tops["D"]))
        else:
            yield self._node("D", t, left, tops, self.states, likelihoods)
            yield from self._around(left, tops["X"], tops["D"], 6)
        if posterior.known is not None and posterior.known[t].any():
            said = np.exp(posterior.known[t] - posterior.known[t].max())
            of_states = len(said) > len(self.categories)
            yield self._node(
                "L", t, left, tops, self.states if of_states else self.categories, said
            )
            if of_states:
                yield from self._around(left, tops["X"], tops["L"], 6)
            elif "H" in tops:
                # Between two steps' nodes there is only the lane down the middle.
                fork = tops["D"] - 16
                yield Line(
                    [(middle - 5, tops["C"] + self.height), (middle - 5, fork), (left - 13, fork)],
                    INK,
                    1.2,
                )
                yield from self._down_the_side(left, fork, tops["L"], 13)
            else:
                yield from self._around(left, tops["C"], tops["L"], 13)

    def _node(
        self,
        kind: str,
        t: int,
        left: float,
        tops: dict[str, float],
        keys: Sequence[tuple[str, str]],
        values: Floats,
    ) -> Shape:
        bars = top_bars(values, self.rows, keys.__getitem__)
        aside = {"X": "state", "C": "category", "D": "page", "H": "opening", "L": "known"}[kind]
        node = card(f"{kind}_{t + 1}", aside, bars, _CARD, self.rows, observed=kind not in "XC")
        return node._replace(x=left, y=tops[kind])

    def _heading(
        self, t: int, opening: Floats, left: float, tops: dict[str, float]
    ) -> Iterator[Shape]:
        scores = np.append(0.0, opening)
        keys, between = [("no change", MUTED), *self.categories], left - _PITCH / 2
        yield self._node("H", t, between, tops, keys, np.exp(scores - scores.max()))
        middle, bottom = between + _CARD / 2, tops["C"] + self.height
        for side in (-1, 1):
            yield arrow((middle + 40 * side, bottom), (middle + 22 * side, tops["H"]))

    def _around(self, left: float, source: float, target: float, lane: float) -> Iterator[Shape]:
        """An arrow that passes the nodes between its ends."""
        start = source + self.height - 14
        yield Line([(left, start), (left - lane, start)], INK, 1.2)
        yield from self._down_the_side(left, start, target, lane)

    def _down_the_side(
        self, left: float, start: float, target: float, lane: float
    ) -> Iterator[Shape]:
        yield Line(
            [(left - lane, start), (left - lane, target - 14), (left + 24, target - 14)], INK, 1.2
        )
        yield arrow((left + 24, target - 14), (left + 24, target))

    def _closing(self, t: int, sketch: Sketch, top: float) -> Iterator[Shape]:
        level, right = top + self.height / 2, sketch.width - _EDGE
        if t + 1 < len(self.posterior.pages):
            yield arrow((right, level), (right + _PITCH - _CARD, level))
        elif self.grammar.has_end:
            yield arrow((right - 12, top), (right - 12, top - 16))
            yield Box(right - 30, top - 36, 36, 20, SHADE, INK, 1.2, 8)
            yield Text(right - 12, top - 26, "End", anchor="middle", bold=True)


def _keys(names: Sequence[Hashable], painted: Sequence[str]) -> list[tuple[str, str]]:
    labels = distinct_names(names, label_room(_CARD), SMALL)
    return list(zip(labels.values(), painted, strict=True))
