"""Lines that could be headings: their numbering, the part that they name, and running heads."""

from typing import NamedTuple

import numpy as np

from pgm_pages._base.arrays import Bools, Floats, Ints
from pgm_pages.documents.table import Documents
from pgm_pages.features.line_words import HEADING_WORDS, LineWords
from pgm_pages.features.lines import DIGIT, LOWER
from pgm_pages.features.matching import MOSTLY_CAPITALS, letter_pairs, line_starts
from pgm_pages.features.printed import PageNumbers
from pgm_pages.features.tokens import Texts
from pgm_pages.features.word_kinds import ARABIC, LETTER, NO_NUMBER, PARTS, ROMAN, SPELLED, is_among

TOP_LINES = 4
HEAD_LINES, HEAD_REACH, HEAD_LIKENESS = 3, 4, 0.7
"""A running head is among a page's first lines, and much like one that is a few pages away."""
NUMBERED_PARTS = [PARTS.index(part) for part in ("chapter", "part", "piece", "appendix", "issue")]

_MAX_NUMBERED_WORDS, _MAX_NUMBER = 16, 400


class HeadingLines(NamedTuple):
    """A row for each line that is displayed, numbered or near the top, in reading order."""

    line: Ints
    page: Ints
    skipped: Ints
    """1 if its first word is the page's number."""
    part: Ints
    """The part that it names, as a position in `PARTS`, or -1."""
    style: Ints
    number: Ints
    depth: Ints
    """How many numbers it starts with: 2 for "3.1"."""
    prefix: Ints
    """How many of its first words are the page's number, its own and its part's name."""
    repeats: Floats
    repeated: Floats
    """Its likeness to a top line of the pages before, and to one of those after."""
    is_head: Bools
    """Whether it is a running head or the page's number."""
    order: Ints
    """How many lines of the page's own text stand above it."""


def heading_lines(
    documents: Documents, texts: Texts, words: LineWords, numbers: PageNumbers
) -> HeadingLines:
    lines, kinds = words.lines, words.kinds
    opener = kinds.style[words.word(np.arange(len(lines.page)), 0)]
    numbered = (lines.opens == DIGIT) | ((opener == ROMAN) & (lines.opens != LOWER))
    numbered &= words.count <= _MAX_NUMBERED_WORDS
    line = np.flatnonzero(words.displayed | numbered | (lines.rank < TOP_LINES))
    page, rank, count = lines.page[line], lines.rank[line], words.count[line]
    has_folio = numbers.line[page] == line
    skipped = (has_folio & (kinds.value[words.word(line, 0)] == numbers.number[page])).astype(int)
    part, style, number, depth, prefix = numbering(words, line, skipped)
    # A running head may end in the page's number, which is not its part's.
    folio = has_folio & (number == numbers.number[page]) & (part >= 0)
    number, style = number * ~folio, style * ~folio

    top = np.flatnonzero(rank < HEAD_LINES)
    starts = line_starts(texts, lines, line[top])
    pairs, own_number = np.zeros((2, HEAD_LINES, len(documents)), np.uint64)
    pairs[rank[top], page[top]] = letter_pairs(starts.letters, starts.length)
    own_number[rank[top], page[top]] = (number * (part >= 0))[top]
    repeats, repeated = np.zeros((2, len(line)), np.float32)
    repeats[top], repeated[top] = _likeness(pairs, own_number, documents)[:, rank[top], page[top]]
    is_head = (repeats >= HEAD_LIKENESS) | (has_folio & (rank < HEAD_LINES)) | (count == 0)
    above = np.cumsum(is_head) - is_head
    order = rank - (above - above[np.searchsorted(page, page)])
    return HeadingLines(
        line, page, skipped, part, style, number, depth, prefix + skipped, repeats, repeated,
        is_head, order,
    )  # fmt: skip


