"""The page model as pgmpy networks.

X_t   the grammar's state on the t-th page; END absorbs
C_t   its category
P_t   the category of the part that it is in, where blanks and plates interrupt parts; else C_t
B_t   a section starts on it: a child of P_t-1 and P_t
D_t   the page's evidence, observed to be 1; or its words W_t_1, W_t_2, ...
H_t   the evidence on the step into the page, such as a heading: a child of P_t-1 and P_t
S_t   the evidence that a section starts
L_t   what the user knows of the page
End   the document stops after its last page

With a node for each source, those stand in place of D_t, H_t and S_t.
"""

import warnings
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DiscreteBayesianNetwork, DynamicBayesianNetwork

from pgm_pages._base.arrays import Floats, Ints, log
from pgm_pages.errors import InputError, PgmPagesWarning
from pgm_pages.features.counts import Matrix
from pgm_pages.grammar import Grammar
from pgm_pages.inference import NoPathError, Trellis
from pgm_pages.inference.switch import Switch
from pgm_pages.network.cpds import DynamicNetwork, Unrolled, binary, network_of, observed, table

Naming: TypeAlias = Callable[[str, int], Hashable]
"""From a kind of node and a slice, counted from 0, to the node."""

MAX_WORD_NODES = 2000
MAX_TABLE_ENTRIES = 200_000_000

_UNDERFLOW = float(np.log(np.finfo(float).tiny))
_WAY_OUT = "`model.posterior(document).to_pgmpy()` gives a network that cannot underflow"


class Words(NamedTuple):
    terms: list[str]
    probabilities: Floats
    """(categories or states, terms)."""


@dataclass(frozen=True, eq=False)
class Template:
    """What every slice of a model's network has in common."""

    grammar: Grammar
    tied: bool
    switch: Switch | None
    words: Words | None
    """If the model is generative, the table of W."""
    sources: Mapping[str, Sequence[str]]
    """The other sources' names, each with the kinds of potential that it gives."""

    @property
    def states(self) -> list[Hashable]:
        return self.grammar.targets if self.grammar.has_end else self.grammar.states

    @property
    def part(self) -> str:
        return "C" if self.grammar.host is None else "P"

    @property
    def transitions(self) -> Floats:
        """P(X_t+1 | X_t), in which END, if there is one, never leaves."""
        rows, size = self.grammar.probabilities, len(self.states)
        return np.vstack([rows[:-1], np.eye(len(rows))[-1]])[:size, :size]

    def hidden(self, node: Naming, t: int, start: Floats) -> Iterator[TabularCPD]:
        """The tables of one slice's X, C and, if the model has them, P and B."""
        grammar, states, x = self.grammar, self.states, node("X", t)
        if t:
            yield table(x, states, self.transitions, {node("X", t - 1): states})
        else:
            yield table(x, states, np.pad(start, (0, len(states) - len(start))))
        yield category_table(grammar, node("C", t), x, states, grammar.category)
        if grammar.host is not None:
            yield category_table(grammar, node("P", t), x, states, grammar.host)
        if self.switch:
            parts = {node(self.part, at): grammar.categories for at in range(max(t - 1, 0), t + 1)}
            stays = np.eye(len(grammar.categories), dtype=bool) if t else False
            yield binary(
                node("B", t), np.where(stays, self.switch.staying, self.switch.changing), parts
            )

    def word(self, name: Hashable, node: Naming, t: int) -> TabularCPD:
        assert self.words is not None
        parent, names = ("C", self.grammar.categories) if self.tied else ("X", self.states)
        rows = _past_the_end(self.words.probabilities, len(names))
        return table(name, self.words.terms, rows, {node(parent, t): names})

    def child(
        self, node: Naming, t: int, scores: Mapping[str, Floats]
    ) -> tuple[Floats, dict[Hashable, Any]]:
        """The log-likelihood that one page's potentials add up to, and the parents that it has."""
        categories = self.grammar.categories
        terms: list[tuple[dict[Hashable, Any], Floats]] = []
        if "change" in scores and t:
            parts = {node(self.part, at): categories for at in (t - 1, t)}
            terms.append((parts, scores["change"] * (1 - np.eye(len(categories)))))
        if "page" in scores and self.tied and len(scores["page"]) == len(categories):
            terms.append(({node("C", t): categories}, scores["page"]))
        elif "page" in scores:
            padding = 0, len(self.states) - len(scores["page"])
            terms.append(
                (
                    {node("X", t): self.states},
                    np.pad(scores["page"], padding, constant_values=-np.inf),
                )
            )
        if "start" in scores:
            terms.append(({node("B", t): [0, 1]}, np.append(0, scores["start"])))
        parents = {name: states for own, _ in terms for name, states in own.items()}
        total = np.zeros([len(states) for states in parents.values()])
        for own, values in terms:
            total += values.reshape([len(own.get(name, [0])) for name in parents])
        return total, parents


@dataclass(frozen=True, eq=False)
class Observations:
    """What is seen of one document."""

    trellis: Trellis
    """With the switch summed out, and without what the user knows of the pages."""
    potentials: Mapping[str, Mapping[str, Floats]]
    """For each observed node's name, its potentials by kind, with a row for each page."""
    known: Floats | None
    starts: Ints | None = None
    words: Matrix | None = None
    """Counts, for a node for each word."""


