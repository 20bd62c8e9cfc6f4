r"""The one tokenizer: a single compiled pass over Arrow's UTF-8 buffer.

A word is a run of letters, digits and combining marks. A hyphen at the end of a line, or a soft
hyphen anywhere, does not interrupt it. Words are compared after `fold`.

>>> tokenize(["The har-\nbour, ſhall ﬁll", ""]).lists()
[['the', 'harbour', 'shall', 'fill'], []]
"""

import sys
import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa

from pgm_pages._base.arrays import Bools, Ints, inlined, kernel
from pgm_pages.documents.table import HYPHENS

Texts: TypeAlias = pa.LargeStringArray | Sequence[str]

_HYPHEN_CODES = tuple(map(ord, HYPHENS))
_SOFT_HYPHEN, _LONG_S, _LOWER_S, _NEWLINE, _SPACE, _TAB, _RETURN = map(ord, "\u00adſs\n \t\r")
_NEEDS_DECODING = 255
_ASCII_LETTER = np.array(
    [
        _NEEDS_DECODING if c == "-" or not c.isascii() else ord(c.lower()) * c.isalnum()
        for c in map(chr, range(256))
    ],
    np.uint8,
)
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_ZERO, _ONE = np.uint64(0), np.uint64(1)


class Tokens(NamedTuple):
    """Texts as runs of word numbers: text i is `ids[offsets[i]:offsets[i + 1]]`."""

    ids: Ints
    offsets: Ints
    words: list[str]
    """The word for each number. Two spellings that fold to one word give it two numbers."""

    def lists(self) -> list[list[str]]:
        return [[self.words[i] for i in ids] for ids in np.split(self.ids, self.offsets[1:])[:-1]]


class WordIndex:
    """Where words stand in a list, found many at once. It knows them by hash, as `_scan` does.

    >>> WordIndex(["ship", "mâle"]).find(["mâle", "male", "ship", ""]).tolist()
    [1, -1, 0, -1]
    """

    def __init__(self, words: Sequence[str]) -> None:
        self._table = np.zeros((2 << len(words).bit_length(), 2), np.uint64)
        _look_up(*utf8_buffers(words), self._table, True)

    def find(self, words: Texts) -> Ints:
        return _look_up(*utf8_buffers(words), self._table, False)


def fold(word: str) -> str:
    """The form in which words are compared: case-folded and in Unicode's NFKC."""
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", word).casefold())


def tokenize(texts: Texts) -> Tokens:
    """Split each text into folded words."""
    return tokenize_bytes(*utf8_buffers(texts))


def tokenize_bytes(data: Ints, bounds: Ints) -> Tokens:
    """The same for the pieces of a UTF-8 buffer between some bounds."""
    ids, offsets, spellings = _scan(data, bounds, _ASCII_LETTER, _word_characters())
    words = spellings.tobytes().decode().split()
    return Tokens(ids.copy(), offsets, [word if word.isascii() else fold(word) for word in words])


def spans(text: str) -> list[tuple[int, int, str]]:
    r"""Where each word stands in a text, for marking it: start, end and the folded word.

    >>> spans("A har-\nbour")
    [(0, 1, 'a'), (2, 11, 'harbour')]
    """
    codes = np.frombuffer(text.encode("utf-32-le"), np.uint32)
    edges = np.flatnonzero(np.diff(_word_characters()[codes], prepend=False, append=False))
    starts, ends = edges[::2], edges[1::2]
    # The tokenizer decides which gaps between two runs of letters are inside a word.
    gaps = [f"x{text[end:start]}x" for end, start in zip(ends, starts[1:], strict=False)]
    breaks = np.diff(tokenize(gaps).offsets) == 2
    starts = np.append(starts[:1], starts[1:][breaks])
    ends = np.append(ends[:-1][breaks], ends[-1:])
    return list(zip(starts.tolist(), ends.tolist(), tokenize([text]).lists()[0], strict=True))


def utf8_buffers(texts: Texts) -> tuple[Ints, Ints]:
    """The bytes of all the texts, and the offsets that bound each. A missing text is empty."""
    array = texts if isinstance(texts, pa.Array) else pa.array(texts, pa.large_string())
    if array.null_count:
        array = array.fill_null("")
    _, offsets, data = array.buffers()
    bounds = np.frombuffer(offsets, np.int64, len(array) + 1, 8 * array.offset).copy()
    text = np.frombuffer(data or b"", np.uint8)
    # Arrow's buffers may or may not be writable, and numba would compile once for each.
    text.flags.writeable = False
    return text, bounds


@cache
def _word_characters() -> Bools:
    """Whether each code point can be part of a word."""
    characters = np.arange(sys.maxunicode + 1, dtype=np.uint32).view("U1")
    is_word = np.strings.isalnum(characters)
    # Past the first two planes, the only marks are variation selectors.
    candidates = filter(str.isprintable, characters[1:0x20000][~is_word[1:0x20000]].tolist())
    is_word[[ord(c) for c in candidates if unicodedata.category(c)[0] == "M"]] = True
    return is_word


@inlined
def decode(data: Ints, at: int) -> tuple[int, int]:
    """The code point that starts at a byte, and the position after it."""
    lead = int(data[at])
    if lead < 0x80:
        return lead, at + 1
    width = 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4
    code = lead & (0xFF >> (width + 1))
    for following in range(at + 1, min(at + width, len(data))):
        code = code << 6 | data[following] & 0x3F
    return min(code, 0x10FFFF), at + width


