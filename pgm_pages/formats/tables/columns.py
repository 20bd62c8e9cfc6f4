"""What every table format shares: finding the header, and giving each column its type."""

import json
import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pgm_pages.errors import InputError, listing

HEADER_ROWS = 50
"""How far down the header may stand."""
TEXT = pa.large_string()
COUNTS = pa.map_(pa.string(), pa.float64())
NUMBER = r"^[-+]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?$"

_NUMERIC_COLUMNS = {"page", "first_page", "last_page", "probability"}
_NO_NUMBER = ["", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None"]
_WHOLE_NUMBER = re.compile(r"(0|-?[1-9][0-9]{0,17})(\.0+)?")
_SPACING = re.compile(r"[\s_-]+")


def column_name(cell: str, known: Collection[str]) -> str:
    """A header cell under its known spelling, if it has one.

    >>> column_name(" Printed Page ", ["printed_page"]), column_name("Lines ", [])
    ('printed_page', 'Lines')
    """
    plain = _SPACING.sub("_", cell.strip("\ufeff \t\n\xa0").casefold())
    return plain if plain in known else cell.strip()


def find_header(rows: Sequence[Sequence[str]], known: Collection[str]) -> tuple[int, int]:
    """The first row with the most known names, and how many it has."""
    scores = [len({column_name(cell, known) for cell in row} & set(known)) for row in rows]
    if any(scores):
        return scores.index(max(scores)), max(scores)
    return next((index for index, row in enumerate(rows) if any(map(str.strip, row))), 0), 0


def from_rows(rows: Sequence[Sequence[str]], header: Sequence[str]) -> pa.Table:
    """Rows of text, of which short ones end in empty cells."""
    return pa.Table.from_arrays(
        [
            pa.array([row[index] if index < len(row) else "" for row in rows], TEXT)
            for index in range(len(header))
        ],
        list(header),
    )


def without_filler(cells: pa.Table) -> pa.Table:
    """A sheet's cells without its empty rows and repeats of its header."""
    if cells.num_columns < 2:
        return cells
    empty = repeat = pa.scalar(True)
    for name, column in zip(cells.column_names, cells.columns, strict=True):
        empty = pc.and_(empty, pc.or_(pc.equal(column, ""), pc.utf8_is_space(column)))
        repeat = pc.and_(repeat, pc.equal(column, name))
    filler = pc.or_(empty, repeat)
    return cells.filter(pc.invert(filler)) if pc.any(filler).as_py() else cells


def from_values(values: Sequence[Any]) -> pa.Array:
    """Python values as one column. Where their types differ, each becomes text."""
    with suppress(pa.ArrowException, TypeError, OverflowError):
        return pa.array(values, from_pandas=True)
    return pa.array([_spelt(value) for value in values], TEXT)


def as_counts(cells: Iterable[Any]) -> pa.Array:
    """Word counts from dicts, lists of pairs or JSON."""
    try:
        parsed = [json.loads(c.strip() or "null") if isinstance(c, str) else c for c in cells]
        return pa.array(parsed, COUNTS, from_pandas=True)
    except (pa.ArrowException, ValueError, TypeError, OverflowError, RecursionError) as error:
        raise pa.ArrowInvalid(
            f'`counts` must map words to numbers, as in {{"word": 2}} ({error})'
        ) from error


def tidy(cells: pa.Table, known: Collection[str], where: object) -> pa.Table:
    """Known columns under their own names, as text; `counts` as a map; empty cells as null."""
    columns: dict[str, pa.ChunkedArray] = {}
    for index, (header, column) in enumerate(zip(cells.column_names, cells.columns, strict=True)):
        name = column_name(header, known)
        if pa.types.is_dictionary(column.type):
            column = column.cast(column.type.value_type)
        if name == "counts":
            column = _counts(column)
        elif _is_text(column) or (name in known and name not in _NUMERIC_COLUMNS):
            if pa.types.is_nested(column.type):
                column = pa.array(map(_spelt, column.to_pylist()), TEXT)
            elif pa.types.is_floating(column.type):
                column = pc.if_else(pc.is_nan(column), None, column)
            column = column.cast(TEXT)
            if name != "text":
                column = pc.utf8_trim_whitespace(column)
                column = pc.if_else(pc.equal(column, ""), None, column)
        if name in columns:
            raise InputError(
                f"{where} has two columns named {name!r}: {listing(cells.schema.names)}"
            )
        if name or column.null_count < len(column):
            columns[name or f"column_{index + 1}"] = column
    return pa.table(columns)


def joined(batches: Sequence[pa.Table]) -> pa.Table:
    """Batches end to end. A column whose type differs between them becomes text."""
    with suppress(pa.ArrowException):
        return pa.concat_tables(batches, promote_options="permissive")
    types: dict[str, set[pa.DataType]] = {}
    for field in (field for batch in batches for field in batch.schema):
        types.setdefault(field.name, set()).add(field.type)
    respelt = [
        pa.table(
            {
                name: pa.array(map(_spelt, batch[name].to_pylist()), TEXT)
                if len(types[name] - {pa.null()}) > 1
                else batch[name]
                for name in batch.column_names
            }
        )
        for batch in batches
    ]
    return pa.concat_tables(respelt, promote_options="permissive")


def as_frame(table: pa.Table, known: Collection[str]) -> pd.DataFrame:
    """A tidy table as a DataFrame, with numbers wherever a column holds nothing else."""
    columns: dict[str, Any] = {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        if name == "text" and "counts" not in table.column_names and column.null_count:
            column = column.fill_null("")
        if _is_text(column) and (name in _NUMERIC_COLUMNS or name not in {*known, "text"}):
            column = _numbers_if_all_are(column, padded=name in _NUMERIC_COLUMNS)
        if pa.types.is_nested(column.type):
            columns[name] = pd.arrays.ArrowExtensionArray(column)
        elif name == "label" and name in known:
            columns[name] = as_labels(column.to_pandas())
        else:
            columns[name] = column.to_pandas()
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


def _is_text(column: pa.ChunkedArray) -> bool:
    return column.type in (pa.string(), TEXT, pa.string_view())


def _spelt(value: Any) -> str | None:
    if isinstance(value, str):
        return value
    if value is None or value is pd.NA or value != value:
        return None
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def _counts(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_map(column.type):
        return column
    cells = column.to_pylist()
    if pa.types.is_struct(column.type):  # pandas stores dicts so, with null for absent words
        cells = [c and {word: n for word, n in c.items() if n is not None} for c in cells]
    return as_counts(cells)


def _numbers_if_all_are(column: pa.ChunkedArray, *, padded: bool) -> pa.ChunkedArray:
    """Leading zeros mark a name such as 007, except in a column that must hold numbers."""
    cells = pc.if_else(pc.is_in(column, pa.array(_NO_NUMBER, TEXT)), None, column)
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
