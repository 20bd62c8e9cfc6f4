"""Labels and categories, which may be text or numbers and keep their type throughout."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from pgm_pages.arrays import Ints
from pgm_pages.errors import InputError

Category: TypeAlias = Hashable


def is_missing(cell: object) -> bool:
    """Whether a cell says nothing: None, NaN, `pd.NA` or blank text."""
    if isinstance(cell, str):
        return not cell.strip()
    return cell is None or cell is pd.NA or (isinstance(cell, float | np.floating) and cell != cell)


def as_category(cell: Any) -> Category:
    """A label as a plain Python value. One missing label makes pandas store 1 as 1.0: undo it."""
    value = cell.item() if isinstance(cell, np.generic) else cell
    return int(value) if isinstance(value, float) and value.is_integer() else value


def sorted_categories(categories: Iterable[Category]) -> list[Category]:
    """Distinct categories in a fixed order: numbers first, then text."""
    return sorted(set(categories), key=lambda category: (isinstance(category, str), category))


def names_index(names: Sequence[Hashable], name: str | None = None) -> pd.Index:
    """Categories or states as an index, each keeping its type."""
    return pd.Index(names, name=name, tupleize_cols=False)


def encode_labels(labels: pd.Series) -> tuple[Ints, list[Category]]:
    """Each label's position among the sorted categories, or -1 where it is missing."""
    try:
        codes, distinct = pd.factorize(labels)
        names = [None if is_missing(label) else as_category(label) for label in distinct]
        categories = sorted_categories(name for name in names if name is not None)
    except TypeError as error:
        raise InputError(f"a label must be text or a number ({error})") from error
    position = {category: index for index, category in enumerate(categories)}
    return np.array([position.get(name, -1) for name in [*names, None]])[codes], categories


def true_labels(labels: pd.Series, categories: Sequence[Category]) -> tuple[Ints, list[Category]]:
    """Labels to score a model on: positions among its categories, followed by any that it lacks."""
    codes, found = encode_labels(labels)
    if not found:
        raise InputError("no page has a `label` to score against")
    position = category_positions(categories)
    unseen = [name for name in found if position(name) is None]
    position = category_positions([*categories, *unseen])
    return np.array([*map(position, found), -1])[codes], [*categories, *unseen]


def category_positions(categories: Sequence[Category]) -> Callable[[Any], int | None]:
    """Look up a label. A file cannot always tell the label 1 from "1", so both are tried."""
    exact = {name: index for index, name in enumerate(categories)}
    spelled = {str(name): index for name, index in exact.items()}
    return lambda label: exact.get(label, spelled.get(str(as_category(label))))
