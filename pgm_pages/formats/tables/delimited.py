"""CSV and TSV, through the standard library's parser."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import IO, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from pgm_pages.errors import InputError
from pgm_pages.formats.files import File
from pgm_pages.formats.format import Head, TableFormat
from pgm_pages.formats.tables.columns import HEADER_ROWS, NUMBER, as_text, find_header, from_rows

MAX_CELL = 2**26

# Spreadsheets run a cell that starts so. An apostrophe stops them, and is removed on reading.
_FORMULA = "'*[=+\\-@\t\r]"
_NAMED = r"""(?=.*?(?:^|[,;|\t])[ "]*({})[ "]*(?:$|[,;|\t]))"""
_HEADER = re.compile(f"(?im)^{_NAMED.format('text|counts')}{_NAMED.format('document|page|label')}")


class Layout(NamedTuple):
    separator: str
    header: list[str]
    line: int
    """The header's, from 1."""
    spaced: bool
    """Whether a space follows each separator."""

    @classmethod
    def of(cls, lines: list[str], known: Collection[str]) -> "Layout":
        """The separator and the line under which the most of the `known` names appear."""
        lines = [re.sub(r'(?i)^"?sep=."?\s*$', "", line[: 2**16]) for line in lines[:HEADER_ROWS]]
        layouts = []
        for separator in ",\t;|":
            # A line at a time, so that a quotation mark in a title cannot swallow the header.
            parse = partial(csv.reader, delimiter=separator, skipinitialspace=True)
            rows = [next(parse([line.rstrip("\r\n")])) for line in lines] or [[]]
            at, score = find_header(rows, known)
            layout = cls(
                separator, rows[at], at + 1, f"{separator} " in "".join(lines[at : at + 1])
            )
            layouts.append((score, len(layout.header), layout))
        return max(layouts, key=lambda found: found[:2])[2]

    def rows(self, lines: Iterable[str], file: File) -> Iterator[list[str]]:
        """The cells of each row, from the lines below the header."""
        csv.field_size_limit(max(MAX_CELL, csv.field_size_limit()))
        separator, width, line = self.separator, len(self.header), self.line + 1
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=self.spaced, strict=True)
        try:
            for row in reader:
                if any(map(str.strip, row[width:])):
                    raise InputError(
                        f"{file}, line {line}: {len(row)} cells under a header of {width}; put a "
                        f"cell that contains {separator!r} in quotation marks"
                    )
                if self._swallows_rows(row, self.line + reader.line_num - line):
                    raise InputError(
                        f"{file}, line {line}: a quotation mark opens a cell that takes in the "
                        "rows below; save the table with its text quoted, or as JSON Lines"
                    )
                yield row
                line = self.line + reader.line_num + 1
        except csv.Error as error:
            raise InputError(
                f"{file}, line {line}: a quotation mark is not closed where its cell ends "
                f'({error}); one inside a cell is written twice, as in "a ""b"" c"'
            ) from error

    def _swallows_rows(self, row: list[str], breaks: int) -> bool:
        """Whether a row of several lines reads as well as a row for each, with nothing quoted."""
        if not breaks or "".join(row).count(self.separator) != breaks * (len(row) - 1):
            return False
        lines = self.separator.join(row).split("\n")
        if len(row) < 2 or any(line.count(self.separator) != len(row) - 1 for line in lines):
            return False
        pages = [at for at, name in enumerate(self.header) if name.strip().lower() == "page"]
        numbered = [line.split(self.separator)[at].isdigit() for line in lines for at in pages]
        return all(numbered) if pages else self.separator == "\t"


def read(file: File, known: Collection[str]) -> Iterator[pa.Table]:
    with file.open_text() as stream:
        lines = iter(partial(stream.readline, MAX_CELL + 1), "")
        top = list(islice(lines, HEADER_ROWS))
        layout = Layout.of(top, known)
        if not layout.header:
            raise InputError(f"{file} is empty")
        for cells in from_rows(layout.rows(chain(top[layout.line :], lines), file), layout.header):
            columns = [_as_meant(column, layout.separator) for column in cells.columns]
            yield pa.Table.from_arrays(columns, cells.column_names)


def write(tables: Iterable[pa.Table], stream: IO[bytes], separator: str = ",") -> None:
    for index, table in enumerate(tables):
        text = io.StringIO()
        writer = csv.writer(text, delimiter=separator, lineterminator="\n")
        writer.writerows([as_cells(pa.array(table.column_names))] * (index == 0))
        writer.writerows(zip(*map(as_cells, table.columns), strict=True))
        stream.write(text.getvalue().encode())


def as_cells(column: pa.ChunkedArray) -> list[str | None]:
    """A column as text that no spreadsheet will run."""
    cells = as_text(column)
    if not pa.types.is_primitive(column.type):
        runs = pc.match_substring_regex(cells, f"^{_FORMULA}")
        runs = pc.and_not(runs, pc.match_substring_regex(cells, NUMBER))
        cells = pc.if_else(runs, pc.utf8_replace_slice(cells, 0, 0, "'"), cells)
    return [
        c.replace("\r\n", "\n").replace("\r", "\n") if c and "\r" in c else c
        for c in cells.to_pylist()
    ]


def _as_meant(column: pa.ChunkedArray, separator: str) -> pa.ChunkedArray:
    if pc.any(pc.starts_with(column, "'")).as_py():
        column = pc.replace_substring_regex(column, f"^'({_FORMULA})", r"\1")
    # Spreadsheets separate with semicolons just where the comma is the decimal mark.
    if separator == ";" and pc.all(pc.match_substring_regex(column, r"^(-?\d+(,\d+)?)?$")).as_py():
        column = pc.replace_substring(column, ",", ".")
    return column


def _has_header(head: Head) -> bool:
    top = head.text[:400].replace("\r", "").lower()
    return not head.root and ("text" in top or "counts" in top) and bool(_HEADER.search(top))


def _is_tsv(head: Head) -> bool:
    return head.suffix in ("tsv", "tab") and not head.root


def _is_csv(head: Head) -> bool:
    return (head.suffix == "csv" and not head.root) or _has_header(head)


TSV = TableFormat("tsv", ("tsv", "tab"), _is_tsv, read, partial(write, separator="\t"))
CSV = TableFormat("csv", ("csv",), _is_csv, read, write)
