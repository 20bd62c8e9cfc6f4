"""The default model's grammars: counts from the labels, with a prior that forbids nothing.

Each state gets one pseudo-count, spread evenly over all the states and the end, and 0.3 more for
staying where it is. So a missing cover, or two issues bound together, is unlikely but possible.
"""

from collections.abc import Sequence

import numpy as np

from pgm_pages._base.arrays import Floats, Ints, normalise, offsets_of
from pgm_pages.documents.labels import Category
from pgm_pages.grammar.graph import Grammar, all_steps, isolated_grammar, step_counts
from pgm_pages.grammar.merging import merged_states, numbered_states

PRIOR_STEPS, PRIOR_STAYS = 1.0, 0.3

_MIN_DOCUMENTS = 3
_MIN_RESUMPTIONS, _RESUMED_SHARE, _SHORT_RUN = 8, 0.25, 3


def interrupting_categories(labels: Ints, offsets: Ints) -> list[int]:
    """The categories, such as blanks and plates, after whose short runs a part often resumes.

    >>> interrupting_categories(np.tile([1, 1, 1, 1, 0], 12), np.array([0, 60]))
    [0]
    """
    document, size = _document_of(offsets), int(labels.max()) + 1
    found: list[int] = []
    while True:
        kept = ~np.isin(labels, found)
        keys = (document * size + labels)[kept]
        run = keys[np.diff(keys, prepend=-1) != 0]
        resumed = np.bincount(run[1:-1][run[:-2] == run[2:]] % size, minlength=size)
        runs, pages = (np.bincount(x % size, minlength=size) for x in (run, keys))
        fits = resumed >= np.maximum(_MIN_RESUMPTIONS, _RESUMED_SHARE * runs)
        fits &= pages <= _SHORT_RUN * runs
        if not fits.any():
            return found
        found.append(int((fits * runs / np.maximum(pages, 1)).argmax()))


def part_heads(labels: Ints, offsets: Ints, interrupting: Sequence[int]) -> Ints:
    """Each page's own position or, if it interrupts a part, that of the part's last page."""
    here = np.arange(len(labels))
    last = np.maximum.accumulate(np.where(np.isin(labels, interrupting), -1, here))
    return np.where(last >= offsets[_document_of(offsets)], last, here)


def zoned_states(labels: Ints, offsets: Ints) -> tuple[Ints, Ints]:
    """A state for each category before, among and after a document's main run of pages.

    Errata in front lead on to the text, and errata at the back to the end. The main category is
    the commonest in each document. Zones seen in too few documents share a state.
    """
    size, document = int(labels.max()) + 1, _document_of(offsets)
    tally = np.zeros((len(offsets) - 1, size))
    np.add.at(tally, (document, labels), 1)
    main = labels == tally.argmax(axis=1)[document]
    before = np.cumsum(main) - main
    before -= before[offsets[:-1]][document]
    in_all = np.bincount(document, main)[document]
    group = 3 * labels + np.select([main, before == 0, before == in_all], [1, 0, 2], 1)
    support = np.bincount(np.unique(document * 3 * size + group) % (3 * size), minlength=3 * size)
    commonest = 3 * labels + support.reshape(size, 3).argmax(axis=1)[labels]
    return numbered_states(
        np.where(support[group] < _MIN_DOCUMENTS, commonest, group), labels, offsets
    )


def smoothed_grammar(
    kind: str,
    labels: Ints,
    categories: list[Category],
    offsets: Ints,
    interrupting: Sequence[int] = (),
    evidence: float = 1.0,
) -> Grammar:
    """From fully labelled documents. A category that they lack still gets a state.

    Each step counts as `evidence` steps, which is under 1 where most labels were filled in.
    """
    if kind == "none":
        pages = np.bincount(labels, minlength=len(categories))
        return isolated_grammar(categories, np.maximum(pages, PRIOR_STAYS))
    head = part_heads(labels, offsets, interrupting)
    if kind == "zoned":
        own = head == np.arange(len(labels))
        lengths = np.bincount(_document_of(offsets), own).astype(int)
        zones = np.zeros_like(labels)
        zones[own] = zoned_states(labels[own], offsets_of(lengths))[0]
        states, category = numbered_states(zones[head] * len(categories) + labels, labels, offsets)
    elif kind == "merged":
        states, category = merged_states(labels, offsets)
    else:
        states, category = numbered_states(labels, labels, offsets)
    host = np.zeros_like(category)
    host[states] = labels[head]
    unseen = np.setdiff1d(np.arange(len(categories)), category)
    category, host = np.append(category, unseen), np.append(host, unseen)
    order = np.argsort(category, kind="stable")
    counts = evidence * step_counts(np.argsort(order)[states], offsets, len(category))
    return with_prior(categories, category[order], host[order], counts)


def with_prior(categories: list[Category], category: Ints, host: Ints, counts: Floats) -> Grammar:
    prior = PRIOR_STEPS * normalise(all_steps(len(category)))
    prior[:-1, :-1] += PRIOR_STAYS * np.eye(len(category))
    hosted = host if (host != category).any() else None
    return Grammar.from_counts(categories, category, counts, prior, hosted)


def tempered(grammar: Grammar, power: float) -> Grammar:
    """The grammar under which each path of one length has its old probability to this power.

    With h(i) the weight of all the ways from state i to the end, a step's weight times h(j) / h(i)
    makes the rows sum to 1 again, and the factors cancel along a path.
    """
    table = grammar.probabilities**power
    if grammar.has_end and power != 1:
        steps, pages = table[:-1, :-1], max(2, grammar.counts[:-1].sum() / grammar.counts[-1].sum())
        steps *= (1 - 1 / pages) / np.abs(np.linalg.eigvals(steps)).max()
        table[:, :-1] *= np.linalg.solve(np.eye(len(steps)) - steps, table[:-1, -1])
    return grammar.with_probabilities(normalise(table))


def _document_of(offsets: Ints) -> Ints:
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
