"""A table of the lines of some texts, from one compiled pass."""

import unicodedata
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from pgm_pages._base.arrays import Bools, Floats, Ints, inlined, kernel
from pgm_pages.documents.table import HYPHENS
from pgm_pages.features.tokens import Texts, decode, fold, utf8_buffers

CHARACTERS = ("space", "lower", "upper", "digit", "stop", "comma", "dash", "quote", "other")
SPACE, LOWER, UPPER, DIGIT, STOP, COMMA, DASH, QUOTE, OTHER = range(len(CHARACTERS))
OPENING_BYTES = 12

_TABLE_SIZE = 0x2100
_NEWLINE = ord("\n")
_HYPHEN_CODES = tuple(map(ord, HYPHENS))


@dataclass(frozen=True, eq=False)
class Lines:
    """A row for each line that is not empty. Page t has `offsets[t]` up to `offsets[t + 1]`.

    >>> lines = scan_lines(["CHAP. I\\n\\n  It was 1802", ""])
    >>> lines.offsets.tolist(), lines.letters.tolist(), lines.gap.tolist()
    ([0, 2, 2], [5, 5], [0, 1])
    """

    offsets: Ints
    characters: Ints
    """(kinds, lines): how many of each of `CHARACTERS`, from the first that is not a space."""
    page: Ints
    start: Ints
    end: Ints
    """In bytes from the start of the page."""
    opens: Ints
    closes: Ints
    """The kinds of its first and last characters."""
    initial: Ints
    """Its first character's code point."""
    opening_upper: Ints
    """Capitals in its first `OPENING_BYTES`, or -1 if it is shorter."""
    gap: Ints
    """1 if an empty line stands before it."""
    hyphenated: Ints
    """1 if it ends in a hyphen, so that its last word may go on."""

    @cached_property
    def letters(self) -> Ints:
        return np.asarray(self.characters[LOWER] + self.characters[UPPER])

    @cached_property
    def capitals(self) -> Floats:
        """The share of its letters that are capitals."""
        return np.asarray(self.characters[UPPER] / np.maximum(self.letters, 1))

    @cached_property
    def rank(self) -> Ints:
        """How many lines of its page stand above it."""
        return np.asarray(np.arange(len(self.page)) - self.offsets[self.page])

    def total(self, values: Ints | Floats | Bools) -> Floats:
        """Each page's sum."""
        sums = np.zeros(len(self.offsets) - 1, np.result_type(values, np.float32))
        sums[self._filled] = np.add.reduceat(values, self.offsets[self._filled], dtype=sums.dtype)
        return sums

    @cached_property
    def _filled(self) -> Ints:
        """The pages that have a line."""
        return np.flatnonzero(np.diff(self.offsets))


def scan_lines(texts: Texts) -> Lines:
    data, bounds = utf8_buffers(texts)
    pages = len(bounds) - 1
    room = np.count_nonzero(data[bounds[0] : bounds[-1]] == _NEWLINE) + pages
    offsets = np.zeros(pages + 1, np.int64)
    characters, facts = np.empty((2, len(CHARACTERS), room), np.int32)
    _scan(data, bounds, character_tables()[0], offsets, characters, facts)
    found = offsets[-1]
    return Lines(offsets, characters[:, :found], *facts[:, :found])


@cache
def character_tables() -> tuple[Ints, Ints]:
    """For the alphabetic scripts, each code point's kind, and its letter without case or accent."""
    by_category = {"Ll": LOWER, "Lo": LOWER, "Lu": UPPER, "Nd": DIGIT, "Pd": DASH}
    by_category |= {"Pi": QUOTE, "Pf": QUOTE, "Zs": SPACE, "Cc": SPACE}
    marks = dict.fromkeys(".!?", STOP) | dict.fromkeys(",;:", COMMA) | dict.fromkeys("\"'", QUOTE)
    characters = list(map(chr, range(_TABLE_SIZE)))
    kinds = [marks.get(c, by_category.get(unicodedata.category(c), OTHER)) for c in characters]
    folded = [ord(unicodedata.normalize("NFD", fold(c))[0]) for c in characters]
    return np.array(kinds, np.uint8), np.array(folded, np.uint32)


@inlined
def read_character(data: Ints, at: int, kinds: Ints) -> tuple[int, int, int]:
    """The kind and code point of the character at a byte, and the position after it."""
    code, after = int(np.int64(data[np.uint64(at)])), at + 1
    if code >= 0x80:
        code, after = decode(data, at)
    # What lies past the table is mostly the letters of scripts without case.
    return kinds[np.uint64(code)] if code < _TABLE_SIZE else LOWER, code, after


@inlined
def _count_kinds(data: Ints, at: int, end: int, kinds: Ints, seen: Ints) -> int:
    """Count characters to the end of the line, and return where that is."""
    while at < end and data[np.uint64(at)] != _NEWLINE:
        kind, _, at = read_character(data, at, kinds)
        seen[np.uint64(kind)] += 1
    return at


@kernel
def _scan(
    data: Ints, bounds: Ints, kinds: Ints, offsets: Ints, characters: Ints, facts: Ints
) -> None:
    line = 0
    seen = np.empty(len(CHARACTERS), np.int32)
    for page in range(len(bounds) - 1):
        at, end, breaks = bounds[page], bounds[page + 1], 0
        while at < end:
            opens, initial, after = read_character(data, at, kinds)
            if opens == SPACE:
                at, breaks = after, breaks + (initial == _NEWLINE)
                continue
            for kind in range(len(CHARACTERS)):
                seen[kind] = 0
            start = at
            at = _count_kinds(data, at, min(at + OPENING_BYTES, end), kinds, seen)
            opening_upper = seen[UPPER] if at - start >= OPENING_BYTES else -1
            last = at = _count_kinds(data, at, end, kinds, seen)
            closes = final = SPACE
            while closes == SPACE:
                last -= 1
                if data[last] & 0xC0 != 0x80:
                    closes, final, _ = read_character(data, last, kinds)
            for kind in range(len(CHARACTERS)):
                characters[kind, line] = seen[kind]
            facts[0, line] = page
            facts[1, line], facts[2, line] = start - bounds[page], at - bounds[page]
            facts[3, line], facts[4, line], facts[5, line] = opens, closes, initial
            facts[6, line], facts[7, line] = opening_upper, breaks > 1
            facts[8, line] = final in _HYPHEN_CODES
            line, breaks = line + 1, 0
        offsets[page + 1] = line
