"""A first grammar for a training set, from its labels alone."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pgm_pages._base.arrays import Floats, Ints, normalise
from pgm_pages.documents.known import label_evidence
from pgm_pages.documents.labels import Category
from pgm_pages.documents.table import Documents
from pgm_pages.errors import InputError
from pgm_pages.grammar import Grammar
from pgm_pages.grammar.expert import expert_grammar
from pgm_pages.grammar.graph import MAX_STATES, Graph, all_steps, isolated_grammar, step_counts
from pgm_pages.grammar.merging import merged_states
from pgm_pages.inference import Evidence, Trellis
from pgm_pages.sequence.model import naming_dead_ends
from pgm_pages.sequence.training.em import BaumWelch, Estimate

FIRST_STAY = 0.8


class Structure(NamedTuple):
    grammar: Grammar
    labels: Ints
    """Positions in the grammar's categories, of which an expert's may have more than the data."""
    membership: Floats
    """(T, S): the probability of each page's state, given the labels."""
    pseudo_counts: Floats | float = 0.0


def merged(labels: Ints, categories: list[Category], offsets: Ints) -> Structure:
    """The paper's induced grammar. Every page must be labelled."""
    states, category = merged_states(labels, offsets)
    if len(category) > MAX_STATES:
        raise InputError(
            f"merging leaves {len(category)} states, over the limit of {MAX_STATES}: "
            "use grammar='ergodic'"
        )
    counts = step_counts(states, offsets, len(category))
    grammar = Grammar.from_counts(categories, category, counts)
    return Structure(grammar, labels, np.eye(len(category))[states])


def ergodic(labels: Ints, categories: list[Category], offsets: Ints) -> Structure:
    """One state per category: equation (6) or, with labels missing, every edge equally likely."""
    size = len(categories)
    counts = step_counts(labels, offsets, size)
    table = normalise(counts if (labels >= 0).all() else all_steps(size))
    if (labels < 0).all():
        # Only where categories persist can a run of pages tell EM more than one page does.
        table[:-1] = FIRST_STAY * np.eye(size, size + 1) + (1 - FIRST_STAY) * table[:-1]
    grammar = Grammar(categories, list(categories), np.arange(size), counts, table)
    return Structure(grammar, labels, np.eye(size + 1, size)[labels])


def isolated(labels: Ints, categories: list[Category]) -> Structure:
    """No grammar: each page's category is drawn afresh."""
    membership = np.eye(len(categories) + 1, len(categories))[labels]
    pages = membership.sum(axis=0)
    grammar = isolated_grammar(categories, pages if pages.any() else pages + 1)
    return Structure(grammar, labels, membership)


def expert(
    graph: Graph, labels: Ints, categories: list[Category], documents: Documents
) -> Structure:
    """An expert's graph, each edge weighing one pseudo-count plus the times that it is taken."""
    drawn = expert_grammar(graph, categories)
    edges = (drawn.probabilities > 0).astype(float)
    grammar = replace(drawn, counts=np.zeros_like(edges), probabilities=normalise(edges))
    labels = np.array([*map(grammar.categories.index, categories), -1])[labels]
    known = label_evidence(labels, len(grammar.categories))
    trellis = Trellis(grammar.chain, Evidence(known), documents.offsets)
    advice = "Add the edge to the grammar, or correct the training labels."
    with naming_dead_ends(grammar, documents, trellis, advice):
        trellis.forward()
    if (labels < 0).all():
        return Structure(grammar, labels, np.zeros((len(labels), len(grammar.states))), edges)
    em = BaumWelch(known, documents.offsets, edge_pseudo_counts=edges)
    estimate, marginals, *_ = em.run(Estimate(grammar))
    return Structure(estimate.grammar, labels, marginals * (labels >= 0)[:, None], edges)
