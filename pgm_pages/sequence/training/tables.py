"""A textbook model, written down instead of trained."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from pgm_pages._base.arrays import TOLERANCE, Floats, normalise
from pgm_pages.documents.labels import as_category, sorted_categories
from pgm_pages.errors import SettingError, listing
from pgm_pages.features.vocabulary import Vocabulary
from pgm_pages.grammar import START, Grammar
from pgm_pages.sequence.model import PageModel
from pgm_pages.sources import NaiveBayes

Row: TypeAlias = Mapping[Any, float] | pd.Series
Table: TypeAlias = Mapping[Any, Row] | pd.DataFrame


def model_from_tables(
    start: Row, transitions: Table, emissions: Table, end: Row | None
) -> PageModel:
    word_rows, step_rows = _rows(emissions), _rows(transitions)
    if not word_rows:
        raise SettingError("emissions needs a row for each category")
    states = sorted_categories(map(as_category, word_rows))
    _check_names(step_rows, states, "transitions")
    table = np.zeros((len(states) + 1, len(states) + 1))
    table[-1, :-1] = _vector(start, states, "start")
    table[:-1, :-1] = [_vector(step_rows.get(s, {}), states, f"transitions[{s!r}]") for s in states]
    if end is not None:
        table[:-1, -1] = _vector(end, states, "end")
        if not table[:, -1].any():
            raise SettingError("`end` is 0 for every state; for no end factor, pass end=None")
    _check_sums(table, [*states, START], "the transitions from")
    grammar = Grammar(states, states, np.arange(len(states)), np.zeros_like(table), table)

    words = list(dict.fromkeys(word for row in word_rows.values() for word in dict(row)))
    probabilities = np.array([_vector(word_rows[s], words, f"emissions[{s!r}]") for s in states])
    if words:
        _check_sums(probabilities, states, "the emissions of")
    vocabulary = Vocabulary.as_written([str(word) for word in words])
    source = NaiveBayes.from_attributes(
        categories=states, vocabulary=vocabulary, probabilities=probabilities
    )
    return PageModel(grammar, [source], occupancy(grammar), 1.0)


def occupancy(grammar: Grammar, pages: int = 1000) -> Floats:
    """Each state's expected share of a document's pages, up to that many."""
    chain = grammar.chain
    here, total = chain.start, np.zeros_like(chain.start)
    for _ in range(pages):
        total += here
        here = here @ chain.transitions
    return normalise(total)


def _rows(table: Table) -> dict[Any, Row]:
    return dict(table.iterrows()) if isinstance(table, pd.DataFrame) else dict(table)


def _check_names(row: Mapping[Any, Any], names: list[Any], what: str) -> None:
    unknown = row.keys() - names
    if unknown:
        raise SettingError(f"{what} names {listing(unknown)}, which has no row in emissions")


def _vector(row: Row, names: list[Any], what: str) -> Floats:
    try:
        given = dict(row)
        vector = np.array([given.get(name, 0.0) for name in names], float)
    except (TypeError, ValueError) as error:
        raise SettingError(f"{what} must map names to probabilities") from error
    _check_names(given, names, what)
    if not (vector >= 0).all():
        raise SettingError(f"{what} has a value that is not a probability")
    return vector


def _check_sums(table: Floats, names: list[Any], what: str) -> None:
    for name, total in zip(names, table.sum(axis=1), strict=True):
        if not abs(total - 1) <= 1000 * TOLERANCE:
            raise SettingError(f"{what} {name!r} sum to {total:g}, not 1")
