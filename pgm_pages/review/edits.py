"""What a reviewer does to a table of corrections: each edit gives new rows, and can be undone."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

from pgm_pages.documents import fingerprints
from pgm_pages.documents.annotations import PLACES, Annotation, Annotations
from pgm_pages.documents.labels import Category, LabelMatcher
from pgm_pages.documents.table import Documents
from pgm_pages.errors import InputError
from pgm_pages.review.typed_table import Row, TypedTable

_ADDRESS = {"document", "last_page", "fingerprint", *PLACES}


class Edit(NamedTuple):
    before: Sequence[Row]
    after: Sequence[Row]
    concerns: Callable[[Row], bool]
    """Whether a row speaks of the same thing as the edit."""

    def undone(self, rows: Sequence[Row]) -> list[Row]:
        """`rows` without this edit, and with any others that have been made since."""
        old, new = set(map(id, self.before)), set(map(id, self.after))
        added = [row for row in self.after if id(row) not in old]
        same = list(filter(self.concerns, rows)) == list(filter(self.concerns, self.after))
        if not (same and all(row in rows for row in added)):
            raise InputError("That was changed elsewhere since, so it was not undone.")
        kept = list(rows)
        for row in added:
            kept.remove(row)
        for position, row in enumerate(self.before):
            if id(row) not in new:
                kept.insert(position, row)
        return kept


def renamed(table: TypedTable, categories: Sequence[Category], old: Category, new: str) -> Edit:
    """Every label `old`, however it is spelt, becomes `new`."""
    match = LabelMatcher(categories)
    position = match.position(old)

    def has_it(row: Row) -> bool:
        return row.said is not None and match.find(row.said.label) == position

    rows = [row.changed(label=new) if has_it(row) else row for row in table.rows]
    return Edit(table.rows, rows, has_it)


@dataclass(frozen=True)
class DocumentEditor:
    """Edits of the rows that speak of one document."""

    table: TypedTable
    document: Documents
    digest: str
    source: str

    def labelled(self, pages: Collection[int], label: Category) -> Edit:
        """These pages get a label or, with None, lose theirs. A range across them is split."""
        chosen, covered = set(pages), self._covered(self.table.rows, "label")
        last_word = {page: at for at, numbers in covered.items() for page in numbers}
        rows = []
        for at, row in enumerate(self.table.rows):
            if chosen.isdisjoint(numbers := covered.get(at, ())):
                rows.append(row)
                continue
            runs = [list(run) for cut, run in groupby(numbers, chosen.__contains__) if not cut]
            # A part whose pages all have later labels would contradict them.
            parts = [run for run in runs if any(last_word[page] == at for page in run)]
            if "start" in row.cells or not parts:
                rows.append(row.changed(label=None))
            rest = row.changed(start=None, title=None, level=None) if "start" in row.cells else row
            first = "page" if "page" in row.cells else "first_page"
            rows += [rest.changed(**{first: run[0]}, last_page=run[-1]) for run in parts]
        if label is not None:
            if len(chosen) > 1 and "last_page" in self.table.columns:
                rows.append(self._new_row(min(chosen), max(chosen)).changed(label=label))
            else:
                rows = self._filled(rows, sorted(chosen), label=label)
        return self._edit(rows, chosen, "label")

    def marked(self, marks: Mapping[int, Annotation]) -> Edit:
        """Say of some pages whether a section starts there, and its title and level."""
        covered, rows = self._covered(self.table.rows, "start"), list(self.table.rows)
        for page, mark in marks.items():
            cells = {"start": ("no", "yes")[bool(mark.start)], "title": mark.title}
            # Of the rows about a start, the last wins.
            last = max((at for at, pages in covered.items() if page in pages), default=None)
            if last is None:
                rows = self._filled(rows, [page], **cells, level=mark.level)
            elif covered[last] == [page]:
                rows[last] = rows[last].changed(**cells, level=mark.level)
            else:
                rows += self._filled([], [page], **cells, level=mark.level)
        return self._edit(rows, set(marks), "start")

    def _filled(self, rows: list[Row], pages: list[int], **cells: Any) -> list[Row]:
        """The cells go into each page's own row, which is added if there is none."""
        name, rows = fingerprints.name_of(self.document), list(rows)
        own = {
            first: at
            for at, row in enumerate(rows)
            if str(row.cells.get("document", name)).strip() == name
            and (first := str(row.cells.get("page") or row.cells.get("first_page")).strip())
            == str(row.cells.get("last_page", first)).strip()
        }
        for page in pages:
            row = self._new_row(page, page).changed(**cells)
            if (at := own.get(str(page))) is None:
                rows.append(row)
            else:
                rows[at] = rows[at].changed(**cells, fingerprint=row.cells.get("fingerprint"))
        return rows

    def _new_row(self, first: int, last: int) -> Row:
        """In the columns that the table has."""
        name, columns = fingerprints.name_of(self.document), self.table.columns
        ranged = "first_page" in columns and (first != last or "page" not in columns)
        cells = {"document": name, "last_page": last if ranged or first != last else None}
        cells["fingerprint"] = f"{name}#{self.digest}"
        row = Row({}).changed(**{key: cell for key, cell in cells.items() if key in columns})
        return row.changed(**{"first_page" if ranged else "page": first})

    def _covered(self, rows: Sequence[Row], field: str) -> dict[int, list[int]]:
        """The pages of each row, by its position, that gives this document a label or a start."""
        said = {at: r.said for at, r in enumerate(rows) if getattr(r.said, field, None) is not None}
        entries = Annotations(tuple(filter(None, said.values())), self.source)
        pages = {id(e): numbers for e, numbers in entries.placed(self.document, self.digest)}
        return {at: pages[id(entry)] for at, entry in said.items() if id(entry) in pages}

    def _edit(self, rows: list[Row], pages: set[int], field: str) -> Edit:
        def concerns(row: Row) -> bool:
            return not pages.isdisjoint(self._covered([row], field).get(0, ()))

        return Edit(self.table.rows, list(_without_emptied(rows)), concerns)


def _without_emptied(rows: list[Row]) -> Iterator[Row]:
    return (row for row in rows if row.typed or row.cells.keys() - _ADDRESS)
