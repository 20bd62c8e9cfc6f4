"""A table of labels beside the input: one's own, the explorer's, or a filled-in review sheet."""

import warnings
from bisect import bisect, bisect_left
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from pgm_pages._base.atomic import PathLike
from pgm_pages.documents.labels import Category, LabelMatcher, as_category, is_missing
from pgm_pages.documents.table import Documents, PageTable
from pgm_pages.errors import InputError, PgmPagesWarning, listing
from pgm_pages.formats import fingerprints
from pgm_pages.formats.tables import read_table

COLUMNS = ("document", "page", "label", "fingerprint")

Row: TypeAlias = dict[Any, Any]

# The ways in which a row names its pages. The first that it fills in counts.
_PLACES = (("page",), ("first_page", "last_page"), ("page_id",), ("printed_page",))
_NAMES = {"page_id", "printed_page"}


class MisfitError(InputError):
    """One document's corrections do not fit its pages. Other documents are not affected."""


class Corrections:
    """Labels that a person gave. A row without a label says nothing.

    A row names its pages by `page`, by `first_page` and `last_page`, by `page_id` or by
    `printed_page`. A table without a `document` column is for an input of one document.
    """

    def __init__(self, rows: Iterable[Row] = (), source: PathLike = "the corrections") -> None:
        self.source = source
        self.rows = [_with_original_name(row) for row in rows]
        self.labelled = [self._checked(row) for row in self.rows if not is_missing(row["label"])]
        self._by_document: dict[str | None, list[Row]] = defaultdict(list)
        for row in self.labelled:
            self._by_document[_text(row["document"]) if "document" in row else None].append(row)

    def __len__(self) -> int:
        """The number of rows that have a label."""
        return len(self.labelled)

    def among(self, documents: Iterable[Any]) -> list[str]:
        """The names of those documents that have a correction."""
        return [name for name in map(_text, documents) if self._rows_of(name)]

    def of(
        self, document: Documents, categories: Sequence[Category] = (), digest: str | None = None
    ) -> dict[int, Category]:
        """One document's labels by page, spelt as in `categories` where they match one.

        Raises `InputError` if they were made on another text. `digest` saves computing it again.
        """
        name = fingerprints.name_of(document)
        rows = self._rows_of(name)
        recorded = {found[1] for row in rows if (found := _fingerprint_in(row))}
        if recorded and recorded != {digest or fingerprints.digest(document)}:
            raise MisfitError(
                f"{self.source}: the corrections of document {name!r} were made on other pages "
                "than these. Use another file for this input or, if they do apply, empty their "
                "`fingerprint` cells."
            )
        spelt, finder = _speller(categories), _PageFinder(document, self.source)
        labels: dict[int, Category] = {}
        for row in rows:
            label = spelt(row["label"])
            for page in finder.pages(row):
                if labels.setdefault(page, label) != label:
                    raise MisfitError(
                        f"{self.source}: document {name!r}, page {page} has two labels, "
                        f"{labels[page]!r} and {label!r}"
                    )
        return labels

    def column(self, pages: PageTable, categories: Sequence[Category] = ()) -> pd.Series:
        """The labels beside the rows of a page table, for `evidence=`; None where there is none."""
        documents = Documents.of(pages)
        self._require_named(documents.names)
        cells = np.full(len(documents), None, object)
        for index, name in enumerate(documents.names):
            if self.among([name]):
                document = documents.select([index])
                labels = self.of(document, categories)
                cells[document.rows] = [labels.get(page) for page in document.numbers.tolist()]
        return pd.Series(cells, documents.table.index, object, "label")

    def check_matched(self, documents: Iterable[Any], *, all_read: bool = True) -> None:
        """Given the names of the input's documents, speak up about labels that found none."""
        found = set(self.among(documents))
        self._require_named(found)
        if not all_read:
            return
        absent = [name for name in self._by_document if name is not None and name not in found]
        problem = f"{self.source} labels documents that are not in the input: {listing(absent, 5)}"
        if absent and not found:
            raise InputError(
                f"{problem}. A volume is named without its extension, as `pgm-pages pages` shows"
            )
        if absent or not self.labelled:
            message = problem if absent else f"{self.source} has no labels in it"
            warnings.warn(message, PgmPagesWarning, stacklevel=2)

    def changed(self, name: str, digest: str, page: int, label: Category) -> "Corrections":
        """A copy with one page's label set or, with None, removed. Other columns are kept."""
        rows = [dict(row) for row in self.rows]
        own = [row for row in rows if (row["document"], row["page"]) == (name, page)]
        if not own:
            own = [{"document": name, "page": page}]
            rows += own
        for row in own:
            row.update(label=label, fingerprint=f"{name}#{digest}")
        return Corrections(filter(_says_something, rows), self.source)

    def table(self) -> pd.DataFrame:
        names = dict.fromkeys([*COLUMNS, *(name for row in self.rows for name in row)])
        cells = {name: [as_category(row.get(name)) for row in self.rows] for name in names}
        return pd.DataFrame(cells, dtype=object)

    def _rows_of(self, name: str) -> list[Row]:
        return self._by_document.get(name) or self._by_document.get(None, [])

    def _require_named(self, documents: Collection[Any]) -> None:
        if None in self._by_document and len(documents) > 1:
            raise InputError(f"{self.source} needs a `document` column: there are several")

    def _checked(self, row: Row) -> Row:
        if is_missing(row.get("document", "the only one")):
            raise InputError(f"{self.source}: a row labelled {row['label']!r} has no `document`")
        for column in (column for column in _place_of(row) if column not in _NAMES):
            try:
                number = as_category(float(row[column]))
            except (KeyError, TypeError, ValueError):
                number = None
            if not isinstance(number, int):
                document = f"document {row['document']!r}, " if "document" in row else ""
                cell = "empty" if is_missing(row.get(column)) else repr(row[column])
                raise InputError(
                    f"{self.source}: {document}label {row['label']!r}: `{column}` must be a whole "
                    f"number, not {cell}"
                )
            row[column] = number
        return row


