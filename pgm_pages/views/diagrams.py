"""Nodes and arrows, placed by the Graphviz inside pygraphviz's wheel.

Graphviz is told only the sizes of things. It never sees a user's text, and needs no font.
"""

import json
import math
import threading
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

import pygraphviz

from pgm_pages.views.palette import INK, MUTED, PAPER
from pgm_pages.views.shapes import (
    WIDTH,
    Box,
    Group,
    Line,
    Point,
    Shape,
    Sketch,
    Text,
    arrowhead,
    flow,
    paragraph,
)
from pgm_pages.views.text_metrics import NORMAL, SMALL, text_width

Orientation: TypeAlias = Literal["horizontal", "vertical"]

_DEFAULTS = 'node [label="", fixedsize=true]; edge [arrowsize=0.7]'
_POINTS_PER_INCH = 72
_PADDING = 3
_LABEL_LINE = 13
_GRAPHVIZ = threading.Lock()
"""Graphviz keeps its state in globals."""


class Node(NamedTuple):
    label: str
    fill: str
    stroke: str
    ink: str = INK
    weight: float = 1.5
    details: tuple[str, ...] = ()
    """More lines, under the label."""
    round: bool = False
    tip: str = ""
    attributes: Mapping[str, str] = {}

    @property
    def size(self) -> Point:
        width = max([text_width(self.label), *(text_width(line, SMALL) for line in self.details)])
        return max(width + 12, 26), 26 + 14 * len(self.details)

    def at(self, x: float, y: float) -> Group:
        """The node, centred on this point."""
        width, height = self.size
        radius = height / 2 if self.round else 6
        shapes: list[Shape] = [
            Box(
                -width / 2, -height / 2, width, height, self.fill, self.stroke, self.weight, radius
            ),
            Text(0, 13 - height / 2, self.label, NORMAL, self.ink, "middle"),
        ]
        for row, line in enumerate(self.details):
            shapes.append(Text(0, 28 + 14 * row - height / 2, line, SMALL, self.ink, "middle"))
        return Group(shapes, x, y, self.tip, self.attributes)


class Edge(NamedTuple):
    """An arrow between two nodes, given by their positions."""

    source: int
    target: int
    label: str = ""
    colour: str = MUTED
    ink: str = INK
    weight: float = 1
    pull: int = 1
    """How much it matters that the arrow be short and straight."""
    dashed: bool = False
    visible: bool = True
    """An invisible arrow only keeps its nodes in order."""
    tip: str = ""
    attributes: Mapping[str, str] = {}

    def along(self, curve: Sequence[Point], tip: Point, *label: Shape) -> Group:
        line = Line(curve, self.colour, self.weight, curved=True, dashed=self.dashed)
        head = arrowhead(curve[-1], tip, self.colour, self.weight)
        return Group([line, head, *label], tip=self.tip, attributes=self.attributes)


def boundary_node(name: str) -> Node:
    return Node(name, INK, INK, PAPER, round=True, attributes={"class": "boundary"})


def diagram(
    nodes: Sequence[Node],
    edges: Sequence[Edge],
    orientation: Orientation | None = None,
    size: Point | None = None,
) -> Sketch | None:
    """Left to right if that fits, or else top to bottom; None if neither does.

    An `orientation` is kept whatever its width. With a `size`, the one that fills it best wins.
    Nodes are given in reading order: an edge to an earlier node is drawn against the flow.
    """
    narrow = [edge._replace(label=edge.label.replace(" ", "\n", 1)) for edge in edges]
    layouts = {"horizontal": [("LR", edges), ("LR", narrow)], "vertical": [("TB", edges)]}
    sketches = (
        _layered(nodes, arrows, direction)
        for name, choices in layouts.items()
        if orientation in (None, name)
        for direction, arrows in choices
    )
    if size:
        return min(sketches, key=lambda one: max(one.width / size[0], one.height / size[1]))
    for sketch in sketches:
        if sketch.width <= WIDTH:
            return sketch
    return sketch if orientation else None


def pinned_diagram(
    nodes: Sequence[Node], centres: Sequence[Point], edges: Sequence[Edge]
) -> list[Shape]:
    """Nodes where they are told to be, and arrows that go around them."""
    lines = ['digraph { splines=true; notranslate=true; esep="+7"; sep="+8"', _DEFAULTS]
    for index, (node, (x, y)) in enumerate(zip(nodes, centres, strict=True)):
        lines.append(f'{index} [{_outline(node)}, pos="{x},{-y}"]')
    lines += [f"{edge.source} -> {edge.target} [id={index}]" for index, edge in enumerate(edges)]
    return _drawn(nodes, edges, _placed(lines, "nop2"), (0, 0))


