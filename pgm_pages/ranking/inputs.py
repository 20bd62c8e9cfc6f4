"""What the ranker is given: a table of records to learn from, or texts to rank."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from pgm_pages._base.arrays import Bools, Floats, Ints
from pgm_pages.documents.labels import Category, encode_labels
from pgm_pages.errors import InputError, listing
from pgm_pages.features.counts import Matrix

Texts: TypeAlias = str | Sequence[str] | pd.Series | pd.DataFrame

DEFAULT_SOURCE = "abstracts"
GENERAL, CLASS = "general language", "its class"
TITLES = "titles"
MAX_SOURCES = 32
# An explanation has a column for each source, beside these.
_RESERVED = {
    GENERAL,
    CLASS,
    "start",
    "end",
    "word",
    "kind",
    "count",
    "contribution",
    "log_probability",
}


@dataclass(frozen=True, eq=False)
class Records:
    """The rows of a table that have both a text and a category."""

    texts: pa.LargeStringArray
    category: Ints
    """Each row's position in `categories`."""
    categories: list[Category]
    source: Ints
    """Each row's position in `sources`."""
    sources: list[Hashable]
    work: Ints
    """Rows that share a number came from one catalogue record; -1 where that is not known."""

    @classmethod
    def of(cls, records: Texts, y: Any = None) -> "Records":
        texts, _ = as_texts(records)
        table = records if isinstance(records, pd.DataFrame) else pd.DataFrame()
        if y is None and "category" not in table:
            raise InputError(
                "records must be a table with `text` and `category` columns, as `read_records` "
                f"gives; this has {listing(table.columns) or 'no columns'}"
            )
        labels = table["category"] if y is None else pd.Series(list(y), dtype=object)
        if len(labels) != len(texts):
            raise InputError(f"`y` has {len(labels)} categories for {len(texts)} texts")
        has_text = pc.match_substring_regex(texts, r"\S").to_numpy(zero_copy_only=False)
        rows = np.flatnonzero(has_text & (encode_labels(labels)[0] >= 0))
        if not rows.size:
            raise InputError("no record has both a text and a category")
        work = pd.factorize(table["record"])[0] if "record" in table else np.full(len(texts), -1)
        return cls(
            texts.take(rows),
            *encode_labels(labels.iloc[rows]),
            *_sources(table, rows),
            work[rows],
        )

    def __len__(self) -> int:
        return len(self.category)

    def renamed(self, names: list[Category]) -> "Records":
        """With these names for the categories. Those that get the same one are merged."""
        position, categories = encode_labels(pd.Series(names, dtype=object))
        return replace(self, category=position[self.category], categories=categories)

    @property
    def main_source(self) -> int:
        """The source that is most like the texts to be ranked: the one with the longest records."""
        letters = np.bincount(self.source, pc.binary_length(self.texts).to_numpy())
        covered = (self.sizes() > 0).sum(axis=0)
        return int(
            np.argmax(letters / np.bincount(self.source) * (covered >= min(2, covered.max())))
        )

    @property
    def cell(self) -> Ints:
        """Each row's place in a flattened categories x sources table."""
        return self.category * len(self.sources) + self.source

    def sizes(self, weights: Floats | Bools | None = None) -> Floats:
        """Categories x sources: the number of rows, or the sum of their weights."""
        shape = len(self.categories), len(self.sources)
        return np.bincount(self.cell, weights, shape[0] * shape[1]).reshape(shape).astype(float)

    def membership(self, weights: Floats) -> Matrix:
        """The matrix that sums weighted rows into their cells."""
        rows = np.flatnonzero(weights)
        shape = len(self.categories) * len(self.sources), len(self)
        return sparse.csr_array((weights[rows], (self.cell[rows], rows)), shape=shape)


def as_texts(texts: Texts) -> tuple[pa.LargeStringArray, pd.Index]:
    """The texts, a missing one being empty, and the index that results for them carry."""
    if isinstance(texts, pd.DataFrame):
        if list(texts.columns).count("text") != 1:
            raise InputError(f"the table needs one `text` column; it has {listing(texts.columns)}")
        texts = texts["text"]
    cells = [texts] if isinstance(texts, str) else texts
    if not isinstance(cells, list | tuple | np.ndarray | pd.Series | pd.Index):
        raise InputError(
            f"texts must be a string, a list of strings or a table, not {type(cells).__name__}; "
            "`read_records` reads files"
        )
    index = cells.index if isinstance(cells, pd.Series) else pd.RangeIndex(len(cells))
    if isinstance(cells, pd.Series) and not isinstance(cells.dtype, pd.StringDtype):
        cells = cells.astype(object)
    try:
        array = pa.array(cells, pa.large_string(), from_pandas=True)
    except (pa.ArrowException, TypeError, ValueError) as error:
        raise InputError(f"every text must be a string ({error})") from error
    array = array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
    return array.fill_null("") if array.null_count else array, index


def _sources(table: pd.DataFrame, rows: Ints) -> tuple[Ints, list[Hashable]]:
    if "source" not in table:
        return np.zeros(len(rows), np.intp), [DEFAULT_SOURCE]
    names = table["source"].iloc[rows].astype(object)
    source, sources = encode_labels(names.where(encode_labels(names)[0] >= 0, DEFAULT_SOURCE))
    if len(sources) > MAX_SOURCES:
        raise InputError(
            f"`source` has {len(sources)} values, and the limit is {MAX_SOURCES}: it should name "
            "the kind of text, such as abstracts or headings"
        )
    if taken := [name for name in sources if name in _RESERVED]:
        raise InputError(f"a source cannot be named {listing(taken)}: rename it")
    return source, sources