def dynamic_network(template: Template) -> DynamicBayesianNetwork:
    """Two slices. A source's table depends on the page that it reads, so here it says nothing."""

    def node(kind: str, t: int) -> Hashable:
        return kind, t

    cpds: list[TabularCPD] = []
    columns = len(template.grammar.categories if template.tied else template.grammar.states)
    for t in (0, 1):
        cpds += template.hidden(node, t, template.grammar.chain.start)
        if template.words and template.words.terms:
            cpds.append(template.word(("W", t), node, t))
        for name, kinds in template.sources.items():
            silent = {kind: np.zeros(1 if kind == "start" else columns) for kind in kinds}
            # pgmpy gives both slices the same arcs within them.
            arcs: dict[Any, Any] = template.child(node, 1, silent)[1]
            parents = {node(kind, at + t - 1): own for (kind, at), own in arcs.items() if at + t}
            cpds.append(binary((name, t), np.full([*map(len, parents.values())], 0.5), parents))
    network = DynamicNetwork()
    network.add_edges_from([(parent, cpd.variable) for cpd in cpds for parent in cpd.variables[1:]])
    network.add_cpds(*cpds)
    return network


def unrolled_network(template: Template, seen: Observations) -> Unrolled:
    """The network for one document, and the value of each observed node."""

    def node(kind: str, t: int) -> Hashable:
        return f"{kind}_{t + 1}"

    chain, pages = seen.trellis.chain, int(seen.trellis.offsets[-1])
    _check_size(pages, len(template.states))
    if seen.words is not None:
        _check_word_nodes(template, seen.words)
    _check_range(seen.trellis, seen.known, seen.words is not None)
    cpds: list[TabularCPD] = []
    values: dict[Hashable, Any] = {}

    def observe(cpd: TabularCPD, value: Hashable = 1) -> None:
        cpds.append(cpd)
        values[cpd.variable] = value

    for t in range(pages):
        cpds += template.hidden(node, t, chain.start)
        if seen.words is not None and template.words:
            entries = slice(*seen.words.indptr[t : t + 2])
            terms = np.repeat(seen.words.indices[entries], seen.words.data[entries].astype(int))
            for number, term in enumerate(terms, 1):
                observe(template.word(f"W_{t + 1}_{number}", node, t), template.words.terms[term])
        for name, by_kind in seen.potentials.items():
            scores, parents = template.child(node, t, {on: rows[t] for on, rows in by_kind.items()})
            if parents:
                observe(observed(node(name, t), scores, parents))
        if seen.known is not None and seen.known[t].any():
            said = replace(template, tied=True).child(node, t, {"page": seen.known[t]})
            observe(observed(node("L", t), *said))
        if seen.starts is not None and seen.starts[t] >= 0:
            values[node("B", t)] = int(seen.starts[t])
    if template.grammar.has_end:
        observe(binary("End", np.append(chain.end, 0.0), {node("X", pages - 1): template.states}))
    return Unrolled(network_of(cpds), values)


def markov_chain(
    grammar: Grammar, slices: Sequence[int], first: Floats, steps: Iterable[Floats]
) -> DiscreteBayesianNetwork:
    """X_t and C_t for some slices t, given the first one's distribution and the steps between."""
    _check_size(len(slices), len(grammar.states))
    states = grammar.states
    cpds = [table(f"X_{slices[0]}", states, first)]
    for (before, t), step in zip(pairwise(slices), steps, strict=True):
        cpds.append(table(f"X_{t}", states, step, {f"X_{before}": states}))
    cpds += [category_table(grammar, f"C_{t}", f"X_{t}", states, grammar.category) for t in slices]
    return network_of(cpds)


def _past_the_end(rows: Floats, states: int) -> Floats:
    """Add a uniform row for END: a child needs one, although no page is ever there."""
    return np.pad(rows, [(0, states - len(rows)), (0, 0)], constant_values=1 / rows.shape[1])


def category_table(
    grammar: Grammar, node: Hashable, state: Hashable, states: list[Hashable], category: Ints
) -> TabularCPD:
    rows = np.eye(len(grammar.categories))[category]
    return table(node, grammar.categories, _past_the_end(rows, len(states)), {state: states})


def _check_word_nodes(template: Template, counts: Matrix) -> None:
    if template.words is None or (counts.data % 1).any():
        raise InputError(
            "word nodes need a generative model with evidence_weight=1, and whole counts"
        )
    words = int(counts.sum())
    if words > MAX_WORD_NODES or words * template.words.probabilities.size > MAX_TABLE_ENTRIES:
        raise InputError(
            f"a node per word is for small cases, and this document has {words} known words: "
            "unroll fewer pages, or pass words=False"
        )


def _check_size(pages: int, states: int) -> None:
    if pages * (states + 40) ** 2 > MAX_TABLE_ENTRIES:
        raise InputError(
            f"{pages} pages of {states} states are too many to unroll: take an excerpt"
        )


def _check_range(trellis: Trellis, known: Floats | None, words: bool) -> None:
    """Refuse tables that floating point would falsify, and warn of products that it would."""
    exact = trellis.given(known).sum_product()
    page, opening = trellis.evidence
    scale = np.zeros((len(page), 1)) if words else page.max(axis=1, keepdims=True)
    if not words:
        rounded = replace(
            trellis, evidence=trellis.evidence._replace(page=log(np.exp(page - scale)))
        )
        try:
            error = np.abs(rounded.given(known).sum_product().marginals - exact.marginals).max()
        except NoPathError:
            error = 1.0
        if error > 1e-9:
            raise InputError(
                "a page's evidence spans more than the 745 nats that a table of probabilities "
                f"can hold, and here that would change the answer; {_WAY_OUT}"
            )
    step_scale = 0.0 if opening is None else opening[1:].max(axis=1, initial=0).sum()
    if exact.log_likelihood[0] - scale.sum() - step_scale < _UNDERFLOW:
        warnings.warn(
            "the probability of this network's evidence is under 1e-308, so pgmpy's stock "
            f"inference will give NaN on it; {_WAY_OUT}",
            PgmPagesWarning,
            stacklevel=4,
        )
