"""Choosing rows of a table by conditions such as `split=test`."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pgm_pages.documents.labels import as_category, plain_spelling
from pgm_pages.errors import InputError, SettingError, listing

_CONDITION = re.compile(r"(?P<column>[^=!<>]+?)\s*(?P<sign>!=|==?)(?P<value>.*)", re.S)
_RANGE = re.compile(r"(-?\d+(?:\.\d+)?)?\.\.(-?\d+(?:\.\d+)?)?")


@dataclass(frozen=True)
class Condition:
    """A column holds a value, one of several (`a,b`) or a number in a range (`1..20`, `1900..`)."""

    column: str
    value: str
    negated: bool = False

    @classmethod
    def parse(cls, text: str) -> "Condition":
        match = _CONDITION.fullmatch(text.strip())
        if not match:
            raise SettingError(
                f"cannot read the condition {text!r}: write split=test, label!=blank or page=1..20"
            )
        return cls(match["column"], match["value"].strip(), match["sign"] == "!=")

    def matches(self, table: pd.DataFrame) -> dict[str, np.ndarray]:
        """The rows that have each of its values, which may be one with commas in it."""
        codes, distinct = pd.factorize(table[column_named(table, self.column)])
        # Case tells documents apart; elsewhere `Test` is a slip for `test`.
        spelt = str if self.column.casefold() == "document" else plain_spelling
        cells = [str(as_category(cell)).strip() for cell in distinct] + [""]
        spellings, rows = np.array([*map(spelt, cells)], object), {}
        is_one = spelt(self.value) in spellings
        for value in map(str.strip, [self.value] if is_one else self.value.split(",")):
            found = spellings == spelt(value)
            if bounds := _RANGE.fullmatch(value):
                numbers = pd.to_numeric(pd.Series(cells), errors="coerce")
                low, high = float(bounds[1] or "-inf"), float(bounds[2] or "inf")
                found |= numbers.between(low, high).to_numpy()
            rows[value] = found[codes]
        return rows


class Selection:
    """Conditions that are applied to the tables of an input one by one, and then checked.

    >>> selection = Selection(["page=2..", "page!=3,7"])
    >>> selection.rows(pd.DataFrame({"page": [1, 2, 3, 4]}))["page"].tolist()
    [2, 4]
    >>> selection.absent
    {'page=7': '1, 2, 3, 4'}
    """

    def __init__(self, where: Iterable[str] | None = None) -> None:
        self.where = list(where or ())
        self._conditions = list(map(Condition.parse, self.where))
        self.absent: dict[str, str] | None = None
        """Each value that no table so far has, with some that its column does hold."""

    def rows(self, table: pd.DataFrame) -> pd.DataFrame:
        """Those that meet every condition."""
        kept, absent = np.ones(len(table), bool), {}
        for condition in self._conditions:
            matches = condition.matches(table)
            kept &= np.any(list(matches.values()), axis=0) != condition.negated
            for value in (value for value, rows in matches.items() if value and not rows.any()):
                held = table[column_named(table, condition.column)].dropna().unique()
                absent[f"{condition.column}={value}"] = listing(map(as_category, held))
        self.count_in(absent)
        return table if kept.all() else table[kept]

    def count_in(self, absent: dict[str, str] | None) -> None:
        """Take account of what was absent from some more tables."""
        if self.absent is None:
            self.absent = absent
        elif absent is not None:
            self.absent = {value: held for value, held in self.absent.items() if value in absent}

    def check(self, chosen: int, noun: str = "page") -> None:
        """In a whole input, a value that no row has is a slip, and so is choosing no row."""
        for value, held in (self.absent or {}).items():
            raise SettingError(f"no row has {value}; that column holds {held or 'nothing'}")
        if not chosen:
            raise InputError(
                f"no {noun} has {' and '.join(self.where)}"
                if self.where
                else f"the input has no {noun}s"
            )


def column_named(table: pd.DataFrame, name: str) -> str:
    """A column's own spelling of a name that may have been typed in another case."""
    if name in table:
        return name
    for column in table.columns:
        if str(column).casefold() == name.casefold():
            return column
    raise InputError(f"there is no column `{name}`; the columns are {listing(table.columns, 30)}")


def select(table: pd.DataFrame, where: Iterable[str] | None) -> pd.DataFrame:
    """The chosen rows of a whole input."""
    selection = Selection(where)
    selection.check(len(rows := selection.rows(table)))
    return rows


def splits_documents(chosen: pd.DataFrame, table: pd.DataFrame) -> bool:
    """Whether the rows chosen from a table leave out part of a document."""
    return (
        len(chosen) < len(table) and len(chosen) < table["document"].isin(chosen["document"]).sum()
    )
