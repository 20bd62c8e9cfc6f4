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
    room, places = len(lines.length), np.zeros(letters.max(initial=0) + 2, np.int64)
    while True:
        matches = np.empty((room, 3), np.int64)
        found = _near_matches(lines.letters, lines.length, letters, lengths, places, matches)
        if found <= room:
            return matches[np.argsort(matches[:found, 0], kind="stable")]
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


@inlined
def _edit_distances(
    letters: Ints, line: int, reach: int, places: Ints, size: int
) -> tuple[int, int]:
    """Levenshtein's, from a heading to the nearest start of a line, and to its first `reach`.

    Myers (1999): bit i of `up` or `down` says that a column of the table rises or falls at row i.
    """
    up, down, distance, best = -1, 0, size, size
    for at in range(reach):
        equal = places[min(letters[line, at], len(places) - 1)]
        level = (((equal & up) + up) ^ up) | equal | down
        more, less = down | ~(level | up), up & level
        distance += (more >> (size - 1) & 1) - (less >> (size - 1) & 1)
        best = min(best, distance)
        more = more << 1 | 1
        up, down = less << 1 | ~(level | more), more & level
    return best, distance


@kernel
def _near_matches(
    letters: Ints, lengths: Ints, headings: Ints, sizes: Ints, places: Ints, matches: Ints
) -> int:
    """Fill `matches` as far as it has room, and return how many there are.

    `places` is room for where each code point stands in a heading, as bits; the last is in none.
    """
    # Row n has the pairs among each line's first n letters.
    offered = np.zeros((LETTERS_KEPT + 1, len(letters)), np.uint64)
    for at in range(1, LETTERS_KEPT):
        for line in range(len(letters)):
            pair = _pair_bit(letters, line, at) * np.uint64(at < lengths[line])
            offered[at + 1, line] = offered[at, line] | pair
    found = 0
    for h in range(len(sizes)):
        size, allowed, wanted = sizes[h], sizes[h] // LETTERS_PER_ERROR, np.uint64(0)
        for at in range(1, size):
            wanted |= _pair_bit(headings, h, at)
        for at in range(size):
            places[headings[h, at]] |= 1 << at
        furthest = min(size + allowed, LETTERS_KEPT)
        pairs = offered[furthest]
        for line in range(len(pairs)):
            # Each error spoils at most two pairs, which rules out nearly every line at once.
            if _bit_count(wanted & ~pairs[line]) > 2 * allowed or lengths[line] < size - allowed:
                continue
            reach = min(lengths[line], furthest)
            best, whole = _edit_distances(letters, line, reach, places, size)
            if best <= allowed and found < len(matches):
                matches[found, 0], matches[found, 1] = line, h
                matches[found, 2] = lengths[line] == reach and whole <= allowed
            found += best <= allowed
        for at in range(size):
            places[headings[h, at]] = 0
    return found
