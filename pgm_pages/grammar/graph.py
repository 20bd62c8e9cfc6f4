"""A stochastic regular grammar, as tables, as a networkx graph and as a chain."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import pandas as pd

from pgm_pages._base.arrays import Floats, Ints, normalise
from pgm_pages._base.storage import require, storable
from pgm_pages.documents.labels import Category
from pgm_pages.errors import InputError, listing
from pgm_pages.inference import Chain

if TYPE_CHECKING:
    import networkx as nx

State: TypeAlias = Hashable
Graph: TypeAlias = "nx.DiGraph[State]"

MAX_STATES = 2000


class Boundary(Enum):
    """The two nodes that have no category. No name that a user gives can equal them."""

    START = "START"
    END = "END"

    def __repr__(self) -> str:
        return self.value

    __str__ = __repr__


START, END = Boundary.START, Boundary.END


@storable("grammar")
@dataclass(frozen=True, eq=False)
class Grammar:
    """States, the category of each, and the steps between them.

    `counts` and `probabilities` are (S + 1, S + 1): the last row is START, and the last column is
    END. Where that column is all zero the grammar has no end factor, and a document stops anywhere.
    """

    categories: list[Category]
    states: list[State]
    category: Ints
    """Each state's position in `categories`. States are sorted by it."""
    counts: Floats
    """How often training took each step (after EM, how often it is expected to have)."""
    probabilities: Floats
    host: Ints | None = None
    """If some states interrupt a part, as a plate does a chapter: each state's part's category."""

    def __post_init__(self) -> None:
        size = len(self.states)
        require(self.counts.shape == self.probabilities.shape == (size + 1, size + 1), "grammar")
        require(len(set(self.states)) == size and self.category.shape == (size,), "states")
        require(self.category.dtype == np.int64 and (np.diff(self.category) >= 0).all(), "states")
        present = np.unique(self.category).tolist()
        require(present == list(range(len(self.categories))), "categories")
        require(len(set(self.categories)) == len(present), "categories")
        require(self.probabilities.dtype == self.counts.dtype == np.float64, "transitions")
        if self.host is not None:
            require(self.host.dtype == np.int64 and self.host.shape == (size,), "hosts")
            require(set(self.host.tolist()) <= set(present), "hosts")
        rows = self.probabilities.sum(axis=1)
        require((self.probabilities >= 0).all() and np.allclose(rows, 1), "transitions")

    @classmethod
    def from_counts(
        cls,
        categories: list[Category],
        category: Ints,
        counts: Floats,
        pseudo_counts: Floats | float = 0.0,
        host: Ints | None = None,
    ) -> "Grammar":
        """Equation (8): each count over its row's total. States take their categories' names."""
        names = _state_names(categories, category)
        return cls(categories, names, category, counts, normalise(counts + pseudo_counts), host)

    def with_probabilities(self, probabilities: Floats) -> "Grammar":
        return replace(self, probabilities=probabilities)

    @property
    def has_end(self) -> bool:
        return bool(self.probabilities[:, -1].any())

    @property
    def sources(self) -> list[State]:
        """The names of the rows."""
        return [*self.states, START]

    @property
    def targets(self) -> list[State]:
        """The names of the columns."""
        return [*self.states, END]

    @cached_property
    def chain(self) -> Chain:
        table = self.probabilities
        end = table[:-1, -1].copy() if self.has_end else np.ones(len(self.states))
        return Chain(table[-1, :-1].copy(), table[:-1, :-1].copy(), end, self.category, self.host)

    def edges(self) -> pd.DataFrame:
        """Every possible step: `source`, `target`, `count` and `probability`, from START on."""
        rows, columns = np.roll(self.probabilities, 1, axis=0).nonzero()
        return pd.DataFrame(
            {
                "source": pd.Series(self.sources, dtype=object).to_numpy()[rows - 1],
                "target": pd.Series(self.targets, dtype=object).to_numpy()[columns],
                "count": self.counts[rows - 1, columns],
                "probability": self.probabilities[rows - 1, columns],
            }
        )

    @cached_property
    def graph(self) -> Graph:
        """A frozen DiGraph. Edges have `count` and `probability`, and nodes have `category`.

        A state that interrupts a part of another category has that as its `host`.
        """
        import networkx as nx

        graph: Graph = nx.DiGraph()
        graph.add_node(START)
        for state, category, part in zip(self.states, self.category, self.chain.part, strict=True):
            graph.add_node(state, category=self.categories[category])
            if part != category:
                graph.nodes[state]["host"] = self.categories[part]
        for source, target, count, probability in self.edges().itertuples(index=False, name=None):
            graph.add_edge(source, target, count=count, probability=probability)
        nx.freeze(graph)
        return graph

    def row(self, state: State) -> int:
        return self._position(state, self.sources)

    def column(self, state: State) -> int:
        return self._position(state, self.targets)

    def _position(self, state: State, names: list[State]) -> int:
        if state not in names:
            raise InputError(f"{state!r} is not a state here; use one of {listing(names, 60)}")
        return names.index(state)

    def __repr__(self) -> str:
        states, edges = len(self.states), np.count_nonzero(self.probabilities)
        return f"<Grammar: {states} states, {len(self.categories)} categories, {edges} edges>"

    def _repr_svg_(self) -> str:
        from pgm_pages import views

        return views.grammar(self).svg()


def isolated_grammar(categories: list[Category], pages: Floats) -> Grammar:
    """No grammar at all: each page's category is drawn afresh, in proportion to `pages`."""
    counts = np.tile(np.append(pages, 0.0), (len(pages) + 1, 1))
    return Grammar.from_counts(categories, np.arange(len(pages)), counts)


def step_counts(states: Ints, offsets: Ints, size: int) -> Floats:
    """Steps between known states, the start and the end of documents included; -1 is unknown."""
    sources = np.insert(states, offsets[:-1], size)
    targets = np.insert(states, offsets[1:], size)
    known = (sources >= 0) & (targets >= 0)
    steps = sources[known] * (size + 1) + targets[known]
    return np.bincount(steps, minlength=(size + 1) ** 2).reshape(size + 1, -1).astype(float)


def all_steps(size: int) -> Floats:
    """1 for every step of a fully connected grammar, in which a document has at least a page."""
    steps = np.ones((size + 1, size + 1))
    steps[-1, -1] = 0
    return steps


def _state_names(categories: Sequence[Category], category: Ints) -> list[State]:
    sizes = np.bincount(category)
    taken = set(categories)
    seen: Counter[int] = Counter()
    names: list[State] = []
    for index in category.tolist():
        name = categories[index]
        if sizes[index] > 1:
            seen[index] += 1
            name = f"{name}#{seen[index]}"
            while name in taken:
                name += "'"
            taken.add(name)
        names.append(name)
    return names
