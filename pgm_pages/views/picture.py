"""A finished picture."""

import math
from dataclasses import dataclass
from pathlib import Path

from pgm_pages._base.atomic import PathLike, writing
from pgm_pages.errors import OutputError
from pgm_pages.views.palette import PAPER
from pgm_pages.views.shapes import MARGIN, Box, Point, Sketch, captioned
from pgm_pages.views.svg import to_svg


@dataclass(frozen=True, eq=False, repr=False)
class Picture:
    """Shows itself in a notebook, and saves as SVG, PNG or PDF."""

    title: str
    sketch: Sketch
    dot: str | None = None
    """A grammar's source in Graphviz's DOT language."""
    size: Point | None = None
    """A width and a height in pixels, to scale the picture into."""

    def svg(self) -> str:
        """An `<svg>` element, to save or to put straight into a page."""
        return to_svg(self._sheet(), self.title, self._scale())

    def save(self, path: PathLike) -> None:
        """Write the format that the name ends in: .svg, .png, .pdf or, for a grammar, .dot."""
        suffix = Path(path).suffix.lower()
        known = [".svg", ".png", ".pdf", *([".dot", ".gv"] if self.dot else [])]
        if suffix not in known:
            raise OutputError(f"cannot write {path}: the name must end in {', '.join(known)}")
        with writing(path) as draft:
            if suffix in (".png", ".pdf"):
                from pgm_pages.views.painting import paint

                paint(self._sheet(), draft, suffix[1:], self._scale())
            else:
                draft.write_text(self.dot if self.dot and suffix != ".svg" else self.svg(), "utf-8")

    def _sheet(self) -> Sketch:
        width = math.ceil(round(self.sketch.width, 3)) + 2 * MARGIN
        height = math.ceil(self.sketch.height) + 2 * MARGIN
        paper = Box(0, 0, width, height, PAPER)
        return Sketch(width, height, [paper, self.sketch.at(MARGIN, MARGIN)])

    def _scale(self) -> float:
        sheet = self._sheet()
        return min(self.size[0] / sheet.width, self.size[1] / sheet.height) if self.size else 1

    def __repr__(self) -> str:
        return f"<Picture: {self.title}>"

    def _repr_svg_(self) -> str:
        return self.svg()


def figure(title: str, body: Sketch, note: str = "", dot: str | None = None) -> Picture:
    return Picture(title, captioned(title, body, note), dot)
