"""The symbols that a category's network emits.

The paper's network emits each known word's stem. The default's emits up to four terms a word:
the stem, the word as spelled, its root (the stem's first letters), and the pair that it makes with
the word before. Roots share evidence between related words; spellings and pairs tell senses apart.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from pgm_pages._base.arrays import Ints, kernel, offsets_of
from pgm_pages._base.storage import require, storable
from pgm_pages.features.counts import Bags, Matrix
from pgm_pages.features.tokens import Tokens
from pgm_pages.features.vocabulary import Vocabulary
from pgm_pages.ranking.lookup import Lookup, word_keys

KINDS = ("stem", "spelling", "root", "pair")
ROOT_LETTERS = 4


class Reading(NamedTuple):
    """Texts as terms. Every term is a column below `width`, and -1 is none."""

    tokens: Tokens
    word_terms: Ints
    """For each of `tokens.words`: its stem, spelling and root."""
    pairs: Matrix
    """Texts x terms: a 1 for each pair, in reading order."""
    pair_ends: Ints
    """For each of those, the position of its second word in `tokens.ids`."""
    known_words: Ints

    @property
    def width(self) -> int:
        return self.pairs.shape[1]

    def counts(self) -> Matrix:
        """Texts x terms."""
        counts = self.pairs.copy()
        counts.sum_duplicates()
        for columns in self.word_terms.T:
            counts = counts + Bags(self.tokens).count(columns, self.width)
        return counts

    def sequence(self) -> tuple[Ints, Ints]:
        """The terms in the order of emission, and the position of each one's word."""
        terms = np.full((len(self.tokens.ids), len(KINDS)), -1)
        terms[:, :-1] = self.word_terms[self.tokens.ids]
        terms[self.pair_ends, -1] = self.pairs.indices
        return terms[terms >= 0], np.nonzero(terms >= 0)[0]

    def first_terms(self) -> Ints:
        """The first term of each text that has any."""
        stems = self.word_terms[self.tokens.ids, 0]
        return np.take(stems[stems >= 0], offsets_of(self.known_words)[:-1][self.known_words > 0])


