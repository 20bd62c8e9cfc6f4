"""All that can be read from some pages, each part on first use, for every source to share."""

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pgm_pages._base.arrays import Bools, Floats
from pgm_pages.documents.labels import as_category, is_missing
from pgm_pages.documents.table import Documents, PageTable
from pgm_pages.features import contents, layout
from pgm_pages.features.alphabet import Alphabet
from pgm_pages.features.counts import Bags, Matrix
from pgm_pages.features.heading_lines import HeadingLines, Series, heading_lines, series
from pgm_pages.features.layout import Columns
from pgm_pages.features.line_words import LineWords, line_words
from pgm_pages.features.lines import scan_lines
from pgm_pages.features.matching import Candidates, candidate_headings
from pgm_pages.features.printed import PageNumbers, as_printed, page_numbers
from pgm_pages.features.vocabulary import Vocabulary
from pgm_pages.features.word_kinds import word_kinds

_Value = TypeVar("_Value")


class PageFeatures:
    """The features of some documents, or with `complete=False` of excerpts from them.

    `by_line=False` is for models that read only words: it spares them finding the lines.
    """

    def __init__(self, documents: Documents, complete: bool = True, by_line: bool = True) -> None:
        documents.require_labellable()
        self.documents, self.complete, self._by_line = documents, complete, by_line
        self._derived: dict[Hashable, Any] = {}

    def __len__(self) -> int:
        return len(self.documents)

    def derived(self, key: Hashable, compute: Callable[[], _Value]) -> _Value:
        """Something that several sources need, computed for the first."""
        if key not in self._derived:
            self._derived[key] = compute()
        value: _Value = self._derived[key]
        return value

    def without_text(self) -> "PageFeatures":
        """The same pages as if they had come as word counts."""
        return self.derived("without text", self._without_text)

    def _without_text(self) -> "PageFeatures":
        other = PageFeatures(self.documents, self.complete)
        other.bags, other.word_classes = self.bags, self.word_classes
        other.texts = pa.nulls(len(self), pa.large_string())
        other.as_counts = np.ones(len(self), bool)
        return other

    @cached_property
    def texts(self) -> pa.LargeStringArray:
        return self.documents.texts

    @cached_property
    def as_counts(self) -> Bools:
        """Whether each page came as word counts."""
        return np.asarray(self.documents.counts.is_valid().to_numpy(zero_copy_only=False))

    @cached_property
    def has_text(self) -> Bools:
        """For each document, whether it comes as text, rather than only as counts."""
        document = self.documents.document
        text_bytes = np.bincount(document, pc.binary_length(self.texts).fill_null(0).to_numpy())
        return np.asarray((text_bytes > 0) | (np.bincount(document, self.as_counts) == 0))

    @cached_property
    def bags(self) -> Bags:
        if self._by_line and not self.as_counts.any():
            return Bags(self.words.tokens)
        return Bags.of(self.documents)

    def columns_in(self, vocabulary: Vocabulary) -> np.ndarray:
        """The term of each of the pages' distinct words, or -1."""
        words = self.bags.tokens.words
        return self.derived((vocabulary, "columns"), lambda: vocabulary.columns(words))

    def counts(self, vocabulary: Vocabulary) -> Matrix:
        if isinstance(vocabulary, Alphabet):
            return self.derived(vocabulary, lambda: vocabulary.count_pages(self.documents))
        return self.derived(
            vocabulary, lambda: self.bags.count(self.columns_in(vocabulary), len(vocabulary))
        )

    @cached_property
    def words(self) -> LineWords:
        return line_words(self.texts, scan_lines(self.texts))

    @cached_property
    def word_classes(self) -> Floats:
        bags, words = self.bags, self.words
        if bags.tokens is words.tokens:
            return layout.word_classes(bags, words.kinds, words.word_lengths)
        spellings = bags.tokens.words
        lengths = np.fromiter(map(len, spellings), np.int32, len(spellings))
        return layout.word_classes(bags, word_kinds(spellings, np.empty(0, int)), lengths)

    @cached_property
    def length(self) -> Floats:
        """The words on each page."""
        return np.asarray(self.word_classes.sum(axis=1))

    @property
    def long_words(self) -> Floats:
        """Those of three letters or more, numbers apart."""
        return np.asarray(self.word_classes[:, 1:3].sum(axis=1))

    def layout(self, measures: Sequence[str] = ()) -> Columns:
        """How each page looks, and some of its own columns. NaN is what counts cannot tell."""
        # Measures are mostly counts, with long tails. This is a logarithm that takes any sign.
        values = np.arcsinh(self.documents.measures(measures)).T
        return self._layout | {f"`{name}`": v for name, v in zip(measures, values, strict=True)}

    def where_text(self, columns: Columns) -> Columns:
        """Columns that need the text, with NaN for the pages that came without it."""
        unknown = self.as_counts & ((self.length > 0) | ~self.has_text[self.documents.document])
        if not unknown.any():
            return columns
        blanks = np.where(unknown, np.float32(np.nan), np.float32(0))
        return {name: values + blanks for name, values in columns.items()}

    @cached_property
    def _layout(self) -> Columns:
        by_line = self.where_text(layout.line_columns(self.words))
        return layout.word_columns(self.word_classes) | by_line

    @cached_property
    def candidates(self) -> Candidates:
        return candidate_headings(self.texts, self.words.lines)

    @cached_property
    def numbers(self) -> PageNumbers:
        return page_numbers(self.documents, self.words)

    @cached_property
    def headings(self) -> HeadingLines:
        return heading_lines(self.documents, self.texts, self.words, self.numbers)

    @cached_property
    def series(self) -> Series:
        return series(self.documents, self.words, self.headings)

    @cached_property
    def is_contents(self) -> Bools:
        return contents.contents_pages(self.documents, self.words, self.headings)

    @cached_property
    def entries(self) -> contents.Entries:
        return contents.contents_entries(self.words, self.is_contents)

    @cached_property
    def alignment(self) -> contents.Alignment:
        return contents.align(
            self.documents, self.words, self.headings, self.entries, self.numbers, self.is_contents
        )

    def line_text(self, line: int) -> str:
        """A line as it was printed, with single spaces."""
        lines = self.words.lines
        text = self.texts[lines.page[line]].as_buffer()[lines.start[line] : lines.end[line]]
        return " ".join(text.to_pybytes().decode().split())

    def line_span(self, line: int) -> tuple[int, int]:
        """Where a line stands among the characters of its page's text."""
        lines = self.words.lines
        text = self.texts[lines.page[line]].as_buffer().to_pybytes()
        return len(text[: lines.start[line]].decode()), len(
            text[: lines.end[line]].decode().rstrip()
        )


def printed_pages(pages: PageTable) -> pd.Series:
    """The number that is printed on each page, or follows from its neighbours'; else missing.

    Where the table has its own `printed_page`, that wins.

    >>> texts = ["PREFACE", "ii\\nreader", "iii\\nfarewell", "Once", "2\\nupon", "a time\\n3"]
    >>> printed_pages(texts).tolist()
    ['i', 'ii', 'iii', '1', '2', '3']
    """
    documents = Documents.of(pages)
    numbers = np.array(as_printed(PageFeatures(documents).numbers), object)
    if "printed_page" in documents.table:
        for t, own in enumerate(documents.column("printed_page")):
            numbers[t] = numbers[t] if is_missing(own) else str(as_category(own))
    return pd.Series(
        documents.in_table_order(numbers), documents.table.index, "str", "printed_page"
    )
