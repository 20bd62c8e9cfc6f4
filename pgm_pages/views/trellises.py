"""The max-product trellis: each state's best score on each page, and where it came from."""

from collections.abc import Iterator

import numpy as np

from pgm_pages._base.arrays import Ints
from pgm_pages.sequence.posterior import Posterior
from pgm_pages.views.palette import FAINT, INK, MUTED, PAPER, colours, tint
from pgm_pages.views.picture import Picture, figure
from pgm_pages.views.shapes import WIDTH, Box, Group, Line, Shape, Sketch, Text, arrow, dot, stack
from pgm_pages.views.steps import Steps
from pgm_pages.views.text_metrics import SMALL, counted, distinct_names, text_width
from pgm_pages.views.windows import Window, pages_title, strips, window

COLUMNS = 6
MAX_ROWS = 14
_ROW = 30
_WIDEST_GAP = 70


def trellis(posterior: Posterior, pages: Window = None) -> Picture:
    """Viterbi's table with its back-pointers, around the least certain page or over `pages`."""
    positions = window(posterior, pages, COLUMNS)
    table = _Table(posterior, positions)
    model = posterior.model
    measure = "probability" if model.generative and model.evidence_weight == 1 else "score"
    note = (
        f"A node holds log δ, the log {measure} of the best path to that state. Its arrow points "
        "back to the state that this path came from, and the bold arrows trace the best path of "
        "all."
    )
    if np.isinf(table.scores[positions][:, table.rows]).any():
        note += " A dot is a state that no path reaches."
    if hidden := len(model.grammar.states) - len(table.rows):
        note += f" Not shown: {counted(hidden, 'state')}, unreachable or the least probable."
    body = stack(map(table.strip, strips(positions, table.columns)), 24)
    return figure(f"The max-product trellis, {pages_title(posterior, positions)}", body, note)


class _Table:
    def __init__(self, posterior: Posterior, positions: range) -> None:
        self.posterior, grammar = posterior, posterior.model.grammar
        self.scores = posterior.log_best.to_numpy()
        self.best = np.array([grammar.states.index(state) for state in posterior.state_path])
        self.rows = self._rows(positions)
        self.names = list(distinct_names(grammar.states, 150).values())
        palette = colours(grammar.categories)
        self.colours = [palette[grammar.categories[category]] for category in grammar.category]
        self.left = max(text_width(self.names[state]) for state in self.rows) + 12
        shown = self.scores[positions][:, self.rows]
        self.node = text_width(_score(-np.abs(shown[np.isfinite(shown)]).max()), SMALL) + 14
        headings = (text_width(f"page {page}", SMALL) for page in posterior.pages[positions])
        self.node = max(self.node, *headings)
        room = WIDTH - self.left
        self.columns = min(max(int(room / (self.node + 44)), 1), len(positions))
        self.gap = min(room / self.columns - self.node, _WIDEST_GAP)

    def _rows(self, positions: range) -> Ints:
        """The path's states and their closest rivals, from the earliest to the latest."""
        scores = self.scores[max(positions.start - 1, 0) : positions.stop]
        lead = (scores - scores.max(axis=1, keepdims=True)).max(axis=0)
        lead[self.best[max(positions.start - 1, 0) : positions.stop]] = np.inf
        chosen = np.argsort(-lead, stable=True)[: max(MAX_ROWS, np.isposinf(lead).sum())]
        chosen = chosen[lead[chosen] > -np.inf]
        order = Steps.of(self.posterior.model.grammar, collapse=False).node
        return np.asarray(chosen[np.argsort(order[chosen])])

    def strip(self, positions: range) -> Sketch:
        pitch = self.node + self.gap
        start = self.left + (self.gap if positions[0] else 0)
        sketch = Sketch(start + pitch * len(positions) - self.gap, 20 + _ROW * len(self.rows))
        level = {state: 20 + _ROW * (row + 0.5) for row, state in enumerate(self.rows.tolist())}
        for state, y in level.items():
            sketch.add(Text(self.left - 12, y, self.names[state], anchor="end"))
        for column, t in enumerate(positions):
            left, page = start + pitch * column, self.posterior.pages[t]
            sketch.add(Text(left + self.node / 2, 8, f"page {page}", SMALL, MUTED, "middle"))
            sketch.add(*self._pointers(t, left, level))
            sketch.add(*(self._node(t, state, left, y) for state, y in level.items()))
        return sketch

    def _node(self, t: int, state: int, left: float, y: float) -> Shape:
        score, colour, middle = self.scores[t, state], self.colours[state], left + self.node / 2
        if score == -np.inf:
            return dot(middle, y, 2, FAINT)
        fill, weight = (tint(colour, 0.5), 2.4) if state == self.best[t] else (PAPER, 1.0)
        box = Box(left, y - 10, self.node, 20, fill, colour, weight, 10)
        text = Text(middle, y, _score(score), SMALL, INK, "middle")
        return Group([box, text], tip=f"{self.names[state]}: log δ = {score:.6g}")

    def _pointers(self, t: int, left: float, level: dict[int, float]) -> Iterator[Shape]:
        if not t:
            return
        sources = (self.scores[t - 1, :, None] + self.posterior.trellis.log_step(t)).argmax(axis=0)
        # Where two paths tie, show the one that was chosen.
        sources[self.best[t]] = self.best[t - 1]
        reached = [state for state in level if self.scores[t, state] > -np.inf]
        for state in sorted(reached, key=lambda state: bool(state == self.best[t])):
            start, source = (left, level[state]), int(sources[state])
            if source not in level:
                yield Line([start, (left - 14, level[state])], FAINT, dashed=True)
                continue
            paint = (INK, 2.4) if state == self.best[t] else (tint(MUTED, 0.7), 1.0)
            ends = {"class": "pointer", "data-from": f"{t} {state}", "data-to": f"{t - 1} {source}"}
            pointer = arrow(start, (left - self.gap, level[source]), *paint)
            yield pointer._replace(attributes=ends)


def _score(value: float) -> str:
    return f"{value:z.{2 if abs(value) < 100 else 1}f}".replace("-", "−")
