"""Printed page numbers: a small hidden chain over the offset between a scan and its number.

The state is a style, arabic or roman, and an offset. A number read at the top or the foot of a
page is evidence for one state; staying costs nothing and changing costs a few readings' worth.
Only states with a reading can be on the best path, so max-product runs over the readings alone.
"""

from typing import NamedTuple

import numpy as np

from pgm_pages._base.arrays import Bools, Floats, Ints, kernel
from pgm_pages.documents.table import Documents
from pgm_pages.features.line_words import LineWords
from pgm_pages.features.word_kinds import ARABIC, NO_NUMBER, ROMAN, roman

MARGIN_LINES = 4
# In nats. Most changes are a leaf or two of plates, which move the offset only a little.
ALONE, AT_THE_EDGE, PER_LINE_INWARDS = 3.0, 2.0, 0.4
RESTART, INSERTION, PER_PAGE_UNREAD = 5.5, 3.5, 0.15
MAX_INSERTED = 12


class PageNumbers(NamedTuple):
    style: Ints
    """ARABIC, ROMAN or NO_NUMBER."""
    number: Ints
    line: Ints
    """The line on which it was read, or -1 if it follows from its neighbours."""
    inserted: Bools
    """Whether the page stands between two of one series, and has no place in it."""


def page_numbers(documents: Documents, words: LineWords) -> PageNumbers:
    line, style, number, weight = _readings(words)
    page = words.lines.page[line].astype(np.int64)
    document, offset = documents.document[page], page - number
    keys = (document * 2 + (style == ROMAN)) * 2**32 + offset
    states, state = np.unique(keys, return_inverse=True)
    near = np.searchsorted(states, [states - MAX_INSERTED, states + MAX_INSERTED + 1])
    chosen = _best_readings(page, document, state, near, weight)

    styles, numbers, lines, inserted = np.zeros((4, len(documents)), int) - [[0], [0], [1], [1]]
    lines[page[chosen]] = line[chosen]
    size = words.lines.total(words.lines.letters)
    _fill(
        page[chosen],
        style[chosen],
        number[chosen],
        documents.document,
        size,
        styles,
        numbers,
        inserted,
    )
    return PageNumbers(styles, numbers, lines, inserted > 0)


def as_printed(numbers: PageNumbers) -> list[str | None]:
    """Each page's number as text, a roman one in lower case."""
    pairs = zip(numbers.style.tolist(), numbers.number.tolist(), strict=True)
    return [roman(n) if style == ROMAN else str(n) if style else None for style, n in pairs]


def _readings(words: LineWords) -> tuple[Ints, Ints, Ints, Floats]:
    """Every number that could be a page's: its line, style, value and weight, in reading order."""
    lines, kinds = words.lines, words.kinds
    from_foot = lines.offsets[lines.page + 1] - 1 - np.arange(len(lines.page))
    depth = np.minimum(lines.rank, from_foot)
    rows = np.flatnonzero(depth < MARGIN_LINES)
    count = words.count[rows]
    alone = np.where(count == 1, ALONE, AT_THE_EDGE)
    # The second word is for "Page 8 of 126".
    places = {0: alone, -1: alone * (count > 1), 1: AT_THE_EDGE * (count == 4)}
    word = np.column_stack([words.word(rows, at) for at in places])
    weight = np.column_stack(list(places.values())) - PER_LINE_INWARDS * depth[rows, None]
    style, value = kinds.style[word], kinds.value[word]
    usable = ((style == ARABIC) | ((style == ROMAN) & (value < 100))) & (value > 0) & (weight > 0)
    return rows[usable.nonzero()[0]], style[usable], value[usable], weight[usable]


@kernel
def _best_readings(page: Ints, document: Ints, state: Ints, near: Ints, weight: Floats) -> Ints:
    """The readings on the best path, at most one for each page."""
    score, before = np.zeros(len(page) + 1), np.full(len(page), -1)
    # The best path so far that ends in each state, and of all; -1 is the empty path, of score 0.
    latest, best, settled = np.full(near.shape[1], -1), -1, 0
    for reading in range(len(page) + 1):
        while settled < reading and (reading == len(page) or page[settled] < page[reading]):
            latest[state[settled]] = settled
            best = settled if score[settled] > score[best] else best
            settled += 1
        if reading == len(page):
            break
        own = state[reading]
        top, before[reading] = score[best] - RESTART, best
        for other in range(near[0, own], near[1, own]):
            last = latest[other]
            if last >= 0:
                change = 0.0 if other == own else INSERTION + (other > own)
                through = score[last] - change - PER_PAGE_UNREAD * (page[reading] - page[last] - 1)
                if through > top:
                    top, before[reading] = through, last
        score[reading] = top + weight[reading]
    chosen = np.zeros(len(page), np.bool_)
    while best >= 0:
        chosen[best], best = True, before[best]
    return np.flatnonzero(chosen)


@kernel
def _fill(
    pages: Ints,
    styles: Ints,
    numbers: Ints,
    document: Ints,
    size: Floats,
    style: Ints,
    number: Ints,
    inserted: Ints,
) -> None:
    """Number the pages between the readings, and those that lead up to a series or follow it."""
    for index in range(len(pages)):
        page, own = pages[index], styles[index]
        style[page], number[page] = own, numbers[index]
        last = pages[index - 1] if index else -1
        missing = numbers[index] - number[last] - 1
        goes_on = last >= 0 and document[last] == document[page] and style[last] == own
        if goes_on and 0 <= missing < page - last:
            # Where there are more pages than numbers, the emptiest run of leaves was inserted.
            extra, first, least = page - last - 1 - missing, 0, np.inf
            for start in range(last + 1, page - extra + 1):
                letters = size[start : start + extra].sum()
                if letters < least:
                    first, least = start, letters
            for t in range(last + 1, page):
                inserted[t] = first <= t < first + extra
                if not inserted[t]:
                    style[t], number[t] = own, number[last] + t - last - extra * (t >= first)
        else:
            t = page - 1
            while t > last and document[t] == document[page] and number[t + 1] > 1:
                style[t], number[t] = own, number[t + 1] - 1
                t -= 1
    for t in range(1, len(style)):
        follows = style[t] == NO_NUMBER and style[t - 1] != NO_NUMBER and inserted[t] < 0
        if follows and document[t] == document[t - 1] and size[t] > 0:
            style[t], number[t] = style[t - 1], number[t - 1] + 1
