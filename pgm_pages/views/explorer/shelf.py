"""The documents on show. Volumes are read again when opened, so that any number fit in memory."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import TYPE_CHECKING

import pandas as pd

from pgm_pages.documents.annotations import Annotations
from pgm_pages.documents.table import Documents, PageTable
from pgm_pages.errors import InputError, PgmPagesError, SettingError
from pgm_pages.formats.format import TableFormat
from pgm_pages.formats.volumes import Volume
from pgm_pages.views.explorer.beliefs import Json, summary_of
from pgm_pages.views.explorer.review import OpenDocument

if TYPE_CHECKING:
    from pgm_pages.sequence.classifier import PageClassifier

_KEPT_OPEN = 8


@dataclass
class Entry:
    name: str
    parts: list[Callable[[], pd.DataFrame]] = field(default_factory=list)
    """How to get its pages. A document may go on in another file."""
    volume: Volume | None = None
    summary: Json = field(default_factory=dict)
    problem: str | None = None
    unapplied: Sequence[str] = ()
    """Why some of its corrections were not applied."""


class Shelf:
    """Documents, each with a summary of how certain the model is of it.

    `corrections` are those that the summaries take in. One document that cannot be read or
    labelled does not stop the others: it is listed with its problem.
    """

    def __init__(
        self,
        model: "PageClassifier",
        corrections: Annotations | None = None,
        complete: bool = True,
        max_pages: int | None = None,
    ) -> None:
        self.model, self.complete, self.max_pages = model, complete, max_pages
        self.pages = 0
        self.corrections = corrections or Annotations()
        self.entries: list[Entry] = []
        self._positions: dict[str, int] = {}
        self.open = lru_cache(_KEPT_OPEN)(self._open)

    def add_pages(self, pages: PageTable) -> None:
        documents = Documents.of(pages)
        self._count(len(documents))
        for index, name in enumerate(documents.names):
            self._add(str(name), partial(documents.table.take, documents.select([index]).rows))

    def add_volume(self, volume: Volume, choose: Callable[[pd.DataFrame], pd.DataFrame]) -> None:
        """Add the pages that `choose` makes of each of the volume's tables."""
        try:
            tables = list(volume.tables())
        except InputError as error:
            self.entries.append(Entry(volume.name, problem=str(error)))
            return
        for pages in filter(len, map(choose, tables)):
            if isinstance(volume.format, TableFormat):
                self.add_pages(pages)
            else:
                self._count(len(pages))
                entry = self._add(str(pages["document"].iloc[0]), pages.copy)
                entry.parts[-1], entry.volume = lambda: choose(next(volume.tables())), volume

    @property
    def problems(self) -> list[str]:
        return [entry.problem for entry in self.entries if entry.problem]

    def require_documents(self) -> None:
        """Raise unless at least one document can be shown."""
        if len(self.problems) == len(self.entries):
            raise InputError(next(iter(self.problems), "no page was chosen"))

    def summary(self, index: int) -> Json:
        entry = self.entries[index]
        unlabelled: Json = {"pages": 0, "errors": None, "ribbon": []}
        return {"index": index, "name": entry.name} | (entry.summary or unlabelled)

    def listing(self) -> list[Json]:
        """The summaries, with the most expected errors first and the problems last."""
        summaries = map(self.summary, range(len(self.entries)))
        return sorted(summaries, key=lambda s: 1 if s["errors"] is None else -s["errors"])

    def _count(self, pages: int) -> None:
        self.pages += pages
        if self.max_pages is not None and self.pages > self.max_pages:
            raise SettingError(
                f"a report holds at most {self.max_pages:,} pages: choose fewer documents, or "
                "use `pgm-pages explore`"
            )

    def _add(self, name: str, read: Callable[[], pd.DataFrame]) -> Entry:
        index = self._positions.setdefault(name, len(self.entries))
        if index == len(self.entries):
            self.entries.append(Entry(name))
        else:
            self.open.cache_clear()
        entry = self.entries[index]
        entry.parts.append(read)
        try:
            review = self.open(index).review(self.corrections)
            entry.summary, entry.problem = summary_of(review.posterior), None
            entry.unapplied = review.unapplied
        except PgmPagesError as error:
            entry.summary, entry.problem = {}, str(error)
        return entry

    def _open(self, index: int) -> OpenDocument:
        parts = [read() for read in self.entries[index].parts]
        pages = parts[0] if len(parts) == 1 else pd.concat(parts, ignore_index=True)
        return OpenDocument(self.model, Documents.of(pages), self.complete)
