"""What a person has said of pages: their labels, and the starts and titles of sections."""

import re
from bisect import bisect, bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pgm_pages.documents import fingerprints
from pgm_pages.documents.labels import (
    Category,
    LabelMatcher,
    as_category,
    encode_labels,
    is_missing,
    plain_spelling,
)
from pgm_pages.documents.sections import as_level, as_outline, from_outline, whole_number
from pgm_pages.documents.table import Documents, PageTable
from pgm_pages.errors import InputError, listing

PLACES = ("page", "first_page", "page_id", "printed_page")
"""The columns by which a row may name its pages. The first that it fills in counts."""
STRUCTURE = {"start": "boolean", "title": "str", "level": "Int64"}
"""The columns of a page table that hold its outline, and their types."""
FLAGS = dict.fromkeys(["true", "t", "yes", "y", "x", "1", "wahr", "ja", "vrai", "oui"], True)
FLAGS |= dict.fromkeys(["false", "f", "no", "n", "0", "falsch", "nein", "faux", "non"], False)

_END = re.compile(r"(last|end|to|stop|until)([ _-]?page)?|page[ _-]?(last|end|to|stop)", re.I)


class MisfitError(InputError):
    """One document's annotations do not fit its pages. Other documents are not affected."""


class Annotation(NamedTuple):
    """One statement about the pages from `first` to `last`, or about all if those are None."""

    document: str | None
    """None stands for the only one."""
    first: int | str | None
    last: int | str | None
    label: Any = None
    """A category as it was typed, or likelihoods by category."""
    start: bool | None = None
    title: str | None = None
    level: int | None = None
    by: str = "page"
    """The column in which `first` and `last` are found."""
    digest: str | None = None
    """Of the text that the person saw."""

    @classmethod
    def from_row(cls, cells: Mapping[Any, Any], outline: bool = False) -> "Annotation | None":
        """What a row of a table says, if anything. An outline's row is a start, and no label."""
        row = {name: as_category(cell) for name, cell in cells.items() if not is_missing(cell)}
        if outline and row.keys() & {"title", "level", *PLACES}:
            row |= {"start": True, "label": None}
        if row.get("label") is None and "start" not in row:
            return None
        name = str(row.get("document", "")).strip()
        if "document" in cells and not name:
            raise InputError("it has no `document`")
        recorded, digest = fingerprints.parse(str(row.get("fingerprint"))) or (name, None)
        document = fingerprints.original_name(name, recorded) or None
        by = next((place for place in PLACES if place in row), "page")
        first: int | str
        if by in ("page", "first_page"):
            first = last = whole_number(row.get(by), by)
            if "last_page" in row or by == "first_page":
                last = first if outline else whole_number(row.get("last_page"), "last_page")
            said = cls(document, first, last, row.get("label"), digest=digest)
        else:
            first = str(row[by]).strip()
            said = cls(document, first, first, row.get("label"), by=by, digest=digest)
        if "start" not in row:
            return said
        if (start := FLAGS.get(plain_spelling(row["start"]))) is None:
            raise InputError(f"`start` must be yes or no, not {row['start']!r}")
        title = str(row["title"]) if start and "title" in row else None
        level = as_level(row["level"]) if start and "level" in row else None
        return said._replace(start=start, title=title, level=level)


