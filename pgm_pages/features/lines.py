"""The shape of a page's lines, and the lines that might be headings, in one compiled pass."""

import unicodedata
from functools import cache
from typing import NamedTuple

import numpy as np

from pgm_pages._base.arrays import Floats, Ints, inlined, kernel
from pgm_pages.features.tokens import Texts, decode, fold, utf8_buffers

LETTERS_KEPT = 32
"""How much of a line's start stands for it."""

CHARACTERS = ("space", "lower", "upper", "digit", "stop", "comma", "dash", "quote", "other")
TALLIES = (
    *CHARACTERS,
    "lines",
    "lines from a capital",
    "lines from a digit",
    "lines to a digit",
    "lines to a letter",
    "lines in capitals",
    "short lines",
    "lines in alphabetical order",
    "first line",
    "first line's capitals",
    "opening capitals",
    "starts in lower case",
    "last line",
    "last line's capitals",
    "ends with a stop",
)
_SPACE, _LOWER, _UPPER, _DIGIT, _STOP, _COMMA, _DASH, _QUOTE, _OTHER = range(len(CHARACTERS))
(
    _LINES,
    _FROM_CAPITAL,
    _FROM_DIGIT,
    _TO_DIGIT,
    _TO_LETTER,
    _IN_CAPITALS,
    _SHORT,
    _ORDERED,
    _FIRST,
    _FIRST_CAPITALS,
    _OPENING_CAPITALS,
    _STARTS_LOWER,
    _LAST,
    _LAST_CAPITALS,
    _ENDS_WITH_STOP,
) = range(len(CHARACTERS), len(TALLIES))
_TABLE_SIZE = 0x2100
_SHORT_LINE, _OPENING_BYTES = 28, 12
_NEWLINE = ord("\n")


class Candidates(NamedTuple):
    """Lines that are short, in capitals or first on their page, in reading order."""

    page: Ints
    start: Ints
    """In bytes from the start of the page; 0 for its first line."""
    capitals: Ints
    """1 if the line starts in capitals."""
    length: Ints
    """Its letters, counted up to one more than `LETTERS_KEPT`."""
    word_ends: Ints
    """Bit n is set if a word ends after n letters."""
    letters: Ints
    """(lines, LETTERS_KEPT): code points, folded, without spaces, digits or punctuation."""


def scan_lines(texts: Texts) -> tuple[Floats, Candidates]:
    """Each text's `TALLIES`, and the candidate headings."""
    data, bounds = utf8_buffers(texts)
    kinds, folded = _character_tables()
    tallies = np.zeros((len(bounds) - 1, len(TALLIES)))
    lines = np.empty(
        (np.count_nonzero(data[bounds[0] : bounds[-1]] == _NEWLINE) + len(tallies), 4), int
    )
    page, start, end, first = lines[: _tally(data, bounds, kinds, tallies, lines)].T.copy()
    facts, letters = np.zeros((3, len(page)), int), np.zeros((len(page), LETTERS_KEPT), np.uint32)
    _spell(data, start, end, kinds, folded, facts, letters)
    return tallies, Candidates(
        page, (start - bounds[page]) * (1 - first), facts[0], facts[1], facts[2], letters
    )


@cache
def _character_tables() -> tuple[Ints, Ints]:
    """For the alphabetic scripts, each code point's kind, and its letter without case or accent."""
    by_category = {"Ll": _LOWER, "Lo": _LOWER, "Lu": _UPPER, "Nd": _DIGIT, "Pd": _DASH}
    by_category |= {"Pi": _QUOTE, "Pf": _QUOTE, "Zs": _SPACE, "Cc": _SPACE}
    marks = (
        dict.fromkeys(".!?", _STOP) | dict.fromkeys(",;:", _COMMA) | dict.fromkeys("\"'", _QUOTE)
    )
    characters = list(map(chr, range(_TABLE_SIZE)))
    kinds = [marks.get(c, by_category.get(unicodedata.category(c), _OTHER)) for c in characters]
    folded = [ord(unicodedata.normalize("NFD", fold(c))[0]) for c in characters]
    return np.array(kinds, np.uint8), np.array(folded, np.uint32)


