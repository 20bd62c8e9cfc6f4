"""A table that a person may have typed, in which some rows change and the rest stay as they are."""

import csv
import io
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import pyarrow as pa

from pgm_pages.documents.annotations import Annotation
from pgm_pages.documents.labels import is_missing
from pgm_pages.errors import InputError
from pgm_pages.formats.corrections import COLUMNS
from pgm_pages.formats.tables.columns import as_label, column_name
from pgm_pages.formats.tables.delimited import Layout, as_cells

_NEW_HEADER = ("document", "page", "label", "fingerprint")
_KNOWN = (*COLUMNS, "text", "counts", "probability", "min_probability", "suggestion")
_GUARD = re.compile("^'(?='*[=+\\-@\t\r])")
"""The apostrophe that stops a spreadsheet from running a cell."""


@dataclass(frozen=True)
class Row:
    cells: Mapping[str, Any]
    """Those that are filled in, by column."""
    typed: str = field(default="", compare=False)
    """The row's own text, unless it is new."""

    def changed(self, **cells: Any) -> "Row":
        """A copy with other cells. None empties one."""
        texts = {name: None if cell is None else str(cell) for name, cell in cells.items()}
        return Row({name: cell for name, cell in {**self.cells, **texts}.items() if cell})

    @cached_property
    def said(self) -> Annotation | None:
        cells = {n: c.strip() if isinstance(c, str) else c for n, c in self.cells.items()}
        return Annotation.from_row(cells | {"label": as_label(cells.get("label"))})


@dataclass(frozen=True)
class TypedTable:
    header: tuple[str, ...]
    """As it is spelt."""
    rows: tuple[Row, ...]
    top: str
    """The text above the first row, without its last line break."""
    separator: str | None
    """None for JSON Lines."""
    newline: str

    @classmethod
    def parse(cls, text: str, format: str, source: Any) -> "TypedTable":
        """From CSV, TSV or JSON Lines, which have been read once before and found sound."""
        lines = io.StringIO(text, newline="").readlines()
        newline = found[0] if (found := re.search("\r\n|\r|\n", text)) else "\n"
        if format == "jsonl":
            try:
                records = [dict(json.loads(line.strip() or "{}")) for line in lines]
            except (ValueError, TypeError) as error:
                raise InputError(f"{source} must have one JSON object on each line") from error
            header = tuple(dict.fromkeys(key for record in records for key in record))
            rows = [
                Row({column_name(k, _KNOWN): c for k, c in r.items() if not is_missing(c)}, line)
                for r, line in zip(records, lines, strict=True)
            ]
            return cls(header or _NEW_HEADER, tuple(rows), "", None, newline)
        if not text.strip():
            separator = "\t" if format == "tsv" else ","
            return cls(_NEW_HEADER, (), separator.join(_NEW_HEADER), separator, newline)
        layout = Layout.of(lines, COLUMNS)
        top = "".join(lines[: layout.line]).rstrip("\r\n")
        table = cls(tuple(layout.header), (), top, layout.separator, newline)
        return replace(table, rows=tuple(_rows(lines[layout.line :], layout, table.columns)))

    @cached_property
    def columns(self) -> list[str]:
        return [column_name(cell, _KNOWN) or f"#{at}" for at, cell in enumerate(self.header)]

    def with_rows(self, rows: Sequence[Row]) -> "TypedTable":
        """Other rows, under a header that has gained any columns that they need."""
        needed = dict.fromkeys(name for row in rows if not row.typed for name in row.cells)
        added = [name for name in needed if name not in self.columns]
        top = self.separator.join([self.top, *added]) if self.separator else ""
        table = replace(self, header=(*self.header, *added), top=top)
        typed = (row if row.typed else Row(row.cells, table._typed(row)) for row in rows)
        return replace(table, rows=tuple(typed))

    def text(self) -> str:
        lines = [self.top] * bool(self.separator) + [row.typed for row in self.rows]
        return "".join(line + self.newline * (line[-1] not in "\r\n") for line in lines)

    def _typed(self, row: Row) -> str:
        cells = [row.cells.get(name) for name in self.columns]
        if self.separator is None:
            pairs = zip(self.header, self.columns, cells, strict=True)
            record = {
                key: as_label(cell) if name in COLUMNS and name != "document" else cell
                for key, name, cell in pairs
                if cell is not None
            }
            return json.dumps(record, ensure_ascii=False) + self.newline
        line = io.StringIO()
        writer = csv.writer(line, delimiter=self.separator, lineterminator=self.newline)
        writer.writerow(as_cells(pa.array(cells, pa.large_string())))
        return line.getvalue()


def _rows(lines: list[str], layout: Layout, columns: list[str]) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=layout.separator, skipinitialspace=layout.spaced)
    done = 0
    for cells in reader:
        named = () if cells == layout.header else zip(columns, cells, strict=False)
        filled = {name: _GUARD.sub("", cell) for name, cell in named if cell.strip()}
        yield Row(filled, "".join(lines[done : reader.line_num]))
        done = reader.line_num
