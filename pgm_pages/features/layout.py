"""Numbers that describe how a page looks, alone and against the rest of its document."""

import numpy as np
import pandas as pd

from pgm_pages._base.arrays import Floats, Ints
from pgm_pages.features.lines import CHARACTERS, TALLIES

_SIZES = ["words", "blank", "variety of words"]
_CHARACTER_SHARES = {
    "upper": "capitals",
    "digit": "digits",
    "stop": "full stops",
    "comma": "commas",
    "dash": "dashes",
    "quote": "quotation marks",
    "other": "other marks",
}
_LINE_SHARES = [name for name in TALLIES if name.startswith("lines ") or name == "short lines"]
_LENGTHS = ["lines", "first line", "last line"]
_AS_TALLIED = [
    "first line's capitals",
    "opening capitals",
    "starts in lower case",
    "last line's capitals",
    "ends with a stop",
]
_SHAPES = [*_CHARACTER_SHARES.values(), *_LINE_SHARES, *_LENGTHS, *_AS_TALLIED, "line length"]
_COMPARED_SHAPES = ["capitals", "digits", "line length"]


def _compared(names: list[str]) -> list[str]:
    return [f"{name}, against the document" for name in names]


SHAPE_NAMES = _SHAPES + _compared(_COMPARED_SHAPES)
"""The columns of `shapes`, which need a page's text."""


def size_names(measures: list[str]) -> list[str]:
    """The columns of `sizes`, which word counts are enough for."""
    return [*measures, *_SIZES, *_compared([*measures, "words"])]


def sizes(words: Floats, distinct: Ints, measures: Floats, offsets: Ints) -> Floats:
    # Measures are mostly counts, with long tails. This is a logarithm that takes any sign.
    amounts = np.column_stack([np.arcsinh(measures), np.log1p(words)])
    extra = [words == 0, distinct / (words + 5)]
    return np.column_stack([amounts, *extra, _against_document(amounts, offsets)])


def shapes(tallies: Floats, offsets: Ints) -> Floats:
    """From the `TALLIES` of `scan_lines`. A row of NaN stays one."""

    def columns(names: list[str]) -> Floats:
        return tallies[:, [TALLIES.index(name) for name in names]]

    characters, lines = (
        columns([*CHARACTERS]).sum(axis=1, keepdims=True) + 1,
        columns(["lines"]) + 1,
    )
    values = np.hstack(
        [
            np.sqrt(columns([*_CHARACTER_SHARES]) / characters),
            columns(_LINE_SHARES) / lines,
            np.log1p(columns(_LENGTHS)),
            columns(_AS_TALLIED),
            np.log(characters / lines),
        ]
    )
    compared = values[:, [_SHAPES.index(name) for name in _COMPARED_SHAPES]]
    return np.hstack([values, _against_document(compared, offsets)])


def document_medians(values: Floats, offsets: Ints) -> Floats:
    """(documents, columns), ignoring NaN."""
    document = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
    return pd.DataFrame(values).groupby(document).median().to_numpy()


def _against_document(values: Floats, offsets: Ints) -> Floats:
    return np.asarray(values - np.repeat(document_medians(values, offsets), np.diff(offsets), 0))
