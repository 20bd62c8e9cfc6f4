"""Why a page is one category rather than another, as bars that add up to the log odds."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from pgm_pages.sequence.posterior import Posterior
from pgm_pages.views.arguments import expect
from pgm_pages.views.palette import INK, MUTED, WASH, colours, tint
from pgm_pages.views.picture import Picture, figure
from pgm_pages.views.shapes import Box, Group, Line, Shape, Sketch, Text
from pgm_pages.views.text_metrics import (
    SMALL,
    chance,
    counted,
    distinct_names,
    shorten,
    signed,
    text_width,
)

_KINDS = {
    "word": "Words",
    "top": "Words at the top",
    "bottom": "Words at the foot",
    "heading": "Headings",
    "opening": "Section openings",
    "layout": "Layout",
    "position": "Position",
    "document": "The whole document",
    "source": "Other sources",
    "bias": "Bias",
    "evidence": "What you said",
    "before": "The pages before",
    "after": "The pages after",
}
_ROW = 19
_LABELS = 250
_BARS = 400
_FIGURES = 62


class _Row(NamedTuple):
    label: str
    log_odds: float
    is_sum: bool


def explanation(
    posterior: Posterior, page: int, a: Hashable = None, b: Hashable = None, top: int = 14
) -> Picture:
    """`posterior.explain` by kind of evidence, with the `top` single terms under their kinds."""
    expect("explanation", posterior, Posterior)
    terms = posterior.explain(page, a, b)
    a, b = terms.attrs["a"], terms.attrs["b"]
    categories = posterior.model.grammar.categories
    names, palette = distinct_names(categories), colours(categories)
    rows = [*_rows(terms, top), _Row("All together", terms["log_odds"].sum(), True)]
    values = np.array([row.log_odds for row in rows])
    finite = values[np.isfinite(values)]
    reach = np.abs(finite).max(initial=0) or 1.0
    values = np.nan_to_num(values, posinf=1.15 * reach, neginf=-1.15 * reach)
    low, high = min(values.min(), -reach / 8), max(values.max(), reach / 8)
    scale = _BARS / (high - low)
    keys = f"← for {names[b]}", f"for {names[a]} →"
    labels = [shorten(row.label, _LABELS, bold=row.is_sum) for row in rows]
    left = max(text_width(label, bold=True) for label in labels) + 20
    zero = left + max(_FIGURES - low * scale, text_width(keys[0]) + 8)
    width = zero + max(_FIGURES + high * scale, text_width(keys[1]) + 8)
    sketch = Sketch(width, 20)
    sketch.add(Text(zero - 8, 8, keys[0], anchor="end"), Text(zero + 8, 8, keys[1]))
    for row, label, value in zip(rows, labels, values, strict=True):
        sketch.height += 10 if row is rows[-1] else 3 * row.is_sum
        shapes = _bar(row, label, value * scale, palette[a if value > 0 else b], zero, width)
        sketch.add(Group(shapes, 0, sketch.height, f"{row.label}: {signed(row.log_odds, 4)}"))
        sketch.height += _ROW
    rule = sketch.height - _ROW - 5
    sketch.add(Line([(zero, 2), (zero, sketch.height)]), Line([(0, rule), (width, rule)]))
    for_a, for_b = (chance(posterior.marginals.loc[page].to_dict()[name]) for name in (a, b))
    note = "Log odds, in nats. A shaded row is the sum of the terms under it."
    for obstacle in terms.loc[np.isinf(terms["log_odds"]), "name"]:
        note += f" The odds are infinite: {obstacle}."
    title = f"Page {page}: {names[a]} ({for_a}) against {names[b]} ({for_b})"
    return figure(title, sketch, note)


def _rows(terms: pd.DataFrame, top: int) -> Iterator[_Row]:
    # Several sources may read the same word or heading.
    terms = terms.groupby(["kind", "name"], as_index=False, sort=False)[["log_odds"]].sum()
    terms = terms.sort_values("log_odds", key=np.abs, ascending=False, kind="stable")
    single = terms["kind"].isin(["before", "after", "evidence", "bias", "document"])
    named = terms.index[~single][:top]
    for kind in dict.fromkeys([*_KINDS, *terms["kind"]]):
        members = terms[terms["kind"] == kind]
        if members.empty:
            continue
        yield _Row(_KINDS.get(kind, kind.capitalize()), members["log_odds"].sum(), True)
        shown = members[members.index.isin(named)]
        if 0 < len(shown) == len(members) - 1:
            shown = members
        shown = shown.sort_values("log_odds", ascending=False)
        for name, log_odds in zip(shown["name"], shown["log_odds"], strict=True):
            yield _Row(str(name), log_odds, False)
        if 0 < len(shown) < len(members):
            rest = members["log_odds"].drop(shown.index)
            yield _Row(f"({counted(len(rest), 'other')})", rest.sum(), False)


def _bar(
    row: _Row, label: str, length: float, colour: str, zero: float, width: float
) -> list[Shape]:
    middle, thickness = _ROW / 2, 13 if row.is_sum else 9
    fill = colour if row.is_sum else tint(colour, 0.6)
    side, ink = (1 if length >= 0 else -1), (INK if row.is_sum else MUTED)
    value = signed(row.log_odds)
    return [
        *([Box(0, 0, width, _ROW, WASH)] if row.is_sum else []),
        Text(4 if row.is_sum else 18, middle, label, bold=row.is_sum),
        Box(zero + min(length, 0), middle - thickness / 2, abs(length), thickness, fill),
        Text(zero + length + 5 * side, middle, value, SMALL, ink, "start" if side > 0 else "end"),
    ]
