"""How well predicted outlines agree with the `start`, `title` and `level` of a page table."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from pgm_pages._base.arrays import Ints
from pgm_pages.documents.labels import is_missing, plain_spelling
from pgm_pages.documents.table import Documents
from pgm_pages.sequence.titles import SAME_TITLE, title_likeness

OPTIONAL = ("cover", "title page", "imprint", "dedication", "errata", "advertisement")
"""Cataloguers differ on whether these belong in an outline, so a row for one is never wrong."""


def outline_scores(outline: pd.DataFrame, documents: Documents, starts: Ints) -> pd.DataFrame:
    """For each document with a true start: `starts`, `start_f1`, `title_f1`, `level_accuracy`.

    Only the pages where `starts` is known count, and only the rows down to the deepest true level.
    """
    titles, levels = _cells(documents, "title"), _cells(documents, "level")
    by_document: dict[Any, pd.DataFrame] = dict(iter(outline.groupby("document", sort=False)))
    scores = {}
    for name, (first, stop) in zip(documents.names, pairwise(documents.offsets), strict=True):
        position = {documents.numbers[t]: t for t in range(first, stop) if starts[t] >= 0}
        true = [t for t in position.values() if starts[t]]
        if not true:
            continue
        deepest = max((levels[t] for t in true if not is_missing(levels[t])), default=np.inf)
        rows = by_document.get(name, outline[:0])
        found: dict[int, list[tuple[int, str | None]]] = {}
        for level, title, label, page in rows[["level", "title", "label", "first_page"]].to_numpy():
            t = position.get(page)
            if (
                t is not None
                and level <= deepest
                and (starts[t] or plain_spelling(label) not in OPTIONAL)
            ):
                found.setdefault(t, []).append((level, None if is_missing(title) else title))
        right = [t for t in true if t in found]
        titled = [t for t in right if any(_same(title, titles[t]) for _, title in found[t])]
        levelled = [found[t][0][0] == levels[t] for t in right if not is_missing(levels[t])]
        both = len(true) + len(found)
        accuracy = np.mean(levelled) if levelled else np.nan
        scores[name] = len(true), 2 * len(right) / both, 2 * len(titled) / both, accuracy
    columns = ["starts", "start_f1", "title_f1", "level_accuracy"]
    return pd.DataFrame.from_dict(scores, "index", columns=columns).rename_axis("document")


def _cells(documents: Documents, name: str) -> list[Any]:
    return documents.column(name).tolist() if name in documents.table else [None] * len(documents)


def _same(title: str | None, true: object) -> bool:
    return is_missing(true) or (
        title is not None and title_likeness(title, str(true)) >= SAME_TITLE
    )
