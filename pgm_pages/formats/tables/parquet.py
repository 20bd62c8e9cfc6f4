"""Parquet, in and out."""

import io
from collections.abc import Collection, Iterable, Iterator
from itertools import chain
from typing import IO

import pyarrow as pa
import pyarrow.parquet

from pgm_pages.formats.files import File
from pgm_pages.formats.tables.columns import TEXT

_ROW_GROUP = 20_000


def read(source: File, _known: Collection[str]) -> Iterator[pa.Table]:
    with source.open() as stream:
        seekable = stream if isinstance(stream, io.BufferedReader) else io.BytesIO(source.read())
        # Without these two settings a whole row group is held, which may be the whole file.
        file = pyarrow.parquet.ParquetFile(seekable, buffer_size=2**20, pre_buffer=False)
        names = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]
        yield file.schema_arrow.empty_table().select(names)
        for batch in file.iter_batches(2000, use_threads=False):
            batch.validate(full=True)
            yield pa.Table.from_batches([batch]).select(names)


def write(tables: Iterable[pa.Table], stream: IO[bytes]) -> None:
    tables = iter(tables)
    first = next(tables)
    schema = pa.schema({f.name: TEXT if f.type == pa.null() else f.type for f in first.schema})
    with pyarrow.parquet.ParquetWriter(stream, schema, compression="zstd") as writer:
        waiting, rows = [], 0
        for table in chain([first], tables):
            waiting.append(table.cast(schema))
            rows += len(table)
            if rows >= _ROW_GROUP:
                writer.write_table(pa.concat_tables(waiting), _ROW_GROUP * 2)
                waiting, rows = [], 0
        if waiting:
            writer.write_table(pa.concat_tables(waiting))
