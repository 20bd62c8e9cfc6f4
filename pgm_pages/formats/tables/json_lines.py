"""JSON Lines, in and out. One JSON array of rows is read as well."""

import json
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from typing import IO, Any

import pyarrow as pa
import pyarrow.json

from pgm_pages.errors import InputError
from pgm_pages.formats.files import File
from pgm_pages.formats.tables.columns import TEXT, as_counts, column_name, from_values
from pgm_pages.formats.tables.delimited import as_json, read_lines


def parse_json(text: str, where: object) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{where} is not valid JSON ({error})") from error


def read(source: File, known: Collection[str]) -> Iterator[pa.Table]:
    with source.open_text() as stream:
        line = 1
        while block := read_lines(stream, source):
            if line == 1 and block.lstrip().startswith("["):
                yield _from_records(parse_json(source.text(), source), known, source)
                return
            cells = _parsed(block)
            if cells is None:
                lines = enumerate(block.split("\n"), line)
                rows = [parse_json(row, f"{source}, line {n}") for n, row in lines if row.strip()]
                cells = _from_records(rows, known, source)
            yield cells
            line += block.count("\n")


def write(tables: Iterable[pa.Table], stream: IO[bytes]) -> None:
    encode = json.JSONEncoder(ensure_ascii=False, default=str).encode
    for batch in (batch for table in tables for batch in table.to_batches(20_000)):
        columns = [
            [cell if cell is None else as_json(cell, column.type) for cell in column.to_pylist()]
            if pa.types.is_map(column.type)
            else column.to_pylist()
            for column in batch.columns
        ]
        names = batch.column_names
        rows = (dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True))
        stream.write("".join([encode(row) + "\n" for row in rows]).encode())


def _parsed(block: str) -> pa.Table | None:
    """Rows that are flat and shaped like the first, by Arrow's parser; otherwise None."""
    with suppress(ValueError, RecursionError, AttributeError, KeyError, pa.ArrowException):
        first, _ = json.JSONDecoder().raw_decode(block)
        # Left to guess, Arrow would read a name such as 1881-01-01 as a time.
        types = {
            str: TEXT,
            type(None): TEXT,
            int: pa.int64(),
            float: pa.float64(),
            bool: pa.bool_(),
        }
        schema = pa.schema({name: types[type(value)] for name, value in first.items()})
        content = block.encode()
        cells = pyarrow.json.read_json(
            pa.BufferReader(content),
            pyarrow.json.ReadOptions(use_threads=False, block_size=len(content)),
            pyarrow.json.ParseOptions(schema, unexpected_field_behavior="error"),
        )
        cells.validate(full=True)
        return cells
    return None


def _from_records(records: list[Any], known: Collection[str], source: File) -> pa.Table:
    if not all(isinstance(record, dict) for record in records):
        raise InputError(f'{source}: each row must be a JSON object, such as {{"text": "..."}}')
    columns = {}
    for name in dict.fromkeys(name for record in records for name in record):
        values = [record.get(name) for record in records]
        is_counts = column_name(name, known) == "counts"
        columns[name] = as_counts(values) if is_counts else from_values(values)
    return pa.table(columns)
