"""Nodes and arrows, placed by the Graphviz inside pygraphviz's wheel.

Graphviz is told only the sizes of things. It never sees a user's text, and needs no font.
"""

import json
import math
import threading
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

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
    tip: str = ""
    attributes: Mapping[str, str] = {}

    def along(self, curve: Sequence[Point], tip: Point, *label: Shape) -> Group:
        line = Line(curve, self.colour, self.weight, curved=True, dashed=self.dashed)
        head = arrowhead(curve[-1], tip, self.colour, self.weight)
        return Group([line, head, *label], tip=self.tip, attributes=self.attributes)


def boundary_node(name: str) -> Node:
    return Node(name, INK, INK, PAPER, round=True, attributes={"class": "boundary"})


def diagram(nodes: Sequence[Node], edges: Sequence[Edge]) -> Sketch | None:
    """Left to right if that fits, or else top to bottom; None if neither does.

    Nodes are given in reading order: an edge to an earlier node is drawn against the flow.
    """
    narrow = [edge._replace(label=edge.label.replace(" ", "\n", 1)) for edge in edges]
    for direction, arrows in (("LR", edges), ("LR", narrow), ("TB", edges)):
        placed = _layout(nodes, arrows, direction)
        left, _, right, _ = map(float, placed["bb"].split(","))
        if right - left + 2 * _PADDING <= WIDTH:
            return _drawn(nodes, arrows, placed)
    return None


def _layout(nodes: Sequence[Node], edges: Sequence[Edge], direction: str) -> dict[str, Any]:
    # A label takes a rank of its own, and so lengthens its arrow already.
    label_lines = max((len(edge.label.splitlines()) for edge in edges), default=0)
    gap = (0.26, 0.16, 0.06)[label_lines]
    lines = [
        f"digraph {{ rankdir={direction}; ranksep={gap}; nodesep=0.17; mclimit=4",
        'node [label="", fixedsize=true]; edge [arrowsize=0.7]',
    ]
    for index, node in enumerate(nodes):
        width, height = (side / _POINTS_PER_INCH for side in node.size)
        shape = "ellipse" if node.round and width == height else "box"
        lines.append(f"{index} [shape={shape}, width={width:.3f}, height={height:.3f}]")
    for index, edge in enumerate(edges):
        first, second = sorted((edge.source, edge.target))
        way = "back" if edge.source > edge.target else "forward"
        label = f", label={_blank(edge.label.splitlines())}" if edge.label else ""
        lines.append(f"{first} -> {second} [id={index}, dir={way}, weight={edge.pull}{label}]")
    with _GRAPHVIZ:
        graph = pygraphviz.AGraph(string="\n".join([*lines, "}"]))
        placed: dict[str, Any] = json.loads(graph.draw(format="json0", prog="dot"))
    return placed


def _blank(lines: list[str]) -> str:
    """An empty label that takes as much room as these lines."""
    width = max(text_width(line, SMALL) for line in lines) + 7
    size = f'fixedsize="true" width="{math.ceil(width)}" height="{_LABEL_LINE * len(lines) + 3}"'
    return f'<<table border="0" cellspacing="0" {size}><tr><td></td></tr></table>>'


def _drawn(nodes: Sequence[Node], edges: Sequence[Edge], placed: dict[str, Any]) -> Sketch:
    left, bottom, right, top = map(float, placed["bb"].split(","))

    def point(text: str) -> Point:
        x, y = map(float, text.split(",")[-2:])
        return x - left + _PADDING, top - y + _PADDING

    sketch = Sketch(right - left + 2 * _PADDING, top - bottom + 2 * _PADDING)
    # The heaviest arrows go on top.
    for route in sorted(placed.get("edges", []), key=lambda route: edges[int(route["id"])].weight):
        edge = edges[int(route["id"])]
        tip, *curve = map(point, route["pos"].split())
        if edge.source > edge.target:
            curve.reverse()
        lines, label = edge.label.splitlines(), []
        for row, line in enumerate(lines):
            x, y = point(route["lp"])
            y += _LABEL_LINE * (row - (len(lines) - 1) / 2)
            label.append(Text(x, y, line, SMALL, edge.ink, "middle"))
        sketch.add(edge.along(curve, tip, *label))
    for spot in placed["objects"]:
        sketch.add(nodes[int(spot["name"])].at(*point(spot["pos"])))
    return sketch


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
