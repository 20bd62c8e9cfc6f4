"""The symbols of a textbook model, which need not be words."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from pgm_pages._base.storage import storable
from pgm_pages.documents.table import Documents
from pgm_pages.errors import InputError, SettingError, listing
from pgm_pages.features.counts import Matrix
from pgm_pages.features.tokens import fold, tokenize
from pgm_pages.features.vocabulary import Vocabulary


@storable("alphabet")
@dataclass(frozen=True, eq=False)
class Alphabet(Vocabulary):
    """A closed vocabulary. A page is symbols with spaces between them, and the longest is read.

    Only where that fails is a word read as in prose, whatever its case and punctuation.

    >>> Alphabet.of(["very wet", "very", "dry", -1, "?"]).read("very wet ? Dry, very -1")
    [0, 4, 2, 1, 3]
    """

    @classmethod
    def of(cls, symbols: Sequence[object]) -> "Alphabet":
        terms = [" ".join(str(symbol).split()) for symbol in symbols]
        if "" in terms:
            raise SettingError("a symbol cannot be blank: a blank page is one with no symbol")
        if twice := [term for term, uses in Counter(terms).items() if uses > 1]:
            raise SettingError(f"two symbols are both written {twice[0]!r}")
        return cls(terms, terms, None, [])

    def count_pages(self, documents: Documents) -> Matrix:
        """Pages x symbols, from each page's `text` or else its `counts`."""
        read: dict[str, Counter[int]] = {}
        entries: list[tuple[float, int, int]] = []
        pages = zip(documents.texts.to_pylist(), documents.counts.to_pylist(), strict=True)
        for t, (text, counts) in enumerate(pages):
            for piece, weight in counts or [(text or "", 1.0)]:
                try:
                    if weight is None or not 0 <= weight < float("inf"):
                        raise InputError(f"the count of {piece!r} is {weight}")
                    if piece not in read:
                        read[piece] = Counter(self.read(piece))
                except InputError as error:
                    raise InputError(f"{documents.place(t)}: {error}") from None
                entries += [(n * weight, t, column) for column, n in read[piece].items() if weight]
        values, rows, columns = np.array(entries, float).reshape(-1, 3).T
        cells = rows.astype(int), columns.astype(int)
        return sparse.csr_array((values, cells), shape=(len(documents), len(self)))

    def read(self, text: str) -> list[int]:
        """The columns of a text's symbols, in order."""
        pieces, at = text.split(), 0
        columns: list[int] = []
        while at < len(pieces):
            for stop in range(min(at + self._longest, len(pieces)), at, -1):
                if (column := self._column.get(" ".join(pieces[at:stop]))) is not None:
                    columns.append(column)
                    break
            else:
                columns += self._as_prose(pieces[at])
            at = stop
        return columns

    def column(self, word: str) -> int:
        if len(columns := self.read(str(word))) != 1:
            raise InputError(f"{word!r} is not one symbol")
        return columns[0]

    def _as_prose(self, piece: str) -> Iterator[int]:
        # Without a letter, punctuation is part of the meaning: -1 is not 1.
        for word in tokenize([piece]).lists()[0] if any(map(str.isalpha, piece)) else [""]:
            if len(self._by_folded.get(word, ())) != 1:
                raise InputError(
                    f"{piece!r} is not a symbol of this model, which has {listing(self.terms, 20)}"
                )
            yield self._by_folded[word][0]

    @cached_property
    def _by_folded(self) -> dict[str, list[int]]:
        columns: dict[str, list[int]] = {}
        for column, term in enumerate(self.terms):
            columns.setdefault(fold(term), []).append(column)
        return columns

    @cached_property
    def _longest(self) -> int:
        return max((term.count(" ") + 1 for term in self.terms), default=1)
