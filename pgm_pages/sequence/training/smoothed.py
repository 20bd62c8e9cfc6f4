"""The default model's grammars: counts from the labels, with a prior that forbids nothing.

Each state gets one pseudo-count, spread evenly over all the states and the end, and 0.3 more for
staying where it is. So a missing cover, or two issues bound together, is unlikely but possible.
"""

from collections.abc import Callable

import numpy as np

from pgm_pages._base.arrays import Ints, normalise
from pgm_pages.documents.labels import Category
from pgm_pages.grammar.graph import Grammar, all_steps, isolated_grammar, step_counts
from pgm_pages.grammar.merging import merged_states, numbered_states

PRIOR_STEPS, PRIOR_STAYS = 1.0, 0.3
MAX_AUTOMATIC_STATES = 64

_MIN_DOCUMENTS = 3


def zoned_states(labels: Ints, offsets: Ints) -> tuple[Ints, Ints]:
    """A state for each category before, among and after a document's main run of pages.

    Errata in front lead on to the text, and errata at the back to the end. The main category is
    the commonest in each document. Zones seen in too few documents share a state.
    """
    size = int(labels.max()) + 1
    document = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
    tally = np.bincount(document * size + labels, minlength=size * (len(offsets) - 1))
    tally = tally.reshape(-1, size)
    main = labels == tally.argmax(axis=1)[document]
    before = np.cumsum(main) - main
    before -= before[offsets[:-1]][document]
    zone = np.select([main, before == 0, before == tally.max(axis=1)[document]], [1, 0, 2], 1)
    group = 3 * labels + zone
    support = np.bincount(np.unique(document * 3 * size + group) % (3 * size), minlength=3 * size)
    commonest = 3 * labels + support.reshape(size, 3).argmax(axis=1)[labels]
    return numbered_states(
        np.where(support[group] < _MIN_DOCUMENTS, commonest, group), labels, offsets
    )


def _one_per_category(labels: Ints, offsets: Ints) -> tuple[Ints, Ints]:
    return numbered_states(labels, labels, offsets)


INDUCTIONS: dict[str, Callable[[Ints, Ints], tuple[Ints, Ints]]] = {
    "ergodic": _one_per_category,
    "zoned": zoned_states,
    "merged": merged_states,
}


def smoothed_grammar(kind: str, labels: Ints, categories: list[Category], offsets: Ints) -> Grammar:
    """From fully labelled documents. A category that they lack still gets a state."""
    if kind == "none":
        pages = np.bincount(labels, minlength=len(categories))
        return isolated_grammar(categories, np.maximum(pages, PRIOR_STAYS))
    states, category = INDUCTIONS[kind](labels, offsets)
    category = np.append(category, np.setdiff1d(np.arange(len(categories)), category))
    order = np.argsort(category, kind="stable")
    counts = step_counts(np.argsort(order)[states], offsets, len(category))
    prior = PRIOR_STEPS * normalise(all_steps(len(category)))
    prior[:-1, :-1] += PRIOR_STAYS * np.eye(len(category))
    return Grammar.from_counts(categories, category[order], counts, prior)
