"""Shapes as SVG. Text stays text, and there is no style sheet or reference to leak into a page."""

from collections.abc import Mapping
from xml.etree.ElementTree import Element, SubElement, tostring

from pgm_pages.views.shapes import BASELINE, Box, Group, Line, Shape, Sketch, Text
from pgm_pages.views.text_metrics import printable

# Verdana has nearly the widths of DejaVu Sans, and the usual sans-serif faces are narrower.
_FONTS = "'DejaVu Sans', Verdana, sans-serif"


def to_svg(sketch: Sketch, description: str, scale: float = 1) -> str:
    width, height = _number(sketch.width), _number(sketch.height)
    root = Element(
        "svg",
        {
            "xmlns": "http://www.w3.org/2000/svg",
            "width": _number(scale * sketch.width),
            "height": _number(scale * sketch.height),
            "viewBox": f"0 0 {width} {height}",
            "style": "max-width:100%;height:auto",
            "font-family": _FONTS,
            "role": "img",
            "aria-label": printable(description),
        },
    )
    for shape in sketch.shapes:
        _append(root, shape)
    return tostring(root, "unicode")


def _append(parent: Element, shape: Shape) -> None:
    match shape:
        case Group(shapes, x, y, tip, attributes):
            move = f"translate({_number(x)} {_number(y)})" if x or y else None
            group = _element(parent, "g", {**attributes, "transform": move})
            if tip:
                SubElement(group, "title").text = printable(tip)
            for part in shapes:
                _append(group, part)
        case Box(x, y, width, height, fill, stroke, weight, radius):
            place = {"x": x, "y": y, "width": width, "height": height, "rx": radius or None}
            _element(parent, "rect", {**place, **_paint(fill, stroke, weight)})
        case Line(points, stroke, weight, fill, curved, dashed):
            first, *rest = (f"{_number(x)},{_number(y)}" for x, y in points)
            route = f"M{first}{'C' if curved else 'L'}{' '.join(rest)}{'Z' if fill else ''}"
            dashes = {"stroke-dasharray": "5 4" if dashed else None}
            _element(parent, "path", {"d": route, **_paint(fill, stroke, weight), **dashes})
        case Text(x, y, text, size, colour, anchor, bold, angle):
            turn = f"rotate({-angle} {_number(x)} {_number(y)})" if angle else None
            style: dict[str, str | float | None] = {
                "font-size": size,
                "fill": colour,
                "text-anchor": None if anchor == "start" else anchor,
                "font-weight": "bold" if bold else None,
                "transform": turn,
            }
            _element(parent, "text", {"x": x, "y": y + BASELINE * size, **style}).text = text


def _paint(fill: str | None, stroke: str | None, weight: float) -> dict[str, str | float | None]:
    return {"fill": fill or "none", "stroke": stroke, "stroke-width": weight if stroke else None}


def _element(parent: Element, tag: str, attributes: Mapping[str, str | float | None]) -> Element:
    written = {
        name: printable(value) if isinstance(value, str) else _number(value)
        for name, value in attributes.items()
        if value is not None
    }
    return SubElement(parent, tag, written)


def _number(value: float) -> str:
    return f"{value:.1f}".removesuffix(".0")
