"""The page model as pgmpy networks.

X_t   the grammar's state on the t-th page; END absorbs
C_t   its category
D_t   the page's evidence, observed to be 1; or its words W_t_1, W_t_2, ...
H_t   the evidence on the step into the page, such as a heading: a child of C_t-1 and C_t
L_t   what the user knows of the page
End   the document stops after its last page
"""

import warnings
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DiscreteBayesianNetwork, DynamicBayesianNetwork

from pgm_pages._base.arrays import Floats, log
from pgm_pages.errors import InputError, PgmPagesWarning
from pgm_pages.features.counts import Matrix
from pgm_pages.grammar import Grammar
from pgm_pages.inference import NoPathError, Trellis
from pgm_pages.network.cpds import DynamicNetwork, binary, network_of, observed, table
from pgm_pages.sequence.model import PageModel

Unrolled: TypeAlias = tuple[DiscreteBayesianNetwork, dict[Hashable, Any]]

MAX_WORD_NODES = 2000
MAX_TABLE_ENTRIES = 200_000_000

_UNDERFLOW = float(np.log(np.finfo(float).tiny))
_WAY_OUT = "`model.posterior(document).to_pgmpy()` gives a network that cannot underflow"


def state_names(grammar: Grammar) -> list[Hashable]:
    return grammar.targets if grammar.has_end else grammar.states


def transition_table(grammar: Grammar) -> Floats:
    """P(X_t+1 | X_t), in which END, if there is one, never leaves."""
    size = len(state_names(grammar))
    return np.vstack([grammar.probabilities[:-1], np.eye(len(grammar.targets))[-1]])[:size, :size]


def dynamic_network(model: PageModel) -> DynamicBayesianNetwork:
    """Two slices of state X, category C and, for a generative model, one word W."""
    grammar = model.grammar
    states = state_names(grammar)
    cpds = [
        table(("X", 0), states, grammar.probabilities[-1, : len(states)]),
        table(("X", 1), states, transition_table(grammar), {("X", 0): states}),
    ]
    for t in (0, 1):
        cpds.append(_category_table(grammar, ("C", t), ("X", t), states))
        if model.generative and len(model.pages.vocabulary):
            cpds.append(_word_table(model, ("W", t), ("C", t), ("X", t)))
    network = DynamicNetwork()
    network.add_edges_from([(parent, cpd.variable) for cpd in cpds for parent in cpd.variables[1:]])
    network.add_cpds(*cpds)
    return network


def unrolled_network(
    model: PageModel, trellis: Trellis, known: Floats | None, words: Matrix | None
) -> Unrolled:
    """The network for one document, with a node per word if `words` gives their counts."""
    grammar, chain = model.grammar, trellis.chain
    states, categories = state_names(grammar), grammar.categories
    page, opening = trellis.evidence
    _check_size(len(page), len(states))
    if words is not None:
        _check_word_nodes(model, words)
    _check_range(trellis, known, words is not None)
    extra = len(states) - len(chain.start)
    cpds = [table("X_1", states, np.pad(chain.start, (0, extra)))]
    seen: dict[Hashable, Any] = {}

    def observe(cpd: TabularCPD, value: Hashable = 1) -> None:
        cpds.append(cpd)
        seen[cpd.variable] = value

    transitions = transition_table(grammar)
    for index in range(len(page)):
        t = index + 1
        x, c = f"X_{t}", f"C_{t}"
        if index:
            cpds.append(table(x, states, transitions, {f"X_{index}": states}))
        cpds.append(_category_table(grammar, c, x, states))
        if words is not None:
            for number, word in enumerate(_words(model, words, index), 1):
                observe(_word_table(model, f"W_{t}_{number}", c, x), word)
        elif model.tied:
            observe(observed(f"D_{t}", page[index], {c: categories}))
        else:
            likelihood = np.pad(page[index], (0, extra), constant_values=-np.inf)
            observe(observed(f"D_{t}", likelihood, {x: states}))
        if index and opening is not None:
            step = opening[index] * (1 - np.eye(len(categories)))
            observe(observed(f"H_{t}", step, {f"C_{index}": categories, c: categories}))
        if known is not None and known[index].any():
            observe(observed(f"L_{t}", known[index], {c: categories}))
    if grammar.has_end:
        observe(binary("End", np.append(chain.end, 0.0), {f"X_{len(page)}": states}))
    return network_of(cpds), seen


def markov_chain(
    grammar: Grammar, slices: Sequence[int], first: Floats, steps: Iterable[Floats]
) -> DiscreteBayesianNetwork:
    """X_t and C_t for some slices t, given the first one's distribution and the steps between."""
    _check_size(len(slices), len(grammar.states))
    states = grammar.states
    cpds = [table(f"X_{slices[0]}", states, first)]
    for (before, t), step in zip(pairwise(slices), steps, strict=True):
        cpds.append(table(f"X_{t}", states, step, {f"X_{before}": states}))
    cpds += [_category_table(grammar, f"C_{t}", f"X_{t}", states) for t in slices]
    return network_of(cpds)


def _past_the_end(rows: Floats, states: int) -> Floats:
    """Add a uniform row for END: a child needs one, although no page is ever there."""
    return np.pad(rows, [(0, states - len(rows)), (0, 0)], constant_values=1 / rows.shape[1])


def _category_table(
    grammar: Grammar, node: Hashable, state: Hashable, states: list[Hashable]
) -> TabularCPD:
    rows = np.eye(len(grammar.categories))[grammar.category]
    return table(node, grammar.categories, _past_the_end(rows, len(states)), {state: states})


def _word_table(
    model: PageModel, node: Hashable, category: Hashable, state: Hashable
) -> TabularCPD:
    names = model.grammar.categories if model.tied else state_names(model.grammar)
    rows = _past_the_end(model.pages.probabilities, len(names))
    parent = category if model.tied else state
    return table(node, model.pages.vocabulary.terms, rows, {parent: names})


def _words(model: PageModel, counts: Matrix, index: int) -> Iterator[str]:
    entries = slice(*counts.indptr[index : index + 2])
    for term in np.repeat(counts.indices[entries], counts.data[entries].astype(int)):
        yield model.pages.vocabulary.terms[term]


def _check_word_nodes(model: PageModel, counts: Matrix) -> None:
    if not (model.generative and model.evidence_weight == 1) or (counts.data % 1).any():
        raise InputError(
            "word nodes need a generative model with evidence_weight=1, and whole counts"
        )
    words = int(counts.sum())
    if words > MAX_WORD_NODES or words * model.pages.probabilities.size > MAX_TABLE_ENTRIES:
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
