"""The grammar as a state diagram, with a document's path on top."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from numbers import Real
from typing import get_args

import numpy as np

from pgm_pages.errors import InputError, SettingError
from pgm_pages.grammar import END, START, Grammar
from pgm_pages.sequence.classifier import PageClassifier
from pgm_pages.sequence.posterior import Posterior
from pgm_pages.views.arguments import expect
from pgm_pages.views.diagrams import Edge, Node, Orientation, arc_diagram, boundary_node, diagram
from pgm_pages.views.palette import ALERT, FAINT, INK, MUTED, colours, tint
from pgm_pages.views.picture import Picture, figure
from pgm_pages.views.shapes import WIDTH, Point, Sketch
from pgm_pages.views.steps import Steps, Walk, walk_of
from pgm_pages.views.text_metrics import SMALL, chance, counted, distinct_names, shorten

MAX_PLACED_NODES = 32
MAX_PLACED_EDGES = 64
"""Past these a diagram is a tangle, whether or not it fits."""
MAX_LISTED_EDGES = 1500


def grammar(
    model: PageClassifier | Grammar,
    path: Posterior | Iterable[Hashable] | None = None,
    collapse: bool | None = None,
    *,
    orientation: Orientation | None = None,
    size: Point | None = None,
    threshold: float = 0,
) -> Picture:
    """A model's states and the steps between them, with probabilities and training counts.

    Args:
        model: A fitted model, or its `grammar_`.
        path: A posterior, whose best path is drawn on top; or a state or category for each page.
        collapse: Whether to draw one node per category. By default, only if the states don't fit.
        orientation: "horizontal" or "vertical". By default, the first that fits.
        size: A width and a height in pixels, such as a slide's, to scale the picture into.
        threshold: Leaves out the steps that are less probable, except those of the path.

    In the SVG, the node that holds `grammar_.states[i]` has the classes `state` and `state-i`.
    """
    expect("grammar", model, PageClassifier, Grammar)
    rules = model if isinstance(model, Grammar) else model.grammar_
    style = _Style(orientation, size, threshold)
    walk = _walk(rules, path)
    rejected = walk is not None and walk.states is None
    if rejected and collapse is False:
        raise InputError("no path through the states gives these labels: draw them collapsed")
    has_states = len(rules.states) > len(rules.categories)
    if rules.host is not None and collapse is None and not rejected:
        return _Drawing(rules, walk, style, collapse=False, fold=True).thinned()
    if has_states and not collapse and not rejected:
        drawing = _Drawing(rules, walk, style, collapse=False)
        if sketch := drawing.placed(drawing.worth_drawing):
            return drawing.picture(sketch, drawing.worth_drawing)
        if collapse is False:
            return drawing.listed()
    return _Drawing(rules, walk, style, collapse=has_states).thinned()


def _walk(rules: Grammar, path: Posterior | Iterable[Hashable] | None) -> Walk | None:
    if isinstance(path, Posterior):
        same = path.model.grammar.states == rules.states
        return walk_of(rules, path.state_path if same else path.path)._replace(
            complete=path.complete
        )
    return None if path is None else walk_of(rules, path)


@dataclass(frozen=True)
class _Style:
    orientation: Orientation | None
    size: Point | None
    threshold: float

    def __post_init__(self) -> None:
        if self.orientation not in (None, *get_args(Orientation)):
            raise SettingError(
                f"orientation is 'horizontal' or 'vertical', not {self.orientation!r}"
            )
        if self.size is not None and not (
            np.shape(self.size) == (2,) and all(_within(side, 50, 10_000) for side in self.size)
        ):
            raise SettingError(
                f"size is (width, height), of 50 to 10,000 pixels, not {self.size!r}"
            )
        if not _within(self.threshold, 0, 1):
            raise SettingError(f"threshold is a probability, not {self.threshold!r}")


def _within(value: object, low: float, high: float) -> bool:
    return isinstance(value, Real) and low <= float(value) <= high


class _Drawing:
    def __init__(
        self, rules: Grammar, walk: Walk | None, style: _Style, collapse: bool, fold: bool = False
    ) -> None:
        self.rules, self.walk, self.style, self.collapse = rules, walk, style, collapse
        self.fold, self.steps = fold, (steps := Steps.of(rules, collapse, fold))
        self.taken = np.zeros(steps.counts.shape, bool)
        self.visits: dict[int, list[str]] = {}
        if walk is not None:
            firsts = np.searchsorted(rules.category, walk.categories)
            route = steps.node[firsts if walk.states is None else walk.states]
            self.taken = steps.taken(route, walk.complete)
            self.visits = _page_ranges(route.tolist(), walk.pages)
        self.improbable = steps.attested() & (steps.probabilities < style.threshold) & ~self.taken
        self.worth_drawing = steps.attested() & ~self.improbable | self.taken
        table = rules.probabilities
        self.memoryless = len(table) > 3 and bool((table == table[0]).all())
        if self.memoryless:
            self.worth_drawing[1:] = self.taken[1:]
        ends = [boundary_node("END")] if rules.has_end else []
        self.nodes = [boundary_node("START"), *self._states(), *ends]

    def thinned(self) -> Picture:
        """With as many of the commonest steps as fit."""
        most = min(int(self.worth_drawing.sum()), MAX_PLACED_EDGES)
        for number in [most, *range(most - 4, 2 * len(self.nodes), -4), 0]:
            shown = self.steps.commonest(self.worth_drawing, number) | self.taken
            if sketch := self.placed(shown):
                return self.picture(sketch, shown)
        return self.listed()

    def placed(self, shown: np.ndarray) -> Sketch | None:
        arrows = shown & ~self.taken
        if len(self.nodes) > MAX_PLACED_NODES or arrows.sum() - arrows.trace() > MAX_PLACED_EDGES:
            return None
        nodes, edges = list(self.nodes), self._edges(shown)
        if self._crowded(shown):
            # Graphviz would run the other arrows through the loops' labels.
            for loop in (edge for edge in edges if edge.source == edge.target):
                node = nodes[loop.source]
                nodes[loop.source] = node._replace(details=(f"↻ {loop.label}", *node.details))
            edges = [edge for edge in edges if edge.source != edge.target]
        spine = self.steps.commonest(self.steps.attested(), 0) & self.improbable
        edges += [Edge(a, b, visible=False) for a, b in np.argwhere(spine).tolist() if a != b]
        if self.fold and not (self.style.orientation or self.style.size):
            # A book reads from top to bottom, if need be with only two parts abreast.
            narrower = [Edge(n, n + 2, pull=0, visible=False) for n in range(len(nodes) - 2)]
            sketches = (diagram(nodes, arrows, "vertical") for arrows in (edges, edges + narrower))
            return next((one for one in sketches if one and one.width <= WIDTH), None)
        return diagram(nodes, edges, self.style.orientation, self.style.size)

    def _crowded(self, shown: np.ndarray) -> bool:
        return bool(shown.sum() - shown.trace() > max(1.5 * len(self.nodes), 8))

    def listed(self) -> Picture:
        most = 3 * len(self.nodes) if self.fold else MAX_LISTED_EDGES
        shown = self.steps.commonest(self.worth_drawing, most) | self.taken
        return self.picture(arc_diagram(self.nodes, self._edges(shown)), shown)

    def picture(self, sketch: Sketch, shown: np.ndarray) -> Picture:
        states = counted(len(self.rules.states), "state")
        categories = counted(len(self.rules.categories), "category", "categories")
        size = f"{states}{', collapsed to' if self.collapse else ' in'} {categories}"
        if self.fold:
            size += f", folded into {counted(self.steps.end - 1, 'part')}"
        if len(self.rules.states) == len(self.rules.categories):
            size = f"{categories}, one state each"
        source = _dot(self.nodes, self._edges(self.worth_drawing))
        picture = figure(f"Grammar: {size}", sketch, self._note(shown), source)
        return replace(picture, size=self.style.size)

    def _note(self, shown: np.ndarray) -> str:
        counts = " and, in brackets, its count in training" if self.steps.counts.any() else ""
        notes = [f"Each step has its probability{counts}."]
        possible = self.steps.probabilities > 0
        if self._crowded(shown) and shown.trace():
            notes.append("↻ is the step from a node to itself.")
        if self.fold:
            notes.append("After + come pages that interrupt a part, and count as its own.")
        if rare := int((self.worth_drawing & ~shown).sum()):
            notes.append(f"Left out for room: the rarest {counted(rare, 'step')}.")
        if under := int(self.improbable.sum()):
            notes.append(f"Left out: {counted(under, 'step')} under {self.style.threshold:g}.")
        if self.memoryless:
            notes.append("Pages are independent: the steps from every state are those from START.")
        elif unseen := int((possible & ~self.worth_drawing & ~self.improbable).sum()):
            notes.append(f"Allowed but not drawn: {counted(unseen, 'step')} unseen in training.")
        if self.walk is not None:
            notes.append("The document's path is in bold, with its pages in the nodes.")
            if (self.taken & ~possible).any():
                notes.append("The grammar lacks the dashed steps.")
            elif self.walk.states is None:
                notes.append("No path through the separate states gives these labels.")
        return " ".join(notes)

    def _states(self) -> Iterator[Node]:
        rules, palette = self.rules, colours(self.rules.categories)
        names = rules.categories if self.collapse else rules.states
        labels = distinct_names([START, END, *names])
        for node in range(1, self.steps.end):
            members = np.flatnonzero(self.steps.node == node)
            guests = members[rules.chain.part[members] != rules.category[members]]
            head = min(members, key=lambda state: self.fold and state in guests)
            category = rules.category[head]
            name = names[category if self.collapse else head]
            colour, runs = palette[rules.categories[category]], self.visits.get(node, [])
            fill = tint(colour, 0.5 if runs else 0.25 if self.walk is None else 0)
            classes = ["state", f"category-{category}", *(f"state-{state}" for state in members)]
            details = ["p. " + ", ".join(runs[:2] + ["…"] * (len(runs) > 2))] if runs else []
            if self.fold and len(members) > 1:
                visits = rules.counts.sum(axis=1)
                others = sorted(members[members != head], key=lambda state: -visits[state])
                inside = list(
                    dict.fromkeys(str(rules.categories[rules.category[s]]) for s in others)
                )
                details.insert(
                    0, shorten("+ " + ", ".join(inside[:1] + ["…"] * (len(inside) > 1)), 130, SMALL)
                )
            yield Node(
                labels[name],
                fill,
                colour,
                weight=2.4 if runs else 1.5,
                details=tuple(details),
                tip=f"{name}: pages {', '.join(runs)}" if runs else str(name),
                attributes={
                    "id": f"state-{head}",
                    "class": " ".join(classes),
                    "data-state": str(name),
                    "data-category": str(rules.categories[category]),
                },
            )

    def _edges(self, shown: np.ndarray) -> list[Edge]:
        counts, edges = self.steps.counts, []
        busiest = max((counts - np.diag(counts.diagonal())).max(), 1)
        for source, target in np.argwhere(shown).tolist():
            probability, count = self.steps.probabilities[source, target], counts[source, target]
            label = chance(probability)
            if counts.any():
                label += f" ({count:,.0f})" if count >= 10 else f" ({round(count, 1):g})"
            colour, ink, weight = MUTED, INK, 0.8 + 1.2 * probability
            if self.taken[source, target]:
                colour, weight = INK if probability else ALERT, 2.6
            elif self.walk is not None:
                colour, ink, weight = FAINT, MUTED, 1
            ends = f"{self.nodes[source].label} → {self.nodes[target].label}"
            edges.append(
                Edge(
                    source,
                    target,
                    label,
                    colour,
                    ink,
                    weight,
                    pull=1 + round(8 * min(count / busiest, 1)),
                    dashed=not probability,
                    tip=f"{ends}: {probability:.4g}",
                    attributes={"class": "step taken" if self.taken[source, target] else "step"},
                )
            )
        return edges


def _page_ranges(nodes: list[int], pages: Sequence[object]) -> dict[int, list[str]]:
    ranges: dict[int, list[str]] = {}
    for node, run in groupby(zip(nodes, pages, strict=True), key=lambda visit: visit[0]):
        first, *rest = (page for _, page in run)
        ranges.setdefault(node, []).append(f"{first}–{rest[-1]}" if rest else f"{first}")
    return ranges


def _dot(nodes: Sequence[Node], edges: Sequence[Edge]) -> str:
    def quoted(*lines: str) -> str:
        escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
        return '"' + "\\n".join(line.translate(escapes) for line in lines) + '"'

    lines = [
        "digraph grammar {",
        '  node [shape=box, style="rounded,filled", fontname="DejaVu Sans", fontsize=12]',
        '  edge [fontname="DejaVu Sans", fontsize=11]',
    ]
    for index, node in enumerate(nodes):
        paint = f'color="{node.stroke}", fillcolor="{node.fill}", fontcolor="{node.ink}"'
        lines.append(f"  {index} [label={quoted(node.label, *node.details)}, {paint}]")
    for edge in edges:
        style = "dashed" if edge.dashed else "solid"
        paint = f'color="{edge.colour}", penwidth={edge.weight:.1f}, style={style}'
        lines.append(f"  {edge.source} -> {edge.target} [label={quoted(edge.label)}, {paint}]")
    return "\n".join([*lines, "}\n"])
