"""Page-by-category maps: a row for each category, in which a bar's height is a probability."""

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from pgm_pages._base.arrays import Floats, Ints
from pgm_pages.documents.known import Known
from pgm_pages.documents.labels import LabelMatcher, as_category, is_missing
from pgm_pages.documents.table import UNNAMED_DOCUMENT
from pgm_pages.sequence.posterior import Posterior
from pgm_pages.views.arguments import expect
from pgm_pages.views.axes import ticks
from pgm_pages.views.palette import ALERT, FAINT, INK, MUTED, PAPER, WASH, colours, tint
from pgm_pages.views.picture import Picture, figure
from pgm_pages.views.shapes import WIDTH, Box, Group, Line, Shape, Sketch, Text, dot, flow, stack
from pgm_pages.views.text_metrics import SMALL, chance, counted, distinct_names, shorten, text_width
from pgm_pages.views.windows import Window, pages_title, strips, window

MAX_ROWS = 16
"""Unless the labels, given or true, need more."""
PAGES_AROUND_ONE = 21
PAGES_PER_BAND = 360
MAX_BANDS = 8
"""A longer document has several pages to a column, which shows their highest probability."""
_VISIBLE = 0.02
_HEADING = 26
_GUTTER = 16
_ROOM_FOR_FIGURES = 33
_WIDEST_PAGE = 72


class _Panel(NamedTuple):
    title: str
    probabilities: Floats
    """(pages, categories)."""
    labels: Ints
    known: np.ndarray
    """The pages of which the user said something."""


def posterior_map(posterior: Posterior, truth: Known = None, pages: Window = None) -> Picture:
    """Each page's posterior from the page alone, against its posterior in context.

    `truth` gives the true labels, to outline: a column name, a Series, a list or a dict by page.
    `pages` is a range of pages to show, or one to centre on.
    """
    expect("posterior_map", posterior, Posterior)
    cells = _true_labels(posterior, truth)
    model = posterior.model.grammar.categories
    position = LabelMatcher(model).find
    named = {cell: model[at] if (at := position(cell)) is not None else cell for cell in cells}
    categories = list(
        dict.fromkeys([*model, *(name for name in named.values() if name is not None)])
    )
    true = np.array([-1 if cell is None else categories.index(named[cell]) for cell in cells])
    alone = posterior.isolated
    panels = [
        _panel("Each page alone", posterior, alone, alone.idxmax(axis=1), categories),
        _panel("In context", posterior, posterior.marginals, posterior.path, categories),
    ]
    note = "A bar's height is the probability of its category"
    if (true >= 0).any():
        note += "; an outline is the true label, and a red mark a wrong one"
    marks = [(true >= 0) & (panel.labels != true) for panel in panels]
    shown = _shown(posterior, pages)
    chart = _Map(posterior.pages.to_numpy(), shown, categories, colours(model), panels, true, marks)
    part = "the pages" if pages is None else pages_title(posterior, shown)
    return chart.picture(f"Posterior over {part} of {_name(posterior)}", note)


def comparison(before: Posterior, after: Posterior, pages: Window = None) -> Picture:
    """What new evidence, or an edit, did to a document's posterior."""
    expect("comparison", before, Posterior)
    expect("comparison", after, Posterior)
    moved = before.compare(after)
    categories = list(dict.fromkeys([*before.marginals.columns, *after.marginals.columns]))
    panels = [
        _panel(title, posterior, posterior.marginals, posterior.path, categories)
        for title, posterior in (("Before", before), ("After", after))
    ]
    changed = panels[0].labels != panels[1].labels
    numbers, marks = before.pages.to_numpy(), [np.zeros_like(changed), changed]
    shown, truth = _shown(before, pages), np.full(len(numbers), -1)
    chart = _Map(numbers, shown, categories, colours(categories), panels, truth, marks)
    title = f"{counted(len(moved), 'page')} moved, and {counted(changed.sum(), 'label')} changed"
    note = (
        "A bar's height is the probability of its category; grey is what it has "
        "lost, and a red mark is a changed label"
    )
    return chart.picture(f"{title}, in {_name(before)}", note, ghost=True)


def _shown(posterior: Posterior, pages: Window) -> range:
    if pages is None:
        return range(len(posterior.pages))
    return window(posterior, pages, PAGES_AROUND_ONE, most=math.inf)


def _name(posterior: Posterior) -> str:
    name = posterior.document.names[0]
    return "the document" if name == UNNAMED_DOCUMENT else f"“{shorten(name, 300)}”"


