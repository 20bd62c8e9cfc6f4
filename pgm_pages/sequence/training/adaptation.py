"""Starting the default model from a fitted one, which keeps all that it knew.

The old sources stay as they are, with their weights. New ones are fitted to the new labels and
stacked on top, and the new documents' steps are added to the grammar's.
"""

from dataclasses import replace

import numpy as np

from pgm_pages._base.arrays import Floats, Ints, normalise
from pgm_pages.documents.known import label_evidence
from pgm_pages.documents.labels import Category, LabelMatcher, sorted_categories
from pgm_pages.errors import SettingError
from pgm_pages.features.pages import PageFeatures
from pgm_pages.grammar.graph import Grammar, all_steps, step_counts
from pgm_pages.inference import Evidence, Trellis
from pgm_pages.inference.switch import Switch
from pgm_pages.sequence.model import PageModel
from pgm_pages.sequence.scores import PageScores, potential_rows
from pgm_pages.sequence.stack import Stack
from pgm_pages.sources.base import READS
from pgm_pages.sources.inherited import Inherited

NEW_SHARE = 0.3
"""However few they are, the new documents weigh this much against the old in the grammar."""


def extended(
    old: PageModel, features: PageFeatures, labels: Ints, found: list[Category]
) -> tuple[PageModel, Ints]:
    """The model with any new categories, and the labels as positions among all of them."""
    if not old.tied:
        raise SettingError("the default model cannot start from one with untied emissions")
    match, known = LabelMatcher(old.grammar.categories), old.grammar.categories
    names = [name if (k := match.find(name)) is None else known[k] for name in found]
    categories = sorted_categories([*known, *names])
    labels = np.array([*map(categories.index, names), -1])[labels]

    taken_for = old.grammar.chain.by_category(
        old.in_isolation(PageScores.of(features, old.sources, old.stack, old.columns))
    )
    columns = np.array(
        [
            known.index(name) if name in known else taken_for[labels == k].sum(axis=0).argmax()
            for k, name in enumerate(categories)
        ]
    )
    ones = np.ones((2, len(READS), len(potential_rows(old.sources)), len(known)))
    stack = old.stack or Stack(ones, False, 1, None)
    grammar = _with_categories(old.grammar, categories)
    model = PageModel(
        grammar,
        [Inherited(source, categories, columns) for source in old.sources],
        normalise(grammar.counts[:-1].sum(axis=1) + 1e-3),
        1.0,
        replace(stack, weights=old.evidence_weight * stack.weights[..., columns]),
        old.switch and Switch(old.switch.staying[columns], old.switch.changing[columns]),
        old.titles,
    )
    return model, labels


def adapted_grammar(old: Grammar, labels: Ints, offsets: Ints, evidence: float) -> Grammar:
    """With the steps of some fully labelled documents, of which a share `evidence` was given."""
    known = Evidence(label_evidence(labels, len(old.categories)))
    states = Trellis(old.chain, known, offsets).max_product().states
    steps = step_counts(states, offsets, len(old.states))
    steps[:, -1] *= old.has_end
    weight = max(1, evidence * NEW_SHARE * old.counts[-1].sum() / (len(offsets) - 1))
    table = normalise(_pseudo_counts(old) + weight * steps)
    return replace(old, counts=old.counts + steps, probabilities=table)


def _pseudo_counts(grammar: Grammar) -> Floats:
    """The probabilities, which may have been edited, at the strength of the counts."""
    return np.asarray(grammar.probabilities * (1 + grammar.counts.sum(axis=1, keepdims=True)))


def _with_categories(old: Grammar, categories: list[Category]) -> Grammar:
    """With a state for each new category, and a little room for any step."""
    position = np.array([*map(categories.index, old.categories)])
    new = np.setdiff1d(np.arange(len(categories)), position)
    category, host = (np.append(position[own], new) for own in (old.category, old.chain.part))
    order = np.argsort(category, kind="stable")
    places = np.append(np.argsort(order)[: len(old.states)], len(category))
    counts, pseudo_counts = np.zeros((2, len(category) + 1, len(category) + 1))
    counts[np.ix_(places, places)] = old.counts
    pseudo_counts[np.ix_(places, places)] = _pseudo_counts(old)
    unseen = normalise(all_steps(len(category))) * (pseudo_counts == 0)
    unseen[:, -1] *= old.has_end
    hosts = None if old.host is None else host[order]
    table = normalise(pseudo_counts + unseen)
    return replace(Grammar.from_counts(categories, category[order], table, 0, hosts), counts=counts)
