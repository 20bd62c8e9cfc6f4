"""Choosing rows of a table by conditions such as `split=test`."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pgm_pages.documents.labels import as_category, plain_spelling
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
        codes, found = self._matches(table)
        return np.asarray(np.any(list(found.values()), axis=0)[codes] != self.negated)

    def absent(self, table: pd.DataFrame) -> set[str]:
        """The values that it names and no row has."""
        codes, found = self._matches(table)
        unused = {value for value, hits in found.items() if value and not hits[codes].any()}
        return (
            unused & {v.strip() for v in self.value.split(",")} if self.value in unused else set()
        )

    def _matches(self, table: pd.DataFrame) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """Each row's code, and for each value the codes that match it."""
        codes, distinct = pd.factorize(self.cells(table))
        # Case tells documents apart; elsewhere `Test` is a slip for `test`.
        spelt = str if self.column.casefold() == "document" else plain_spelling
        cells = [str(as_category(cell)).strip() for cell in distinct] + [""]
        spellings, found = np.array([*map(spelt, cells)], object), {}
        for value in map(str.strip, [self.value, *self.value.split(",")]):
            found[value] = spellings == spelt(value)
            if bounds := _RANGE.fullmatch(value):
                numbers = pd.to_numeric(pd.Series(cells), errors="coerce")
                low, high = float(bounds[1] or "-inf"), float(bounds[2] or "inf")
                found[value] |= numbers.between(low, high).to_numpy()
        return codes, found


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


def absent_values(table: pd.DataFrame, where: Iterable[str] | None) -> list[str]:
    """What the conditions name and no row has. In a whole input, that is a slip.

    >>> absent_values(pd.DataFrame({"split": ["train", "test"]}), ["split!=tset,test"])
    ['split=tset']
    """
    conditions = map(Condition.parse, where or ())
    return [f"{c.column}={value}" for c in conditions for value in sorted(c.absent(table))]


def refuse_absent(values: Collection[str]) -> None:
    if values:
        raise SettingError(f"no row has {' or '.join(sorted(values))}: check --where")


def splits_documents(chosen: pd.DataFrame, table: pd.DataFrame) -> bool:
    """Whether the rows chosen from a table leave out part of a document."""
    return (
        len(chosen) < len(table) and len(chosen) < table["document"].isin(chosen["document"]).sum()
    )
