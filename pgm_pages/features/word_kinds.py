"""Which words are numbers, and which name a part of a book."""

import unicodedata
from collections.abc import Sequence
from functools import cache
from itertools import repeat
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np

from pgm_pages._base.arrays import Bools, Ints
from pgm_pages.features.part_names import NUMBER_WORDS, PART_NAMES
from pgm_pages.features.tokens import WordIndex

NO_NUMBER, ARABIC, ROMAN, SPELLED, LETTER = range(5)
PARTS = list(PART_NAMES)
MAX_ARABIC, MAX_ROMAN = 9999, 399

_MIN_LETTERS_FOR_A_SLIP = 7
_DIGITS = ("", "a", "aa", "aaa", "ab", "b", "ba", "baa", "baaa", "ac")


class WordKinds(NamedTuple):
    """An entry for each word as it is spelt, then for each as it was probably meant, then for any
    more, and a last one, of no kind, for the word number -1."""

    style: Ints
    value: Ints
    part: Ints
    """A position in `PARTS`, or -1."""


def roman(number: int) -> str:
    """
    >>> roman(49)
    'xlix'
    """
    places = zip(f"{number:04}", ("m??", "cdm", "xlc", "ivx"), strict=True)
    return "".join(_DIGITS[int(d)].translate(str.maketrans("abc", signs)) for d, signs in places)


def is_among(parts: Ints, wanted: Sequence[int]) -> Bools:
    """`np.isin` for positions in `PARTS`, or -1, at a fraction of its cost."""
    table = np.zeros(len(PARTS) + 1, bool)
    table[wanted] = True
    return table.take(parts)


def word_kinds(words: list[str], doubtful: Ints, more: Sequence[str] = ()) -> WordKinds:
    """The `doubtful` words, those of headings, may have accents and one misread letter."""
    rows, kinds = _known_words()
    spelt = _known_index().find(words)
    meant = spelt.copy()
    for word in doubtful[spelt[doubtful] < 0].tolist():
        meant[word] = _nearest(words[word], rows)
    others = [_nearest(word, rows) for word in more]
    return WordKinds(*kinds.take(np.concatenate([spelt, meant, [*others, -1]]), axis=1))


def _nearest(word: str, rows: dict[str, int]) -> int:
    if not word.isascii():
        word = _unaccented(word)
    if word in rows or len(word) < _MIN_LETTERS_FOR_A_SLIP:
        return rows.get(word, -1)
    if _known_halves().isdisjoint(_halves(word)):
        return -1
    return max(map(rows.get, _slips(word), repeat(-1)))


def _unaccented(word: str) -> str:
    letters = unicodedata.normalize("NFD", word.replace("ł", "l").replace("ø", "o"))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def _slips(word: str) -> list[str]:
    return [f"{word[:at]}?{word[at + 1 :]}" for at in range(len(word))]


def _halves(word: str) -> tuple[str, str]:
    """One misread letter leaves one of them whole."""
    return word[: len(word) // 2], word[len(word) // 2 :]


@cache
def _known_halves() -> frozenset[str]:
    return frozenset(half for word in _known_words()[0] if "?" in word for half in _halves(word))


@cache
def _known_index() -> WordIndex:
    return WordIndex([*_known_words()[0]])


@cache
def _known_words() -> tuple[dict[str, int], Ints]:
    known = {letter: (LETTER, n, -1) for n, letter in enumerate(ascii_lowercase, 1)}
    known |= {str(n): (ARABIC, n, -1) for n in range(MAX_ARABIC + 1)}
    known |= {roman(n): (ROMAN, n, -1) for n in range(1, MAX_ROMAN + 1)}
    for n, names in enumerate(NUMBER_WORDS, 1):
        for name in names.split():
            forms = [name, f"{name}r", f"{name}s"] if name.endswith("te") else [name]
            known |= dict.fromkeys(forms, (SPELLED, n, -1))
    for part, names in enumerate(PART_NAMES.values()):
        for name in map(_unaccented, names.split()):
            slips = _slips(name) if len(name) >= _MIN_LETTERS_FOR_A_SLIP else []
            known |= dict.fromkeys([name, *slips], (NO_NUMBER, 0, part))
    kinds = np.array([*known.values(), (NO_NUMBER, 0, -1)], np.int16).T
    return {word: row for row, word in enumerate(known)}, kinds