def _true_labels(posterior: Posterior, truth: Known) -> list[Hashable]:
    document = posterior.document
    cells: Sequence[object] | pd.Series
    if truth is None or isinstance(truth, Mapping):
        by_position = {document.position(page): label for page, label in (truth or {}).items()}
        cells = [by_position.get(position) for position in range(len(document))]
    elif isinstance(truth, str):
        cells = document.column(truth)
    elif isinstance(truth, pd.Series) and truth.index.name == "page":
        cells = truth.astype(object).reindex(posterior.pages)
    else:
        cells = document.aligned(truth, "truth")
    return [None if is_missing(cell) else as_category(cell) for cell in cells]


def _panel(
    title: str,
    posterior: Posterior,
    table: pd.DataFrame,
    labels: pd.Series,
    categories: list[Hashable],
) -> _Panel:
    column = {name: index for index, name in enumerate(categories)}
    probabilities = np.zeros((len(table), len(categories)))
    probabilities[:, [column[name] for name in table.columns]] = table.to_numpy()
    said = np.zeros((len(table), 1)) if posterior.known is None else posterior.known
    return _Panel(
        title,
        probabilities,
        np.array([column[name] for name in labels]),
        np.asarray(said.any(axis=1)),
    )


def _runs(values: np.ndarray) -> Iterator[tuple[int, int]]:
    """The first position of each run of equal values, and the one after its last."""
    return pairwise([0, *(np.flatnonzero(values[1:] != values[:-1]) + 1).tolist(), len(values)])


