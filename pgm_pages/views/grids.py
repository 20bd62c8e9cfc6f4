"""Tables as shaded grids: any of them side by side, and the confusion matrix."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pgm_pages._base.arrays import normalise
from pgm_pages.errors import InputError
from pgm_pages.sequence.classifier import PageClassifier
from pgm_pages.sequence.evaluation import Evaluation
from pgm_pages.views.arguments import expect
from pgm_pages.views.palette import ACCENT, ALERT, FAINT, MUTED, PAPER, WASH, ink_on, tint
from pgm_pages.views.picture import Picture, figure
from pgm_pages.views.shapes import WIDTH, Box, Sketch, Text, flow, heading, paragraph, stack
from pgm_pages.views.text_metrics import SMALL, chance, distinct_names, shorten, text_width

MAX_ROWS = 60
MAX_COLUMNS = 40
MAX_CONFUSED = 16
_ROW = 21
_NAME = 170


def tables(*unnamed: Any, **named: Any) -> Picture:
    """Tables side by side, with their probabilities shaded. A keyword is a table's title.

    Each is a DataFrame, a Series, a pgmpy factor or table, a `Picture`, or a fitted
    `PageClassifier`, which stands for its start, transition, end and emission tables.
    """
    given = [*(("", table) for table in unnamed), *named.items()]
    if not given:
        raise InputError("`tables` needs at least one table")
    parts = [part for title, table in given for part in _parts(title, table)]
    return Picture("Tables", flow(parts))


def confusion(evaluation: Evaluation) -> Picture:
    """Pages by their true category and by the label that they were given."""
    expect("confusion", evaluation, Evaluation)
    counts = evaluation.confusion
    sizes = counts.sum(axis=0).to_numpy() + counts.sum(axis=1).to_numpy()
    kept = np.sort(np.argsort(-sizes, stable=True)[: min(MAX_CONFUSED, np.count_nonzero(sizes))])
    shares = normalise(counts.to_numpy(float))[np.ix_(kept, kept)]
    recall = [
        chance(share) if occurs else ""
        for share, occurs in zip(shares.diagonal(), counts.any(axis=1).iloc[kept], strict=True)
    ]
    shown = counts.iloc[kept, kept]
    cells = [
        [*(f"{count:,}" if count else "" for count in row), found]
        for row, found in zip(shown.to_numpy().tolist(), recall, strict=True)
    ]
    fills = [
        [*(_shade(ACCENT if i == j else ALERT, share) for j, share in enumerate(row)), PAPER]
        for i, row in enumerate(shares)
    ]
    names = list(distinct_names(shown.index, 140).values())
    blocks = _blocks(names, [*names, "recall"], cells, fills, "true ↓ given →", square=True)
    note = (
        "Numbers are pages. A cell is darker the larger its share of its row; red cells are errors."
    )
    if len(kept) < np.count_nonzero(sizes):
        note += f" Only the {MAX_CONFUSED} commonest categories are shown."
    right, pages = np.trace(counts.to_numpy()), len(evaluation.pages)
    title = f"Confusion: {right:,} of {pages:,} pages are right ({evaluation.accuracy:.1%})"
    return figure(title, stack(blocks, 18), note)


def _parts(title: str, table: Any) -> Iterator[Sketch]:
    if isinstance(table, Picture):
        yield _titled(title, table.sketch)
    elif isinstance(table, pd.Series):
        yield from _parts(title, table.to_frame("" if table.name is None else table.name))
    elif isinstance(table, pd.DataFrame):
        yield _titled(title, _frame(table))
    elif hasattr(table, "state_names"):
        yield from _parts(title or _factor_title(table), _factor_frame(table))
    elif isinstance(table, PageClassifier):
        prefix = f"{title}: " if title else ""
        for name, part in _model_tables(table).items():
            yield from _parts(prefix + name, part)
    else:
        raise InputError(f"cannot draw a {type(table).__name__} as a table")


def _titled(title: str, sketch: Sketch) -> Sketch:
    return stack([heading(title, max(sketch.width, 220)), sketch], 4) if title else sketch


def _model_tables(model: PageClassifier) -> dict[str, pd.DataFrame | pd.Series]:
    found = {"Start": model.start_, "Transitions": model.transitions_, "End": model.end_}
    if hasattr(model, "means_"):
        found |= {"Means": model.means_, "Variances": model.variances_}
    if model.model_.generative and model.model_.words:
        emissions = model.emissions_
        commonest = np.argsort(-emissions.to_numpy().max(axis=0), stable=True)[:12]
        title = (
            "Emissions" if len(commonest) == emissions.shape[1] else "Emissions: likeliest words"
        )
        found[title] = emissions.iloc[:, np.sort(commonest)]
    return {name: table for name, table in found.items() if table is not None}


def _factor_title(factor: Any) -> str:
    first, *rest = map(str, factor.variables)
    if hasattr(factor, "get_evidence"):
        return f"P({first}{' | ' if rest else ''}{', '.join(rest)})"
    return f"{'P' if np.isclose(factor.values.sum(), 1) else 'φ'}({', '.join([first, *rest])})"


def _factor_frame(factor: Any) -> pd.DataFrame:
    from pgm_pages.network.export import factor_table

    return factor_table(factor)


def _frame(table: pd.DataFrame) -> Sketch:
    shown = table.iloc[:MAX_ROWS, :MAX_COLUMNS]
    if shown.empty:
        return paragraph("(empty)")
    columns = [_column(shown.iloc[:, index]) for index in range(shown.shape[1])]
    cells, fills = (
        [list(row) for row in zip(*part, strict=True)] for part in zip(*columns, strict=True)
    )
    rows_name = ", ".join(str(name) for name in shown.index.names if name is not None)
    corner = (
        f"{rows_name} ↓ {shown.columns.name} →" if rows_name and shown.columns.name else rows_name
    )
    blocks = _blocks(_labels(shown.index), _labels(shown.columns), cells, fills, corner)
    if shown.shape != table.shape:
        sizes = zip(shown.shape, table.shape, ("rows", "columns"), strict=True)
        parts = [f"{few} of {all_:,} {what}" for few, all_, what in sizes if few < all_]
        blocks.append(paragraph(f"The first {' and '.join(parts)}."))
    return stack(blocks, 12)


def _labels(index: pd.Index) -> list[str]:
    names = [", ".join(map(str, name)) if isinstance(name, tuple) else name for name in index]
    labels = distinct_names(names, _NAME)
    return [labels[name] for name in names]


def _column(values: pd.Series) -> tuple[list[str], list[str]]:
    """The text and the fill of each cell. Only a column of probabilities is shaded."""
    if pd.api.types.is_float_dtype(values) and values.dropna().between(0, 1 + 1e-9).all():
        shares = values.to_numpy(float, na_value=np.nan)
        texts = ["" if np.isnan(share) else _probability(share) for share in shares]
        return texts, [_shade(ACCENT, min(share, 1)) for share in np.nan_to_num(shares)]
    return [_cell(value) for value in values], [WASH] * len(values)


def _probability(value: float) -> str:
    if 0 < value < 0.0005:
        return f"{value:.0e}".replace("e-0", "e-")
    if value == 0 or value > 1 - 1e-15:
        return chance(value)
    return ">.999" if value >= 0.9995 else f"{value:.3f}".removeprefix("0")


def _cell(value: object) -> str:
    if isinstance(value, float):
        text = "" if np.isnan(value) else format(value, "z,.3f" if abs(value) < 1e9 else ".3e")
        return text.replace("-", "−").replace("inf", "∞")
    return "" if value is None or value is pd.NA else shorten(value, 260, SMALL)


def _shade(colour: str, share: float) -> str:
    return tint(colour, 0.08 + 0.8 * share) if share > 0.0005 else WASH


def _blocks(
    rows: Sequence[str],
    columns: Sequence[str],
    cells: Sequence[Sequence[str]],
    fills: Sequence[Sequence[str]],
    corner: str,
    square: bool = False,
) -> list[Sketch]:
    """The table, in as many blocks of columns as the width calls for."""
    corner = shorten(corner, _NAME, SMALL)
    left = max(text_width(corner, SMALL), *map(text_width, rows)) + 8
    content = [max(text_width(row[at], SMALL) for row in cells) + 6 for at in range(len(columns))]
    widths = [max(*content, 38) if square else max(width, 32) for width in content]
    level = [max(width, text_width(name)) + 10 for width, name in zip(widths, columns, strict=True)]
    level = [max(level)] * len(level) if square else level
    upright = left + sum(level) > WIDTH or sum(level) > 1.7 * sum(widths) > 400
    widths = widths if upright else level
    top = max(map(text_width, columns)) + 8 if upright else _ROW
    blocks: list[Sketch] = []
    for at, (name, width) in enumerate(zip(columns, widths, strict=True)):
        if not blocks or blocks[-1].width + width > WIDTH:
            block = Sketch(left, top + _ROW * len(rows))
            block.add(Text(left - 8, top - 10, corner, SMALL, MUTED, "end"))
            for row, label in enumerate(rows):
                block.add(Text(left - 8, top + _ROW * (row + 0.5), label, anchor="end"))
            blocks.append(block)
        block = blocks[-1]
        x, middle = block.width, block.width + width / 2
        level_name = Text(middle, top - 10, name, anchor="middle")
        block.add(Text(middle, top - 6, name, angle=90) if upright else level_name)
        for row, (texts, shades) in enumerate(zip(cells, fills, strict=True)):
            y, text = top + _ROW * row, texts[at]
            block.add(Box(x, y, width - 1, _ROW - 1, shades[at]))
            if text:
                ink = FAINT if text == "0" else ink_on(shades[at])
                block.add(Text(middle - 0.5, y + _ROW / 2 - 0.5, text, SMALL, ink, "middle"))
        block.width += width
    return blocks
