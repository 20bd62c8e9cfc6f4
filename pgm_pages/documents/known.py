"""What a user already knows about some pages, as log-likelihoods over the categories."""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from functools import cache
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from pgm_pages._base.arrays import Floats, Ints, log
from pgm_pages.documents.annotations import FLAGS
from pgm_pages.documents.labels import (
    Category,
    LabelMatcher,
    as_category,
    is_missing,
    plain_spelling,
)
from pgm_pages.documents.table import Documents
from pgm_pages.errors import InputError, listing

Known: TypeAlias = str | pd.Series | pd.DataFrame | Mapping[int, Any] | Sequence[Any] | None
"""A column name, an aligned Series or, for one document, a dict by page. Each cell is missing, a
category, a set of categories, or a dict of likelihoods, in which a category left out has 0. A
DataFrame has a row of likelihoods for each page. A state may stand for a category."""
Starts: TypeAlias = str | pd.Series | Mapping[int, bool] | Sequence[Any] | None
"""Likewise, with cells that are true, false or missing."""


def known_evidence(
    known: Known,
    documents: Documents,
    categories: list[Category],
    states: Mapping[Hashable, int] | None = None,
) -> Floats | None:
    """(T, K), or None where nothing is known; (T, S) if it tells the states of a category apart.

    `states` has each state's position in `categories`, in order. A state that a cell leaves out
    has its category's likelihood.
    """
    if known is None:
        return None
    states = states or {name: index for index, name in enumerate(categories)}
    category = np.array([*states.values()])
    find_category, find_state = LabelMatcher(categories).find, LabelMatcher([*states]).find

    def columns(name: Any) -> Ints:
        if (found := find_category(name)) is not None:
            return np.flatnonzero(category == found)
        if (found := find_state(name)) is not None:
            return np.array([found])
        raise InputError(f"unknown label {name!r}; the model has {listing(categories, 40)}")

    likelihoods = np.ones((len(documents), len(states)))
    for position, cell in _cells(known, documents).items():
        if not is_missing(cell):
            try:
                likelihoods[position] = _likelihoods(cell, columns, len(states))
            except InputError as error:
                raise InputError(f"{documents.place(position)}: {error}") from None
    shared = likelihoods[:, np.searchsorted(category, range(len(categories)))]
    return log(shared if (shared[:, category] == likelihoods).all() else likelihoods)


def known_starts(starts: Starts, documents: Documents) -> Ints | None:
    """1 where a section is known to start, 0 where none does, and -1 where that is unknown."""
    if starts is None:
        return None
    flags, read = np.full(len(documents), -1), cache(lambda cell: FLAGS.get(plain_spelling(cell)))
    for position, cell in _cells(starts, documents, "starts").items():
        if not is_missing(cell):
            if (flag := read(cell) if isinstance(cell, Hashable) else None) is None:
                raise InputError(
                    f"{documents.place(position)}: a start is true or false, not {cell!r}"
                )
            flags[position] = flag
    return flags


def page_starts(documents: Documents) -> Ints:
    """The table's own `start` column, likewise; all unknown if it has none."""
    starts = known_starts("start" if "start" in documents.table else None, documents)
    return np.full(len(documents), -1) if starts is None else starts


def label_evidence(labels: Ints, categories: int) -> Floats:
    """Equation (9): no state may contradict a page's label. -1 is no label."""
    allowed = (labels[:, None] == np.arange(categories)) | (labels[:, None] < 0)
    return np.where(allowed, 0.0, -np.inf)


def _cells(known: Known, documents: Documents, name: str = "evidence") -> Mapping[int, Any]:
    if isinstance(known, pd.DataFrame):
        rows = [row or None for row in known.apply(lambda r: dict(r.dropna()), axis=1)]
        # A posterior's tables are indexed by page number, and `predict_proba`'s as the pages are.
        by_page = known.index.name == "page" and documents.table.index.name != "page"
        known = (
            dict(zip(known.index, rows, strict=True)) if by_page else pd.Series(rows, known.index)
        )
    if isinstance(known, Mapping):
        documents.require_one(f"{name} by page number")
        return {documents.position(page): cell for page, cell in known.items()}
    if isinstance(known, str):
        cells = documents.column(known)
    elif isinstance(known, Collection):
        cells = documents.aligned(known, name)
    else:
        raise InputError(f"`{name}` must be a column name, a Series or a dict by page")
    given = np.flatnonzero(cells.notna())
    return dict(zip(given.tolist(), cells.iloc[given].astype(object), strict=True))


def _likelihoods(cell: Any, columns: Callable[[Any], Ints], size: int) -> Floats:
    if not isinstance(cell, Mapping):
        several = isinstance(cell, Collection) and not isinstance(cell, str)
        cell = dict.fromkeys(cell if several else [cell], 1.0)
    row = np.zeros(size)
    entries = [(columns(as_category(label)), label, value) for label, value in cell.items()]
    # A state comes after its category, and overrides it.
    for index, label, likelihood in sorted(entries, key=lambda entry: -len(entry[0])):
        name = as_category(label)
        if not (isinstance(likelihood, int | float | np.number) and 0 <= likelihood < np.inf):
            raise InputError(
                f"the likelihood of {name!r} is {likelihood!r}, not a number from 0 up"
            )
        row[index] = likelihood
    if not row.any():
        raise InputError("the evidence is impossible: it rules out every category")
    return row