def numbering(words: LineWords, line: Ints, skipped: Ints) -> tuple[Ints, Ints, Ints, Ints, Ints]:
    """The `part`, `style`, `number`, `depth` and `prefix` of some lines, after `skipped` words."""
    kinds, rows = words.kinds, np.arange(len(line))
    first = np.array([words.heading_word(line, skipped + at) for at in range(HEADING_WORDS + 1)])
    styles, values, parts = kinds.style[first], kinds.value[first], kinds.part[first]
    # A long line names a part only as "Chapter 3 ..." does.
    leads = (styles[1] != NO_NUMBER) & (words.lines.opens[line] != LOWER)
    names = (parts[:-1] >= 0) & words.displayed[line]
    names[0] |= is_among(parts[0], NUMBERED_PARTS) & leads
    # "Table of contents" is contents.
    names[0] &= ~((parts[0] == PARTS.index("table")) & names[1:].any(axis=0))
    at = names.argmax(axis=0)
    part = np.where(names.any(axis=0), parts[at, rows], -1)
    counted = is_among(part, NUMBERED_PARTS) & (at <= 1)
    follows = counted & (styles[at + 1, rows] != NO_NUMBER) & ((at == 0) | (styles[0] == NO_NUMBER))
    opens = (styles[0] == ARABIC) | ((styles[0] != NO_NUMBER) & (words.lines.opens[line] != LOWER))
    opens &= (styles[0] != SPELLED) | counted
    place = np.where(follows, at + 1, 0)
    style = styles[place, rows] * ((follows | opens) & (values[place, rows] < _MAX_NUMBER))
    deeper = np.cumprod((styles[1:] == ARABIC) & (values[1:] < 100), axis=0).sum(axis=0)
    depth = (style != NO_NUMBER) * (1 + deeper * ~follows)
    number = values[place, rows] * (style != NO_NUMBER)
    part = np.where(is_among(part, NUMBERED_PARTS) & (at > 1), -1, part)
    return part, style, number, depth, np.where(counted & (depth > 0), at + 1 + follows, depth)


def _likeness(pairs: Ints, numbers: Ints, documents: Documents) -> Floats:
    """(2, lines, pages): the best Jaccard index with a top line before, and with one after."""
    likeness = np.zeros((2, *pairs.shape), np.float32)
    for step in range(1, HEAD_REACH + 1):
        here, before = pairs[:, None, step:], pairs[None, :, :-step]
        shared = np.bitwise_count(here & before) / np.bitwise_count(here | before).clip(3)
        # "Chapter IV" does not repeat "Chapter III".
        shared *= numbers[:, None, step:] == numbers[None, :, :-step]
        shared *= documents.document[step:] == documents.document[:-step]
        likeness[0, :, step:] = np.maximum(likeness[0, :, step:], shared.max(axis=1))
        likeness[1, :, :-step] = np.maximum(likeness[1, :, :-step], shared.max(axis=0))
    return likeness


class Series(NamedTuple):
    """How each heading line's number fits those of its document's lines in the same form."""

    since: Ints
    until: Ints
    """Pages back to the number before, and on to the next; -1 if there is none."""
    namesakes: Ints
    """How many have its own number."""
    density: Floats
    """How many there are for each page."""
    linked: Floats
    """The share of them that have the number before or after theirs."""


def series(documents: Documents, words: LineWords, headings: HeadingLines) -> Series:
    result = Series(*np.full((3, len(headings.line)), -1), *np.zeros((2, len(headings.line))))
    rows = np.flatnonzero((headings.depth == 1) & ~headings.is_head)
    line, page, style = headings.line[rows], headings.page[rows], headings.style[rows]
    document, named = documents.document[page], is_among(headings.part[rows], NUMBERED_PARTS)
    # Roman i, v and x are letters too, so a lettered series has gaps.
    bare = (style == ARABIC) + 2 * (style == LETTER) + 4 * (headings.order[rows] < 2)
    bare += 8 * ((words.lines.capitals[line] > MOSTLY_CAPITALS) | (words.count[line] == 1))
    form = document * 64 + np.where(named, 16 + headings.part[rows], bare)
    numbered = form * 512 + headings.number[rows]
    size = len(words.lines.page)
    order = np.argsort(numbered, kind="stable")
    keys = np.append((numbered * size + line)[order], -1)

    def distance(step: int) -> Ints:
        found = np.searchsorted(keys[:-1], (numbered + step) * size + line) - (step < 0)
        pages = np.abs(page[order[found.clip(0, len(order) - 1)]] - page)
        return np.where(keys[found] // size == numbered + step, pages, -1)

    result.since[rows], result.until[rows] = distance(-1), distance(1)
    _, group, counts = np.unique(numbered, return_inverse=True, return_counts=True)
    result.namesakes[rows] = counts[group]
    _, group, counts = np.unique(form, return_inverse=True, return_counts=True)
    result.density[rows] = counts[group] / documents.lengths[document]
    linked = (result.since[rows] > 0) | (result.until[rows] > 0)
    result.linked[rows] = (np.bincount(group, linked) / counts)[group]
    return result
