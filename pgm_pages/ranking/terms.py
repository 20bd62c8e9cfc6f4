"""The symbols that a category's network emits.

The paper's network emits each known word's stem. The default's emits up to four terms a word:
the stem, the word as spelled, its prefix (the stem's first letters), and its bigram with the word
before. Prefixes share evidence between related words; spellings and bigrams tell senses apart.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from pgm_pages._base.arrays import Ints, kernel, offsets_of
from pgm_pages._base.storage import migration, require, storable
from pgm_pages.features.counts import Bags, Matrix
from pgm_pages.features.tokens import Tokens
from pgm_pages.features.vocabulary import Vocabulary
from pgm_pages.ranking.spellings import Spellings

KINDS = ("stem", "spelling", "prefix", "bigram")
PREFIX_LETTERS = 4


class EncodedTexts(NamedTuple):
    """Texts as terms. Every term is a column below `width`, and -1 is none."""

    tokens: Tokens
    word_terms: Ints
    """For each of `tokens.words`: its stem, spelling and prefix."""
    bigrams: Matrix
    """Texts x terms: a 1 for each bigram, in reading order."""
    bigram_ends: Ints
    """For each of those, the position of its second word in `tokens.ids`."""
    known_words: Ints

    @property
    def width(self) -> int:
        return self.bigrams.shape[1]

    def counts(self) -> Matrix:
        """Texts x terms."""
        counts = self.bigrams.copy()
        counts.sum_duplicates()
        for columns in self.word_terms.T:
            counts = counts + Bags(self.tokens).count(columns, self.width)
        return counts

    def sequence(self) -> tuple[Ints, Ints]:
        """The terms in the order of emission, and the position of each one's word."""
        terms = np.full((len(self.tokens.ids), len(KINDS)), -1)
        terms[:, :-1] = self.word_terms[self.tokens.ids]
        terms[self.bigram_ends, -1] = self.bigrams.indices
        return terms[terms >= 0], np.nonzero(terms >= 0)[0]

    def first_terms(self) -> Ints:
        """The first term of each text that has any."""
        stems = self.word_terms[self.tokens.ids, 0]
        return np.take(stems[stems >= 0], offsets_of(self.known_words)[:-1][self.known_words > 0])