@storable("ranking terms")
@dataclass(frozen=True, eq=False)
class Lexicon:
    """The terms in the order of their columns: stems, spellings, roots, pairs.

    >>> from pgm_pages.features.tokens import tokenize
    >>> lexicon = Lexicon.learn(tokenize(["Number theory"]), "english", stems_only=False)
    >>> terms, _ = lexicon.read(tokenize(["a number theorist's numbers"])).sequence()
    >>> [lexicon.name(term) for term in terms]
    ['number', '"number"', 'numb-', 'number', 'numb-']
    """

    stems: Vocabulary
    spellings: list[str]
    spelling_stem: Ints
    roots: list[str]
    stem_root: Ints
    """Each stem's position in `roots`, or -1."""
    pairs: Ints
    """Ascending: the first stem times the number of stems, plus the second."""

    def __post_init__(self) -> None:
        stems = len(self.stems)
        require(self.spelling_stem.shape == (len(self.spellings),), "spellings")
        require(self.stem_root.shape == (stems,) and self.pairs.ndim == 1, "roots or pairs")
        require(_within(self.spelling_stem, 0, stems), "spellings")
        require(_within(self.stem_root, -1, len(self.roots)), "roots")
        require(_within(self.pairs, 0, stems**2) and (np.diff(self.pairs) > 0).all(), "pairs")

    @classmethod
    def learn(cls, tokens: Tokens, language: str | None, *, stems_only: bool) -> "Lexicon":
        stems = Vocabulary.learn(Bags(tokens), language)
        if stems_only:
            none = np.empty(0, np.int64)
            return cls(stems, [], none, [], np.full(len(stems), -1), none)
        word_stem = stems.columns(tokens.words)
        spelled = {w: s for w, s in zip(tokens.words, word_stem.tolist(), strict=True) if s >= 0}
        root, roots = pd.factorize(pd.Index(stems.terms, dtype="str").str[:ROOT_LETTERS])
        pairs, _, _ = _adjacent(tokens.ids, tokens.offsets, word_stem, len(stems))
        return cls(
            stems,
            list(spelled),
            np.array(list(spelled.values()), np.int32),
            roots.tolist(),
            root.astype(np.int32),
            np.unique(pairs),
        )

    def __len__(self) -> int:
        return int(self._first_column[-1])

    @property
    def kinds(self) -> Ints:
        """Each term's position in `KINDS`."""
        return np.repeat(np.arange(len(KINDS)), np.diff(self._first_column))

    def kind(self, terms: Ints) -> Ints:
        return np.searchsorted(self._first_column, terms, side="right") - 1

    def name(self, term: int) -> str:
        """A term as a reader would know it."""
        kind = int(self.kind(np.asarray(term)))
        index = term - self._first_column[kind]
        match KINDS[kind]:
            case "stem":
                return str(self.stems.readable[index])
            case "spelling":
                return f'"{self.spellings[index]}"'
            case "root":
                return f"{self.roots[index]}-"
        return " ".join(self.stems.readable[s] for s in divmod(self.pairs[index], len(self.stems)))

    def read(self, tokens: Tokens) -> Reading:
        """A word is known if its stem is. The others are dropped."""
        words = tokens.words
        first_pair, width = self._first_column[-2:].tolist()
        spelling = self._spelling.find(word_keys(words))
        # Stemming costs more than all the rest, so it is kept for spellings never seen before.
        unseen = np.flatnonzero(spelling < 0)
        form = spelling + len(self.stems)
        form[unseen] = self.stems.columns([words[word] for word in unseen.tolist()])
        terms = self._form_terms.take(form, axis=0)
        keys, ends, known_words = _adjacent(
            tokens.ids, tokens.offsets, terms[:, 0].copy(), len(self.stems)
        )
        pair = self._pair.find(keys)
        found = np.flatnonzero(pair >= 0)
        offsets = np.searchsorted(ends[found], tokens.offsets)
        pairs = np.ones(len(found)), pair[found] + first_pair, offsets
        shape = len(known_words), width
        return Reading(tokens, terms, sparse.csr_array(pairs, shape), ends[found], known_words)

    @cached_property
    def _first_column(self) -> Ints:
        parts = self.stems, self.spellings, self.roots, self.pairs
        return offsets_of(np.array([len(part) for part in parts]))

    @cached_property
    def _form_terms(self) -> Ints:
        """The terms of each stem in a new spelling, of each known spelling, and of no word."""
        stem = np.append(np.arange(len(self.stems)), self.spelling_stem)
        form = np.arange(len(stem))
        root = np.where(self.stem_root >= 0, self.stem_root + self._first_column[2], -1)
        terms = np.column_stack([stem, np.where(form == stem, -1, form), root[stem]])
        return np.vstack([terms, [-1, -1, -1]]).astype(np.int32)

    @cached_property
    def _spelling(self) -> Lookup:
        return Lookup(word_keys(self.spellings))

    @cached_property
    def _pair(self) -> Lookup:
        return Lookup(self.pairs)


def _within(values: Ints, low: int, high: int) -> bool:
    return values.dtype.kind == "i" and bool(((values >= low) & (values < high)).all())


@kernel
def _adjacent(ids: Ints, offsets: Ints, word_stem: Ints, stems: int) -> tuple[Ints, Ints, Ints]:
    """Each two known words in a row, as a key; where the second is; each text's known words."""
    keys = np.empty(len(ids) + 1, np.int64)
    ends = np.empty(len(ids) + 1, np.int64)
    known_words = np.zeros(len(offsets) - 1, np.int64)
    found = np.uint64(0)
    for text in range(len(offsets) - 1):
        before, known = -1, 0
        for at in range(np.uint64(offsets[text]), np.uint64(offsets[text + 1])):
            stem = word_stem[np.uint32(ids[at])]
            keys[found], ends[found] = before * stems + stem, at
            found += np.uint64((stem | before) >= 0)
            known += stem >= 0
            before = stem
        known_words[text] = known
    return keys[:found], ends[:found], known_words
