"""JSON Lines. One JSON array of rows is read as well."""

import json
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from typing import IO, Any

import pyarrow as pa

from pgm_pages.errors import InputError
from pgm_pages.formats.files import File
from pgm_pages.formats.format import Head, TableFormat
from pgm_pages.formats.tables.columns import BATCH_ROWS, as_values, column_name, from_values


def parse_json(text: str, where: object) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{where} is not valid JSON ({error})") from error


def read(file: File, known: Collection[str]) -> Iterator[pa.Table]:
    with file.open_text() as stream:
        if Head.of(file).text.startswith("["):
            rows = iter(parse_json(file.text(), file))
        else:
            lines = (found for found in enumerate(stream, 1) if not found[1].isspace())
            rows = (parse_json(line, f"{file}, line {number}") for number, line in lines)
        while batch := list(islice(rows, BATCH_ROWS)):
            if not all(isinstance(row, dict) for row in batch):
                raise InputError(f'{file}: each row must be a JSON object, as in {{"text": "..."}}')
            names = dict.fromkeys(name for row in batch for name in row)
            yield pa.table(
                {
                    n: from_values([row.get(n) for row in batch], column_name(n, known))
                    for n in names
                }
            )


def write(tables: Iterable[pa.Table], stream: IO[bytes]) -> None:
    encode = json.JSONEncoder(ensure_ascii=False, default=str).encode
    for table in tables:
        names, rows = table.column_names, zip(*map(as_values, table.columns), strict=True)
        lines = [encode(dict(zip(names, row, strict=True))) + "\n" for row in rows]
        stream.write("".join(lines).encode())


def _sniff(head: Head) -> bool:
    return head.is_json or (head.suffix in ("jsonl", "ndjson") and '{"' in head.text)


JSONL = TableFormat("jsonl", ("jsonl", "ndjson", "json"), _sniff, read, write)
