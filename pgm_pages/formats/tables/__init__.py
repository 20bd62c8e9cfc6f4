"""Any table, in and out: CSV, TSV, JSON Lines, Parquet and xlsx."""

import csv
import gzip
import io
import os
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack
from typing import IO, Any

import pandas as pd
import pyarrow as pa

from pgm_pages._base.atomic import PathLike, writing
from pgm_pages.documents.annotations import STRUCTURE
from pgm_pages.errors import InputError, OutputError, SettingError, listing
from pgm_pages.formats.files import File
from pgm_pages.formats.format import Head, TableFormat
from pgm_pages.formats.tables.columns import STRING, as_frame, from_values, joined, tidy
from pgm_pages.formats.tables.delimited import CSV, TSV
from pgm_pages.formats.tables.json_lines import JSONL
from pgm_pages.formats.tables.parquet import PARQUET
from pgm_pages.formats.tables.workbook import XLSX

PAGE_COLUMNS = (
    "document",
    "page",
    "text",
    "counts",
    "label",
    "printed_page",
    "page_id",
    *STRUCTURE,
)
TABLE_FORMATS = (PARQUET, XLSX, JSONL, TSV, CSV)

_BY_SUFFIX = {suffix: format for format in TABLE_FORMATS for suffix in format.suffixes}
_ROWS_AT_ONCE = 20_000


def read_table(
    path: PathLike, columns: Collection[str] = PAGE_COLUMNS, *, required: Collection[str] = ()
) -> pd.DataFrame:
    """Read a table in any of the formats, gzipped or not, recognised by its content.

    `columns` are the names that the caller knows, in lower case with underscores. They locate the
    header, match it in any case and spacing, and are read as text, exactly as typed, except that
    `page`, `level` and `probability` are numbers, `start` is a flag, `counts` is a map, and a
    `label` that spells a whole number is that number. Any other column is numeric if all its cells
    are. Only an empty cell is missing. Each of `required` must be there.
    """
    known = {*columns, *required}
    table = as_frame(joined(list(read_batches(File(os.fspath(path)), known))), known)
    if missing := [name for name in required if name not in table]:
        raise InputError(f"{path} has no column {listing(missing)}; it has {listing(table, 30)}")
    return table


def read_batches(
    file: File, known: Collection[str], format: TableFormat | None = None
) -> Generator[pa.Table, None, None]:
    """A table a few thousand rows at a time, tidied; at least one batch, which may be empty."""
    if format is None:
        head = Head.of(file)
        format = next((found for found in TABLE_FORMATS if found.sniff(head)), CSV)
    try:
        batches = (tidy(cells, known, file) for cells in format.read(file, known))
        yield next(batches, pa.table({}))
        yield from batches
    except (pa.ArrowException, csv.Error, UnicodeError) as error:
        raise InputError(f"cannot read the table {file}: {error}") from error


def table_format(path: PathLike) -> str | None:
    """The table format that a file's name asks for, if any.

    >>> table_format("labels.CSV.gz"), table_format("book.pdf")
    ('csv', None)
    """
    format = _BY_SUFFIX.get(os.fspath(path).lower().removesuffix(".gz").rpartition(".")[2])
    return format.name if format and "." in os.fspath(path) else None


def write_table(
    tables: pd.DataFrame | Iterable[pd.DataFrame],
    target: PathLike | IO[bytes] | IO[str],
    format: str | None = None,
    *,
    columns: Sequence[str] | None = None,
    inputs: Iterable[PathLike] = (),
) -> None:
    """Write a table, or many end to end while holding one at a time. The index is not written.

    A path is written whole or not at all, never over one of `inputs`, and gzipped if it ends in
    `.gz`. `format` defaults to the path's, and to CSV for a stream. `columns` defaults to the first
    table's; a table that lacks one gets empty cells.
    """
    format = format or (table_format(target) if isinstance(target, str | os.PathLike) else "csv")
    if (chosen := _BY_SUFFIX.get(format or "")) is None:
        names = ", ".join(found.name for found in TABLE_FORMATS)
        raise SettingError(f"cannot tell how to write {target}: tables are {names}")
    batches = _as_batches([tables] if isinstance(tables, pd.DataFrame) else tables, columns)
    if chosen == PARQUET and not isinstance(tables, pd.DataFrame):
        batches = map(_with_text_labels, batches)
    with ExitStack() as stack:
        stream: Any = target
        if isinstance(target, str | os.PathLike):
            stream = stack.enter_context(stack.enter_context(writing(target, inputs)).open("wb"))
            if os.fspath(target).lower().endswith(".gz"):
                stream = stack.enter_context(gzip.GzipFile("", "wb", 6, stream, mtime=0))
        elif hasattr(target, "buffer"):
            target.flush()
            stream = target.buffer
        elif isinstance(target, io.TextIOBase):
            if chosen in (PARQUET, XLSX):
                raise SettingError(f"{format} is not text: give a path or a binary stream")
            stream = io.BytesIO()
            stack.callback(lambda: target.write(stream.getvalue().decode()))
        try:
            chosen.write(batches, stream)
        except (pa.ArrowException, UnicodeError) as error:
            raise OutputError(f"cannot write {target} as {format}: {error}") from error
        stream.flush()


def _as_batches(
    tables: Iterable[pd.DataFrame], columns: Sequence[str] | None
) -> Iterator[pa.Table]:
    names, whole = columns, None
    for table in tables:
        if names is None:
            names = list(table.columns)
        elif columns is None and (extra := [name for name in table if name not in names]):
            raise OutputError(f"a later table has columns that the first lacks: {listing(extra)}")
        arrays = [_as_array(table[n]) if n in table else pa.nulls(len(table)) for n in names]
        whole = pa.Table.from_arrays(arrays, [str(name) for name in names])
        for first in range(0, len(whole) or 1, _ROWS_AT_ONCE):
            yield whole.slice(first, _ROWS_AT_ONCE)
    if whole is None:
        yield pa.table({name: pa.array([], STRING) for name in columns or ()})


def _with_text_labels(batch: pa.Table) -> pa.Table:
    """Parquet fixes a column's type at the start, and a label 2a may follow the labels 1 and 2."""
    index = batch.schema.get_field_index("label")
    return batch if index < 0 else batch.set_column(index, "label", batch[index].cast(STRING))


def _as_array(column: pd.Series) -> pa.Array:
    if not isinstance(column.dtype, pd.ArrowDtype) and column.isna().all():
        return pa.nulls(len(column))
    if column.dtype == object or isinstance(column.dtype, pd.CategoricalDtype):
        return from_values(column.tolist(), column.name)
    return pa.array(column, from_pandas=True)
