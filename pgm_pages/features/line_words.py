"""The words of each line, and which of them are numbers or the names of parts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pgm_pages._base.arrays import Bools, Ints, kernel
from pgm_pages.features.lines import DIGIT, UPPER, Lines
from pgm_pages.features.matching import MOSTLY_CAPITALS
from pgm_pages.features.tokens import Texts, Tokens, tokenize_bytes, utf8_buffers
from pgm_pages.features.word_kinds import ARABIC, ROMAN, WordKinds, word_kinds

HEADING_WORDS = 4
"""A heading's number and the name of its part are among this many first words."""
MAX_SHORT_WORDS = 6


@dataclass(frozen=True, eq=False)
class LineWords:
    lines: Lines
    tokens: Tokens
    """The pages' words."""
    first: Ints
    count: Ints
    """Each line's run of `tokens.ids`. After a hyphen, the next line's words count to this one."""

    def word(self, rows: Ints, at: int | Ints) -> Ints:
        """A word of each of some lines, from the end if `at` is negative; -1 where it has none."""
        places = np.full(len(rows), at, np.int64)
        return _words_at(self.tokens.ids, self.first, self.count, rows, places)

    @cached_property
    def displayed(self) -> Bools:
        """Whether a line is set like a heading: in capitals, or short and from a capital."""
        lines = self.lines
        set_off = (lines.opens == UPPER) | (lines.opens == DIGIT) | (lines.rank < 2)
        short = (self.count <= MAX_SHORT_WORDS) & set_off
        return np.asarray((short | (lines.capitals > MOSTLY_CAPITALS)) & (self.count > 0))

    @cached_property
    def kinds(self) -> WordKinds:
        rows = np.flatnonzero(self._prominent)
        doubtful = np.unique([self.word(rows, at) for at in range(HEADING_WORDS)])
        words, ids = self.tokens.words, self.tokens.ids
        spaced = zip(
            self.first[self._spaced].tolist(), self.count[self._spaced].tolist(), strict=True
        )
        joined = ["".join(words[word] for word in ids[at : at + count]) for at, count in spaced]
        return word_kinds(words, doubtful[doubtful >= 0], joined)

    def heading_word(self, rows: Ints, at: int | Ints) -> Ints:
        """As `word`, for looking up in `kinds`: a prominent line's first words may be misread."""
        word = self.word(rows, at)
        loose = self._prominent[rows] & (word >= 0) & np.less(at, HEADING_WORDS)
        size = len(self.tokens.words)
        word = word + size * loose
        if self._spaced.size:
            place = np.searchsorted(self._spaced, rows).clip(max=len(self._spaced) - 1)
            joined = (self._spaced[place] == rows) & (self.kinds.part[2 * size + place] >= 0)
            word[joined] = np.where(np.equal(at, 0), 2 * size + place, -1)[joined]
        return np.asarray(word)

    @cached_property
    def _spaced(self) -> Ints:
        """The prominent lines that may be one word with its letters s p a c e d out."""
        letters = self.lines.letters
        return np.flatnonzero(
            self._prominent
            & (self.count > 3)
            & (letters < 1.5 * self.count)
            & (letters >= self.count)
            & (letters < 30)
        )

    @cached_property
    def _prominent(self) -> Bools:
        return np.asarray(self.displayed & ((self.lines.rank < 4) | (self.lines.capitals > 0.5)))

    @cached_property
    def word_lengths(self) -> Ints:
        """The characters in each of `tokens.words`."""
        return np.fromiter(map(len, self.tokens.words), np.int32, len(self.tokens.words))

    @cached_property
    def final_numbers(self) -> Ints:
        """The number that ends each line: negative if roman, and 0 if there is none."""
        last = self.word(np.arange(len(self.count)), -1)
        style, value = self.kinds.style[last], self.kinds.value[last]
        is_roman = (style == ROMAN) & (self.count > 1) & (value < 60)
        return np.where(style == ARABIC, value, -value * is_roman * (self.lines.capitals < 0.99))


@kernel
def _words_at(ids: Ints, first: Ints, count: Ints, rows: Ints, places: Ints) -> Ints:
    words = np.empty(len(rows), np.int32)
    for index in range(len(rows)):
        row = rows[index]
        at = places[index] + count[row] * (places[index] < 0)
        words[index] = ids[first[row] + at] if 0 <= at < count[row] else -1
    return words


def line_words(texts: Texts, lines: Lines) -> LineWords:
    data, bounds = utf8_buffers(texts)
    # The tokenizer must see both halves of a hyphenated word in one piece.
    joined = (np.roll(lines.hyphenated, 1) > 0) & (lines.rank > 0)
    starts = np.append(bounds[lines.page] + lines.start, bounds[-1])
    cuts = np.minimum.accumulate(np.where(np.append(joined, False), bounds[-1], starts)[::-1])[::-1]
    ids, offsets, words = tokenize_bytes(data, np.ascontiguousarray(cuts))
    tokens = Tokens(ids, offsets[lines.offsets], words)
    return LineWords(lines, tokens, offsets[:-1], np.diff(offsets))