@dataclass(frozen=True)
class Annotations:
    """Statements in order. On the pages that two share, the later one wins.

    A label that this would take from every one of its pages is a contradiction, and an error.

    >>> said = Annotations((Annotation(None, 1, 3, "Body"), Annotation(None, 2, 2, "plate")))
    >>> said.column(["a", "b", "c", "d"], ["body", "plate"]).tolist()
    ['body', 'plate', 'body', None]
    """

    entries: tuple[Annotation, ...] = ()
    source: str = "the corrections"
    """Where they come from, for messages."""

    @classmethod
    def from_table(cls, table: pd.DataFrame, source: str = "the table of labels") -> "Annotations":
        """From rows of labels and starts or, if there is a `level` and no `start`, an outline.

        An outline gives all the starts of the documents that it names, and no page's label.
        """
        outline = "level" in table and "start" not in table
        if not (set(PLACES) & set(table) and {"label", "start", "level"} & set(table)):
            raise InputError(
                f"{source} needs columns `document`, `page` and `label`; it has {listing(table)}"
            )
        if "last_page" not in table and (end := next(filter(_END.fullmatch, map(str, table)), "")):
            raise InputError(f"{source}: if {end!r} ends a range of pages, rename it `last_page`")
        entries: list[Annotation] = []
        if outline:  # a row that is added without a level has that of the row above
            filled = table.notna().any(axis="columns")
            table = table.assign(level=table["level"].ffill().where(filled))
        rows = table.drop(columns=["text", "counts"], errors="ignore").to_dict("records")
        for number, row in enumerate(rows, 1):
            try:
                entries += filter(None, [Annotation.from_row(row, outline)])
            except InputError as error:
                raise InputError(f"{source}, row {number} below the header: {error}") from None
        if outline:
            # Of several sections on one page, a page table holds the first at the highest level.
            entries = sorted(entries, key=lambda entry: entry.level or np.inf)[::-1]
            names = dict.fromkeys(entry.document for entry in entries)
            entries = [Annotation(name, None, None, start=False) for name in names] + entries
        return cls(tuple(entries), source)

    def __len__(self) -> int:
        return len(self.entries)

    def among(self, documents: Iterable[Any]) -> list[str]:
        """The names of those documents of which something is said."""
        names = (str(as_category(name)).strip() for name in documents)
        return [name for name in names if name in self._by_document or None in self._by_document]

    def labels(
        self, document: Documents, categories: Sequence[Category] = (), digest: str | None = None
    ) -> dict[int, Any]:
        """One document's labels by page, spelt as in `categories` where they match one.

        Raises `MisfitError` if they were made on another text. `digest` saves computing it again.
        """
        find = cache(LabelMatcher(categories).find)
        labels: dict[int, Any] = {}
        for entry, pages in reversed(list(self.placed(document, digest))):
            if (label := entry.label) is None:
                continue
            if not isinstance(label, Mapping) and (position := find(label)) is not None:
                label = categories[position]
            kept = [labels.setdefault(page, label) for page in pages]
            if label not in kept and plain_spelling(label) not in map(plain_spelling, kept):
                raise MisfitError(
                    f"{self._place(document)}, page {pages[0]} has two labels, {label!r} and "
                    f"{kept[0]!r}"
                )
        return dict(sorted(labels.items()))

    def column(self, pages: PageTable, categories: Sequence[Category] = ()) -> pd.Series:
        """The labels beside the rows of a page table, for `evidence=`; None where there is none."""
        documents = Documents.of(pages)
        cells = np.full(len(documents), None, object)
        for document in self._annotated(documents):
            labels = self.labels(document, categories)
            cells[document.rows] = [labels.get(page) for page in document.numbers.tolist()]
        return pd.Series(cells, documents.table.index, object, "label")

    def structure(self, pages: PageTable) -> pd.DataFrame:
        """`start`, `title` and `level` beside the rows of a page table; missing where unknown."""
        documents = Documents.of(pages)
        cells = np.full((len(documents), len(STRUCTURE)), None, object)
        for document in self._annotated(documents):
            row_of = dict(zip(document.numbers.tolist(), document.rows.tolist(), strict=True))
            for entry, numbers in self.placed(document):
                if entry.start is not None:
                    cells[[row_of[page] for page in numbers[1:]]] = False, None, None
                    cells[row_of[numbers[0]]] = entry.start, entry.title, entry.level
        return pd.DataFrame(cells, documents.table.index, list(STRUCTURE)).astype(STRUCTURE)

    def applied(self, pages: pd.DataFrame, categories: Sequence[Category] = ()) -> pd.DataFrame:
        """A page table with all that is said in place of its own cells."""
        own = pages["label"].astype(object) if "label" in pages else None
        given = self.column(pages, categories or ([] if own is None else encode_labels(own)[1]))
        pages = pages.assign(label=given.where(given.notna(), own))
        if self.has_starts:
            said = self.structure(pages)
            kept = pages.reindex(columns=said.columns).astype(object)
            pages[said.columns] = kept.mask(said["start"].notna(), said, axis=0).astype(STRUCTURE)
        return pages

    def outline(self, inferred: pd.DataFrame, pages: PageTable) -> pd.DataFrame:
        """An outline that was inferred from the starts given here, with their titles and levels."""
        documents = Documents.of(pages)
        tables: dict[Any, pd.DataFrame] = dict(iter(inferred.groupby("document", sort=False)))
        for document in self._annotated(documents) if self.has_starts else ():
            said = defaultdict[int, list[dict[str, Any]]](list)
            for entry, numbers in self.placed(document):
                cells = {name: getattr(entry, name) for name in ("title", "level")}
                if entry.start:
                    said[numbers[0]].insert(0, {k: v for k, v in cells.items() if v is not None})
            if (name := document.names[0]) in tables:
                records = tables[name].to_dict("records")
                rows = [row | own for row in records for own in said[row["first_page"]] or [{}]]
                tree = from_outline(pd.DataFrame(rows), int(document.numbers[-1]))
                tables[name] = as_outline(tree, name)
        return pd.concat(tables.values(), ignore_index=True) if tables else inferred

    @cached_property
    def has_starts(self) -> bool:
        return any(entry.start is not None for entry in self.entries)

    def placed(
        self, document: Documents, digest: str | None = None
    ) -> Iterator[tuple[Annotation, list[int]]]:
        """Each statement about one document, with the numbers of its pages."""
        entries = self._by_document.get(fingerprints.name_of(document), [])
        entries = self._by_document.get(None, []) + entries
        recorded = {entry.digest for entry in entries} - {None}
        if recorded and recorded != {digest or fingerprints.digest(document)}:
            raise MisfitError(
                f"{self._place(document)}: its corrections were made on other pages than these. "
                "Use another file for this input or, if they do apply, empty their `fingerprint` "
                "cells."
            )
        numbers, named = document.numbers.tolist(), cache(lambda by: _pages_by_name(document, by))
        for entry in entries:
            first, last = entry.first, entry.last
            if isinstance(first, int) and isinstance(last, int):
                pages = numbers[bisect_left(numbers, first) : bisect(numbers, last)]
                wanted = f"page {first}" if first == last else f"page from {first} to {last}"
                if first < numbers[0] or last > numbers[-1]:
                    pages, wanted = [], f"page {first if first < numbers[0] else last}"
            else:
                pages = numbers if first is None else named(entry.by).get(str(first), [])
                wanted = f"{entry.by} {first!r}"
                if first is not None and len(pages) > 1:
                    problem = f"several pages have the {wanted}; use `page`"
                    raise MisfitError(f"{self._place(document)}: {problem}")
            if not pages:
                raise MisfitError(f"{self._place(document)} has no {wanted}")
            yield entry, pages

    def check_matched(self, documents: Iterable[Any], *, all_read: bool = True) -> list[str]:
        """Given the names of all the input's documents, notices of statements that found none."""
        wanted = set(map(_loosely, self._by_document))
        alike = [
            name for name in documents if None in self._by_document or _loosely(name) in wanted
        ]
        found, slips = set(self.among(alike)), {_loosely(name): name for name in alike}
        self._require_named(len(found))
        absent = [name for name in self._by_document if name is not None and name not in found]
        if not (absent and all_read):
            return [] if self.entries else [f"{self.source} has no labels in it"]
        for name in (name for name in absent if _loosely(name) in slips):
            meant = slips[_loosely(name)]
            raise InputError(f"{self.source} labels {name!r}, but the input has {meant!r}")
        problem = f"{self.source} labels documents that are not in the input: {listing(absent, 5)}"
        if not found:
            raise InputError(
                f"{problem}. A volume is named without its extension, as `pgm-pages pages` shows"
            )
        return [problem]

    @cached_property
    def _by_document(self) -> dict[str | None, list[Annotation]]:
        entries = defaultdict(list)
        for entry in self.entries:
            entries[entry.document].append(entry)
        return dict(entries)

    def _annotated(self, documents: Documents) -> Iterator[Documents]:
        self._require_named(len(documents.names))
        return (documents.select([d]) for d, n in enumerate(documents.names) if self.among([n]))

    def _require_named(self, documents: int) -> None:
        if None in self._by_document and documents > 1:
            raise InputError(f"{self.source} needs a `document` column: there are several")

    def _place(self, document: Documents) -> str:
        return f"{self.source}: document {fingerprints.name_of(document)!r}"


def _loosely(document: object) -> str:
    return plain_spelling(re.sub(r"(?i)\.(pdf|txt|xml|zip)$", "", str(document)))


def _pages_by_name(document: Documents, column: str) -> dict[str, list[int]]:
    pages = defaultdict(list)
    if column in document.table:
        for cell, page in zip(document.column(column), document.numbers.tolist(), strict=True):
            pages[str(as_category(cell)).strip()].append(page)
    return pages
