"""The lines that announce a part, learned from where the labels change.

Each change of label is credited to its single most reliable line: take the line that most often
comes with an opening of one category, set those openings aside, and repeat.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from pgm_pages._base.arrays import Bools, Floats, Ints
from pgm_pages._base.storage import require, storable
from pgm_pages.documents.table import Documents
from pgm_pages.features.matching import LETTERS_KEPT, Candidates, near_matches
from pgm_pages.features.pages import PageFeatures
from pgm_pages.sources.training import TrainingSet

MAX_HEADINGS = 200
MIN_RELIABILITY = 0.3

_MAX_STARTS = 2000
_MIN_LETTERS = 4
# Where labels are missing, a step with at least this probability may be the opening.
_POSSIBLE = 0.1
# Each start of a line is tried in four forms: (must end there, must be in capitals).
_FORMS = np.array([(0, 0), (0, 1), (1, 0), (1, 1)], bool)


@storable("headings")
@dataclass(frozen=True, eq=False)
class HeadingTable:
    letters: list[str]
    """How a line must start, give or take an error in five letters."""
    printed: list[str]
    """An example from training, to show."""
    whole: Bools
    """Whether the line must also end there."""
    capitals: Bools
    """Whether it must be in capitals."""
    category: Ints
    reliability: Floats
    """How often that category's section did open."""
    unannounced: Floats
    """(K,): the share of each category's sections that open with none of its headings."""

    def __post_init__(self) -> None:
        categories = len(self.unannounced)
        columns = self.whole, self.capitals, self.category, self.reliability
        require(all(column.shape == (len(self.letters),) for column in columns), "headings")
        require(all(0 < len(letters) <= LETTERS_KEPT for letters in self.letters), "headings")
        require(set(self.category.tolist()) <= set(range(categories)), "headings")
        require(self.unannounced.shape == (categories,) and self.unannounced.min() > 0, "headings")
        require(len(self.printed) == len(self.letters), "headings")


def learn_headings(training: TrainingSet) -> HeadingTable:
    features, use = training.features, training.steps
    documents, lines = features.documents, features.candidates
    beliefs, openings = training.parts, training.openings
    step = lines.page + lines.below
    inside = np.append(use, False)[step]
    opens = (openings > _POSSIBLE) & use[:, None]
    examples = _common_starts(documents, lines, np.flatnonzero(inside), step, opens)
    starts = list(examples)

    line, start, whole = near_matches(lines, starts).T
    fits = (whole[:, None] >= _FORMS[:, 0]) & (lines.capitals[line, None] >= _FORMS[:, 1])
    match, form = np.nonzero(fits & inside[line, None])
    cells = start[match] * len(_FORMS) + form, step[line[match]]
    shape = len(starts) * len(_FORMS), len(documents)
    seen = sparse.csr_array((np.ones(len(match)), cells), shape).sign()

    misses = seen @ (_miss_costs(beliefs, opens) * ~opens)
    all_hits = hits = seen @ opens.astype(float)
    # Between forms that do equally well, prefer a whole line, then a short one, then any case.
    lengths = np.repeat([len(letters) for letters in starts], len(_FORMS))
    preference = 1e-4 * (np.tile(_FORMS @ [1.5, -0.5], len(starts)) - 0.01 * lengths)
    sections = (openings * opens).sum(axis=0)
    chosen: list[tuple[int, int]] = []
    while hits.size and len(chosen) < MAX_HEADINGS:
        merit = np.where(hits >= 2, hits / (hits + misses + 1.5), 0)
        key, category = divmod(int((merit + preference[:, None]).argmax()), hits.shape[1])
        if merit[key, category] < MIN_RELIABILITY:
            break
        chosen.append((key, category))
        opens[seen[[key]].indices, category] = False
        hits = hits.copy()
        hits[:, category] = seen @ opens[:, category].astype(float)

    keys, categories = np.array(chosen, int).reshape(-1, 2).T
    letters = [starts[key // len(_FORMS)] for key in keys]
    forms = _FORMS[keys % len(_FORMS)]
    printed = [_printed_start(features, examples[text], len(text)) for text in letters]
    unannounced = ((openings * opens).sum(axis=0) + 0.5) / (sections + 0.5)
    reliability = (all_hits / (all_hits + misses + 1))[keys, categories]
    return HeadingTable(
        letters,
        printed,
        forms[:, 0].copy(),
        forms[:, 1].copy(),
        categories,
        reliability,
        unannounced,
    )


def _common_starts(
    documents: Documents, lines: Candidates, usable: Ints, step: Ints, opens: Bools
) -> dict[str, int]:
    """The first words of lines that come with openings in several documents, each with a line."""
    spelled = lines.letters.view(f"U{LETTERS_KEPT}")[:, 0]
    witnesses: defaultdict[tuple[str, int], dict[int, int]] = defaultdict(dict)
    rows, categories = np.nonzero(opens[step[usable]])
    for line, category in zip(usable[rows].tolist(), categories.tolist(), strict=True):
        letters, ends = str(spelled[line]), int(lines.word_ends[line])
        # With one document there is nothing to compare but its own sections.
        source = documents.document[step[line]] if len(documents.names) > 1 else step[line]
        for length in range(_MIN_LETTERS, len(letters) + 1):
            if ends >> length & 1:
                witnesses[letters[:length], category][source] = line
    repeated = [(key[0], found) for key, found in witnesses.items() if len(found) > 1]
    repeated.sort(key=lambda entry: -len(entry[1]))
    return {letters: min(found.values()) for letters, found in repeated[:_MAX_STARTS]}


def _miss_costs(beliefs: Floats, opens: Bools) -> Floats:
    """(T, K): how much it counts against a heading to stand where its section does not open."""
    before = np.roll(beliefs, 1, axis=0)
    follows = before.T @ opens > 0.5
    # A table of contents lists every heading, harmlessly: the grammar allows none of them there.
    elsewhere = before @ np.where(follows, 1.0, 0.1)
    # Nor does a heading mislead much when it is repeated within its own section.
    return np.asarray(0.5 * beliefs + (1 - beliefs) * elsewhere)


def _printed_start(features: PageFeatures, line: int, letters: int) -> str:
    text = features.line_text(features.candidates.line[line])
    counted = np.cumsum([character.isalpha() for character in text])
    return text[: np.searchsorted(counted, letters) + 1]
