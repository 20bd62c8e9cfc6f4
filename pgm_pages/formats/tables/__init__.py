"""Any table, in and out: CSV, TSV, JSON Lines, Parquet and xlsx."""

import csv
import gzip
import io
import json
import os
import re
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from importlib import import_module
from pathlib import Path
from typing import IO, Any, cast

import pandas as pd
import pyarrow as pa

from pgm_pages._base.atomic import PathLike, writing
from pgm_pages.errors import InputError, OutputError, SettingError, listing
from pgm_pages.formats.files import File
from pgm_pages.formats.tables.columns import TEXT, as_counts, as_frame, from_values, joined, tidy

PAGE_COLUMNS = ("document", "page", "text", "counts", "label", "printed_page", "page_id")
TABLE_FORMATS = ("csv", "tsv", "jsonl", "parquet", "xlsx")

_ALIASES = {"ndjson": "jsonl", "json": "jsonl", "tab": "tsv", "pq": "parquet"}
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*["}]')


def read_table(
    path: PathLike, columns: Collection[str] = PAGE_COLUMNS, *, required: Collection[str] = ()
) -> pd.DataFrame:
    """Read a table in any of the formats, gzipped or not, recognised by its content.

    `columns` are the names that the caller knows, in lower case with underscores. They locate the
    header, match it in any case and spacing, and are read as text, exactly as typed, except that
    `page` and `probability` are numbers, `counts` is a map, and a `label` that spells a whole
    number is that number. Any other column is numeric if all its cells are. Only an empty cell is
    missing. Each of `required` must be there.
    """
    known = {*columns, *required}
    table = as_frame(joined(list(read_batches(File(os.fspath(path)), known))), known)
    if missing := [name for name in required if name not in table]:
        raise InputError(f"{path} has no column {listing(missing)}; it has {listing(table, 30)}")
    return table


def read_batches(source: File, known: Collection[str]) -> Generator[pa.Table, None, None]:
    """A table a few megabytes at a time, tidied; at least one batch, which may have no rows."""
    reader = import_module(f"{__package__}.{_reader_of(source)}")
    try:
        for cells in reader.read(source, known):
            yield tidy(cells, known, source)
    except (pa.ArrowException, csv.Error, UnicodeError) as error:
        raise InputError(f"cannot read the table {source}: {error}") from error


def holds_pages(source: File) -> bool:
    """Whether a table found in a folder is a page table, and not labels or other metadata."""
    try:
        with closing(read_batches(source, PAGE_COLUMNS)) as batches:
            return not {"text", "counts"}.isdisjoint(next(batches).column_names)
    except InputError:
        return not source.name.lower().endswith(".json")  # reading it will say what is wrong


def table_format(path: PathLike) -> str | None:
    """The table format that a file's name asks for, if any.

    >>> table_format("labels.CSV.gz"), table_format("book.pdf")
    ('csv', None)
    """
    suffix = Path(Path(path).name.lower().removesuffix(".gz")).suffix[1:]
    return suffix if suffix in TABLE_FORMATS else _ALIASES.get(suffix)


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
    if format is None:
        format = table_format(target) if isinstance(target, str | os.PathLike) else "csv"
    format = _ALIASES.get(format or "", format)
    if format not in TABLE_FORMATS:
        raise SettingError(
            f"cannot tell how to write {target}: tables are {', '.join(TABLE_FORMATS)}"
        )
    batches = _as_batches([tables] if isinstance(tables, pd.DataFrame) else tables, columns)
    if format == "parquet" and not isinstance(tables, pd.DataFrame):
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
            if format in ("parquet", "xlsx"):
                raise SettingError(f"{format} is not text: give a path or a binary stream")
            stream = _Decoding(cast(IO[str], target))
        try:
            _write(batches, stream, format)
        except (pa.ArrowException, UnicodeError) as error:
            raise OutputError(f"cannot write {target} as {format}: {error}") from error
        stream.flush()


class _Decoding:
    """Lets the writers, which write whole lines of UTF-8, write to a text stream."""

    def __init__(self, stream: IO[str]) -> None:
        self.stream, self.flush = stream, stream.flush

    def write(self, content: bytes) -> None:
        self.stream.write(content.decode())


def _write(batches: Iterable[pa.Table], stream: IO[bytes], format: str) -> None:
    if format in ("csv", "tsv"):
        writer = import_module(f"{__package__}.delimited")
        writer.write(batches, stream, "," if format == "csv" else "\t")
    else:
        name = {"jsonl": "json_lines", "xlsx": "workbook", "parquet": "parquet"}[format]
        import_module(f"{__package__}.{name}").write(batches, stream)


def _reader_of(source: File) -> str:
    head = source.head(1024)
    if head.startswith(b"PAR1"):
        return "parquet"
    if head.startswith(b"PK\x03\x04"):
        return "workbook"
    if head.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{source} is an old or encrypted workbook: save it as xlsx or CSV")
    start = head.decode(json.detect_encoding(head), "ignore")
    is_json = _JSON_START.match(start) or (table_format(source.name) == "jsonl" and '{"' in start)
    return "json_lines" if is_json else "delimited"


def _as_batches(
    tables: Iterable[pd.DataFrame], columns: Sequence[str] | None
) -> Iterator[pa.Table]:
    names, written = columns, False
    for table in tables:
        if names is None:
            names = list(table.columns)
        elif columns is None and (extra := [name for name in table if name not in names]):
            raise OutputError(f"a later table has columns that the first lacks: {listing(extra)}")
        arrays = [_as_array(table[n]) if n in table else pa.nulls(len(table)) for n in names]
        yield pa.Table.from_arrays(arrays, [str(name) for name in names])
        written = True
    if not written:
        yield pa.table({name: pa.array([], TEXT) for name in columns or ()})


def _with_text_labels(batch: pa.Table) -> pa.Table:
    """Parquet fixes a column's type at the start, and a label 2a may follow the labels 1 and 2."""
    index = batch.schema.get_field_index("label")
    return batch if index < 0 else batch.set_column(index, "label", batch[index].cast(TEXT))


def _as_array(column: pd.Series) -> pa.Array:
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object)
    if not isinstance(column.dtype, pd.ArrowDtype) and column.isna().all():
        return pa.nulls(len(column))
    if column.dtype != object:
        return pa.array(column, from_pandas=True)
    return (as_counts if column.name == "counts" else from_values)(column.tolist())
