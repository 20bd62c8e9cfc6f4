"""Excel workbooks (xlsx), in and out."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from typing import IO, Any

import openpyxl
import pyarrow as pa
from openpyxl.cell import WriteOnlyCell
from openpyxl.utils.escape import unescape

from pgm_pages.errors import InputError, OutputError, PgmPagesWarning, listing
from pgm_pages.formats.files import File, check_expansion
from pgm_pages.formats.tables.columns import HEADER_ROWS, find_header, from_rows, without_filler
from pgm_pages.formats.tables.delimited import as_text

_MAX_ROWS = 2**20
_MAX_CELL = 2**15 - 1
_NEEDS_ESCAPE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def read(source: File, known: Collection[str]) -> Iterator[pa.Table]:
    """The sheet whose header has the most known names."""
    content = io.BytesIO(source.read())
    try:
        check_expansion(zipfile.ZipFile(content), source)
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            book = openpyxl.load_workbook(content, read_only=True, data_only=True)
        sheets = []
        for sheet in book.worksheets:
            rows = _rows(sheet)
            top = list(islice(rows, HEADER_ROWS))
            start, score = find_header(top, known)
            sheets.append((score, bool(top), sheet.title, chain(top[start:], rows)))
        best, _, title, rows = max(sheets, key=lambda sheet: sheet[:2])
        if others := [name for score, _, name, _ in sheets if score == best > 0 and name != title]:
            message = f"{source}: read the sheet {title!r}, and not {listing(others)}"
            warnings.warn(message, PgmPagesWarning, stacklevel=2)
        header = next(rows, None)
        if header is None:
            raise InputError(f"{source} is empty")
        yield from_rows([], header)
        while batch := list(islice(rows, 2000)):
            unnamed = [""] * (max(map(len, batch)) - len(header))
            yield without_filler(from_rows(batch, header + unnamed))
    except (InputError, Warning):
        raise
    except Exception as error:  # openpyxl lets through whatever a damaged part causes
        raise InputError(f"{source} is not a readable xlsx workbook ({error})") from error


def write(tables: Iterable[pa.Table], stream: IO[bytes]) -> None:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("table")
    sheet.freeze_panes = "A2"
    written = 0
    try:
        for table in tables:
            if not written:
                sheet.append([_cell(sheet, name) for name in table.column_names])
                written = 1
            written += len(table)
            if written > _MAX_ROWS:
                raise OutputError(f"an xlsx sheet holds {_MAX_ROWS:,} rows: write CSV or Parquet")
            columns = [
                (c if pa.types.is_primitive(c.type) else as_text(c)).to_pylist()
                for c in table.columns
            ]
            for row in zip(*columns, strict=True):
                sheet.append([_cell(sheet, value) for value in row])
    finally:
        book.save(stream)  # also what removes the sheet's temporary file


def _rows(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # some programs declare a size that leaves rows out
    for cells in sheet.iter_rows():
        row = [_shown(cell) for cell in cells]
        while row and not row[-1]:
            row.pop()
        if row:
            yield row


def _shown(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        return (unescape(value) if "_x" in value else value).replace("\r\n", "\n")
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    if type(value) in (int, float) and value % 1 == 0:
        padding = cell.number_format
        return str(int(value)).zfill(len(padding) if set(padding) == {"0"} else 0)
    return str(value)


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
    cell = WriteOnlyCell(sheet, text)
    cell.data_type = "s"
    cell.quotePrefix = True
    return cell
