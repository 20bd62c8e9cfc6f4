"""What every table format shares: finding the header, and giving each column its type."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice, zip_longest
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pgm_pages.documents.annotations import FLAGS, STRUCTURE
from pgm_pages.documents.labels import as_category, is_missing, plain_spelling
from pgm_pages.errors import InputError, listing

HEADER_ROWS = 50
"""How far down the header may stand."""
BATCH_ROWS = 2000
STRING = pa.large_string()
COUNTS = pa.map_(pa.string(), pa.float64())
NUMBER = r"^[-+]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?$"

_NUMERIC = {"page", "first_page", "last_page", "probability", "level"}
_NO_NUMBER = ["", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None"]
_WHOLE_NUMBER = re.compile(r"(0|-?[1-9][0-9]{0,17})(\.0+)?")


def column_name(cell: str, known: Collection[str]) -> str:
    """A header cell under its known spelling, if it has one.

    >>> column_name(" Printed Page ", ["printed_page"]), column_name("Lines ", [])
    ('printed_page', 'Lines')
    """
    plain = re.sub(r"[\s_-]+", "_", cell.strip("\ufeff \t\n\xa0").casefold())
    return plain if plain in known else cell.strip()


def find_header(rows: Sequence[Sequence[str]], known: Collection[str]) -> tuple[int, int]:
    """The first row with the most known names, and how many it has."""
    scores = [len({column_name(cell, known) for cell in row} & set(known)) for row in rows]
    if any(scores):
        return scores.index(max(scores)), max(scores)
    return next((index for index, row in enumerate(rows) if any(map(str.strip, row))), 0), 0


def from_rows(rows: Iterable[list[str]], header: list[str]) -> Iterator[pa.Table]:
    """Batches of rows of text, less empty ones and repeats of the header. The first is empty."""
    lone = len(header) == 1
    rows = (row for row in rows if (row if lone else any(map(str.strip, row)) and row != header))
    batch: list[list[str]] = []
    while True:
        columns = list(zip_longest(header, *batch, fillvalue=""))
        arrays = [pa.array(column[1:], STRING) for column in columns]
        yield pa.Table.from_arrays(arrays, [column[0] for column in columns])
        if not (batch := list(islice(rows, BATCH_ROWS))):
            return


def from_values(values: Sequence[Any], name: object = None) -> pa.Array:
    """Python values as one column. Where their types differ, each becomes text."""
    if name == "counts":
        return _as_counts(values)
    with suppress(pa.ArrowException, TypeError, OverflowError):
        return pa.array(values, from_pandas=True)
    return pa.array(map(_spelt, values), STRING)


def as_values(column: pa.ChunkedArray) -> list[Any]:
    """A column as Python values, with word counts as dicts."""
    cells: list[Any] = column.to_pylist()
    if not pa.types.is_map(column.type):
        return cells
    return [None if cell is None else {word: as_category(n) for word, n in cell} for cell in cells]


def as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Any column as its cells would show it; word counts as JSON."""
    if pa.types.is_nested(column.type):
        return pa.array(map(_spelt, as_values(column)), STRING)
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), None, column)
    return column.cast(STRING)


def tidy(cells: pa.Table, known: Collection[str], where: object) -> pa.Table:
    """Known columns under their own names, as text; `counts` as a map; empty cells as null."""
    columns: dict[str, pa.ChunkedArray] = {}
    for index, (header, column) in enumerate(zip(cells.column_names, cells.columns, strict=True)):
        name = column_name(header, known)
        if name in columns:
            raise InputError(
                f"{where} has two columns named {name!r}: {listing(cells.schema.names)}"
            )
        if pa.types.is_dictionary(column.type):
            column = column.cast(column.type.value_type)
        if name == "counts":
            column = column if pa.types.is_map(column.type) else _as_counts(column.to_pylist())
        elif _is_text(column) or (name in known and name not in {*_NUMERIC, "start"}):
            column = as_text(column)
            if name != "text":
                column = pc.utf8_trim_whitespace(column)
                column = pc.if_else(pc.equal(column, ""), None, column)
        if name or column.null_count < len(column):
            columns[name or f"column_{index + 1}"] = column
    return pa.table(columns)


def joined(batches: Sequence[pa.Table]) -> pa.Table:
    """Batches end to end. A column whose type differs between them becomes text."""
    with suppress(pa.ArrowException):
        return pa.concat_tables(batches, promote_options="permissive")
    typed = {(f.name, f.type) for batch in batches for f in batch.schema if f.type != pa.null()}
    mixed = {name for name, kind in typed if (name, kind) not in dict(typed).items()}
    respelt = [
        pa.table({n: as_text(batch[n]) if n in mixed else batch[n] for n in batch.column_names})
        for batch in batches
    ]
    return pa.concat_tables(respelt, promote_options="permissive")


