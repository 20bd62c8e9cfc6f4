"""Colours that stay apart for readers with any of the three kinds of colour blindness."""

from collections.abc import Hashable, Iterable

from pgm_pages.documents.labels import sorted_categories
from pgm_pages.grammar import Grammar

INK = "#1c2127"
MUTED = "#5b6470"
FAINT = "#b4bac2"
SHADE = "#dde1e6"
WASH = "#f3f4f6"
PAPER = "#ffffff"
ACCENT = "#2b4a6f"
"""For quantities that belong to no category."""
ALERT = "#b3261e"
ACTIVE = "#0072b2"

# Six of Okabe and Ito's and three of Paul Tol's. Each later one is the farthest, in CIELAB, from
# all before it, under normal vision and under simulated protanopia, deuteranopia and tritanopia.
_PALETTE = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#332288"),
    *("#ddcc77", "#882255", "#554411", "#aacc99", "#999955", "#772277", "#886644"),
    *("#8899ff", "#ffaacc", "#aa4488", "#880033", "#aa5522", "#44ddff"),
)


def colours(categories: Iterable[Hashable]) -> dict[Hashable, str]:
    """Each category's colour. Give all of a model's `classes_`, in any order.

    Past twenty categories the hues come round again, paler each time.

    >>> colours(["preface", "body"])
    {'body': '#0072b2', 'preface': '#e69f00'}
    """
    ordered = sorted_categories(categories)
    rounds = 1 + len(ordered) // len(_PALETTE)
    return {
        name: tint(_PALETTE[index % len(_PALETTE)], 1 - 0.7 * (index // len(_PALETTE)) / rounds)
        for index, name in enumerate(ordered)
    }


def state_colours(grammar: Grammar) -> list[str]:
    """The colour of each state's category."""
    palette = colours(grammar.categories)
    return [palette[grammar.categories[category]] for category in grammar.category]


def tint(colour: str, strength: float) -> str:
    """The colour mixed with white: itself at 1, and white at 0."""
    return "#" + bytes(round(255 - strength * (255 - part)) for part in _rgb(colour)).hex()


def ink_on(colour: str) -> str:
    """Whichever of dark and white text reads better on this colour."""
    red, green, blue = ((part / 255) ** 2.2 for part in _rgb(colour))
    return INK if 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.21 else PAPER


def _rgb(colour: str) -> bytes:
    return bytes.fromhex(colour[1:])
