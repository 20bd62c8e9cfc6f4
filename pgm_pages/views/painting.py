"""Shapes as PNG or PDF, painted by matplotlib whatever the user's own settings for it."""

import math
from pathlib import Path
from typing import Any

from matplotlib import patches, style
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names
from matplotlib.path import Path as Outline
from matplotlib.text import Text as TextArtist
from matplotlib.transforms import Affine2D, Transform

from pgm_pages.views.shapes import BASELINE, Box, Group, Line, Sketch, Text

_PIXELS_PER_INCH = 72
"""Makes a pixel one point, which is matplotlib's unit for type and lines."""
_SHARPNESS = 2
_MAX_PNG_SIDE = 60_000
_ALIGNMENT: dict[str, Any] = {"start": "left", "middle": "center", "end": "right"}
_FONTS_FOR_OTHER_SCRIPTS = (
    "Noto Sans CJK JP",
    "Arial Unicode MS",
    "Microsoft YaHei",
    "Malgun Gothic",
    "Nirmala UI",
)


def paint(sketch: Sketch, path: Path, file_format: str, scale: float = 1) -> None:
    installed = get_font_names()
    fonts = ["DejaVu Sans", *(name for name in _FONTS_FOR_OTHER_SCRIPTS if name in installed)]
    settings = {"font.family": fonts, "pdf.fonttype": 42, "text.hinting": "no_hinting"}
    with style.context(["default", settings]):
        figure = Figure((sketch.width / _PIXELS_PER_INCH, sketch.height / _PIXELS_PER_INCH))
        flipped = Affine2D().scale(1 / sketch.width, -1 / sketch.height).translate(0, 1)
        _add(figure, sketch.at(0, 0), flipped)
        figure.savefig(
            path,
            format=file_format,
            dpi=_PIXELS_PER_INCH
            * min(_SHARPNESS * scale, _MAX_PNG_SIDE / max(sketch.width, sketch.height)),
            metadata={"CreationDate": None, "Creator": "pgm-pages"}
            if file_format == "pdf"
            else None,
        )


def _add(figure: Figure, group: Group, outer: Affine2D) -> None:
    inner = Affine2D(outer.get_matrix() @ Affine2D().translate(group.x, group.y).get_matrix())
    transform: Transform = inner + figure.transFigure
    for shape in group.shapes:
        if isinstance(shape, Group):
            _add(figure, shape, inner)
        else:
            artist = _artist(shape)
            artist.set_transform(transform)
            artist.set_zorder(0)
            figure.add_artist(artist)


def _artist(shape: Box | Line | Text) -> Artist:
    match shape:
        case Box(x, y, width, height, fill, stroke, weight, radius):
            corners = f"round,pad=0,rounding_size={radius}"
            paints = _paints(fill, stroke, weight)
            if radius and width == height == 2 * radius:
                return patches.Circle((x + radius, y + radius), radius, **paints)
            return patches.FancyBboxPatch((x, y), width, height, corners, **paints)
        case Line(points, stroke, weight, fill, curved, dashed):
            step = Outline.CURVE4 if curved else Outline.LINETO
            outline = Outline(points, [Outline.MOVETO, *[step] * (len(points) - 1)])
            dashes = (0, (5 / weight, 4 / weight)) if dashed else "solid"
            return patches.PathPatch(outline, linestyle=dashes, **_paints(fill, stroke, weight))
        case Text(x, y, text, size, colour, anchor, bold, angle):
            drop, turn = BASELINE * size, math.radians(angle)
            return TextArtist(
                x + drop * math.sin(turn),
                y + drop * math.cos(turn),
                text,
                color=colour,
                verticalalignment="baseline",
                horizontalalignment=_ALIGNMENT[anchor],
                rotation=angle,
                rotation_mode="anchor",
                parse_math=False,
                fontsize=size,
                fontweight="bold" if bold else "normal",
            )


def _paints(fill: str | None, stroke: str | None, weight: float) -> dict[str, Any]:
    return {"facecolor": fill or "none", "edgecolor": stroke or "none", "linewidth": weight}
