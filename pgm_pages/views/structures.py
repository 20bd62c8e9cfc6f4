"""A network's nodes and arcs, slice by slice, with its plates and with d-separation's trails."""

import re
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from itertools import pairwise
from statistics import fmean
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
from scipy.optimize import isotonic_regression

from pgm_pages.errors import InputError
from pgm_pages.network.cpds import Unrolled
from pgm_pages.network.trails import Dag, Trail, trails
from pgm_pages.ranking.ranker import CategoryRanker
from pgm_pages.sequence.classifier import PageClassifier
from pgm_pages.views.arguments import expect
from pgm_pages.views.diagrams import Edge, Node, pinned_diagram
from pgm_pages.views.palette import ACTIVE, ALERT, FAINT, INK, MUTED, PAPER, SHADE
from pgm_pages.views.picture import Picture, figure
from pgm_pages.views.shapes import WIDTH, Box, Point, Shape, Sketch, Text, paragraph, stack
from pgm_pages.views.text_metrics import NORMAL, SMALL, counted, shorten, text_width

MAX_SLICES = 12
HIDDEN = {
    "X": "the grammar's state",
    "C": "the page's category",
    "P": "that of the part that the page is in",
    "B": "whether a section starts",
}
_GAP, _DROP, _TOP = 22, 48, 34
_TWO_SLICES = 330
"""The farthest apart that two slices stand. The leaves of one may reach under the other."""


class _Place(NamedTuple):
    variable: str
    slice: int
    """From 1; 0 for a node in no slice."""
    repeated: bool = False


def structure(
    model: Any, between: Sequence[Hashable] | None = None, given: Collection[Hashable] = ()
) -> Picture:
    """The two-slice template of a page model or a ranker, or the first slices of a pgmpy network.

    With `between=("C_1", "C_3")`, it shows which trails are active once `given` is observed.
    """
    model = model.network if isinstance(model, Unrolled) else model
    expect("structure", model, PageClassifier, CategoryRanker, nx.DiGraph)
    given = [given] if isinstance(given, str) else list(given)
    if (given and not between) or (between and (isinstance(between, str) or len(between) != 2)):
        raise InputError("`between` is two nodes, such as ('C_1', 'C_3'), and `given` goes with it")
    network, is_template = _network(model)
    if between:
        asked = [_name(node) for node in (*between, *given)]
        if is_template:
            network = _unrolled(network, min(max(_place(n).slice for n in asked), 10 * MAX_SLICES))
        return _question(network, asked[0], asked[1], asked[2:])
    ranks = isinstance(model, CategoryRanker)
    last = max(1, *(_place(node).slice for node in network))
    leaves = [node for node in network if _is_leaf(network, node) and _place(node).slice == 1]
    if abridged := last > 1 and len({_place(node).variable for node in leaves}) > 3:
        network.remove_nodes_from(leaves)
    drawing = _Drawing(network, is_template, counts_words=is_template and not ranks)
    # `End` stands in the slice after the last.
    most = 2 if abridged else min(last + 1, MAX_SLICES)
    shown = next((n for n in range(most, 1, -1) if drawing.fits(1, n)), 1)
    body = drawing.sketch(1, shown)
    present = {_place(node).variable for node in network}
    notes = [f"{name} is {meaning}" for name, meaning in HIDDEN.items() if name in present]
    note = f"{'; '.join(notes)}. " * bool(notes) + drawing.note()
    if abridged:
        note += " Every slice has one for each source."
    if ranks:
        label = f"for each of {counted(len(model.classes_), 'category', 'categories')}"
        body = _in_plate(body, label)
        note += " A slice is one word W of the text, and S is the source that it comes from."
    size = f"the first {shown} of {last} slices" if shown < last else counted(last, "slice")
    return figure("The two-slice template" if is_template else f"The network: {size}", body, note)


