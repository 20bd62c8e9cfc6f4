"""The trellis, with a row for each state: max-product's scores, and sum-product's messages."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

import numpy as np

from pgm_pages._base.arrays import Floats, softmax
from pgm_pages.errors import require_whole
from pgm_pages.sequence.posterior import Posterior
from pgm_pages.views.arguments import expect
from pgm_pages.views.palette import ACCENT, FAINT, INK, MUTED, PAPER, state_colours, tint
from pgm_pages.views.picture import Picture, figure
from pgm_pages.views.shapes import (
    WIDTH,
    Box,
    Group,
    Line,
    Shape,
    Sketch,
    Text,
    arrow,
    dot,
    heading,
    stack,
)
from pgm_pages.views.steps import Steps
from pgm_pages.views.text_metrics import SMALL, chance, counted, distinct_names, text_width
from pgm_pages.views.windows import Window, pages_title, strips, window

COLUMNS = 6
MAX_ROWS = 14
MAX_MESSAGE_ROWS = 5
_ROW = 30
_WIDEST_GAP = 70
_LEAST_SHARE = 0.05


def trellis(posterior: Posterior, pages: Window = None) -> Picture:
    """Viterbi's table with its back-pointers, around the least certain page or over `pages`."""
    expect("trellis", posterior, Posterior)
    positions, model = window(posterior, pages, COLUMNS), posterior.model
    scores = posterior.log_best.to_numpy()
    best = [model.grammar.states.index(state) for state in posterior.state_path]
    seen = slice(max(positions.start - 1, 0), positions.stop)
    lead = (scores[seen] - scores[seen].max(axis=1, keepdims=True)).max(axis=0)
    lead[best[seen]] = np.inf
    rows = _leading(posterior, lead, max(MAX_ROWS, len(set(best[seen]))))
    shown = scores[positions][:, rows]
    grid = _Grid(posterior, positions, rows, _score(-np.abs(shown[np.isfinite(shown)]).max()))

    def column(t: int) -> Iterator[Shape]:
        reached = [state for state in rows if scores[t, state] > -np.inf]
        if t:
            sources = (scores[t - 1, :, None] + posterior.trellis.log_step(t)).argmax(axis=0)
            # Where two paths tie, show the one that was chosen.
            sources[best[t]] = best[t - 1]
            for state in sorted(reached, key=lambda state: state == best[t]):
                yield _pointer(grid, t, state, int(sources[state]), state == best[t])
        for state in rows:
            score, chosen = scores[t, state], state == best[t]
            text = _score(score) if state in reached else None
            yield grid.node(state, text, 0.5 * chosen, chosen, f"log δ = {score:.6g}")

    measure = "probability" if model.generative and model.evidence_weight == 1 else "score"
    note = (
        f"A node holds log δ, the log {measure} of the best path to that state. Its arrow points "
        "back to the state that this path came from, and the bold arrows trace the best path of "
        "all."
    )
    if np.isinf(shown).any():
        note += " A dot is a state that no path reaches."
    body = stack((grid.strip(strip, column) for strip in strips(positions, grid.columns)), 24)
    title = f"The max-product trellis, {pages_title(posterior, positions)}"
    return figure(title, body, note + grid.note)


def messages(posterior: Posterior, pages: Window = None, step: int | None = None) -> Picture:
    """The forward and backward messages, each scaled to sum to 1, and their product.

    With `step=n`, only the first n messages are filled in: the forward ones from left to right,
    and then the backward ones from right to left.
    """
    expect("messages", posterior, Posterior)
    positions, trellis = window(posterior, pages, COLUMNS), posterior.trellis
    order = [*(("α", t) for t in positions), *(("β", t) for t in reversed(positions))]
    if step is not None:
        require_whole("step", step, 0)
    sent = order[:step]
    logs = {"α": trellis.log_forward(), "β": trellis.log_backward()}
    logs["γ"] = logs["α"] + logs["β"]
    scaled = {kind: softmax(values) for kind, values in logs.items()}
    alpha, beta, gamma = (values[positions].max(axis=0) for values in scaled.values())
    rows = _leading(posterior, gamma + alpha / 2 + beta / 8, MAX_MESSAGE_ROWS)
    grid, evidence = _Grid(posterior, positions, rows, "<.001"), trellis.log_page()

    def column(kind: str, t: int) -> Iterator[Shape]:
        message = ("α" if kind == "α" else "β", t)
        latest = step is not None and sent[-1:] == [message]
        paint = ACCENT if step is None or latest else FAINT
        if message in sent and kind == "α" and t > positions.start:
            terms = logs["α"][t - 1] + trellis.log_step(t).T
            yield from _terms(grid, softmax(terms), scaled["α"][t], True, paint)
        if message in sent and kind == "β" and t + 1 < positions.stop:
            terms = trellis.log_step(t + 1) + evidence[t + 1] + logs["β"][t + 1]
            yield from _terms(grid, softmax(terms), scaled["β"][t], False, paint)
        for state in rows:
            value, logarithm = scaled[kind][t, state], logs[kind][t, state]
            text = chance(max(value, 1e-300)) if logarithm > -np.inf else None
            tip = f"log {kind} = {logarithm:.6g}, unscaled"
            known = message in sent
            yield (
                grid.node(state, text, 0.6 * value, latest, tip) if known else grid.node(state, "")
            )

    titles = {
        "α": "Forward: α ∝ P(the pages so far, the state)",
        "β": "Backward: β ∝ P(the pages after | the state)",
        "γ": "Posterior: γ ∝ α β",
    }
    panels = [
        stack([heading(title), grid.strip(strip, partial(column, kind), ends=False)], 2)
        for strip in strips(positions, grid.columns)
        for kind, title in titles.items()
    ]
    note = (
        "Each column is scaled to sum to 1. An arrow is a term of the sum at its tip, and is "
        f"thicker the larger its share; shares under {_LEAST_SHARE:.0%} have none. "
        "A dot is exactly 0."
    )
    title = f"Sum-product messages, {pages_title(posterior, positions)}"
    if step is not None:
        title += f": step {len(sent)} of {len(order)}"
    return figure(title, stack(panels, 12), note + grid.note)


