"""A network's node as a card, with a bar for each of its likeliest values."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from pgm_pages._base.arrays import Floats
from pgm_pages.views.palette import INK, MUTED, PAPER, SHADE, tint
from pgm_pages.views.shapes import Box, Group, Shape, Text
from pgm_pages.views.text_metrics import SMALL, chance, text_width

_HEADER = 22
_ROW = 17


class Bar(NamedTuple):
    label: str
    share: float
    """Of the card's width."""
    figure: str
    colour: str


def top_bars(values: Floats, most: int, key: Callable[[int], tuple[str, str]]) -> list[Bar]:
    """The largest probabilities. `key` gives a position's label and colour."""
    best = [at for at in np.argsort(-values, stable=True)[:most].tolist() if values[at] > 0]
    return [Bar(key(at)[0], values[at], chance(values[at]), key(at)[1]) for at in best]


def card_height(bars: int) -> float:
    return _HEADER + _ROW * bars + 4


def label_room(width: float) -> float:
    """How wide a bar's label may be on a card of this width."""
    return width - text_width("<.001", SMALL) - 18


def card(
    name: str,
    aside: str,
    bars: Sequence[Bar],
    width: float,
    rows: int,
    observed: bool = False,
    radius: float = 8,
) -> Group:
    """A card with its top left at the origin. As in the textbooks, an observed node is shaded."""
    shapes: list[Shape] = [
        Box(0, 0, width, card_height(rows), SHADE if observed else PAPER, INK, 1.2, radius),
        Text(7, 12, name, bold=True),
        Text(width - 7, 12, aside, SMALL, MUTED, "end"),
    ]
    for row, bar in enumerate(bars):
        top, length = _HEADER + _ROW * row, (width - 10) * bar.share
        shapes += [
            Box(5, top, length, _ROW - 2, tint(bar.colour, 0.4)),
            Box(5, top + _ROW - 4, length, 2, bar.colour),
            Text(8, top + 6.5, bar.label, SMALL),
            Text(width - 7, top + 6.5, bar.figure, SMALL, INK, "end"),
        ]
    kind = "node observed" if observed else "node"
    return Group(shapes, attributes={"class": kind, "data-node": name})
