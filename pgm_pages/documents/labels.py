"""Labels and categories, which may be text or numbers and keep their type throughout."""

import re
import unicodedata
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from pgm_pages._base.arrays import Ints
from pgm_pages.errors import InputError, listing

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
    position = LabelMatcher(categories).find
    unseen = [name for name in found if position(name) is None]
    position = LabelMatcher([*categories, *unseen]).find
    return np.array([*map(position, found), -1])[codes], [*categories, *unseen]


def plain_spelling(label: Any) -> str:
    """What is left of a label without its type, case, accents' encoding and separators.

    >>> plain_spelling(" Woman's-Work") == plain_spelling("womans_work"), plain_spelling("01")
    (True, '1')
    """
    text = unicodedata.normalize("NFKC", str(as_category(label))).casefold().strip()
    if number := re.fullmatch(r"(-?)0*(\d+)(\.0*)?", text):
        return number[1] + number[2]
    return re.sub(r"(?<=\w)[\s_-]+(?=\w)", " ", re.sub(r"(?<=\w)['’](?=\w)", "", text))


def in_one_spelling(labels: pd.Series) -> pd.Series:
    """Labels that differ only in case or separators, all spelt in their commonest way.

    >>> in_one_spelling(pd.Series(["Harbour", "harbour", "harbour"])).tolist()
    ['harbour', 'harbour', 'harbour']
    """
    commonest: dict[str, Any] = {}
    found = labels.value_counts().index
    spelt = {label: commonest.setdefault(plain_spelling(label), label) for label in found}
    return labels if len(commonest) == len(found) else labels.map(spelt)


class LabelMatcher:
    """The one way from a label, as anybody types it, to a category.

    The exact label wins, then the same text, then the only category with its `plain_spelling`.

    >>> match = LabelMatcher(["title_page", 1])
    >>> match.category("Title page"), match.category("1"), match.find("index")
    ('title_page', 1, None)
    """

    def __init__(self, categories: Sequence[Category]) -> None:
        self.categories = list(categories)
        self._exact = {name: index for index, name in enumerate(categories)}
        self._text = {str(name): index for name, index in self._exact.items()}
        self._plain: dict[str, int | None] = {}
        for name, index in self._exact.items():
            spelling = plain_spelling(name)
            self._plain[spelling] = None if spelling in self._plain else index

    def find(self, label: Any) -> int | None:
        """The category's position, or None if the label matches none, or several."""
        label = as_category(label)
        if not isinstance(label, Hashable):
            return None
        found = self._exact.get(label, self._text.get(str(label)))
        return self._plain.get(plain_spelling(label)) if found is None else found

    def position(self, label: Any) -> int:
        found = self.find(label)
        if found is None:
            raise InputError(
                f"unknown label {as_category(label)!r}; "
                f"the model has {listing(self.categories, 40)}"
            )
        return found

    def category(self, label: Any) -> Category:
        return self.categories[self.position(label)]