def _network(model: Any) -> tuple[Dag, bool]:
    """The arcs, named as in `unroll`, and whether slice 2 stands for all the later ones."""
    if isinstance(model, CategoryRanker):
        arcs: Dag = nx.DiGraph([("S_1", "S_2"), ("S_1", "W_1"), ("S_2", "W_2")])
        arcs.add_nodes_from(["E"] if model.model_.embedding else [])
        return arcs, True
    network = model.to_dbn() if isinstance(model, PageClassifier) else model
    if not network or not nx.is_directed_acyclic_graph(network):
        raise InputError("a network needs a node, and can have no cycle")
    arcs = nx.DiGraph()
    arcs.add_nodes_from(map(_name, network))
    arcs.add_edges_from((_name(parent), _name(child)) for parent, child in network.edges())
    return arcs, hasattr(network, "get_inter_edges")


def _name(node: Any) -> str:
    """A dynamic network's (X, 0) is the unrolled network's X_1."""
    if isinstance(node, tuple) or hasattr(node, "time_slice"):
        return f"{node[0]}_{node[1] + 1}"
    return str(node)


def _place(node: Hashable) -> _Place:
    if word := re.fullmatch(r"W_(\d+)_\d+", str(node)):
        return _Place("W", int(word[1]), True)
    match = re.fullmatch(r"(.+)_(\d+)", str(node), re.S)
    return _Place(match[1], int(match[2])) if match else _Place(str(node), 0)


def _is_leaf(network: Dag, node: Hashable) -> bool:
    """Whether it is observed, and so has no child."""
    return not network.succ[node] and _place(node).variable not in HIDDEN


def _unrolled(template: Dag, slices: int) -> Dag:
    network = template.copy()
    for parent, child in (map(_place, arc) for arc in template.edges if _place(arc[1]).slice == 2):
        network.add_edges_from(
            (f"{parent.variable}_{parent.slice + later}", f"{child.variable}_{2 + later}")
            for later in range(1, slices - 1)
        )
    return network


def _question(network: Dag, a: str, b: str, given: list[str]) -> Picture:
    found = trails(network, a, b, given)
    # Where room is short, the leaves on no trail go first, and then the longer trails.
    for kept, whole in [(found, True), (found, False), (found[:1], False)]:
        named = {a, b, *given, *(node for trail in kept for node in trail.nodes)}
        part = network.copy()
        if not whole:
            part.remove_nodes_from(n for n in network if n not in named and _is_leaf(network, n))
        drawing = _Drawing(part, False, kept, [a, b], given)
        slices = [drawing.slice[node] for trail in found[:1] for node in trail.nodes]
        slices += [drawing.slice[node] for node in (a, b, *given)]
        first, last = min(slices), max(slices)
        if last - first < MAX_SLICES and drawing.fits(first, last):
            break
    else:
        raise InputError(f"slices {first} to {last} do not fit in a picture: ask of nearer nodes")
    lines = [
        paragraph(_described(network, trail, given), WIDTH, NORMAL, _colour(trail))
        for trail in kept
    ]
    connected = bool(found) and found[0].blocked_at is None
    title = f"{a} and {b} are {'d-connected' if connected else 'd-separated'}"
    title += f" given {', '.join(given)}" if given else ", with nothing given"
    note = (
        "Given nodes are shaded. An active trail is bold, and a blocked one is dashed, with a "
        "red ring where it is blocked. Only the shortest trails are listed."
    )
    return figure(title, stack([drawing.sketch(first, last), stack(lines, 0)]), note)


def _colour(trail: Trail) -> str:
    return ACTIVE if trail.blocked_at is None else ALERT


def _described(network: Dag, trail: Trail, given: Collection[Hashable]) -> str:
    arcs = (f" {'→' if network.has_edge(m, n) else '←'} {n}" for m, n in pairwise(trail.nodes))
    route = f"{trail.nodes[0]}{''.join(arcs)}"
    if trail.blocked_at is None:
        return f"Active: {route}"
    cause = "which is given" if trail.blocked_at in given else "a collider with no given descendant"
    return f"Blocked at {trail.blocked_at}, {cause}: {route}"


