"""Scales and their ticks."""

import math
from typing import NamedTuple

from pgm_pages.views.palette import INK, MUTED, SHADE
from pgm_pages.views.shapes import Line, Point, Shape, Sketch, Text
from pgm_pages.views.text_metrics import SMALL, text_width


def ticks(low: float, high: float, most: float, whole: bool = False) -> list[float]:
    """Round numbers from `low` to `high`, at most about `most` steps apart.

    >>> ticks(1, 34, 8, whole=True)
    [5, 10, 15, 20, 25, 30]
    """
    least = max((high - low) / most, 1 if whole else 1e-12)
    power = 10 ** math.floor(math.log10(least))
    step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least)
    first, last = math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9)
    return [index * step for index in range(first, last + 1)]


class Axis(NamedTuple):
    name: str
    low: float
    high: float
    length: float
    """In pixels."""
    whole: bool = False

    def offset(self, value: float) -> float:
        return self.length * (value - self.low) / (self.high - self.low)

    def labels(self) -> dict[float, str]:
        values = ticks(self.low, self.high, self.length / 36, self.whole)
        step = values[1] - values[0] if len(values) > 1 else 1
        digits = max(math.ceil(-math.log10(step) - 1e-6), 0)
        return {value: f"{value:z,.{digits}f}".replace("-", "−") for value in values}


class Plot:
    """Two labelled axes, to draw between."""

    def __init__(self, x: Axis, y: Axis) -> None:
        self.x, self.y = x, y
        self.left = (34 if y.name else 10) + max(
            text_width(label, SMALL) for label in y.labels().values()
        )
        self.bottom = 10 + y.length
        self.sketch = Sketch(self.left + x.length + 14, self.bottom + 42)
        for value, label in y.labels().items():
            left, level = self.point(x.low, value)
            self.add(Line([(left, level), (left + x.length, level)], SHADE))
            self.add(Text(left - 7, level, label, SMALL, MUTED, "end"))
        for value, label in x.labels().items():
            middle, level = self.point(value, y.low)
            self.add(Line([(middle, level), (middle, level + 4)], INK))
            self.add(Text(middle, level + 14, label, SMALL, MUTED, "middle"))
        corners = [(x.low, y.high), (x.low, y.low), (x.high, y.low)]
        self.add(Line([self.point(*corner) for corner in corners]))
        self.add(Text(self.left + x.length / 2, self.bottom + 33, x.name, anchor="middle"))
        if y.name:
            self.add(Text(8, self.bottom - y.length / 2, y.name, anchor="middle", angle=90))

    def point(self, x: float, y: float) -> Point:
        return self.left + self.x.offset(x), self.bottom - self.y.offset(y)

    def add(self, shape: Shape) -> None:
        self.sketch.add(shape)