@inlined
def _read(data: Ints, at: int, kinds: Ints) -> tuple[int, int, int]:
    """The kind and code point of the character at a byte, and the position after it."""
    code, after = int(np.int64(data[np.uint64(at)])), at + 1
    if code >= 0x80:
        code, after = decode(data, at)
    # What lies past the table is mostly the letters of scripts without case.
    return kinds[np.uint64(code)] if code < _TABLE_SIZE else _LOWER, code, after


@inlined
def _count_kinds(
    data: Ints, at: int, end: int, kinds: Ints, seen: Ints, last: int
) -> tuple[int, int]:
    """Count characters to the end of the line. Return where it stopped, and the last one's kind."""
    while at < end and data[np.uint64(at)] != _NEWLINE:
        kind, _, at = _read(data, at, kinds)
        seen[np.uint64(kind)] += 1
        last = last if kind == _SPACE else kind
    return at, last


@kernel
def _tally(data: Ints, bounds: Ints, kinds: Ints, tallies: Floats, lines: Ints) -> int:
    """Fill the tallies, and for each candidate its page, start, end and whether it is first."""
    found = 0
    seen = np.empty(len(CHARACTERS), np.int64)
    for page in range(len(bounds) - 1):
        row, at, end = tallies[page], bounds[page], bounds[page + 1]
        for kind in range(len(CHARACTERS)):
            seen[kind] = 0
        initial_before = 0
        while at < end:
            opens, initial, after = _read(data, at, kinds)
            if opens == _SPACE:
                at = after
                continue
            start, upper, lower = at, seen[_UPPER], seen[_LOWER]
            at, closes = _count_kinds(data, at, min(at + _OPENING_BYTES, end), kinds, seen, opens)
            opening_upper = seen[_UPPER] - upper if at - start >= _OPENING_BYTES else -1
            at, closes = _count_kinds(data, at, end, kinds, seen, closes)
            upper, lower = seen[_UPPER] - upper, seen[_LOWER] - lower
            capitals, letters = upper / max(upper + lower, 1), upper + lower
            first = row[_LINES] == 0
            if first:
                row[_FIRST], row[_FIRST_CAPITALS] = letters, capitals
                row[_OPENING_CAPITALS] = (
                    capitals if opening_upper < 0 else opening_upper / _OPENING_BYTES
                )
                row[_STARTS_LOWER] = opens == _LOWER
            row[_LAST], row[_LAST_CAPITALS], row[_ENDS_WITH_STOP] = (
                letters,
                capitals,
                closes == _STOP,
            )
            row[_LINES] += 1
            row[_FROM_CAPITAL] += opens == _UPPER
            row[_FROM_DIGIT] += opens == _DIGIT
            row[_TO_DIGIT] += closes == _DIGIT
            row[_TO_LETTER] += _LOWER <= closes <= _UPPER
            row[_IN_CAPITALS] += capitals > 0.6
            row[_SHORT] += letters <= _SHORT_LINE
            row[_ORDERED] += 0 <= initial - initial_before <= 1
            initial_before = initial
            if letters > 2 and (
                first
                or letters <= _SHORT_LINE
                or capitals > 0.6
                or 2 * opening_upper > _OPENING_BYTES
            ):
                lines[found, 0], lines[found, 1], lines[found, 2] = page, start, at
                lines[found, 3] = first
                found += 1
        for kind in range(len(CHARACTERS)):
            row[kind] = seen[kind]
    return found


@kernel
def _spell(
    data: Ints, starts: Ints, ends: Ints, kinds: Ints, folded: Ints, facts: Ints, letters: Ints
) -> None:
    """Fill each line's `capitals`, `length` and `word_ends`, and its `letters`."""
    for line in range(len(starts)):
        at, length, upper, word_ends = starts[line], 0, 0, 0
        while at < ends[line] and length <= LETTERS_KEPT:
            kind, code, at = _read(data, at, kinds)
            if _LOWER <= kind <= _UPPER:
                if length < LETTERS_KEPT:
                    letters[line, length] = folded[code] if code < _TABLE_SIZE else code
                upper += kind == _UPPER and length < 10
                length += 1
            else:
                word_ends |= 1 << length
        facts[0, line] = 5 * upper >= 3 * min(length, 10)
        facts[1, line], facts[2, line] = length, word_ends | 1 << length
