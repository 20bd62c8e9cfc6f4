"""The corrections table: `document`, `page`, `label` and, optionally, `fingerprint`."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from filelock import FileLock

from pgm_pages.atomic import PathLike
from pgm_pages.errors import InputError, OutputError
from pgm_pages.formats.tables import read_table, table_format, write_table
from pgm_pages.pages import (
    Category,
    Documents,
    PageTable,
    as_category,
    category_positions,
    is_missing,
)
from pgm_pages.review import fingerprints

COLUMNS = ("document", "page", "label", "fingerprint")

Row: TypeAlias = dict[Any, Any]

_LOCK_SECONDS = 10


class Corrections:
    """Labels that a person gave. A row without a label says nothing."""

    def __init__(self, rows: Iterable[Row] = (), source: PathLike = "the corrections") -> None:
        self.source = source
        self.rows = [self._with_original_name(row) for row in rows]
        self.labelled = [self._checked(row) for row in self.rows if not is_missing(row["label"])]
        self._by_document: dict[str, list[Row]] = defaultdict(list)
        for row in self.labelled:
            self._by_document[row["document"]].append(row)

    def __len__(self) -> int:
        """The number of rows that have a label."""
        return len(self.labelled)

    @property
    def documents(self) -> list[str]:
        """The names of the documents that have a correction."""
        return list(self._by_document)

    def of(
        self, document: Documents, categories: Sequence[Category] = (), digest: str | None = None
    ) -> dict[int, Category]:
        """One document's labels by page, spelt as in `categories` where they match one.

        Raises `InputError` if they were made on another text. `digest` saves computing it again.
        """
        name = fingerprints.name_of(document)
        rows = self._by_document.get(name, [])
        recorded = {found[1] for row in rows if (found := _fingerprint_in(row))}
        if recorded and recorded != {digest or fingerprints.digest(document)}:
            raise InputError(
                f"{self.source}: the corrections of document {name!r} were made on other pages "
                "than these. Use another file for this input or, if they do apply, empty their "
                "`fingerprint` cells."
            )
        spelt, pages = _speller(categories), set(document.numbers.tolist())
        labels: dict[int, Category] = {}
        for row in rows:
            page, label = row["page"], spelt(row["label"])
            if page not in pages:
                raise InputError(f"{self.source}: document {name!r} has no page {page}")
            if labels.setdefault(page, label) != label:
                raise InputError(
                    f"{self.source}: document {name!r}, page {page} has two labels, "
                    f"{labels[page]!r} and {label!r}"
                )
        return labels

    def column(self, pages: PageTable, categories: Sequence[Category] = ()) -> pd.Series:
        """The labels beside the rows of a page table, for `evidence=`; None where there is none."""
        documents = Documents.of(pages)
        cells = np.full(len(documents), None, object)
        for index, name in enumerate(documents.names):
            if str(name).strip() in self._by_document:
                document = documents.select([index])
                labels = self.of(document, categories)
                cells[document.rows] = [labels.get(page) for page in document.numbers.tolist()]
        return pd.Series(cells, documents.table.index, object, "label")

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

    def _with_original_name(self, row: Row) -> Row:
        found = _fingerprint_in(row)
        if found is None or is_missing(row["document"]):
            return row
        return row | {"document": fingerprints.original_name(row["document"], found[0])}

    def _checked(self, row: Row) -> Row:
        if is_missing(row["document"]):
            raise InputError(f"{self.source}: a row labelled {row['label']!r} has no `document`")
        try:
            page = as_category(float(row["page"]))
        except (TypeError, ValueError):
            page = None
        if not isinstance(page, int):
            raise InputError(
                f"{self.source}: document {row['document']!r}, label {row['label']!r}: `page` "
                f"must be a whole number, not {row['page']!r}"
            )
        row["page"] = page
        return row


def read_corrections(path: PathLike) -> Corrections:
    """Read a table of labels: the explorer's, a filled-in review sheet, or one's own."""
    table = read_table(path, COLUMNS, required=COLUMNS[:3])
    if others := set(table.columns) - set(COLUMNS):
        # Named columns are read as typed, so a note of "1.50" is not written back as 1.5.
        table = read_table(path, {*COLUMNS, *others})
    return Corrections(table.to_dict("records"), path)


class CorrectionsFile:
    """A corrections table on disk, which other tabs and processes may be changing too."""

    def __init__(self, path: PathLike) -> None:
        if table_format(path) not in ("csv", "tsv", "jsonl"):
            raise OutputError(
                f"corrections are rewritten as they are made, so {path} must be CSV, TSV or JSON "
                "Lines"
            )
        self.path = Path(path)
        self._version: tuple[int, ...] | None = None
        self._content = Corrections(source=path)
        folder = self.path.resolve().parent
        if not os.access(folder, os.W_OK):
            raise OutputError(f"cannot write {path}: {folder} is missing or read-only")
        self._lock = FileLock(folder / f".{self.path.resolve().name}.lock", _LOCK_SECONDS)
        if any({"text", "counts"} & set(row) for row in self.read().rows):
            raise OutputError(f"{path} holds pages, and is never overwritten: choose another name")

    def read(self) -> Corrections:
        """What the file holds now."""
        version = self._stat()
        if version != self._version:
            empty = version is None or not version[-1]
            self._content = Corrections(source=self.path) if empty else read_corrections(self.path)
            self._version = version
        return self._content

    @contextmanager
    def locked(self) -> Iterator[Corrections]:
        """The current corrections, which nobody else changes until the block ends."""
        try:
            held = self._lock.acquire()
        except OSError as error:
            raise OutputError(f"cannot write {self.path}: {error.strerror or error}") from error
        with held:
            yield self.read()

    def write(self, corrections: Corrections) -> None:
        """Replace the file. Call it inside `locked`."""
        write_table(corrections.table(), self.path)
        self._content, self._version = corrections, self._stat()

    def _stat(self) -> tuple[int, ...] | None:
        if not self.path.exists():
            return None
        state = self.path.stat()
        return state.st_ino, state.st_mtime_ns, state.st_size


def _fingerprint_in(row: Row) -> tuple[str, str] | None:
    cell = row.get("fingerprint")
    return fingerprints.parse(cell) if isinstance(cell, str) else None


def _says_something(row: Row) -> bool:
    keys = ("document", "page", "fingerprint")
    return not all(is_missing(cell) for name, cell in row.items() if name not in keys)


def _speller(categories: Sequence[Category]) -> Callable[[Any], Category]:
    """Find the category that a person meant, whatever its case and spacing.

    >>> spelt = _speller(["title page", "01", "a", "A"])
    >>> spelt("Title  Page"), spelt(1), spelt("A"), spelt("other")
    ('title page', '01', 'A', 'other')
    """
    exact = category_positions(categories)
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
    words = " ".join(str(as_category(label)).casefold().split())
    return words.lstrip("0") if words.isdigit() else words