class _Drawing:
    """Leaves with the same parents share a node, and a slice has a row for each generation."""

    def __init__(
        self,
        network: Dag,
        is_template: bool,
        found: Sequence[Trail] = (),
        asked: Collection[Hashable] = (),
        given: Collection[Hashable] = (),
        counts_words: bool = False,
    ) -> None:
        self.network, self.is_template, self.found = network, is_template, found
        self.asked, self.given, self.counts_words = asked, given, counts_words
        self.slice: dict[Hashable, int] = {}
        self.depth: dict[Hashable, int] = {}
        depths: dict[str, int] = {}
        for node in nx.topological_sort(network):
            parents, place = network.pred[node], _place(node)
            self.slice[node] = place.slice or max(map(self.slice.__getitem__, parents), default=1)
            above = [self.depth[p] + 1 for p in parents if _place(p).variable != place.variable]
            self.depth[node] = max(above, default=0)
            if node == "End":
                self.slice[node], self.depth[node] = self.slice[node] + 1, 0
            depths[place.variable] = max(self.depth[node], depths.get(place.variable, 0))
        # A variable keeps its row, even in a slice where an intervention has cut its arcs.
        self.depth = {node: depths[_place(node).variable] for node in network}
        lowest = max(depths.values())
        self.depth |= {n: lowest for n in network if _place(n).slice and _is_leaf(network, n)}
        self.named = {*asked, *given, *(node for trail in found for node in trail.nodes)}
        groups: dict[Hashable, list[Hashable]] = {}
        for node in network:
            place = _place(node)
            alone = node in self.named or not _is_leaf(network, node)
            key = (
                frozenset(network.pred[node]),
                place.slice,
                self.depth[node],
                place.variable == "W",
            )
            groups.setdefault(node if alone or not place.slice else key, []).append(node)
        self.members = {members[0]: members for members in groups.values()}
        self.plates = {
            node: f"{counted(len(members), 'word')}" if _place(node).repeated else "each word"
            for node, members in self.members.items()
            if node not in self.named
            and (_place(node).repeated or (counts_words and _place(node).variable == "W"))
        }

    def note(self) -> str:
        note = "Shaded nodes are observed."
        if any(len(some) > 1 and node not in self.plates for node, some in self.members.items()):
            note = "Shaded nodes are observed, and share a box if they have the same parents."
        return note + " A plate repeats what is inside it." * bool(self.plates)

    def fits(self, first: int, last: int) -> bool:
        return self._layout(first, last)[1].width <= WIDTH

    def sketch(self, first: int, last: int) -> Sketch:
        centres, sketch = self._layout(first, last)
        index = {node: position for position, node in enumerate(centres)}
        edges = [
            self._edge(parent, child)._replace(source=index[parent], target=index[child])
            for child in centres
            for parent in self.network.pred[child]
            if parent in index
        ]
        for node in (node for node in centres if node in self.plates):
            sketch.add(*self._plate(node, *centres[node]))
        sketch.add(*pinned_diagram(list(map(self._node, centres)), list(centres.values()), edges))
        return sketch

    def _layout(self, first: int, last: int) -> tuple[dict[Hashable, Point], Sketch]:
        """Each node's centre, as near as there is room to that of its parents, and the headings."""
        rows: dict[int, list[Hashable]] = {}
        widths: dict[tuple[int, int], float] = defaultdict(float)
        for node in (node for node in self.members if first <= self.slice[node] <= last):
            rows.setdefault(self.depth[node], []).append(node)
            widths[self.depth[node], self.slice[node]] += self._room(node)[0] + _GAP
        pitch = max(*widths.values(), 84)
        pitch = min(pitch, _TWO_SLICES) if last == first + 1 else pitch
        centres: dict[Hashable, Point] = {}
        top = _TOP
        for _, row in sorted(rows.items()):
            wanted = {
                node: fmean(
                    [centres[parent][0] for parent in self.network.pred[node] if parent in centres]
                    or [pitch * self.slice[node]]
                )
                for node in row
            }
            row.sort(key=wanted.__getitem__)
            rooms = np.array([self._room(node) for node in row]) + np.array([_GAP, _DROP])
            packed = rooms[:, 0].cumsum() - rooms[:, 0] / 2
            xs = packed + isotonic_regression([wanted[node] for node in row] - packed).x
            for node, x in zip(row, xs.tolist(), strict=True):
                centres[node] = x, top + self._node(node).size[1] / 2
            top += rooms[:, 1].max()
        edges = [
            x + side * (self._room(n)[0] / 2 + 8)
            for n, (x, _) in centres.items()
            for side in (-1, 1)
        ]
        left, sketch = min(edges) - 8, Sketch(max(edges) - min(edges) + 16, top - _DROP + 4)
        for t in sorted({_place(node).slice for node in centres} - {0}):
            sketch.add(Text(pitch * t - left, 8, f"slice {self._index(t)}", SMALL, MUTED, "middle"))
        return {node: (x - left, y) for node, (x, y) in centres.items()}, sketch

    def _index(self, t: int) -> str:
        return ("t−1", "t")[t - 1] if self.is_template else str(t)

    def _room(self, node: Hashable) -> Point:
        width, height = self._node(node).size
        if node in self.plates:
            return max(width + 20, text_width(self.plates[node], SMALL) + 12), height + 24
        return width, height

    def _plate(self, node: Hashable, x: float, y: float) -> Iterator[Shape]:
        (width, height), top = self._room(node), y - self._node(node).size[1] / 2
        yield Box(x - width / 2, top - 12, width, height + 12, None, MUTED, 1, 4)
        yield Text(x + width / 2 - 6, top + height - 11, self.plates[node], SMALL, MUTED, "end")

    def _node(self, node: Hashable) -> Node:
        members = self.members[node]
        places = list(dict.fromkeys(map(_place, members)))
        names = [
            shorten(p.variable, 150) + (f"_{self._index(p.slice)}" if p.slice else "")
            for p in places
        ]
        if places[0].repeated and node in self.named:
            names = [str(node)]
        shaded = node in self.given if self.asked else _is_leaf(self.network, node)
        blocks = any(trail.blocked_at == node for trail in self.found)
        return Node(
            names[0],
            SHADE if shaded else PAPER,
            ALERT if blocks else INK,
            weight=3 if blocks or node in self.asked else 1.3,
            details=tuple(names[1:]),
            round=len(names) == 1,
            attributes={"class": "node observed" if shaded else "node", "data-node": str(node)},
        )

    def _edge(self, parent: Hashable, child: Hashable) -> Edge:
        # Active trails come first, and win an arc that they share.
        for trail in sorted(self.found, key=lambda trail: trail.blocked_at is not None):
            if {parent, child} in _arcs(trail.nodes):
                kind = "active" if trail.blocked_at is None else "blocked"
                return Edge(
                    0,
                    0,
                    colour=_colour(trail),
                    weight=3 if kind == "active" else 1.8,
                    dashed=kind == "blocked",
                    attributes={"class": f"arc {kind}"},
                )
        return Edge(
            0, 0, colour=FAINT if self.asked else INK, weight=1.2, attributes={"class": "arc"}
        )


def _arcs(nodes: Iterable[Hashable]) -> list[set[Hashable]]:
    return [set(pair) for pair in pairwise(nodes)]


def _in_plate(body: Sketch, label: str) -> Sketch:
    width, height = max(body.width, text_width(label, SMALL)) + 32, body.height + 42
    frame = Box(1, 1, width - 2, height - 2, None, MUTED, 1, 4)
    caption = Text(width - 10, height - 13, label, SMALL, MUTED, "end")
    return Sketch(width, height, [frame, body.at((width - body.width) / 2, 10), caption])
