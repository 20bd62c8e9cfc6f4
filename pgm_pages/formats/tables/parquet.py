"""Parquet."""

import io
from collections.abc import Collection, Iterable, Iterator
from itertools import chain
from typing import IO

import pyarrow as pa

from pgm_pages.formats.files import File
from pgm_pages.formats.format import Head, TableFormat
from pgm_pages.formats.tables.columns import BATCH_ROWS, STRING, enlarged

_ROW_GROUP = 20_000


def read(file: File, _known: Collection[str]) -> Iterator[pa.Table]:
    from pyarrow.parquet import ParquetFile

    with file.open() as stream:
        seekable = stream if isinstance(stream, io.BufferedReader) else io.BytesIO(file.read())
        # Without these two settings a whole row group is held, which may be the whole file.
        table = ParquetFile(seekable, buffer_size=2**20, pre_buffer=False)
        names = [name for name in table.schema_arrow.names if not name.startswith("__index_level_")]
        yield table.schema_arrow.empty_table().select(names)
        for batch in table.iter_batches(BATCH_ROWS, use_threads=False):
            batch.validate(full=True)
            yield pa.Table.from_batches([batch]).select(names)


def write(tables: Iterable[pa.Table], stream: IO[bytes]) -> None:
    from pyarrow.parquet import ParquetWriter

    first = next(tables := iter(tables))
    schema = pa.schema({f.name: STRING if f.type == pa.null() else f.type for f in first.schema})
    with ParquetWriter(stream, schema, compression="zstd") as writer:
        for group in enlarged((table.cast(schema) for table in chain([first], tables)), _ROW_GROUP):
            writer.write_table(group)


def _sniff(head: Head) -> bool:
    return head.content.startswith(b"PAR1")


PARQUET = TableFormat("parquet", ("parquet", "pq"), _sniff, read, write)
