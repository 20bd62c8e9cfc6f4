"""Tables as text: aligned for people, or as one JSON array."""

import io
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence

import pandas as pd
from rich.cells import cell_len

from pgm_pages.cli.console import printable
from pgm_pages.documents.sections import from_outline, walk
from pgm_pages.formats.tables import write_table

TREE_COLUMNS = ("section", "pages", "label", "probability")

_GAP = "  "
_BESIDE_A_TITLE = 40


def rendered(tables: Iterable[pd.DataFrame], to_file: bool = False) -> Iterator[str]:
    """Aligned tables. One too wide for the terminal continues below, so no cell is cut short."""
    on_terminal = sys.stdout.isatty() and not to_file
    width = shutil.get_terminal_size().columns if on_terminal else sys.maxsize
    first = True
    for table in tables:
        columns = [_column(name, table.iloc[:, index]) for index, name in enumerate(table)]
        for block in _blocks(columns, width):
            rows = (_GAP.join(cells).rstrip() + "\n" for cells in zip(*block, strict=True))
            yield "\n" * (not first) + "".join(rows)
            first = False


def tree(outline: pd.DataFrame) -> pd.DataFrame:
    """An outline for people: each document's name, with its sections indented below it."""
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    room = max(width - _BESIDE_A_TITLE, _BESIDE_A_TITLE)
    rows: list[tuple[object, ...]] = []
    for document, sections in outline.groupby("document", sort=False):
        rows.append((str(document), None, None, None))
        for level, section in walk(from_outline(sections, int(sections["last_page"].max()))):
            title = _GAP * level + section.heading
            title = title if len(title) <= room else f"{title[: room - 1]}…"
            first, last = section.first_page, section.last_page
            pages = f"{first}-{last}" if last > first else str(first)
            rows.append((title, pages, section.label, section.probability))
    return pd.DataFrame(rows, columns=list(TREE_COLUMNS))


def json_array(tables: Iterable[pd.DataFrame], columns: Sequence[str] | None) -> Iterator[str]:
    separator = "[\n"
    for table in tables:
        lines = io.StringIO()
        write_table(table, lines, "jsonl", columns=columns)
        if rows := lines.getvalue().rstrip("\n"):
            yield separator + rows.replace("\n", ",\n")
            separator = ",\n"
    yield "[]\n" if separator == "[\n" else "\n]\n"


def _column(name: object, values: pd.Series) -> list[str]:
    """The heading, a rule and the cells, all of one width."""
    cells = [printable(name), *map(_cell, values.tolist())]
    widths = [cell_len(cell) for cell in cells]
    width, numeric = max(widths), pd.api.types.is_numeric_dtype(values)
    pads = (" " * (width - used) for used in widths)
    padded = [pad + cell if numeric else cell + pad for cell, pad in zip(cells, pads, strict=True)]
    return [padded[0], "-" * width, *padded[1:]]


def _cell(value: object) -> str:
    if value is None or value is pd.NA or value != value:
        return ""
    return f"{value:.3f}" if isinstance(value, float) else printable(value)


def _blocks(columns: list[list[str]], width: int) -> Iterator[list[list[str]]]:
    """Runs of columns that fit, each led by the first. A long last column wraps instead."""
    block = columns[:1]
    for column in columns[1:]:
        used = sum(len(cells[1]) + len(_GAP) for cells in block) + len(column[1])
        if used > width and len(block) > 1 and column is not columns[-1]:
            yield block
            block = columns[:1]
        block.append(column)
    yield block
