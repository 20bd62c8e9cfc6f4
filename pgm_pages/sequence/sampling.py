"""Drawing documents from a generative model."""

from typing import Any

import numpy as np
import pandas as pd

from pgm_pages._base.arrays import Floats
from pgm_pages.documents.labels import names_index
from pgm_pages.errors import SettingError, require_whole
from pgm_pages.sequence.model import PageModel
from pgm_pages.sources import Emission

PAGES_WITHOUT_END = 20
MAX_PAGES = 1_000_000
MAX_WORDS = 100_000_000


def sample_documents(
    model: PageModel, documents: int, words_per_page: int, pages: int | None, seed: int | None
) -> pd.DataFrame:
    if not model.generative:
        raise SettingError(
            "only a generative model can draw words: use `classic()` or `from_tables`"
        )
    if model.evidence_weight != 1:
        raise SettingError("tempered evidence is no distribution: `edit(evidence_weight=1)` first")
    require_whole("documents", documents, 1)
    require_whole("words_per_page", words_per_page, 0)
    require_whole("pages", 1 if pages is None else pages, 1)
    require_whole("random_state", seed or 0, 0)
    random = np.random.default_rng(seed)
    grammar = model.grammar
    if pages is None and not grammar.has_end:
        pages = PAGES_WITHOUT_END
    cumulative = grammar.probabilities.cumsum(axis=1)
    paths, room = [], min(MAX_PAGES, MAX_WORDS // max(words_per_page, 1))
    for _ in range(documents):
        paths.append(_walk(cumulative, min(pages or room + 1, room + 1), random))
        room -= len(paths[-1])
        if room < 0:
            raise SettingError(f"a sample has at most {MAX_PAGES} pages and {MAX_WORDS} words")
    states = np.concatenate(paths)
    category = grammar.category[states]
    drawn: dict[str, Any] = {"text": ""}
    for source in model.sources:
        assert isinstance(source, Emission)
        drawn |= source.sample(category if model.tied else states, words_per_page, random)
    return pd.DataFrame(
        {
            "document": [f"sample {d}" for d, path in enumerate(paths, 1) for _ in path],
            "page": [page + 1 for path in paths for page in range(len(path))],
            **drawn,
            "label": names_index(grammar.categories).take(category),
        }
    )


def _walk(cumulative: Floats, limit: int, random: np.random.Generator) -> list[int]:
    path: list[int] = []
    # START's row and END's column are both the last.
    state = boundary = len(cumulative) - 1
    while len(path) < limit:
        row = cumulative[state]
        state = int(row.searchsorted(random.random() * row[-1], side="right"))
        if state == boundary:
            break
        path.append(state)
    return path