@dataclass
class _Map:
    pages: Ints
    shown: range
    categories: list[Hashable]
    palette: dict[Hashable, str]
    panels: list[_Panel]
    truth: Ints
    marks: list[np.ndarray]
    """For each panel, the pages to mark in red."""

    def __post_init__(self) -> None:
        self.names = list(distinct_names(self.categories, 150).values())
        self.left = max(map(text_width, [*self.names, "page"])) + 24
        bands = min(math.ceil(len(self.shown) / PAGES_PER_BAND), MAX_BANDS)
        self.band = math.ceil(len(self.shown) / bands)
        room = WIDTH - self.left
        self.side_by_side = room / 2 - _GUTTER >= _ROOM_FOR_FIGURES * self.band
        panel = room / 2 if self.side_by_side else room
        self.cell = min((panel - _GUTTER) / self.band, _WIDEST_PAGE)
        self.row = 22 if self.cell >= _ROOM_FOR_FIGURES else 17
        # Rows go by where in the document each category lies: its median page.
        mass = self.panels[-1].probabilities[self.shown]
        mass = mass + 2 * (self.truth[self.shown, None] == np.arange(mass.shape[1]))
        so_far = mass.cumsum(axis=0)
        median = (so_far >= so_far[-1] / 2).argmax(axis=0)
        self.place = np.where(mass.max(axis=0) >= _VISIBLE, median, len(mass))

    def picture(self, title: str, note: str, ghost: bool = False) -> Picture:
        spans = [slice(band.start, band.stop) for band in strips(self.shown, self.band)]
        rows = [self._rows(span) for span in spans]
        bands = [self._band(span, shown, ghost) for span, shown in zip(spans, rows, strict=True)]
        note += "."
        if any(panel.known.any() for panel in self.panels):
            note += " A black dot is a page with evidence."
        if min(map(len, rows)) < len(self.categories):
            note += " The least probable categories have no row."
        return figure(title, stack(bands, 18), note)

    def _rows(self, span: slice) -> list[int]:
        peak = np.max([panel.probabilities[span].max(axis=0) for panel in self.panels], axis=0)
        peak[self.truth[span][self.truth[span] >= 0]] += 1
        peak[self.panels[-1].labels[span]] += 1
        most = max(MAX_ROWS, (peak >= 1).sum())
        rows = [row for row in np.argsort(-peak, stable=True)[:most] if peak[row] >= _VISIBLE]
        return sorted(rows, key=lambda row: (self.place[row], row))

    def _band(self, span: slice, rows: list[int], ghost: bool) -> Sketch:
        names = Sketch(self.left, _HEADING + self.row * len(rows))
        for place, row in enumerate(rows):
            y = _HEADING + self.row * (place + 0.5) - 1
            names.add(Text(self.left - 18, y, self.names[row], anchor="end"))
            names.add(dot(self.left - 10, y, 4, self._colour(row)))
        axis, parts = self._axis(self.pages[span]), []
        for panel, marks in zip(self.panels, self.marks, strict=True):
            labelled = (self.truth[span] >= 0).sum()
            score = f": {labelled - marks[span].sum():,} of {labelled:,} right" if labelled else ""
            title = panel.title + score
            width = max(self.cell * self.band + _GUTTER, text_width(title, bold=True) + _GUTTER)
            part = Sketch(width, _HEADING + self.row * len(rows), [Text(0, 8, title, bold=True)])
            for place, row in enumerate(rows):
                bars, tip = self._row(panel, row, span, ghost), str(self.categories[row])
                part.add(Group(bars, 0, _HEADING + self.row * place, tip))
            part.add(Group(self._marks(marks[span], panel.known[span]), 0, _HEADING - 5))
            parts.append(part)
        page = Sketch(self.left, 20, [Text(self.left - 18, 12, "page", SMALL, MUTED, "end")])
        if self.side_by_side:
            columns = zip([names, *parts], [page, axis, axis], strict=True)
            return flow((stack(column, 0) for column in columns), (0, 0), math.inf)
        upper, lower = (flow([names, part], (0, 0), math.inf) for part in parts)
        return stack([stack([upper, lower], 6), flow([page, axis], (0, 0))], 0)

    def _colour(self, row: int) -> str:
        return self.palette.get(self.categories[row], FAINT)

    def _row(self, panel: _Panel, row: int, span: slice, ghost: bool) -> list[Shape]:
        values = panel.probabilities[span, row]
        colour = self._colour(row)
        floor, cell = self.row - 2, self.cell
        bars: list[Shape] = [Box(0, 0, cell * len(values), floor, WASH)]
        if ghost and panel is self.panels[-1]:
            former = self.panels[0].probabilities[span, row]
            bars.append(Line(self._skyline(former), None, fill=tint(FAINT, 0.7)))
        has_figures = cell >= _ROOM_FOR_FIGURES
        bars.append(Line(self._skyline(values), None, fill=tint(colour, 0.5 if has_figures else 1)))
        for page in np.flatnonzero(values >= 0.01).tolist() if has_figures else []:
            value, left = values[page], cell * page
            bars.append(Box(left, floor * (1 - value), 2.5, floor * value, colour))
            bars.append(Text(left + cell / 2 + 0.5, floor / 2, chance(value), SMALL, INK, "middle"))
        true = self.truth[span] == row
        bars += [
            Box(cell * first, 0, cell * (stop - first), floor, None, INK, 1.1 if cell > 5 else 0.7)
            for first, stop in _runs(true)
            if true[first]
        ]
        return bars

    def _skyline(self, values: Floats) -> list[tuple[float, float]]:
        floor, pooled = self.row - 2, math.ceil(1 / self.cell)
        starts = np.arange(0, len(values), pooled)
        tops = (floor * (1 - np.maximum.reduceat(values, starts))).round(1)
        edges = self.cell * np.append(starts, len(values))
        gap = int(self.cell > 7)
        points: list[tuple[float, float]] = [(0, floor)]
        for first, stop in pairwise(range(len(tops) + 1)) if gap else _runs(tops):
            if tops[first] < floor:
                left, right, top = edges[first], edges[stop] - gap, tops[first]
                points += [(left, floor), (left, top), (right, top), (right, floor)]
        return [*points, (edges[-1], floor)]

    def _marks(self, marked: np.ndarray, known: np.ndarray) -> list[Shape]:
        inset = self.cell / 5 if self.cell > 7 else 0
        runs = pairwise(range(len(marked) + 1)) if inset else _runs(marked)
        shapes: list[Shape] = [
            Box(self.cell * first + inset, -1, self.cell * (stop - first) - 2 * inset, 3, ALERT)
            for first, stop in runs
            if marked[first]
        ]
        middles = np.unique((self.cell * (np.flatnonzero(known) + 0.5)).round())
        return [*shapes, *(dot(x, 0, 4, INK, PAPER) for x in middles)]

    def _axis(self, pages: Ints) -> Sketch:
        axis = Sketch(0, 20)
        room = max(text_width(str(page), SMALL) for page in pages[[0, -1]]) + 6
        if self.cell >= room:
            chosen = np.arange(len(pages))
        else:
            round_numbers = ticks(pages[0], pages[-1], self.cell * len(pages) / (room + 24), True)
            chosen = np.unique(np.searchsorted(pages, [pages[0], *round_numbers]))
        free = room / 2 - 14
        for position in chosen.tolist():
            x = self.cell * (position + 0.5)
            if x >= free and (self.cell >= room or self.left + x + room / 2 <= WIDTH):
                axis.add(Line([(x, 0), (x, 4)], MUTED))
                axis.add(Text(x, 12, str(pages[position]), SMALL, MUTED, "middle"))
                free = x + room - 0.01
        return axis
