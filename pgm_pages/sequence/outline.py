"""From the best path, and the switch B_t along it, to a table of sections."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd

from pgm_pages._base.arrays import Bools, Floats, Ints
from pgm_pages.documents.labels import names_index, plain_spelling
from pgm_pages.features.pages import PageFeatures
from pgm_pages.features.section_starts import most_prominent
from pgm_pages.features.word_kinds import PARTS
from pgm_pages.grammar.smoothed import part_heads
from pgm_pages.sequence.model import PageModel
from pgm_pages.sequence.scores import PageScores

NEVER_A_SECTION = ("blank", "plate")
LEAST_ODDS = 0.6
"""For a row. A missing one is harder to put right than one too many."""


def outline_table(
    model: PageModel, scores: PageScores, pins: Ints | None, states: Ints, probabilities: Floats
) -> pd.DataFrame:
    """Given each page's state on the best path, and its probability of starting a section."""
    features, grammar = scores.features, model.grammar
    documents = features.documents
    skipped = [
        k for k, name in enumerate(grammar.categories) if plain_spelling(name) in NEVER_A_SECTION
    ]
    parts = grammar.chain.part[states]
    parts = parts[part_heads(parts, documents.offsets, skipped)]
    is_text = ~np.isin(grammar.category[states], skipped)
    pinned = np.zeros(len(states), bool) if pins is None else pins == 1
    starts = _starts_along(model, scores, pins, parts) & is_text | pinned

    spans = np.array([*_spans(model, documents.offsets, starts, parts, is_text)], int).reshape(
        -1, 3
    )
    first, last, label = spans.T
    titles: list[str | None] = [None] * len(first)
    headings = np.full(len(first), -1)
    if model.titles and len(first):
        chosen = model.titles.titles(features, first)
        titles = [title.text for title in chosen]
        headings = np.array([title.heading for title in chosen])
    level = _levels(features, first, label, headings) if model.titles else np.ones(len(first), int)
    for row in range(len(first) - 2, -1, -1):
        inside = (np.append(level[row + 1 :], 0) <= level[row]).argmax()
        last[row] = last[row + inside]
    columns = {
        "document": names_index(documents.names).take(documents.document[first]),
        "level": level,
        "title": pd.array(titles, "str"),
        "label": names_index(grammar.categories).take(label),
        "first_page": documents.numbers[first],
        "last_page": documents.numbers[last],
        "probability": probabilities[first],
    }
    return pd.DataFrame(columns)


def _starts_along(model: PageModel, scores: PageScores, pins: Ints | None, parts: Ints) -> Bools:
    """Each B_t, given the parts."""
    opens = np.diff(parts, prepend=-1) != 0
    opens[scores.features.documents.offsets[:-1]] = True
    prior = np.where(opens, model.start_prior.changing[parts], model.start_prior.staying[parts])
    goes_on, starts = model.start_likelihoods(scores, pins).T
    # On a cover or a title page, where a section seldom starts, it must be the likelier.
    least = np.where(model.start_prior.changing[parts] > 0.5, LEAST_ODDS, 1)
    return np.asarray(prior * starts > least * (1 - prior) * goes_on)


def _spans(
    model: PageModel, offsets: Ints, starts: Bools, parts: Ints, is_text: Bools
) -> Iterator[tuple[int, int, int]]:
    """Each section's first and last position, and the category of its main text."""
    listed = model.start_prior.changing > 0.5
    for begin, end in pairwise(offsets.tolist()):
        firsts = (begin + np.flatnonzero(starts[begin:end])).tolist()
        if not firsts and is_text[begin:end].any():
            # With no start found, the document's main text is its one section.
            main = np.bincount(parts[begin:end], is_text[begin:end]).argmax()
            firsts = [begin + int(((parts[begin:end] == main) & is_text[begin:end]).argmax())]
        for first, stop in pairwise([*firsts, end]):
            own = parts[first:stop]
            label = int(
                np.bincount(own, is_text[first:stop] * (1e-3 + listed[own]) + 1e-9).argmax()
            )
            yield first, first + int(np.flatnonzero(own == label)[-1]), label


def _levels(features: PageFeatures, first: Ints, label: Ints, headings: Ints) -> Ints:
    """A section that names a part or a book has the following ones of its category under it."""
    document = features.documents.document[first]
    part = np.append(features.headings.part, -1)
    is_part = (part[headings] == PARTS.index("part")) | (
        part[most_prominent(features)[first]] == PARTS.index("part")
    )
    level = np.ones(len(first), int)
    for row in range(1, len(first)):
        follows = document[row] == document[row - 1] and label[row] == label[row - 1]
        level[row] += follows and not is_part[row] and (is_part[row - 1] or level[row - 1] > 1)
    return level