def enlarged(batches: Iterable[pa.Table], rows: float) -> Iterator[pa.Table]:
    """The same rows in batches of at least this many, except the last."""
    waiting, count = [], 0
    for batch in batches:
        waiting.append(batch)
        if (count := count + len(batch)) >= rows:
            yield joined(waiting)
            waiting, count = [], 0
    if waiting:
        yield joined(waiting)


def as_frame(table: pa.Table, known: Collection[str]) -> pd.DataFrame:
    """A tidy table as a DataFrame, with numbers or flags wherever a column holds nothing else."""
    columns: dict[str, Any] = {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        if name == "text" and "counts" not in table.column_names and column.null_count:
            column = column.fill_null("")
        if _is_text(column) and (name in {*_NUMERIC, "start"} or name not in {*known, "text"}):
            column = _numbers_if_all_are(column, padded=name in _NUMERIC)
        if pa.types.is_nested(column.type):
            columns[name] = pd.arrays.ArrowExtensionArray(column)
        else:
            columns[name] = column.to_pandas()
            if name in known and name in ("label", "start", "level"):
                columns[name] = (as_labels if name == "label" else _typed)(
                    columns[name].rename(name)
                )
    return pd.DataFrame(columns, copy=False)


def as_label(cell: Any) -> Any:
    """A label that spells a whole number is that number, since CSV cannot tell them apart.

    >>> [as_label(cell) for cell in ("7", "7.0", "007", "NA")]
    [7, 7, '007', 'NA']
    """
    match = _WHOLE_NUMBER.fullmatch(cell) if isinstance(cell, str) else None
    return int(match[1]) if match else cell


def as_labels(cells: pd.Series) -> pd.Series:
    """A column of labels: text, nullable integers, or objects if it has both."""
    codes, distinct = pd.factorize(cells)
    labels = [as_label(label) for label in distinct.tolist()]
    kinds = set(map(type, labels))
    dtype = "str" if kinds <= {str} else "Int64" if kinds == {int} else object
    return pd.Series([*labels, None], dtype=dtype).take(codes).set_axis(cells.index)


def _typed(cells: pd.Series) -> pd.Series:
    """`start` as flags or `level` as integers, unless the column is about something else."""
    with suppress(KeyError, TypeError, ValueError):
        if cells.name == "start":
            flags = {cell: FLAGS[plain_spelling(cell)] for cell in cells.dropna().unique()}
            cells = cells.map(flags)
        return cells.astype(pd.api.types.pandas_dtype(STRUCTURE[str(cells.name)]))
    return cells


def _is_text(column: pa.ChunkedArray) -> bool:
    return column.type in (pa.string(), STRING, pa.string_view())


def _spelt(value: Any) -> str | None:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(as_category(value)) if isinstance(value, str) or not is_missing(value) else None


def _as_counts(cells: Iterable[Any]) -> pa.Array:
    """From dicts, lists of pairs or JSON. pandas stores dicts with null for the absent words."""
    try:
        parsed = (json.loads(c.strip() or "null") if isinstance(c, str) else c for c in cells)
        bags = [
            [i for i in c.items() if i[1] is not None] if type(c) is dict else c for c in parsed
        ]
        return pa.array(bags, COUNTS, from_pandas=True)
    except (pa.ArrowException, ValueError, TypeError, OverflowError, RecursionError) as error:
        problem = f'`counts` must map words to numbers, as in {{"word": 2}} ({error})'
        raise pa.ArrowInvalid(problem) from error


def _numbers_if_all_are(column: pa.ChunkedArray, *, padded: bool) -> pa.ChunkedArray:
    """Leading zeros mark a name such as 007, except in a column that must hold numbers."""
    cells = pc.if_else(pc.is_in(column, pa.array(_NO_NUMBER, STRING)), None, column)
    pattern = NUMBER.replace("(0|[1-9][0-9]*)", "[0-9]+") if padded else NUMBER
    if not pc.all(pc.match_substring_regex(cells, pattern)).as_py():
        return column
    with suppress(pa.ArrowInvalid):
        return cells.cast(pa.int64())
    if pc.any(pc.match_substring_regex(cells, "^[0-9]{19}")).as_py():
        return column
    numbers = cells.cast(pa.float64())
    with suppress(pa.ArrowInvalid):
        return numbers.cast(pa.int64()) if padded else numbers
    return numbers
