"""The page table: its columns, its checks, and its rows put in reading order.

A page table is a DataFrame with one row per page: `document`, an integer `page`, `text` or else
`counts` (word to count), and an optional `label`. Other columns are carried along.
"""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pgm_pages._base.arrays import Floats, Ints, offsets_of
from pgm_pages.documents.labels import as_category, is_missing
from pgm_pages.errors import InputError, listing

PageTable: TypeAlias = pd.DataFrame | pd.Series | Sequence[str]

# Hyphen-minus, the "not" sign that OCR makes of one, and the soft, Unicode and Fraktur hyphens.
HYPHENS = "-\u00ac\u00ad\u2010\u2e17"
CANNOT_LABEL = "cannot_label"
"""A column in which a reader says why a volume has nothing to label."""
UNNAMED_DOCUMENT = "document"
VALUE = "value"
"""The column of pages that were given as bare numbers."""
_COUNTS = pa.map_(pa.string(), pa.float64())


@dataclass(frozen=True, eq=False)
class Documents:
    """The pages of a table, document after document, each in reading order.

    Every per-page array in this package is in this order; `in_table_order` undoes it.
    """

    table: pd.DataFrame
    rows: Ints
    """The table's row for each page."""
    offsets: Ints
    """Document d is pages `offsets[d]` up to `offsets[d + 1]`."""
    names: list[Hashable]
    numbers: Ints
    """Each page's `page`."""

    @classmethod
    def of(cls, pages: PageTable) -> "Documents":
        """Check a page table and order its rows."""
        # A shallow copy, so that later changes to the caller's table cannot reach a posterior.
        table = _as_table(pages).copy(deep=False)
        if "document" in table:
            document, names = pd.factorize(table["document"])
            if (document < 0).any():
                raise InputError(f"row {np.argmin(document) + 1} has no `document`")
            name_list = names.tolist()
        else:
            document, name_list = np.zeros(len(table), np.intp), [UNNAMED_DOCUMENT]
        numbers = _page_numbers(table, document, name_list)
        rows = np.lexsort((numbers, document))
        documents = cls(table, rows, offsets_of(np.bincount(document)), name_list, numbers[rows])
        repeated = (np.diff(documents.numbers) == 0) & (np.diff(document[rows]) == 0)
        if repeated.any():
            hint = "" if "document" in table else "; is the `document` column missing?"
            raise InputError(f"{documents.place(int(repeated.argmax()))} is a duplicate{hint}")
        return documents

    def __len__(self) -> int:
        """The number of pages."""
        return len(self.rows)

    @property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    @cached_property
    def document(self) -> Ints:
        """For each page, the position of its document in `names`."""
        return np.repeat(np.arange(len(self.names)), self.lengths)

    def place(self, position: int) -> str:
        """Where a page is, for a message."""
        return f"document {self.names[self.document[position]]!r}, page {self.numbers[position]}"

    def position(self, page: int) -> int:
        """Where the page with this number stands in the only document."""
        found = np.flatnonzero(self.numbers == page)
        if not found.size:
            raise InputError(
                f"document {self.names[0]!r} has no page {page!r}: its pages run from "
                f"{self.numbers[0]} to {self.numbers[-1]}"
            )
        return int(found[0])

    def require_one(self, purpose: str) -> "Documents":
        if len(self.names) != 1:
            raise InputError(
                f"{purpose} is for one document, and the table has {len(self.names)}: "
                f"{listing(self.names, 5)}"
            )
        return self

    def select(self, documents: Iterable[int]) -> "Documents":
        """Some of the documents, by their positions in `names`."""
        chosen = list(documents)
        pages = np.concatenate([np.arange(*self.offsets[d : d + 2]) for d in chosen])
        return Documents(
            self.table,
            self.rows[pages],
            offsets_of(self.lengths[chosen]),
            [self.names[d] for d in chosen],
            self.numbers[pages],
        )

    def excerpt(self, positions: range) -> "Documents":
        """Some consecutive pages of the only document."""
        pages = slice(positions.start, positions.stop)
        offsets = np.array([0, len(positions)])
        return Documents(self.table, self.rows[pages], offsets, self.names, self.numbers[pages])

    def detached(self) -> "Documents":
        """The same pages without the rest of the table, to send to another process."""
        return replace(self, table=self.table.take(self.rows), rows=np.arange(len(self)))

    def batches(self, pages: int) -> Iterator["Documents"]:
        """Runs of whole documents, of about this many pages each."""
        batch = (self.offsets[:-1] + self.lengths // 2) // pages
        for chosen in np.split(np.arange(len(self.names)), np.flatnonzero(np.diff(batch)) + 1):
            yield self.select(chosen)

    def in_table_order(self, values: np.ndarray) -> np.ndarray:
        restored = np.empty_like(values)
        restored[self.rows] = values
        return restored

    def column(self, name: str) -> pd.Series:
        """A column in reading order."""
        if name not in self.table:
            raise InputError(
                f"the page table has no column `{name}`; it has {listing(self.table.columns, 30)}"
            )
        # A slice shares the text of a table that is already in order; `take` would copy it.
        if (np.diff(self.rows) == 1).all():
            return self.table[name].iloc[self.rows[0] : self.rows[-1] + 1]
        return self.table[name].take(self.rows)

    def aligned(self, values: Any, name: str) -> pd.Series:
        """Values with one entry per row of the table, in reading order."""
        if isinstance(values, pd.Series) and not values.index.equals(self.table.index):
            index = self.table.index
            if not (index.is_unique and values.index.is_unique and values.index.isin(index).all()):
                raise InputError(f"the index of `{name}` does not match the page table's")
            values = values.astype(object).reindex(index)
        if len(values) != len(self.table):
            raise InputError(f"`{name}` has {len(values)} values for {len(self.table)} pages")
        series = values if isinstance(values, pd.Series) else pd.Series(list(values), dtype=object)
        return series.take(self.rows)

    def require_labellable(self) -> None:
        if CANNOT_LABEL in self.table:
            for cause in self.column(CANNOT_LABEL).unique():
                if not is_missing(cause):
                    raise InputError(str(cause))

    def labels(self, y: Any = None) -> pd.Series:
        """`y`, or the column that it names, or else `label`; all missing if there is none."""
        if y is not None:
            return self.column(y) if isinstance(y, str) else self.aligned(y, "y")
        return self.column("label") if "label" in self.table else pd.Series([None] * len(self))

    def measures(self, names: Sequence[str]) -> Floats:
        """Numeric columns as a pages x measures array, with NaN where a value is missing."""
        values = np.empty((len(self), len(names)))
        for index, name in enumerate(names):
            column = self.column(name)
            numbers = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
            wrong = ~np.isfinite(numbers) & column.notna().to_numpy()
            if wrong.any():
                first = int(wrong.argmax())
                raise InputError(
                    f"{self.place(first)}: `{name}` is {column.iloc[first]!r}, not a finite number"
                )
            values[:, index] = numbers
        return values

    @cached_property
    def texts(self) -> pa.LargeStringArray:
        """Each page's text; null where the page has none."""
        if "text" not in self.table:
            return pa.nulls(len(self), pa.large_string())
        return self._as_arrow("text", pa.large_string(), "a string")

    @cached_property
    def counts(self) -> pa.MapArray:
        """Word counts of the pages that have no text; null for the others."""
        if "counts" not in self.table:
            return pa.nulls(len(self), _COUNTS)
        counts = self._as_arrow("counts", _COUNTS, "a mapping from words to numbers")
        has_text = self.texts.is_valid().to_numpy(zero_copy_only=False)
        if has_text.any():
            blank = pc.binary_length(self.texts).fill_null(0).to_numpy() == 0
            counts = counts.take(pa.array(np.arange(len(self)), mask=~blank))
        return counts

    def _as_arrow(self, name: str, arrow_type: pa.DataType, expected: str) -> pa.Array:
        column = self.column(name)
        if column.isna().all():
            return pa.nulls(len(self), arrow_type)
        try:
            if column.dtype == object:
                array = pa.array(column, arrow_type, from_pandas=True)
            else:
                array = pa.array(column).cast(arrow_type)
        except (pa.ArrowException, TypeError, ValueError) as error:
            where = self.place(_first_misfit(column, arrow_type))
            raise InputError(f"{where}: `{name}` must be {expected} ({error})") from error
        if isinstance(array, pa.ChunkedArray):
            return array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
        return array


def _as_table(pages: PageTable) -> pd.DataFrame:
    if isinstance(pages, np.ndarray) and pages.shape[1:] == (1,):
        pages = _one_column(pd.Series(pages[:, 0]))
    elif isinstance(pages, list | tuple | np.ndarray | pd.Index | pd.api.extensions.ExtensionArray):
        pages = _one_column(pd.Series(list(pages), dtype=object))
    elif isinstance(pages, pd.Series):
        pages = _one_column(pages)
    if not isinstance(pages, pd.DataFrame):
        raise InputError(
            f"pages must be a DataFrame or a list of strings, not {type(pages).__name__}; "
            "`read_pages` reads files"
        )
    if not len(pages):
        raise InputError("the page table is empty")
    if not pages.columns.is_unique:
        repeated = pages.columns[pages.columns.duplicated()]
        raise InputError(f"the page table has duplicate columns: {listing(repeated)}")
    pages = _with_standard_columns(pages)
    if "text" not in pages and "counts" not in pages:
        if VALUE in pages and pd.api.types.is_numeric_dtype(pages[VALUE]):
            return pages.assign(text=_one_column(pages[VALUE])["text"].array)
        raise InputError(
            f"the page table needs a `text` or a `counts` column; it has {listing(pages.columns)}"
        )
    return pages


def _one_column(cells: pd.Series) -> pd.DataFrame:
    """Texts; or numbers, which a textbook model reads as symbols or else as measurements."""
    if pd.api.types.infer_dtype(cells) not in (
        "boolean",
        "integer",
        "floating",
        "mixed-integer-float",
    ):
        return cells.to_frame("text")
    text = [None if is_missing(cell) else str(as_category(cell)) for cell in cells]
    return cells.to_frame(VALUE).assign(text=np.array(text, object))


def _with_standard_columns(table: pd.DataFrame) -> pd.DataFrame:
    """Find columns that are spelt `Page`, or are levels of the index. Without `document` or
    `page` a table is still valid, so overlooking them would silently give other answers."""
    for name in ("document", "page", "text", "counts", "label"):
        if name in table:
            continue
        columns, levels = (
            [other for other in names if str(other).strip().casefold() == name]
            for names in (table.columns, table.index.names)
        )
        if len(columns) > 1:
            raise InputError(f"the columns {listing(columns)} could each be `{name}`")
        if columns:
            table = table.assign(**{name: table[columns[0]].array})
        elif levels:
            level = table.index.names.index(levels[0])
            table = table.assign(**{name: table.index.get_level_values(level).array})
    return table


def _page_numbers(table: pd.DataFrame, document: Ints, names: list[Hashable]) -> Ints:
    if "page" not in table:
        return pd.Series(document).groupby(document).cumcount().to_numpy() + 1
    column = table["page"]
    numbers = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    wrong = ~(np.abs(numbers) < 2**53) | (numbers != np.floor(numbers))
    if wrong.any():
        row = int(wrong.argmax())
        raise InputError(
            f"document {names[document[row]]!r}, row {row + 1}: `page` must be a whole number, "
            f"not {as_category(column.iloc[row])!r}"
        )
    return numbers.astype(np.int64)


def _first_misfit(column: pd.Series, arrow_type: pa.DataType) -> int:
    for position, cell in enumerate(column):
        try:
            pa.scalar(cell, arrow_type, from_pandas=True)
        except (pa.ArrowException, TypeError, ValueError):
            return position
    return 0