def _layered(nodes: Sequence[Node], edges: Sequence[Edge], direction: str) -> Sketch:
    # A label takes a rank of its own, and so lengthens its arrow already.
    label_lines = max((len(edge.label.splitlines()) for edge in edges), default=0)
    gap = (0.26, 0.16, 0.06)[label_lines]
    lines = [f"digraph {{ rankdir={direction}; ranksep={gap}; nodesep=0.17; mclimit=4", _DEFAULTS]
    lines += [f"{index} [{_outline(node)}]" for index, node in enumerate(nodes)]
    for index, edge in enumerate(edges):
        first, second = sorted((edge.source, edge.target))
        way = "back" if edge.source > edge.target else "forward"
        label = f", label={_blank(edge.label.splitlines())}" if edge.label else ""
        lines.append(f"{first} -> {second} [id={index}, dir={way}, weight={edge.pull}{label}]")
    placed = _placed(lines, "dot")
    left, bottom, right, top = map(float, placed["bb"].split(","))
    shapes = _drawn(nodes, edges, placed, (left - _PADDING, top + _PADDING))
    return Sketch(right - left + 2 * _PADDING, top - bottom + 2 * _PADDING, shapes)


def _outline(node: Node) -> str:
    width, height = (side / _POINTS_PER_INCH for side in node.size)
    shape = "ellipse" if node.round and width == height else "box"
    return f"shape={shape}, width={width:.3f}, height={height:.3f}"


def _placed(lines: list[str], program: str) -> dict[str, Any]:
    with _GRAPHVIZ:
        graph = pygraphviz.AGraph(string="\n".join([*lines, "}"]))
        placed: dict[str, Any] = json.loads(graph.draw(format="json0", prog=program))
    return placed


def _blank(lines: list[str]) -> str:
    """An empty label that takes as much room as these lines."""
    width = max(text_width(line, SMALL) for line in lines) + 7
    size = f'fixedsize="true" width="{math.ceil(width)}" height="{_LABEL_LINE * len(lines) + 3}"'
    return f'<<table border="0" cellspacing="0" {size}><tr><td></td></tr></table>>'


def _drawn(
    nodes: Sequence[Node], edges: Sequence[Edge], placed: dict[str, Any], corner: Point
) -> list[Shape]:
    """`corner` is the top left in Graphviz's coordinates, which run upwards."""

    def point(text: str) -> Point:
        x, y = map(float, text.split(",")[-2:])
        return x - corner[0], corner[1] - y

    shapes: list[Shape] = []
    # The heaviest arrows go on top.
    for route in sorted(placed.get("edges", []), key=lambda route: edges[int(route["id"])].weight):
        if not (edge := edges[int(route["id"])]).visible:
            continue
        tip, *curve = map(point, route["pos"].split())
        if route["pos"].startswith("s"):
            curve.reverse()
        lines, label = edge.label.splitlines(), []
        for row, line in enumerate(lines):
            x, y = point(route["lp"])
            y += _LABEL_LINE * (row - (len(lines) - 1) / 2)
            label.append(Text(x, y, line, SMALL, edge.ink, "middle"))
        shapes.append(edge.along(curve, tip, *label))
    for spot in placed["objects"]:
        shapes.append(nodes[int(spot["name"])].at(*point(spot["pos"])))
    return shapes


def arc_diagram(nodes: Sequence[Node], edges: Sequence[Edge]) -> Sketch:
    """A node on each row, arcs to its left and their labels to its right. This always fits."""
    reach, column = 190, max(node.size[0] for node in nodes)
    indent = reach + column + 12
    leaving: list[list[Sketch]] = [[] for _ in nodes]
    for edge in sorted(edges, key=lambda edge: -edge.weight):
        target = "↻" if edge.source == edge.target else f"→ {nodes[edge.target].label}:"
        leaving[edge.source].append(paragraph(f"{target} {edge.label}", colour=edge.ink))
    sketch, middles = Sketch(indent, 0), []
    for node, labels in zip(nodes, leaving, strict=True):
        words = flow(labels, (18, 0), WIDTH - indent)
        height = max(words.height, node.size[1]) + 6
        middles.append(sketch.height + height / 2)
        sketch.add(node.at(reach + node.size[0] / 2, middles[-1]))
        sketch.add(words.at(indent, middles[-1] - words.height / 2))
        sketch.width, sketch.height = (
            max(sketch.width, indent + words.width),
            sketch.height + height,
        )
    arcs = (edge for edge in edges if edge.source != edge.target)
    for edge in sorted(arcs, key=lambda edge: edge.weight):
        start, end = middles[edge.source] + 6, middles[edge.target] - 6
        bulge = reach - 24 - (reach + 20) * (abs(end - start) / sketch.height) ** 0.7
        curve = [(reach, start), (bulge, start), (bulge, end), (reach - 8, end)]
        sketch.add(edge.along(curve, (reach - 1, end)))
    return sketch
