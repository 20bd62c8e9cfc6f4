"""CSV and TSV, in and out."""

import csv
import io
import json
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from pgm_pages.errors import InputError
from pgm_pages.formats.files import File
from pgm_pages.formats.tables.columns import (
    HEADER_ROWS,
    NUMBER,
    TEXT,
    find_header,
    from_rows,
    without_filler,
)

BLOCK = 2**22
"""Characters read at a time."""
MAX_ROW = 2**26

_SEPARATORS = ",\t;|"
_LAST_ROW = "\x03"
# Spreadsheets run a cell that starts so. An apostrophe stops them, and is removed on reading.
_FORMULA = "'*[=+\\-@\t\r]"
_SEPARATOR_HINT = re.compile(r'"?sep=."?\n', re.I)


def read_lines(stream: IO[str], source: File) -> str:
    """The next block of whole lines."""
    block = stream.read(BLOCK)
    rest = stream.readline(MAX_ROW)
    if len(rest) == MAX_ROW:
        raise InputError(f"{source} has a line of over {MAX_ROW:,} characters, which is the limit")
    return block + rest


def find_layout(start: str, known: Collection[str]) -> tuple[str, list[str], int, int]:
    """The separator, the header, the lines up to the first row, and the count of known names."""
    lines = start[: 2**16].split("\n", HEADER_ROWS)[:HEADER_ROWS]
    if _SEPARATOR_HINT.match(start):
        lines[0] = ""
    layouts = []
    for separator in _SEPARATORS:
        # A line at a time, so that a quotation mark in a title cannot swallow the header.
        rows = [
            next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in lines
        ]
        row, score = find_header(rows, known)
        layouts.append((separator, rows[row], row + 1, score))
    return max(layouts, key=lambda layout: (layout[3], len(layout[1])))


def read(source: File, known: Collection[str]) -> Iterator[pa.Table]:
    with source.open_text() as stream:
        block = read_lines(stream, source)
        separator, header, line, _ = find_layout(block, known)
        if not header:
            raise InputError(f"{source} is empty")
        *above, block = (block + "\n" * (block.count("\n", 0, 2**16) < line)).split("\n", line)
        spaced = f"{separator} " in above[-1]
        yield from_rows([], header)
        while block:
            block = _to_end_of_quote(block, stream)
            cells = None if spaced else _parsed(block, separator, header)
            if cells is None:
                break
            yield _plain(cells, separator)
            line += block.count("\n")
            block = read_lines(stream, source)
        lines = chain(io.StringIO(block), iter(lambda: stream.readline(MAX_ROW), ""))
        rows = _irregular_rows(lines, separator, header, spaced, source, line)
        while batch := list(islice(rows, 2000)):
            yield _plain(from_rows(batch, header), separator)


def write(tables: Iterable[pa.Table], stream: IO[bytes], separator: str) -> None:
    for index, table in enumerate(tables):
        if index == 0:
            header = from_rows([table.column_names], table.column_names)
            stream.write(_as_lines(header, separator))
        for batch in table.to_batches(20_000):
            stream.write(_as_lines(batch, separator))


def as_text(column: pa.Array) -> pa.Array:
    """Any column as a cell would show it; word counts as JSON."""
    if not pa.types.is_nested(column.type):
        return column.cast(TEXT)
    values = [None if cell is None else as_json(cell, column.type) for cell in column.to_pylist()]
    return pa.array(
        [v if v is None else json.dumps(v, ensure_ascii=False, default=str) for v in values], TEXT
    )


def as_json(cell: list[tuple[str, float]], kind: pa.DataType) -> object:
    if not pa.types.is_map(kind):
        return cell
    return {word: int(n) if isinstance(n, float) and n.is_integer() else n for word, n in cell}


def _to_end_of_quote(block: str, stream: IO[str]) -> str:
    lines, quotes, size = [block], block.count('"'), 0
    while quotes % 2 and size < BLOCK and (line := stream.readline(MAX_ROW)):
        lines.append(line)
        quotes += line.count('"')
        size += len(line)
    return "".join(lines)


