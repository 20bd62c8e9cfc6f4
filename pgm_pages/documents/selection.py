"""Choosing rows of a table by conditions such as `split=test`."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pgm_pages.documents.labels import as_category
from pgm_pages.errors import InputError, SettingError, listing

_CONDITION = re.compile(r"(?P<column>[^=!<>]+?)\s*(?P<sign>!=|==?)(?P<value>.*)", re.S)
_RANGE = re.compile(r"(-?\d+(?:\.\d+)?)?\.\.(-?\d+(?:\.\d+)?)?")


class NoRowsError(InputError):
    """No row meets the conditions, which is nothing amiss in one volume of many."""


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

    def __str__(self) -> str:
        return f"{self.column}{'!' * self.negated}={self.value}"

    def cells(self, table: pd.DataFrame) -> pd.Series:
        return table[column_named(table, self.column)]

    def holds(self, table: pd.DataFrame) -> np.ndarray:
        codes, distinct = pd.factorize(self.cells(table))
        # Case tells documents apart; elsewhere `Test` is a slip for `test`.
        spelt = str if self.column.casefold() == "document" else str.casefold
        wanted = {spelt(value.strip()) for value in [self.value, *self.value.split(",")]}
        cells = [str(as_category(cell)).strip() for cell in distinct] + [""]
        found = np.array([spelt(cell) in wanted for cell in cells])
        for bounds in filter(None, map(_RANGE.fullmatch, wanted)):
            numbers = pd.to_numeric(pd.Series(cells), errors="coerce")
            low, high = float(bounds[1] or "-inf"), float(bounds[2] or "inf")
            found |= numbers.between(low, high).to_numpy()
        return np.asarray(found[codes] != self.negated)


def column_named(table: pd.DataFrame, name: str) -> str:
    """A column's own spelling of a name that may have been typed in another case."""
    if name in table:
        return name
    for column in table.columns:
        if str(column).casefold() == name.casefold():
            return column
    raise InputError(f"there is no column `{name}`; the columns are {listing(table.columns, 30)}")


def select(table: pd.DataFrame, where: Iterable[str] | None) -> pd.DataFrame:
    """The rows that meet every condition. Leaving none is an error.

    >>> select(pd.DataFrame({"page": [1, 2, 3, 4]}), ["page=2..", "page!=3"])["page"].tolist()
    [2, 4]
    """
    for condition in map(Condition.parse, where or ()):
        kept = condition.holds(table)
        if not kept.any():
            values = listing(map(as_category, condition.cells(table).dropna().unique()))
            raise NoRowsError(f"no row has {condition}; that column holds {values or 'nothing'}")
        table = table if kept.all() else table[kept]
    return table


def splits_documents(chosen: pd.DataFrame, table: pd.DataFrame) -> bool:
    """Whether the rows chosen from a table leave out part of a document."""
    return (
        len(chosen) < len(table) and len(chosen) < table["document"].isin(chosen["document"]).sum()
    )