def _leading(posterior: Posterior, lead: Floats, most: int) -> list[int]:
    """The states with the highest `lead`, from the earliest in a document to the latest."""
    chosen = np.argsort(-lead, stable=True)[:most]
    order = Steps.of(posterior.model.grammar, collapse=False).node
    return sorted(chosen[lead[chosen] > -np.inf].tolist(), key=order.__getitem__)


class _Grid:
    """Where the nodes go. A column's shapes are placed from the left edge of its nodes."""

    def __init__(
        self, posterior: Posterior, positions: range, rows: list[int], widest: str
    ) -> None:
        grammar, self.pages = posterior.model.grammar, posterior.pages
        self.names = list(distinct_names(grammar.states, 150).values())
        self.colours = state_colours(grammar)
        self.level = {state: 20 + _ROW * (row + 0.5) for row, state in enumerate(rows)}
        self.left = max(text_width(self.names[state]) for state in rows) + 12
        headings = (text_width(f"page {page}", SMALL) for page in self.pages[positions])
        self.width = max(text_width(widest, SMALL) + 14, *headings)
        room = WIDTH - self.left
        self.columns = min(max(int(room / (self.width + 44)), 1), len(positions))
        self.gap = min(room / self.columns - self.width, _WIDEST_GAP)
        hidden = len(grammar.states) - len(rows)
        self.note = f" Not shown: {counted(hidden, 'less probable state')}." if hidden else ""
        self.first = positions.start

    def strip(
        self, positions: range, column: Callable[[int], Iterable[Shape]], ends: bool = True
    ) -> Sketch:
        """`ends` leaves room for arrows from the page before the first."""
        pitch = self.width + self.gap
        start = self.left + (self.gap if positions[0] > (0 if ends else self.first) else 0)
        sketch = Sketch(start + pitch * len(positions) - self.gap, 20 + _ROW * len(self.level))
        for state, y in self.level.items():
            sketch.add(Text(self.left - 12, y, self.names[state], anchor="end"))
        for place, t in enumerate(positions):
            page = Text(self.width / 2, 8, f"page {self.pages[t]}", SMALL, MUTED, "middle")
            sketch.add(Group([page, *column(t)], start + pitch * place))
        return sketch

    def node(
        self, state: int, text: str | None, shade: float = 0, bold: bool = False, tip: str = ""
    ) -> Shape:
        """A dot if `text` is None, and a faint outline if it is empty."""
        y, colour = self.level[state], self.colours[state] if text else FAINT
        if text is None:
            return dot(self.width / 2, y, 2, FAINT)
        fill = tint(colour, shade) if shade else PAPER
        box = Box(0, y - 10, self.width, 20, fill, colour, 2.4 if bold else 1, 10)
        label = Text(self.width / 2, y, text, SMALL, INK, "middle")
        return Group([box, label], tip=f"{self.names[state]}: {tip}") if text else box


def _pointer(grid: _Grid, t: int, state: int, source: int, best: bool) -> Shape:
    start = (0, grid.level[state])
    if source not in grid.level:
        return Line([start, (-14, start[1])], FAINT, dashed=True)
    paint = (INK, 2.4) if best else (tint(MUTED, 0.7), 1.0)
    ends = {"class": "pointer", "data-from": f"{t} {state}", "data-to": f"{t - 1} {source}"}
    return arrow(start, (-grid.gap, grid.level[source]), *paint)._replace(attributes=ends)


def _terms(
    grid: _Grid, shares: Floats, sums: Floats, forward: bool, colour: str
) -> Iterator[Shape]:
    """Arrows into a column. `shares[i, j]` is how much of state i's sum comes from state j."""
    tail, tip = (-grid.gap, 0.0) if forward else (grid.width + grid.gap, grid.width)
    for state, y in grid.level.items():
        # A message that rounds to nothing has pale arrows.
        paint = colour if sums[state] >= 0.005 else tint(FAINT, 0.6)
        for other, level in grid.level.items():
            if (share := shares[state, other]) >= _LEAST_SHARE:
                term = arrow((tail, level), (tip, y), paint, 0.5 + 2 * share)
                yield term._replace(tip=f"{share:.0%} of the sum", attributes={"class": "term"})


def _score(value: float) -> str:
    return f"{value:z.{2 if abs(value) < 100 else 1}f}".replace("-", "−")