@inlined
def _resume(data: Ints, hyphen: int, at: int, end: int, is_word: Bools) -> int:
    """Where a word goes on after a hyphen that ends before `at`; -1 if the word ends there."""
    after = at
    while at < end and (data[at] == _SPACE or data[at] == _TAB or data[at] == _RETURN):
        at += 1
    if at < end and data[at] == _NEWLINE:
        at += 1
        while at < end and (data[at] == _SPACE or data[at] == _TAB):
            at += 1
    elif hyphen != _SOFT_HYPHEN or at != after:
        return -1
    return at if at < end and is_word[decode(data, at)[0]] else -1


@kernel
def _scan(data: Ints, bounds: Ints, ascii_letter: Ints, is_word: Bools) -> tuple[Ints, Ints, Ints]:
    """Word numbers, their offsets by text, and the distinct spellings separated by spaces.

    A word is known by a 64-bit hash of its letters: among a million distinct words, the chance
    that any two share one is 3 in 100 million.
    """
    longest = 0
    for text in range(len(bounds) - 1):
        longest = max(longest, bounds[text + 1] - bounds[text])
    letters = np.empty(longest + 8, np.uint8)
    hashes = np.empty(longest // 2 + 2, np.uint64)
    ends = np.zeros(longest // 2 + 3, np.uint64)
    # Sized for the worst case. The caller copies the part that was used, and frees the rest.
    size = bounds[-1] - bounds[0] + len(bounds)
    ids = np.empty(size // 2 + 1, np.int32)
    spellings = np.empty(size, np.uint8)
    offsets = np.zeros(len(bounds), np.int64)
    table: Ints = np.zeros((1 << 10, 2), np.uint64)
    distinct = spelled = 0

    for text in range(len(bounds) - 1):
        found = _split(
            data, bounds[text], bounds[text + 1], ascii_letter, is_word, letters, hashes, ends
        )
        while 2 * (distinct + found) > len(table):
            table = _grown(table)
        first = offsets[text]
        for word in range(found):
            slot = _slot(table, hashes[word])
            if table[slot, 0] == 0:
                table[slot, 0] = hashes[word]
                table[slot, 1] = distinct
                distinct += 1
                for at in range(ends[word], ends[word + 1]):
                    spellings[spelled] = letters[at]
                    spelled += 1
                spellings[spelled] = _SPACE
                spelled += 1
            ids[first + word] = table[slot, 1]
        offsets[text + 1] = first + found
    return ids[: offsets[-1]], offsets, spellings[:spelled]


@inlined
def _split(
    data: Ints,
    at: int,
    end: int,
    ascii_letter: Ints,
    is_word: Bools,
    letters: Ints,
    hashes: Ints,
    ends: Ints,
) -> int:
    """Write one text's letters, and each word's hash and end in them. Return the word count."""
    digest = found = written = _ZERO
    while at < end:
        letter = ascii_letter[data[np.uint64(at)]]
        if letter != _NEEDS_DECODING:
            at += 1
        else:
            code, after = decode(data, at)
            if code == _LONG_S:
                # Old books have one in every fifth word, each of which would wait for `fold`.
                letter = _LOWER_S
            elif is_word[code]:
                for byte in range(at, min(after, end) - 1):
                    letters[written] = data[byte]
                    written += _ONE
                    digest = _mixed(digest, data[byte])
                letter = data[min(after, end) - 1]
            else:
                letter = 0
                if digest and code in _HYPHEN_CODES:
                    resumed = _resume(data, code, after, end, is_word)
                    if resumed >= 0:
                        at = resumed
                        continue
            at = after
        # No branch on the end of a word, which the processor could never predict: write as if
        # the word ended here, and move on only if it did.
        hashes[found] = digest
        ends[found + _ONE] = written
        letters[written] = letter
        inside = np.uint64(letter != 0)
        found += np.uint64(digest != 0) & (inside ^ _ONE)
        written += inside
        digest = _mixed(digest, letter) & (_ZERO - inside)
    hashes[found] = digest
    ends[found + _ONE] = written
    return int(np.int64(found) + (digest != 0))


@inlined
def _mixed(digest: np.uint64, byte: int) -> np.uint64:
    rotated = digest << np.uint64(23) | digest >> np.uint64(41)
    return (rotated ^ np.uint64(byte)) * _MULTIPLIER


@inlined
def _slot(table: Ints, digest: np.uint64) -> np.uint64:
    """The row of an open-addressed table that holds this hash, or the free row for it."""
    mask = np.uint64(len(table) - 1)
    slot = digest >> np.uint64(32) & mask
    while table[slot, 0] != digest and table[slot, 0] != 0:
        slot = (slot + _ONE) & mask
    return slot


@kernel
def _look_up(data: Ints, bounds: Ints, table: Ints, enter: bool) -> Ints:
    """Each word's position, or -1. The table holds one more, so that a free row says -1."""
    digests = np.empty(len(bounds) - 1, np.uint64)
    for word in range(len(digests)):
        digest = _MULTIPLIER
        for at in range(np.uint64(bounds[word]), np.uint64(bounds[word + 1])):
            digest = _mixed(digest, data[at])
        digests[word] = digest
    positions = np.empty(len(digests), np.int32)
    for word in range(len(digests)):
        slot = _slot(table, digests[word])
        if enter:
            table[slot, 0], table[slot, 1] = digests[word], word + 1
        positions[word] = np.int64(table[slot, 1]) - 1
    return positions


@kernel
def _grown(table: Ints) -> Ints:
    larger = np.zeros((4 * len(table), 2), np.uint64)
    for row in range(len(table)):
        if table[row, 0] != 0:
            slot = _slot(larger, table[row, 0])
            larger[slot, 0] = table[row, 0]
            larger[slot, 1] = table[row, 1]
    return larger
