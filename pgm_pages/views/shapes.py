"""What pictures are made of, in pixels from the top left, and how their parts are put together.

A picture is described once, in these few shapes. `svg` writes them as text that a page can search
and style, and `painting` paints the same shapes as PNG and PDF.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from pgm_pages.views.palette import INK, MUTED
from pgm_pages.views.text_metrics import LARGE, NORMAL, SMALL, shorten, text_width, wrap

Point: TypeAlias = tuple[float, float]

MARGIN = 12
WIDTH = 900 - 2 * MARGIN
"""The room that a picture's content has."""
LINE = 16
"""From one line of text to the next."""


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    fill: str | None = None
    stroke: str | None = None
    weight: float = 1
    radius: float = 0


class Text(NamedTuple):
    """A line of text, whose middle is at height `y`."""

    x: float
    y: float
    text: str
    size: float = NORMAL
    colour: str = INK
    anchor: Literal["start", "middle", "end"] = "start"
    bold: bool = False
    angle: float = 0
    """Degrees anticlockwise."""


class Line(NamedTuple):
    """Straight segments or, if `curved`, cubic Béziers. With a `fill` it is a closed shape."""

    points: Sequence[Point]
    stroke: str | None = INK
    weight: float = 1
    fill: str | None = None
    curved: bool = False
    dashed: bool = False


class Group(NamedTuple):
    shapes: Sequence["Shape"]
    x: float = 0
    y: float = 0
    tip: str = ""
    """Shown when the pointer rests on the group."""
    attributes: Mapping[str, str] = {}


Shape: TypeAlias = Box | Text | Line | Group

BASELINE = 0.35
"""How far below the middle of a text its letters stand, in ems."""


@dataclass
class Sketch:
    """Shapes, and the room that they take."""

    width: float
    height: float
    shapes: list[Shape] = field(default_factory=list)

    def add(self, *shapes: Shape) -> None:
        self.shapes += shapes

    def at(self, x: float, y: float) -> Group:
        return Group(self.shapes, x, y)


def stack(parts: Iterable[Sketch], gap: float = 10) -> Sketch:
    """One under another."""
    whole = Sketch(0, 0)
    for part in parts:
        top = whole.height + gap * bool(whole.shapes)
        whole.add(part.at(0, top))
        whole.width, whole.height = max(whole.width, part.width), top + part.height
    return whole


def flow(parts: Iterable[Sketch], gap: Point = (28, 20), width: float = WIDTH) -> Sketch:
    """Side by side, going on in a new row where one is full."""
    rows: list[Sketch] = []
    for part in parts:
        if not rows or rows[-1].width + gap[0] + part.width > width:
            rows.append(Sketch(-gap[0], 0))
        row = rows[-1]
        row.add(part.at(row.width + gap[0], 0))
        row.width, row.height = row.width + gap[0] + part.width, max(row.height, part.height)
    return stack(rows, gap[1])


def paragraph(
    text: str, width: float = WIDTH, size: float = SMALL, colour: str = MUTED, bold: bool = False
) -> Sketch:
    lines, step = wrap(text, width, size, bold), size + 5
    return Sketch(
        max((text_width(line, size, bold) for line in lines), default=0),
        step * len(lines),
        [
            Text(0, step * (row + 0.5), line, size, colour, bold=bold)
            for row, line in enumerate(lines)
        ],
    )


def heading(text: str, width: float = WIDTH) -> Sketch:
    return paragraph(text, width, NORMAL, INK, bold=True)


def captioned(title: str, body: Sketch, note: str = "") -> Sketch:
    """A figure: its title, itself, and a note on how to read it."""
    width = max(body.width, 460)
    parts = [paragraph(title, width, LARGE, INK, bold=True), body]
    return stack([*parts, paragraph(note, width)] if note else parts)


def legend(entries: Iterable[tuple[str, str]], width: float = WIDTH) -> Sketch:
    """A swatch for each (label, colour)."""
    keys = []
    for name, colour in entries:
        label = shorten(name, 300)
        shapes: list[Shape] = [Box(0, 3, 10, 10, colour, radius=2), Text(15, 8, label)]
        keys.append(Sketch(15 + text_width(label), LINE, shapes))
    return flow(keys, (16, 2), width)


def dot(x: float, y: float, radius: float, fill: str, stroke: str | None = None) -> Box:
    return Box(x - radius, y - radius, 2 * radius, 2 * radius, fill, stroke, radius=radius)


def arrowhead(base: Point, tip: Point, colour: str, weight: float = 1) -> Line:
    angle = math.atan2(tip[1] - base[1], tip[0] - base[0])
    half = 2.4 + 0.7 * weight
    across, down = -half * math.sin(angle), half * math.cos(angle)
    corners = [tip, (base[0] + across, base[1] + down), (base[0] - across, base[1] - down)]
    return Line(corners, None, fill=colour)


def arrow(start: Point, tip: Point, colour: str = INK, weight: float = 1.2) -> Group:
    back = (6 + weight) / math.dist(start, tip)
    base = (tip[0] + back * (start[0] - tip[0]), tip[1] + back * (start[1] - tip[1]))
    return Group([Line([start, base], colour, weight), arrowhead(base, tip, colour, weight)])
