"""Sections, whether they are read, predicted or written: as a tree, a table, or page by page."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pgm_pages._base.arrays import Ints
from pgm_pages.documents.labels import Category, as_category, is_missing
from pgm_pages.errors import InputError, listing

MAX_LEVEL = 64
OUTLINE_COLUMNS = ("document", "level", "title", "label", "first_page", "last_page", "probability")


@dataclass(frozen=True, slots=True)
class Section:
    """The pages from `first_page` to `last_page`. The next section may start on the last."""

    label: Category
    first_page: int
    last_page: int
    title: str | None = None
    children: tuple["Section", ...] = ()
    probability: float | None = None

    @property
    def heading(self) -> str:
        """The title or, failing that, the label as a reader should see it.

        >>> Section("title_page", 1, 1).heading
        'Title page'
        """
        words = "section" if self.label is None else str(self.label).replace("_", " ")
        return self.title or words[:1].upper() + words[1:]


def walk(sections: Iterable[Section], level: int = 1) -> Iterator[tuple[int, Section]]:
    """Every section of a tree with its level, each before its children."""
    for section in sections:
        yield level, section
        yield from walk(section.children, level + 1)


def nest(rows: Sequence[tuple[int, Section]], last_page: int) -> list[Section]:
    """The inverse of `walk`. A section covers its children, and stops where the next one starts.

    >>> rows = [(1, Section("a", 1, 9)), (2, Section("b", 2, 9)), (1, Section("c", 5, 9))]
    >>> [(level, s.label, s.last_page) for level, s in walk(nest(rows, 8))]
    [(1, 'a', 4), (2, 'b', 4), (1, 'c', 8)]
    """
    sections, at = [], 0
    while at < len(rows):
        level, section = rows[at]
        end = next((i for i in range(at + 1, len(rows)) if rows[i][0] <= level), len(rows))
        limit = rows[end][1].first_page - 1 if end < len(rows) else last_page
        shares_a_page = end < len(rows) and section.last_page == limit + 1
        children = tuple(nest(rows[at + 1 : end], limit))
        own = min(section.last_page, limit + shares_a_page)
        last = max(section.first_page, own, *(child.last_page for child in children))
        sections.append(replace(section, last_page=last, children=children))
        at = end
    return sections


def from_outline(outline: pd.DataFrame, last_page: int) -> list[Section]:
    """The tree of one document's outline, as a model gives it or as a person has edited it.

    Only `first_page` is needed in every row. A row without a `level` has that of the row above.
    """
    rows, level = [], 1
    for record in outline.to_dict("records"):
        row: dict[Any, Any] = {
            name: as_category(cell) for name, cell in record.items() if not is_missing(cell)
        }
        level = as_level(row.get("level", level))
        first = whole_number(row.get("first_page"), "first_page")
        last = whole_number(row.get("last_page", last_page + 1), "last_page")
        title = str(row["title"]) if "title" in row else None
        section = Section(row.get("label"), first, last, title, (), row.get("probability"))
        rows.append((level, section))
    if rows != sorted(rows, key=lambda row: row[1].first_page):
        rows.sort(key=lambda row: (row[1].first_page, row[0]))
    return nest(rows, last_page)


def as_outline(sections: Iterable[Section], document: object) -> pd.DataFrame:
    """The inverse of `from_outline`."""
    rows = [
        (document, level, s.title, s.label, s.first_page, s.last_page, s.probability)
        for level, s in walk(sections)
    ]
    return pd.DataFrame(rows, columns=list(OUTLINE_COLUMNS))


def starts_by_page(sections: Iterable[Section]) -> dict[int, tuple[int, Section]]:
    """For each page on which any section starts, the first at the highest level, and that level."""
    ranked = sorted(walk(sections), key=lambda row: row[0])
    return {section.first_page: (level, section) for level, section in reversed(ranked)}


def runs(labels: Sequence[Category]) -> list[Section]:
    """A section for each run of one label, on pages numbered from 1. None is no label.

    >>> [(s.label, s.first_page, s.last_page) for s in runs(["a", "a", None, "b"])]
    [('a', 1, 2), ('b', 4, 4)]
    """
    firsts, lasts = _bounds(pd.factorize(np.array(labels, object))[0])
    return [Section(labels[a], a + 1, b + 1) for a, b in np.c_[firsts, lasts].tolist()]


def sections_of(results: pd.DataFrame) -> pd.DataFrame:
    """A row for each run of pages with one label. Unlabelled pages are in no section.

    `confidence` is the mean of its pages' `probability`, which is the share of them that the model
    expects to be right, and `min_probability` is that of its least certain page.
    """
    pages = in_reading_order(results)
    label, names = pd.factorize(pages["label"])
    document = pd.factorize(pages["document"])[0]
    firsts, lasts = _bounds(np.where(label < 0, -1, document * len(names) + label))
    table = pages[["document", "label"]].take(firsts).reset_index(drop=True)

    def add_ends(name: str) -> None:
        cells = pages[name].array
        table[f"first_{name}"], table[f"last_{name}"] = cells.take(firsts), cells.take(lasts)

    add_ends("page")
    table["pages"] = lasts - firsts + 1
    if "probability" in pages:
        run = np.repeat(table.index, table["pages"])
        by_run = pages["probability"][label >= 0].groupby(run)
        table["confidence"], table["min_probability"] = by_run.mean(), by_run.min()
    for name in ("printed_page", "page_id"):
        if name in pages:
            add_ends(name)
    return table


def in_reading_order(results: pd.DataFrame) -> pd.DataFrame:
    if missing := [name for name in ("document", "page", "label") if name not in results]:
        raise InputError(f"the results have no column {listing(missing)}")
    document = pd.factorize(results["document"])[0]
    return results.take(np.lexsort((results["page"].to_numpy(), document)))


def whole_number(cell: Any, column: str) -> int:
    try:
        if (number := float(cell)).is_integer():
            return int(number)
    except (TypeError, ValueError):
        pass
    shown = "empty" if is_missing(cell) else repr(cell)
    raise InputError(f"`{column}` must be a whole number, not {shown}")


def as_level(cell: Any) -> int:
    if not 1 <= (level := whole_number(cell, "level")) <= MAX_LEVEL:
        raise InputError(f"`level` must be from 1 to {MAX_LEVEL}, not {level}")
    return level


def _bounds(codes: Ints) -> tuple[Ints, Ints]:
    """The first and the last position of each run of one code, except -1."""
    firsts = np.flatnonzero((np.diff(codes, prepend=-2) != 0) & (codes >= 0))
    return firsts, np.flatnonzero((np.diff(codes, append=-2) != 0) & (codes >= 0))
