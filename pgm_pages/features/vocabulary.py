"""From words to a model's terms: stop words, stemming, and the choice of terms to keep."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd
import Stemmer
from scipy import sparse

from pgm_pages._base.arrays import Bools, Floats, Ints, normalise
from pgm_pages._base.storage import require, storable
from pgm_pages.errors import InputError, SettingError, listing
from pgm_pages.features.counts import Bags, Matrix
from pgm_pages.features.stop_words import stop_words
from pgm_pages.features.tokens import WordIndex, tokenize

_START_LETTERS = 4


@storable("vocabulary")
@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The terms that a model knows, in the order of its columns.

    >>> bags = Bags(tokenize(["The ships sailed", "six ships of 1802"]))
    >>> vocabulary = Vocabulary.learn(bags, "english")
    >>> vocabulary.terms, vocabulary.readable
    (['sail', 'ship', 'six'], ['sailed', 'ships', 'six'])
    >>> vocabulary.count(bags).toarray()
    array([[1., 1., 0.],
           [0., 1., 1.]])
    """

    terms: list[str]
    readable: list[str]
    """The commonest word behind each term, to show in its place."""
    language: str | None
    """The stemmer's language; None takes words as written."""
    stop_words: list[str]

    def __post_init__(self) -> None:
        require(len(self._column) == len(self.terms) == len(self.readable), "vocabulary")
        require(self.language is None or self.language in Stemmer.algorithms(), "language")

    @classmethod
    def learn(cls, bags: Bags, language: str | None, min_count: float = 1) -> "Vocabulary":
        """Every term that occurs `min_count` times.

        With a language, stop words, numbers and single letters are dropped.
        """
        return cls.from_totals(bags.tokens.words, bags.totals(), language, min_count)

    @classmethod
    def from_totals(
        cls, spellings: list[str], totals: Floats, language: str | None, min_count: float
    ) -> "Vocabulary":
        if language is not None and language not in Stemmer.algorithms():
            raise SettingError(
                f"unknown language {language!r}: use None for no stemming, or one of "
                f"{listing(Stemmer.algorithms(), 50)}"
            )
        stops = stop_words(language)
        words = pd.Series(totals, pd.Index(spellings, dtype="str")).groupby(level=0).sum()
        if language is not None:
            words = words[
                ~(words.index.isin(stops) | words.index.str.isdigit() | (words.index.str.len() < 2))
            ]
        words = words.sort_values(ascending=False, kind="stable")
        forms = pd.DataFrame({"word": words.index, "total": words.to_numpy()})
        terms = forms.groupby(pd.Index(_stems(words.index.tolist(), language), dtype="str")).agg(
            {"word": "first", "total": "sum"}
        )
        terms = terms[(terms["total"] >= min_count) & (terms["total"] > 0)]
        return cls(terms.index.tolist(), terms["word"].tolist(), language, stops)

    def __len__(self) -> int:
        return len(self.terms)

    def keep(self, columns: Ints) -> "Vocabulary":
        return replace(
            self,
            terms=[self.terms[column] for column in columns],
            readable=[self.readable[column] for column in columns],
        )

    def count(self, bags: Bags) -> Matrix:
        """A texts x terms matrix of counts."""
        return bags.count(self.columns(bags.tokens.words), len(self))

    def columns(self, words: list[str]) -> Ints:
        """The column of each folded word, or -1 for a stop word or an unknown one."""
        if self.language is None:
            return self._look_up(words)
        stops = frozenset(self.stop_words)
        columns = np.full(len(words), -1, np.int32)
        hopeful = self._may_stem_to_a_term(words)
        columns[hopeful] = self._look_up(
            _stems(list(compress(words, hopeful.tolist())), self.language)
        )
        known = np.flatnonzero(columns >= 0).tolist()
        columns[[index for index in known if words[index] in stops]] = -1
        return columns

    def column(self, word: str) -> int:
        """The column of a term, or of a word as a user types it."""
        if word in self._column:
            return self._column[word]
        columns = self.columns(tokenize([str(word)]).words)
        if len(columns) != 1 or columns[0] < 0:
            raise InputError(f"{word!r} is not in the model's vocabulary")
        return int(columns[0])

    def _look_up(self, terms: list[str]) -> Ints:
        return self._index.find(terms)

    def _may_stem_to_a_term(self, words: list[str]) -> Bools:
        """Rule out most English words by how they start: stemming is slower than counting."""
        if self.language != "english":
            return np.ones(len(words), bool)
        return np.asarray(self._english_starts[tuple(_first_letters(words).T)])

    @cached_property
    def _english_starts(self) -> Bools:
        """The English stemmer cuts endings off, and adds no letters but e, i, l and y."""
        roots = [term[:1] + term[1:].rstrip("eily") for term in self.terms]
        starts = np.zeros((32,) * _START_LETTERS, bool)
        for root in {root[:_START_LETTERS] for root in roots}:
            starts[tuple(ord(letter) % 32 for letter in root)] = True
        return starts

    @cached_property
    def _index(self) -> WordIndex:
        return WordIndex(self.terms)

    @cached_property
    def _column(self) -> dict[str, int]:
        return dict(zip(self.terms, range(len(self.terms)), strict=True))


def _first_letters(words: list[str]) -> Ints:
    codes = np.array(words, f"U{_START_LETTERS}").view(np.uint32)
    return codes.reshape(-1, _START_LETTERS) % 32


def _stems(words: list[str], language: str | None) -> list[str]:
    if language is None:
        return words
    # A stemmer is not thread-safe, and its cache is useless on words that are all distinct.
    stems: list[str] = Stemmer.Stemmer(language, 0).stemWords(words)
    return stems


def information_gain(counts: Matrix, labels: Ints) -> Floats:
    """Bits that each term's presence on a page gives about the page's label (-1: unlabelled).

    G(w) = H(C) - P(w) H(C | w) - P(not w) H(C | not w)
    """
    known = np.flatnonzero(labels >= 0)
    membership = sparse.csr_array(
        (np.ones(len(known)), (labels[known], known)), shape=(labels.max() + 1, len(labels))
    )
    present = (membership @ counts.sign()).toarray().T
    pages = np.bincount(labels[known]).astype(float)

    from scipy.special import entr  # slow to import, and only training needs it

    def total_entropy(by_label: Floats) -> Floats:
        return np.asarray(by_label.sum(axis=-1) * entr(normalise(by_label)).sum(axis=-1))

    nats = total_entropy(pages) - total_entropy(present) - total_entropy(pages - present)
    return np.asarray(np.maximum(nats, 0) / (len(known) * np.log(2)))


def best_terms(counts: Matrix, labels: Ints, max_words: int | None, min_gain: float | None) -> Ints:
    """The columns with the highest information gain or, with no labels at all, frequency."""
    if max_words is None and min_gain is None:
        return np.arange(counts.shape[1])
    labelled = (labels >= 0).any()
    merit = information_gain(counts, labels) if labelled else counts.sum(axis=0)
    ranked = np.argsort(-merit, kind="stable")
    if labelled and min_gain is not None:
        ranked = ranked[merit[ranked] >= min_gain]
    return np.sort(ranked[:max_words])
