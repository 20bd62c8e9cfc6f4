"""Excel workbooks (xlsx), through openpyxl."""

import datetime
import io
import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import IO, Any

import pyarrow as pa
from lxml.etree import LxmlError

from pgm_pages.errors import InputError, OutputError, listing
from pgm_pages.formats.files import File, check_expansion
from pgm_pages.formats.format import Head, TableFormat
from pgm_pages.formats.tables.columns import (
    HEADER_ROWS,
    as_text,
    column_name,
    find_header,
    from_rows,
)

_MAX_ROWS = 2**20
_MAX_CELL = 2**15 - 1
_NEEDS_ESCAPE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_MERGED = re.compile(rb'mergeCell ref="([A-Z]+)(\d+):[A-Z]+(\d+)"')
_OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"


def read(file: File, known: Collection[str]) -> Iterator[pa.Table]:
    """The sheet whose header has the most known names."""
    import openpyxl

    content = io.BytesIO(file.read())
    if content.read(4) == _OLD_WORKBOOK:
        raise InputError(f"{file} is an old or encrypted workbook: save it as xlsx or CSV")
    try:
        check_expansion(zipfile.ZipFile(content), file)
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            book = openpyxl.load_workbook(content, read_only=True, data_only=True)
        sheets = []
        for sheet in book.worksheets:
            top = list(islice(rows := _rows(sheet), HEADER_ROWS))
            start, score = find_header(top, known)
            names = {column_name(cell, known) for row in top[start : start + 1] for cell in row}
            has_data = len(names) > 1 and not names.isdisjoint(["label", "text", "counts"])
            sheets.append((score, bool(top), has_data, sheet.title, chain(top[start:], rows)))
        best, _, _, title, found = max(sheets, key=lambda sheet: sheet[:2])
        rivals = (name for score, _, has_data, name, _ in sheets if has_data or score == best > 0)
        if others := [name for name in rivals if name != title]:
            raise InputError(f"{file} has a table on {title!r} and on {listing(others)}: keep one")
        if (header := next(found, None)) is None:
            raise InputError(f"{file} is empty")
        yield from from_rows(found, header)
    except InputError:
        raise
    except Exception as error:  # openpyxl lets through whatever a damaged part causes
        raise InputError(f"{file} is not a readable xlsx workbook ({error})") from error


def write(tables: Iterable[pa.Table], stream: IO[bytes]) -> None:
    import openpyxl

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("table")
    sheet.freeze_panes = "A2"
    written = 1
    try:
        for index, table in enumerate(tables):
            if (written := written + len(table)) > _MAX_ROWS:
                raise OutputError(f"an xlsx sheet holds {_MAX_ROWS:,} rows: write CSV or Parquet")
            columns = [c if pa.types.is_primitive(c.type) else as_text(c) for c in table.columns]
            rows = zip(*(column.to_pylist() for column in columns), strict=True)
            for row in chain([table.column_names] * (index == 0), rows):
                sheet.append([_cell(sheet, value) for value in row])
        # In memory, because a zip that fails to be written fails again when it is collected.
        book.save(content := io.BytesIO())
    except BaseException as error:
        with suppress(Exception):
            book.save(io.BytesIO())  # ends the sheet's writer, and removes its temporary file
        if isinstance(error, LxmlError):
            raise OSError(f"the temporary folder is full ({error})") from error
        raise
    stream.write(content.getbuffer())


def _rows(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # some programs declare a size that leaves rows out
    merged, above = _merged(sheet), dict[int, tuple[int, str]]()
    for number, cells in enumerate(sheet.iter_rows(), 1):
        row = [_shown(cell) for cell in cells]
        for column, last in merged.get(number, ()):
            above[column] = last, "".join(row[column : column + 1])
        for column, (last, value) in above.items():
            if number <= last and any(row):
                row += [""] * (column + 1 - len(row))
                row[column] = value
        while row and not row[-1]:
            row.pop()
        if row:
            yield row


def _merged(sheet: Any) -> dict[int, list[tuple[int, int]]]:
    """By its first row, the column and last row of each cell that is merged over several rows."""
    from openpyxl.utils import column_index_from_string

    merged = defaultdict(list)
    with sheet._get_source() as source:  # a read-only sheet does not list them
        for column, first, last in _MERGED.findall(source.read()):
            merged[int(first)].append((column_index_from_string(column.decode()) - 1, int(last)))
    return merged


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, str):
        unescaped = re.sub("_x([0-9A-Fa-f]{4})_", lambda code: chr(int(code[1], 16)), value)
        return unescaped.replace("\r\n", "\n")
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    if type(value) in (int, float) and value % 1 == 0:
        padding = cell.number_format
        return str(int(value)).zfill(len(padding) if set(padding) == {"0"} else 0)
    return "" if value is None else str(value)


def _cell(sheet: Any, value: Any) -> Any:
    if not isinstance(value, str):
        return value
    text = _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", value)
    if len(text) > _MAX_CELL:
        raise OutputError(
            f"an xlsx cell holds {_MAX_CELL:,} characters, and the one that starts {text[:30]!r} "
            f"has {len(text):,}: write CSV or Parquet"
        )
    if not text.startswith(("=", "#")):
        return text
    from openpyxl.cell import WriteOnlyCell

    cell = WriteOnlyCell(sheet, text)
    cell.data_type, cell.quotePrefix = "s", True
    return cell


def _sniff(head: Head) -> bool:
    if head.content.startswith(_OLD_WORKBOOK):
        return head.suffix in ("xls", "xlsx", "csv")
    parts = re.search(rb"\[Content_Types\]|xl/|docProps/", head.content[:64])
    return head.content.startswith(b"PK\x03\x04") and (head.suffix == "xlsx" or bool(parts))


XLSX = TableFormat("xlsx", ("xlsx",), _sniff, read, write)