def _parsed(block: str, separator: str, header: list[str]) -> pa.Table | None:
    """A regular block, by Arrow's parser; None if its rows are ragged or a quote stays open."""
    names = [str(index) for index in range(len(header))]
    content = f"{block}\n{separator * (len(header) - 1)}{_LAST_ROW}\n".encode()
    with suppress(pa.ArrowInvalid):
        cells = pyarrow.csv.read_csv(
            pa.BufferReader(content),
            pyarrow.csv.ReadOptions(column_names=names, block_size=len(content), use_threads=False),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, TEXT), check_utf8=False),
        )
        if cells.columns[-1][-1].as_py() == _LAST_ROW and not _swallowed_rows(cells, separator):
            return cells.slice(0, len(cells) - 1).rename_columns(header)
    return None


def _swallowed_rows(cells: pa.Table, separator: str) -> bool:
    """Whether a cell holds what may be a row, as when two stray quotation marks pair up."""
    row = f"\n[^\n{separator}]{{0,80}}[{separator}]"
    row += f"[0-9]+[{separator}]" if separator == "," else ""
    return separator != ";" and any(
        pc.any(pc.match_substring_regex(column, row)).as_py() for column in cells.columns
    )


def _irregular_rows(
    lines: Iterable[str],
    separator: str,
    header: list[str],
    spaced: bool,
    source: File,
    skipped: int,
) -> Iterator[list[str]]:
    csv.field_size_limit(max(MAX_ROW, csv.field_size_limit()))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=spaced, strict=True)
    line = skipped + 1
    try:
        for row in reader:
            if any(map(str.strip, row[len(header) :])):
                raise InputError(
                    f"{source}, line {line}: {len(row)} cells under a header of {len(header)}; "
                    f"put a cell that contains {separator!r} in quotation marks"
                )
            if row:
                yield row
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{source}, line {line}: a quotation mark is not closed where its cell ends ({error}); "
            'one inside a cell is written twice, as in "a ""b"" c"'
        ) from error


def _plain(cells: pa.Table, separator: str) -> pa.Table:
    columns = []
    for column in without_filler(cells).columns:
        if pc.any(pc.starts_with(column, "'")).as_py():
            column = pc.replace_substring_regex(column, f"^'({_FORMULA})", r"\1")
        # Spreadsheets separate with semicolons just where the comma is the decimal mark.
        if (
            separator == ";"
            and pc.all(pc.match_substring_regex(column, r"^(-?\d+(,\d+)?)?$")).as_py()
        ):
            column = pc.replace_substring(column, ",", ".")
        columns.append(column)
    return pa.Table.from_arrays(columns, cells.column_names)


def _as_lines(batch: pa.RecordBatch | pa.Table, separator: str) -> bytes:
    quote, nothing = pa.scalar('"', TEXT), pa.scalar("", TEXT)
    special = f'[{separator}"\r\n]' + ("|^$" if batch.num_columns == 1 else "")
    columns = []
    for column in batch.columns:
        cells = as_text(column).fill_null("")
        if not pa.types.is_primitive(column.type):
            runs = pc.match_substring_regex(cells, f"^{_FORMULA}")
            if pc.any(runs).as_py():
                runs = pc.and_not(runs, pc.match_substring_regex(cells, NUMBER))
                cells = pc.if_else(runs, pc.utf8_replace_slice(cells, 0, 0, "'"), cells)
            needs_quotes = pc.match_substring_regex(cells, special)
            if pc.any(needs_quotes).as_py():
                doubled = pc.replace_substring(cells, '"', '""')
                quoted = pc.binary_join_element_wise(quote, doubled, quote, nothing)
                cells = pc.if_else(needs_quotes, quoted, cells)
        columns.append(cells)
    lines = pc.binary_join_element_wise(*columns, pa.scalar(separator, TEXT))
    return "\n".join([*lines.to_pylist(), ""]).encode()
