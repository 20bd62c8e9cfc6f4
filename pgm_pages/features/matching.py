"""Lines that might be headings, and matching them loosely against known ones."""

from typing import NamedTuple

import numpy as np

from pgm_pages._base.arrays import Ints, inlined, kernel
from pgm_pages.features.lines import (
    LOWER,
    OPENING_BYTES,
    UPPER,
    Lines,
    character_tables,
    read_character,
)
from pgm_pages.features.tokens import Texts, utf8_buffers

LETTERS_KEPT = 32
"""How much of a line's start stands for it."""
LETTERS_PER_ERROR = 5
"""A match may have one wrong, missing or extra letter for each so many of the heading's."""
SHORT_LINE, MOSTLY_CAPITALS = 28, 0.6


class Candidates(NamedTuple):
    """The starts of some lines, in reading order."""

    line: Ints
    """Rows of the `Lines`."""
    page: Ints
    below: Ints
    """1 unless the line is the first of its page."""
    capitals: Ints
    """1 if the line starts in capitals."""
    length: Ints
    """Its letters, counted up to one more than `LETTERS_KEPT`."""
    word_ends: Ints
    """Bit n is set if a word ends after n letters."""
    letters: Ints
    """(lines, LETTERS_KEPT): code points, folded, without spaces, digits or punctuation."""


def candidate_headings(texts: Texts, lines: Lines) -> Candidates:
    """The lines that are short, in capitals or first on their page."""
    stands_out = (lines.letters <= SHORT_LINE) | (lines.capitals > MOSTLY_CAPITALS)
    stands_out |= (lines.rank == 0) | (2 * lines.opening_upper > OPENING_BYTES)
    return line_starts(texts, lines, np.flatnonzero(stands_out & (lines.letters > 2)))


def line_starts(texts: Texts, lines: Lines, rows: Ints) -> Candidates:
    data, bounds = utf8_buffers(texts)
    page = lines.page[rows].astype(np.int64)
    facts, letters = np.zeros((3, len(rows)), int), np.zeros((len(rows), LETTERS_KEPT), np.uint32)
    start, end = bounds[page] + lines.start[rows], bounds[page] + lines.end[rows]
    _spell(data, start, end, *character_tables(), facts, letters)
    below = (rows > lines.offsets[page]).astype(int)
    return Candidates(rows, page, below, facts[0], facts[1], facts[2], letters)


@kernel
def _spell(
    data: Ints, starts: Ints, ends: Ints, kinds: Ints, folded: Ints, facts: Ints, letters: Ints
) -> None:
    """Fill each line's `capitals`, `length` and `word_ends`, and its `letters`."""
    for line in range(len(starts)):
        at, length, upper, word_ends = starts[line], 0, 0, 0
        while at < ends[line] and length <= LETTERS_KEPT:
            kind, code, at = read_character(data, at, kinds)
            if LOWER <= kind <= UPPER:
                if length < LETTERS_KEPT:
                    letters[line, length] = folded[code] if code < len(folded) else code
                upper += kind == UPPER and length < 10
                length += 1
            else:
                word_ends |= 1 << length
        facts[0, line] = 5 * upper >= 3 * min(length, 10)
        facts[1, line], facts[2, line] = length, word_ends | 1 << length


@kernel
def letter_pairs(letters: Ints, lengths: Ints) -> Ints:
    """Each line's pairs of adjacent letters, as a set of 64 bits."""
    pairs = np.zeros(len(letters), np.uint64)
    for line in range(len(letters)):
        for at in range(1, min(lengths[line], LETTERS_KEPT)):
            pairs[line] |= _pair_bit(letters, line, at)
    return pairs


def spelled(texts: list[str]) -> Ints:
    """Strings in the form of `Candidates.letters`."""
    return np.array(texts, f"U{LETTERS_KEPT}").view(np.uint32).reshape(-1, LETTERS_KEPT)


def near_matches(lines: Candidates, headings: list[str]) -> Ints:
    """Rows of a line, a heading that it starts with, and whether it also ends there."""
    lengths = np.array([len(heading) for heading in headings], np.int64)
    letters = spelled(headings)
    room = len(lines.length)
    while True:
        matches = np.empty((room, 3), np.int64)
        found = _near_matches(lines.letters, lines.length, letters, lengths, matches)
        if found <= room:
            return matches[:found]
        room = found


@inlined
def _pair_bit(letters: Ints, row: int, at: int) -> np.uint64:
    """Two adjacent letters, hashed to one bit, so that a set of pairs fits in a word."""
    return np.uint64(1) << np.uint64((letters[row, at - 1] * 11 + letters[row, at]) & 63)


@inlined
def _bit_count(bits: np.uint64) -> int:
    count = 0
    while bits:
        bits &= bits - np.uint64(1)
        count += 1
    return count


@kernel
def _near_matches(letters: Ints, lengths: Ints, headings: Ints, sizes: Ints, matches: Ints) -> int:
    """Fill `matches` as far as it has room, and return how many there are."""
    found = 0
    wanted, offered = np.empty(len(sizes), np.uint64), np.empty(LETTERS_KEPT + 1, np.uint64)
    offered[0] = offered[1] = 0
    for h in range(len(sizes)):
        wanted[h] = 0
        for at in range(1, sizes[h]):
            wanted[h] |= _pair_bit(headings, h, at)
    distances = np.empty(LETTERS_KEPT + 1, np.int64)
    for line in range(len(letters)):
        length = min(lengths[line], LETTERS_KEPT)
        for at in range(1, length):
            offered[at + 1] = offered[at] | _pair_bit(letters, line, at)
        for h in range(len(sizes)):
            size = sizes[h]
            allowed = size // LETTERS_PER_ERROR
            reach = min(length, size + allowed)
            # Each error spoils at most two pairs, which rules out nearly every line at once.
            if reach < size - allowed or _bit_count(wanted[h] & ~offered[reach]) > 2 * allowed:
                continue
            # Levenshtein: distances[n] is from the heading so far to the line's first n letters.
            for n in range(reach + 1):
                distances[n] = n
            best = 0
            for i in range(size):
                diagonal, distances[0], best = distances[0], i + 1, i + 1
                for n in range(1, reach + 1):
                    changed = diagonal + (letters[line, n - 1] != headings[h, i])
                    diagonal = distances[n]
                    distances[n] = min(changed, diagonal + 1, distances[n - 1] + 1)
                    best = min(best, distances[n])
                if best > allowed:
                    break
            if best <= allowed and found < len(matches):
                matches[found, 0], matches[found, 1] = line, h
                matches[found, 2] = lengths[line] == reach and distances[reach] <= allowed
            found += best <= allowed
    return found
