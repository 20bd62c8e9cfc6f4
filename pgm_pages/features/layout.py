"""Numbers that describe how a page looks, from that page alone and in any language.

A saved model finds its columns by name, so a column that changes its meaning takes a new one.
"""

from typing import TypeAlias

import numpy as np

from pgm_pages._base.arrays import Bools, Floats, Ints, kernel
from pgm_pages.features.contents import ascending
from pgm_pages.features.counts import Bags
from pgm_pages.features.heading_lines import TOP_LINES
from pgm_pages.features.line_words import HEADING_WORDS, LineWords
from pgm_pages.features.lines import (
    CHARACTERS,
    DIGIT,
    LOWER,
    OPENING_BYTES,
    OTHER,
    STOP,
    UPPER,
    Lines,
)
from pgm_pages.features.matching import MOSTLY_CAPITALS, SHORT_LINE
from pgm_pages.features.word_kinds import ARABIC, LETTER, PARTS, ROMAN, WordKinds

Columns: TypeAlias = dict[str, Floats | Ints | Bools]
"""Features by name, each with a value for every page."""

LONG_WORD = 3
_CHARACTER_NAMES = {
    "upper": "capitals",
    "digit": "digits",
    "stop": "full stops",
    "comma": "commas",
    "dash": "dashes",
    "quote": "quotation marks",
    "other": "other marks",
}
_WORD_CLASSES = (
    "short words",
    "middling words",
    "long words",
    "single letters",
    "roman numerals",
    "small numbers",
    "large numbers",
    "years",
)


def word_classes(bags: Bags, kinds: WordKinds, lengths: Ints) -> Floats:
    """(pages, classes): how many words of each of `_WORD_CLASSES` there are."""
    style, value = kinds.style[: len(lengths)], kinds.value[: len(lengths)]
    number = 5 + (value >= 100) + ((value >= 1450) & (value < 2100))
    by_length = (lengths >= LONG_WORD).astype(int) + (lengths >= 8)
    kind = np.select([style == ARABIC, style == LETTER, style == ROMAN], [number, 3, 4], by_length)
    counts = np.zeros((len(bags.tokens.offsets) - 1, len(_WORD_CLASSES)))
    weights = np.empty(0) if bags.weights is None else bags.weights
    _tally(bags.tokens.ids, bags.tokens.offsets, weights, kind.astype(np.uint8), counts)
    return counts


def word_columns(classes: Floats) -> Columns:
    """What word counts are enough for."""
    words = classes.sum(axis=1)
    shares = np.sqrt(classes / (words[:, None] + 1))
    return {"words": np.log1p(words), "blank": words == 0} | dict(
        zip(_WORD_CLASSES, shares.T, strict=True)
    )


def line_columns(words: LineWords) -> Columns:
    """What needs the page's text."""
    lines = words.lines
    count, totals = np.diff(lines.offsets), np.array([*map(lines.total, lines.characters)])
    characters = totals.sum(axis=0) + 1
    columns: Columns = {
        name: np.sqrt(totals[CHARACTERS.index(kind)] / characters)
        for kind, name in _CHARACTER_NAMES.items()
    }
    rise = np.diff(lines.initial, prepend=0)
    rise[lines.rank == 0] = lines.initial[lines.rank == 0]
    final = words.final_numbers
    tallies = {
        "lines from a capital": lines.opens == UPPER,
        "lines from a digit": lines.opens == DIGIT,
        "lines from a bracket": lines.opens == OTHER,
        "lines to a digit": lines.closes == DIGIT,
        "lines to a letter": (lines.closes == LOWER) | (lines.closes == UPPER),
        "lines to a stop": lines.closes == STOP,
        "lines to a number": final != 0,
        "lines in capitals": lines.capitals > MOSTLY_CAPITALS,
        "short lines": lines.letters <= SHORT_LINE,
        "lines with hardly a letter": lines.letters < 3,
        "displayed lines": words.displayed,
        "hyphenated lines": lines.hyphenated,
        "lines after a gap": lines.gap,
        "lines with dot leaders": 3 * lines.characters[STOP] > lines.letters + 9,
        "lines in alphabetical order": (rise >= 0) & (rise <= 1),
        "capital initials that repeat": (rise == 0) & (lines.opens == UPPER),
    }
    columns |= {name: lines.total(tally) / (count + 1) for name, tally in tallies.items()}
    letters = totals[LOWER] + totals[UPPER]
    squares = lines.total(np.square(lines.letters, dtype=np.float32))
    return (
        columns
        | {
            "lines": np.log1p(count),
            "line length": np.log(characters / (count + 1)),
            "evenness of lines": letters**2 / (count * squares + 1),
            "rising page numbers": np.log1p(ascending(words, final)),
            "under 20 letters and digits": letters + totals[DIGIT] < 20,
        }
        | _edge_columns(lines)
        | _part_columns(words)
    )


def _edge_columns(lines: Lines) -> Columns:
    count = np.diff(lines.offsets)

    def on_line(rank: int, values: Floats | Ints | Bools) -> Floats:
        exists = count > (rank if rank >= 0 else -rank - 1)
        row = rank + (lines.offsets[:-1] if rank >= 0 else lines.offsets[1:])
        found = np.zeros(len(count))
        found[exists] = values[row[exists]]
        return found

    opening = on_line(0, lines.opening_upper)
    capitals = on_line(0, lines.capitals)
    return {
        "first line": np.log1p(on_line(0, lines.letters)),
        "first line's capitals": capitals,
        "opening capitals": np.where(opening < 0, capitals, opening / OPENING_BYTES),
        "starts in lower case": on_line(0, lines.opens) == LOWER,
        "second line": np.log1p(on_line(1, lines.letters)),
        "second line's capitals": on_line(1, lines.capitals),
        "second line starts in lower case": on_line(1, lines.opens) == LOWER,
        "third line": np.log1p(on_line(2, lines.letters)),
        "last line": np.log1p(on_line(-1, lines.letters)),
        "last line's capitals": on_line(-1, lines.capitals),
        "ends with a stop": on_line(-1, lines.closes) == STOP,
        "last line but one ends with a stop": on_line(-2, lines.closes) == STOP,
    }


def _part_columns(words: LineWords) -> Columns:
    lines = words.lines
    rows = np.flatnonzero(words.displayed & (lines.rank < TOP_LINES))
    named = np.zeros((len(PARTS) + 1, len(lines.offsets) - 1), bool)
    for at in range(HEADING_WORDS):
        named[words.kinds.part[words.heading_word(rows, at)], lines.page[rows]] = True
    return {f"a word for {part} at the top": named[index] for index, part in enumerate(PARTS)}


@kernel
def _tally(ids: Ints, offsets: Ints, weights: Floats, kind: Ints, counts: Floats) -> None:
    for page in range(len(offsets) - 1):
        for at in range(np.uint64(offsets[page]), np.uint64(offsets[page + 1])):
            counts[page, kind[np.uint32(ids[at])]] += weights[at] if len(weights) else 1.0
