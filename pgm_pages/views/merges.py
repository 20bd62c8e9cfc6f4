"""Grammar induction, one merge at a time."""

from collections.abc import Iterator, Sequence

import networkx as nx
import numpy as np

from pgm_pages.documents.labels import Category, encode_labels
from pgm_pages.documents.table import Documents, PageTable
from pgm_pages.errors import InputError, SettingError
from pgm_pages.grammar import END, START, State
from pgm_pages.grammar.graph import Graph
from pgm_pages.grammar.merging import Merge, merge_states, path_graph
from pgm_pages.views.diagrams import Edge, Node, arc_diagram, boundary_node, diagram
from pgm_pages.views.palette import FAINT, INK, MUTED, colours, ink_on, tint
from pgm_pages.views.picture import Picture, figure
from pgm_pages.views.shapes import Sketch, flow, heading, legend, stack
from pgm_pages.views.text_metrics import counted, distinct_names

MAX_STEPS = 24
MAX_PAGES = 2000
_SINGLE_NEIGHBOURS = 3
"""More merges of neighbours than this are drawn as one step."""
_LONGEST_DRAWN_PATH = 16


def merging(pages: PageTable, documents: int = 3) -> Picture:
    """State merging on the few shortest fully labelled documents, with the rule of each step."""
    if documents < 1:
        raise SettingError(f"documents must be at least 1, not {documents!r}")
    table = Documents.of(pages)
    labels, categories = encode_labels(table.labels())
    labelled = np.flatnonzero(np.minimum.reduceat(labels, table.offsets[:-1]) >= 0)
    if not labelled.size:
        raise InputError("state merging needs a document with a `label` on every page")
    chosen = np.sort(labelled[np.argsort(table.lengths[labelled], stable=True)[:documents]])
    few, labels = table.select(chosen), labels[np.isin(table.document, chosen)]
    if len(few) > MAX_PAGES:
        raise InputError(f"{len(few)} pages are too many to merge in a picture: take {MAX_PAGES}")
    drawing = _Frames(categories, np.unique(labels).tolist())
    frames = list(drawing.frames(path_graph(labels, few.offsets), int(few.lengths.max())))
    note = (
        "Each page starts as a state of its own. Two states of one category merge if they are "
        "neighbours, or share a predecessor or a successor. The states about to merge are solid, "
        "and the arrows that fire the rule are bold. A number counts a step taken more than once."
    )
    title = f"State merging on {counted(len(chosen), 'document')}, {counted(len(few), 'page')}"
    return figure(title, stack([drawing.key(), flow(frames, (40, 18))], 14), note)


class _Frames:
    def __init__(self, categories: list[Category], used: list[int]) -> None:
        palette, names = colours(categories), distinct_names(categories)
        self.colours = {index: palette[categories[index]] for index in used}
        self.names = {index: names[categories[index]] for index in used}
        self.initials = dict(zip(used, _initials(list(self.names.values())), strict=True))

    def key(self) -> Sketch:
        return legend(
            (
                name if name == self.initials[at] else f"{self.initials[at]}: {name}",
                self.colours[at],
            )
            for at, name in self.names.items()
        )

    def frames(self, graph: Graph, longest: int) -> Iterator[Sketch]:
        runs = [
            Merge("neighbours", before, page, None)
            for before, page in graph.edges
            if graph.nodes[before].get("category", START) == graph.nodes[page].get("category")
        ]
        together = len(runs) if len(runs) > _SINGLE_NEIGHBOURS else 0
        step = int(bool(together))
        if together:
            caption = f"1. Neighbours, {together} times: each run of pages becomes one state"
            drawn = longest <= _LONGEST_DRAWN_PATH
            yield self._frame(caption, graph, runs) if drawn else heading(caption)
        for number, merge in enumerate(merge_states(graph)):
            if number >= together:
                step += 1
                if step <= MAX_STEPS:
                    yield self._frame(f"{step}. {self._reason(graph, merge)}", graph, [merge])
        skipped = (
            f"After {counted(step - MAX_STEPS, 'more step')}, no" if step > MAX_STEPS else "No"
        )
        yield self._frame(f"{skipped} rule applies: {counted(len(graph) - 2, 'state')}", graph, [])

    def _reason(self, graph: Graph, merge: Merge) -> str:
        name = self.names[graph.nodes[merge.kept]["category"]]
        if merge.shared is None:
            return f"Neighbours: {name} follows {name}"
        tip = self.names.get(graph.nodes[merge.shared].get("category", -1), merge.shared)
        way = "after" if merge.rule == "shared predecessor" else "before"
        return f"{merge.rule.capitalize()}: {name} twice {way} {tip}"

    def _frame(self, caption: str, graph: Graph, merges: Sequence[Merge]) -> Sketch:
        pair = {state for merge in merges for state in (merge.kept, merge.absorbed)}
        firing = {step for merge in merges for step in _firing(merge)}
        states = _in_reading_order(graph)
        nodes = [self._node(graph, state, state in pair) for state in states]
        position = {state: index for index, state in enumerate(states)}
        edges = []
        for source, target, step in graph.edges(data=True):
            count = step["count"]
            quiet = (FAINT, MUTED, 1.0) if merges else (MUTED, INK, 1.2)
            paint = (INK, INK, 2.2) if (source, target) in firing else quiet
            label = str(count) if count > 1 else ""
            edges.append(Edge(position[source], position[target], label, *paint, pull=count))
        return stack([heading(caption), diagram(nodes, edges) or arc_diagram(nodes, edges)], 4)

    def _node(self, graph: Graph, state: State, merging: bool) -> Node:
        if state in (START, END):
            return boundary_node(str(state))
        category = graph.nodes[state]["category"]
        colour = self.colours[category]
        fill = colour if merging else tint(colour, 0.2)
        outline = INK if merging else colour
        return Node(
            self.initials[category],
            fill,
            outline,
            ink_on(fill),
            round=True,
            tip=self.names[category],
        )


def _firing(merge: Merge) -> list[tuple[State, State]]:
    if merge.shared is None:
        return [(merge.kept, merge.absorbed), (merge.absorbed, merge.kept)]
    arms = [(merge.shared, merge.kept), (merge.shared, merge.absorbed)]
    return arms if merge.rule == "shared predecessor" else [(arm, tip) for tip, arm in arms]


def _in_reading_order(graph: Graph) -> list[State]:
    """Reverse postorder, in which only an edge that closes a cycle runs backwards."""
    finished = [state for state in nx.dfs_postorder_nodes(graph, START) if state is not END]
    return [*reversed(finished), END]


def _initials(names: Sequence[str]) -> list[str]:
    """A letter or two for each name, no two alike."""
    chosen: list[str] = []
    for index, name in enumerate(names):
        letters = [letter for letter in name if letter.isalnum()] or ["?"]
        first = letters[0] if len(name) == 1 else letters[0].upper()
        options = [first, *(first + letter for letter in letters[1:]), f"{first}:{index}"]
        chosen.append(next(option for option in options if option not in chosen))
    return chosen
