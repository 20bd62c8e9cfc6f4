"""Measuring and fitting text. Everything is set in DejaVu Sans, which matplotlib brings along."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable
from functools import cache, lru_cache
from itertools import accumulate, takewhile
from pathlib import Path

from matplotlib import get_data_path
from PIL import ImageFont

SMALL, NORMAL, LARGE = 11, 12, 14

_UNITS_PER_EM = 2048
_FIRST_FULL_WIDTH = "\u2e80"
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: object) -> str:
    """One line of text that XML can hold."""
    return _UNPRINTABLE.sub("\ufffd", " ".join(str(text).split()))


def text_width(text: str, size: float = NORMAL, bold: bool = False) -> float:
    return size * sum(_advance(character, bold) for character in text)


def shorten(text: object, width: float, size: float = NORMAL, bold: bool = False) -> str:
    """Cut the middle out of a long text: names tend to differ at their ends.

    >>> shorten("advertisements#2", 80)
    'advert…ts#2'
    """
    line = printable(text)
    if len(line) < width and text_width(line, size, bold) <= width:
        return line
    tail = line[len(line) - _fitting(reversed(line), 0.38 * width, size, bold) :]
    room = width - text_width(f"…{tail}", size, bold)
    return f"{line[: _fitting(line, room, size, bold)]}…{tail}"


def wrap(text: object, width: float, size: float = NORMAL, bold: bool = False) -> list[str]:
    lines: list[str] = []
    for whole in printable(text).split():
        word = shorten(whole, width, size, bold)
        if lines and text_width(f"{lines[-1]} {word}", size, bold) <= width:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines


def distinct_names(
    names: Iterable[Hashable], width: float = 170, size: float = NORMAL
) -> dict[Hashable, str]:
    """A short label for each name, no two alike.

    >>> distinct_names([1, "1", "a"])
    {1: '1', '1': "'1'", 'a': 'a'}
    """
    plain = {name: printable(name) for name in names}
    uses = Counter(plain.values())
    labels: dict[Hashable, str] = {}
    taken: set[str] = set()
    for name, spelling in plain.items():
        text = repr(name) if uses[spelling] > 1 else spelling
        label, copy = shorten(text, width, size), 1
        while label in taken:
            copy += 1
            mark = f" ({copy})"
            label = shorten(text, width - text_width(mark, size), size) + mark
        labels[name] = label
        taken.add(label)
    return labels


def chance(probability: float) -> str:
    """A probability in few characters. Only what is impossible prints as 0.

    >>> [chance(p) for p in (0, 1e-9, 0.004, 0.25, 0.9999, 1)]
    ['0', '<.001', '.004', '.25', '>.99', '1']
    """
    if probability <= 0 or probability >= 1 - 1e-15:
        return f"{abs(probability):.0f}"
    if probability < 0.001:
        return "<.001"
    if probability >= 0.995:
        return ">.99"
    return f"{probability:.{3 if probability < 0.0095 else 2}f}"[1:]


def signed(value: float, digits: int = 2) -> str:
    """A number with its sign.

    >>> signed(1.5), signed(float("-inf"))
    ('+1.50', '−∞')
    """
    return f"{value:+z,.{digits}f}".replace("-", "−").replace("inf", "∞")


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def _fitting(characters: Iterable[str], width: float, size: float, bold: bool) -> int:
    ends = accumulate(size * _advance(character, bold) for character in characters)
    return sum(1 for _ in takewhile(lambda end: end <= width, ends))


@lru_cache(maxsize=8192)
def _advance(character: str, bold: bool) -> float:
    advance = _font(bold).getlength(character) / _UNITS_PER_EM
    # DejaVu has no East Asian letters, and the font that stands in for it sets them an em wide.
    return max(advance, 1.0) if character >= _FIRST_FULL_WIDTH else advance


@cache
def _font(bold: bool) -> ImageFont.FreeTypeFont:
    name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    return ImageFont.truetype(Path(get_data_path(), "fonts", "ttf", name), _UNITS_PER_EM)