@storable("lexicon")
@dataclass(frozen=True, eq=False)
class Lexicon:
    """The terms in the order of their columns: stems, spellings, prefixes, bigrams.

    >>> from pgm_pages.features.tokens import tokenize
    >>> lexicon = Lexicon.learn(tokenize(["Number theory"]), "english", stems_only=False)
    >>> terms, _ = lexicon.encode(tokenize(["a number theorist's numbers"])).sequence()
    >>> [lexicon.name(term) for term in terms]
    ['number', '"number"', 'numb-', 'number', 'numb-']
    """

    stems: Vocabulary
    spellings: list[str]
    spelling_stem: Ints
    prefixes: list[str]
    stem_prefix: Ints
    """Each stem's position in `prefixes`, or -1."""
    bigrams: Ints
    """Ascending: the first stem times the number of stems, plus the second."""
    compounds: bool = False
    """Whether an unknown word is read as a known one that begins or ends it."""

    def __post_init__(self) -> None:
        stems = len(self.stems)
        require(self.spelling_stem.shape == (len(self.spellings),), "spellings")
        require(
            self.stem_prefix.shape == (stems,) and self.bigrams.ndim == 1, "prefixes or bigrams"
        )
        require(_within(self.spelling_stem, 0, stems), "spellings")
        require(_within(self.stem_prefix, -1, len(self.prefixes)), "prefixes")
        require(_within(self.bigrams, 0, stems**2) and (np.diff(self.bigrams) > 0).all(), "bigrams")

    @classmethod
    def learn(cls, tokens: Tokens, language: str | None, *, stems_only: bool) -> "Lexicon":
        stems = Vocabulary.learn(Bags(tokens), language)
        if stems_only:
            none = np.empty(0, np.int64)
            return cls(stems, [], none, [], np.full(len(stems), -1), none)
        word_stem = stems.columns(tokens.words)
        spelled = {w: s for w, s in zip(tokens.words, word_stem.tolist(), strict=True) if s >= 0}
        prefix, prefixes = pd.factorize(pd.Index(stems.terms, dtype="str").str[:PREFIX_LETTERS])
        bigrams, _, _ = _adjacent(tokens.ids, tokens.offsets, word_stem, len(stems))
        return cls(
            stems,
            list(spelled),
            np.array(list(spelled.values()), np.int32),
            prefixes.tolist(),
            prefix.astype(np.int32),
            np.unique(bigrams),
            compounds=language is not None,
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
            case "prefix":
                return f"{self.prefixes[index]}-"
        return " ".join(
            self.stems.readable[s] for s in divmod(self.bigrams[index], len(self.stems))
        )

    def encode(self, tokens: Tokens) -> EncodedTexts:
        """A word is known if its stem is. The others are dropped."""
        words = tokens.words
        first_bigram, width = self._first_column[-2:].tolist()
        spelling = self._spelling.find(words)
        # Stemming costs more than all the rest, so it is kept for spellings never seen before.
        unseen = np.flatnonzero(spelling < 0)
        form = spelling + len(self.stems)
        form[unseen] = self.stems.columns([words[word] for word in unseen.tolist()])
        if self.compounds:
            tokens, form = self._with_compounds(tokens, form)
        terms = self._form_terms.take(form, axis=0)
        keys, ends, known_words = _adjacent(
            tokens.ids, tokens.offsets, terms[:, 0].copy(), len(self.stems)
        )
        bigram = self._bigram.get_indexer(pd.Index(keys, copy=False))
        found = np.flatnonzero(bigram >= 0)
        offsets = np.searchsorted(ends[found], tokens.offsets)
        bigrams = np.ones(len(found)), bigram[found] + first_bigram, offsets
        shape = len(known_words), width
        return EncodedTexts(
            tokens, terms, sparse.csr_array(bigrams, shape), ends[found], known_words
        )

    def _with_compounds(self, tokens: Tokens, form: Ints) -> tuple[Tokens, Ints]:
        """A guess at a word's part counts only in a text that has a known word."""
        ids, offsets, words = tokens
        is_known, stops = form >= 0, frozenset(self.stems.stop_words)
        unknown = [at for at in np.flatnonzero(~is_known).tolist() if words[at] not in stops]
        part = self._spelling.find_part([words[at] for at in unknown])
        if (part < 0).all():
            return tokens, form
        form = np.append(form, -1)
        form[unknown] = np.where(part < 0, -1, part + len(self.stems))
        known = np.diff(np.searchsorted(np.flatnonzero(is_known[ids]), offsets))
        if not known.all():
            ids = np.where(known.repeat(np.diff(offsets)), ids, len(words))
        return Tokens(ids, offsets, [*words, ""]), form

    @cached_property
    def _first_column(self) -> Ints:
        parts = self.stems, self.spellings, self.prefixes, self.bigrams
        return offsets_of(np.array([len(part) for part in parts]))

    @cached_property
    def _form_terms(self) -> Ints:
        """The terms of each stem in a new spelling, of each known spelling, and of no word."""
        stem = np.append(np.arange(len(self.stems)), self.spelling_stem)
        form = np.arange(len(stem))
        prefix = np.where(self.stem_prefix >= 0, self.stem_prefix + self._first_column[2], -1)
        terms = np.column_stack([stem, np.where(form == stem, -1, form), prefix[stem]])
        return np.vstack([terms, [-1, -1, -1]]).astype(np.int32)

    @cached_property
    def _spelling(self) -> Spellings:
        return Spellings(self.spellings)

    @cached_property
    def _bigram(self) -> pd.Index:
        return pd.Index(self.bigrams)


@migration("ranking terms")
def _format_1(roots: list[str], stem_root: Ints, pairs: Ints, **rest: Any) -> Lexicon:
    return Lexicon(prefixes=roots, stem_prefix=stem_root, bigrams=pairs, **rest)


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