def read_corrections(labels: PathLike | pd.DataFrame) -> Corrections:
    """Read a table of labels: the explorer's, a filled-in review sheet, or one's own."""
    known = {*COLUMNS, *(column for place in _PLACES for column in place)}
    source: PathLike
    if isinstance(labels, pd.DataFrame):
        table, source = labels, "the table of labels"
    else:
        table, source = read_table(labels, known), labels
    if "label" not in table or not any(set(place) <= set(table) for place in _PLACES):
        raise InputError(
            f"{source} needs the columns `document`, `page` and `label`; it has {listing(table)}"
        )
    return Corrections(
        table.drop(columns=["text", "counts"], errors="ignore").to_dict("records"), source
    )


def relabelled(pages: pd.DataFrame, given: pd.Series) -> pd.DataFrame:
    """The pages with the `given` labels in place of their own, wherever there is one."""
    own = pages["label"].astype(object) if "label" in pages else None
    return pages.assign(label=given.where(given.notna(), own))


class _PageFinder:
    """Finds the pages of one document that a row names."""

    def __init__(self, document: Documents, source: PathLike) -> None:
        self.document, self.numbers = document, document.numbers.tolist()
        self.where = f"{source}: document {fingerprints.name_of(document)!r}"
        self._by_name: dict[str, dict[str, list[int]]] = {}

    def pages(self, row: Row) -> list[int]:
        place = _place_of(row)
        first, last = row[place[0]], row[place[-1]]
        if place[0] in _NAMES:
            found, wanted = self._named(place[0]).get(_text(first), []), f"{place[0]} {first!r}"
            if len(found) > 1:
                raise MisfitError(f"{self.where}: several pages have the {wanted}; use `page`")
        else:
            found = self.numbers[bisect_left(self.numbers, first) : bisect(self.numbers, last)]
            wanted = f"page {first}" if first == last else f"page from {first} to {last}"
        if not found:
            raise MisfitError(f"{self.where} has no {wanted}")
        return found

    def _named(self, column: str) -> dict[str, list[int]]:
        if column not in self._by_name:
            self._by_name[column] = defaultdict(list)
            if column in self.document.table:
                for cell, page in zip(self.document.column(column), self.numbers, strict=True):
                    self._by_name[column][_text(cell)].append(page)
        return self._by_name[column]


def _place_of(row: Row) -> tuple[str, ...]:
    filled = (place for place in _PLACES if not is_missing(row.get(place[0])))
    return next(filled, _PLACES[0])


def _text(cell: Any) -> str:
    return str(as_category(cell)).strip()


def _with_original_name(row: Row) -> Row:
    found = _fingerprint_in(row)
    if found is None or is_missing(row.get("document")):
        return row
    return row | {"document": fingerprints.original_name(_text(row["document"]), found[0])}


def _fingerprint_in(row: Row) -> tuple[str, str] | None:
    cell = row.get("fingerprint")
    return fingerprints.parse(cell) if isinstance(cell, str) else None


def _says_something(row: Row) -> bool:
    keys = ("document", "page", "fingerprint")
    return not all(is_missing(cell) for name, cell in row.items() if name not in keys)


def _speller(categories: Sequence[Category]) -> Callable[[Any], Category]:
    """Find the category that a person meant, whatever its case and spacing.

    >>> spelt = _speller(["title_page", "01", "a", "A"])
    >>> spelt("Title  Page"), spelt(1), spelt("A"), spelt("other")
    ('title_page', '01', 'A', 'other')
    """
    exact = LabelMatcher(categories).find
    alike = defaultdict(list)
    for category in categories:
        alike[_plain(category)].append(category)

    def spelt(label: Any) -> Category:
        if (position := exact(label)) is not None:
            return categories[position]
        meant = alike.get(_plain(label), [])
        return meant[0] if len(meant) == 1 else as_category(label)

    return spelt


def _plain(label: Any) -> str:
    words = " ".join(str(as_category(label)).casefold().replace("_", " ").split())
    return words.lstrip("0") if words.isdigit() else words
