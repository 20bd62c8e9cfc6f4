"""A textbook model, written down instead of trained."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from pgm_pages._base.arrays import TOLERANCE, Floats, normalise
from pgm_pages.documents.labels import as_category, sorted_categories
from pgm_pages.documents.table import VALUE
from pgm_pages.errors import SettingError, listing
from pgm_pages.features.alphabet import Alphabet
from pgm_pages.grammar import START, Grammar
from pgm_pages.sequence.model import PageModel
from pgm_pages.sources import Gaussian, NaiveBayes, Source

Row: TypeAlias = Mapping[Any, float] | pd.Series | Sequence[float] | Floats
Table: TypeAlias = Mapping[Any, Row] | pd.DataFrame | Sequence[Row] | Floats
"""Names are the keys of a mapping or a pandas index. An array goes by position."""


def model_from_tables(
    start: Row,
    transitions: Table,
    emissions: Table | None,
    end: Row | None,
    means: Table | Row | None,
    variances: Table | Row | None,
    states: Sequence[Hashable] | None,
    symbols: Sequence[Hashable] | None,
) -> PageModel:
    if (means is None) != (variances is None) or (emissions is None and means is None):
        raise SettingError("give `emissions`, or both `means` and `variances`")
    what, first = ("means", means) if emissions is None else ("emissions", emissions)
    # Arrays follow the order in which the states were given, and the model sorts them.
    given = list(_named(first, states, what) if states is None else map(as_category, states))
    if not given or len(set(given)) < len(given):
        raise SettingError(f"{what} needs a row for each state, and no two states the same name")
    names = sorted_categories(given)

    def matrix(table: Any, columns: list[Hashable], what: str, missing: float = 0) -> Floats:
        rows = _by_name(table, given, what)
        return np.array(
            [_vector(rows.get(s, {}), columns, f"{what}[{s!r}]", missing) for s in names]
        ).reshape(len(names), len(columns))

    order = [given.index(name) for name in names]
    table = np.zeros((len(names) + 1, len(names) + 1))
    table[-1, :-1] = _vector(start, given, "start")[order]
    table[:-1, :-1] = matrix(transitions, given, "transitions")[:, order]
    if end is not None:
        table[:-1, -1] = _vector(end, given, "end")[order]
        if not table[:, -1].any():
            raise SettingError("`end` is 0 for every state; for no end factor, pass end=None")
    _check_distributions(table, [*names, START], "the transitions from")
    grammar = Grammar(names, names, np.arange(len(names)), np.zeros_like(table), table)

    sources: list[Source] = []
    if emissions is not None:
        if symbols is None:
            symbols = _columns(emissions, given, "emissions")
        symbols = [*map(as_category, symbols)]
        probabilities = matrix(emissions, symbols, "emissions")
        if symbols:
            _check_distributions(probabilities, names, "the emissions of")
        words = {"vocabulary": Alphabet.of(symbols), "probabilities": probabilities}
        sources.append(NaiveBayes.from_attributes(categories=names, **words))
    if means is not None:
        means, variances = (_with_columns(part, given) for part in (means, variances))
        columns = _columns(means, given, "means")
        moments = {
            "means": matrix(means, columns, "means", np.nan),
            "variances": matrix(variances, columns, "variances", np.nan),
        }
        if not (
            columns and np.isfinite([*moments.values()]).all() and moments["variances"].min() > 0
        ):
            raise SettingError("every state needs a finite mean, and a variance above 0")
        sources.append(Gaussian.from_attributes(categories=names, columns=columns, **moments))
    return PageModel(grammar, sources, occupancy(grammar), 1.0)


def occupancy(grammar: Grammar, pages: int = 1000) -> Floats:
    """Each state's expected share of a document's pages, up to that many."""
    chain = grammar.chain
    here, total = chain.start, np.zeros_like(chain.start)
    for _ in range(pages):
        total += here
        here = here @ chain.transitions
    return normalise(total)


def _named(part: Any, names: Sequence[Hashable] | None, what: str) -> dict[Hashable, Any]:
    """A table's rows or a row's entries. An array's take these names, or else 0, 1, 2 ..."""
    if isinstance(part, pd.DataFrame):
        part = dict(part.iterrows())
    if isinstance(part, Mapping | pd.Series):
        return {as_category(name): value for name, value in part.items()}
    if not isinstance(part, list | tuple | np.ndarray) or getattr(part, "ndim", 1) == 0:
        raise SettingError(f"{what} must be a mapping or an array, not {part!r}")
    if names is not None and len(names) != len(part):
        raise SettingError(f"{what} has {len(part)} entries, for {len(names)}: {listing(names)}")
    return dict(enumerate(part) if names is None else zip(names, part, strict=True))


def _by_name(part: Any, names: list[Hashable], what: str) -> dict[Hashable, Any]:
    found = _named(part, names, what)
    if unknown := found.keys() - names:
        raise SettingError(f"{what} names {listing(unknown)}, which is not among {listing(names)}")
    return found


def _columns(table: Any, states: list[Hashable], what: str) -> list[Hashable]:
    rows = _by_name(table, states, what).items()
    return list(
        {name: 0 for state, row in rows for name in _named(row, None, f"{what}[{state!r}]")}
    )


def _with_columns(moments: Any, states: list[Hashable]) -> dict[Hashable, Any]:
    """One number for a state is that of the column `value`; an array's are `value_1`, ..."""
    rows = _by_name(moments, states, "each of means and variances")
    for state, row in rows.items():
        if not isinstance(row, Mapping | pd.Series):
            values = np.ravel(row)
            names = (
                [VALUE] if len(values) == 1 else [f"{VALUE}_{n + 1}" for n in range(len(values))]
            )
            rows[state] = dict(zip(names, values, strict=True))
    return rows


def _vector(row: Any, names: list[Hashable], what: str, missing: float = 0) -> Floats:
    entries = _by_name(row, names, what)
    try:
        return np.array([float(entries.get(name, missing)) for name in names])
    except (TypeError, ValueError) as error:
        raise SettingError(f"{what} has a value that is not a number") from error


def _check_distributions(table: Floats, names: list[Hashable], what: str) -> None:
    for name, row in zip(names, table, strict=True):
        if not (row >= 0).all():
            raise SettingError(f"{what} {name!r} have a value that is not a probability")
        if not abs(row.sum() - 1) <= 1000 * TOLERANCE:
            raise SettingError(f"{what} {name!r} sum to {row.sum():g}, not 1")
