"""`Workspace`: some inputs, a model or none, and what a person has said of the pages."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from threading import Lock
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

from pgm_pages.documents.annotations import Annotations
from pgm_pages.documents.labels import Category
from pgm_pages.documents.selection import Selection, splits_documents
from pgm_pages.documents.table import Documents, PageTable
from pgm_pages.errors import InputError, PgmPagesError, SettingError
from pgm_pages.formats.format import TableFormat
from pgm_pages.formats.volumes import Volume
from pgm_pages.review.results import OpenDocument, Result

if TYPE_CHECKING:
    from pgm_pages.sequence.classifier import PageClassifier

Where = Sequence[str] | Selection | None

_KEPT_OPEN = 8
_KEPT_PAGES = 20_000


@dataclass(frozen=True, eq=False)
class Document:
    """Where a document's pages are. A volume's are read again when needed, to save memory."""

    name: str
    size: int = 0
    parts: tuple[Callable[[], pd.DataFrame], ...] = ()
    """A document may go on in another file."""
    volume: Volume | None = None
    stamp: tuple[tuple[int, int], ...] = ()
    """The size and the time of each of the volume's files, when it was added."""
    problem: str | None = None
    """Why it could not be read."""
    notices: tuple[str, ...] = ()
    """What its reader had to say."""

    def require_unchanged(self) -> None:
        if self.problem:
            raise InputError(self.problem)
        if self.volume is not None and stamp_of(self.volume) != self.stamp:
            raise InputError(
                f"{self.volume.sources[0]} has been changed or moved since it was read: start again"
            )

    def pages(self) -> Documents:
        self.require_unchanged()
        parts = [read() for read in self.parts]
        return Documents.of(parts[0] if len(parts) == 1 else pd.concat(parts, ignore_index=True))


class Failure(NamedTuple):
    document: str
    problem: str


class Workspace:
    """Documents to label. One that cannot be read or labelled does not stop the others.

    Parameters
    ----------
    model : PageClassifier, optional
        Without one, only the annotated pages have a label.
    annotations : Annotations, optional
        Evidence. Like `model`, it may be replaced at any time.
    complete : bool
        False if the documents are excerpts.

    Attributes
    ----------
    documents : list of Document
    categories : list
        The labels that annotations may give: at first, the model's.

    Examples
    --------
    >>> from pgm_pages.datasets import demo, demo_model
    >>> workspace = Workspace(demo_model())
    >>> workspace.add_pages(demo(), where=["split=test"])
    [0, 1, 2]
    >>> workspace.result(2).table()["label"].tolist()[:2]
    ['contents', 'editorial']
    """

    def __init__(
        self,
        model: "PageClassifier | None" = None,
        annotations: Annotations | None = None,
        complete: bool = True,
    ) -> None:
        self.model, self.complete = model, complete
        self.annotations = Annotations() if annotations is None else annotations
        self.categories: list[Category] = [] if model is None else model.grammar_.categories
        self.documents: list[Document] = []
        self._positions: dict[str, int] = {}
        self._opened = lru_cache(_KEPT_OPEN)(self._open)
        self._kept: dict[Document, Documents] = {}
        self._keeping = Lock()

    def add_pages(self, pages: PageTable, where: Where = None) -> list[int]:
        """Add a page table's documents that meet the conditions, and give their positions."""
        table = whole_documents(Documents.of(pages).table, where)
        if where and not len(table):
            return []
        documents = Documents.of(table)
        rows = (documents.select([index]).rows for index in range(len(documents.names)))
        return [
            self._add(Document(str(name).strip(), len(own), (partial(table.take, own),)))
            for name, own in zip(documents.names, rows, strict=True)
        ]

    def add_volumes(self, volumes: Iterable[Volume], where: Where = None) -> Iterator[int]:
        """Add volumes one by one. Each position is given while that document is still at hand."""
        for volume in volumes:
            stamp, notices = stamp_of(volume), list[str]()
            try:
                tables = list(volume.tables(notify=notices.extend))
            except InputError as error:
                self.documents.append(Document(volume.name, problem=str(error)))
                yield len(self.documents) - 1
                continue
            for table in tables:
                if isinstance(volume.format, TableFormat) or table["document"].nunique() > 1:
                    yield from self.add_pages(table, where)
                elif len(whole_documents(table, where)):
                    name, read = (
                        str(table["document"].iloc[0]).strip(),
                        partial(_only_table, volume),
                    )
                    document = Document(name, len(table), (read,), volume, stamp, None, (*notices,))
                    self._keep(document, Documents.of(table))
                    yield self._add(document)

    def pages(self, index: int) -> Documents:
        return self._read(self.documents[index])

    def open(self, index: int, model: "PageClassifier | None" = None) -> OpenDocument:
        """A document as the model reads it, or as another model does."""
        return self._opened(self.documents[index], self.model if model is None else model)

    def result(self, index: int, weight: float | None = None) -> Result:
        """One document's labels and notices, at another evidence weight if one is given."""
        return self.open(index).result(self.annotations, self.categories, weight)

    def results(self, weight: float | None = None) -> Iterator[Result | Failure]:
        """Each document's result, or why it has none."""
        for index, document in enumerate(self.documents):
            try:
                document.require_unchanged()
                yield self.result(index, weight)
            except SettingError:
                raise
            except PgmPagesError as error:
                yield Failure(document.name, str(error))

    def _add(self, document: Document) -> int:
        index = self._positions.setdefault(document.name, len(self.documents))
        if index == len(self.documents):
            self.documents.append(document)
        else:
            earlier = self.documents[index]
            size, parts = earlier.size + document.size, earlier.parts + document.parts
            self.documents[index] = Document(document.name, size, parts)
        return index

    def _read(self, document: Document) -> Documents:
        return self._kept.get(document) or self._keep(document, document.pages())

    def _keep(self, document: Document, pages: Documents) -> Documents:
        with self._keeping:
            self._kept[document] = pages
            excess = sum(kept.size for kept in self._kept) - max(_KEPT_PAGES, document.size)
            while excess > 0:
                oldest = next(iter(self._kept))
                excess -= len(self._kept.pop(oldest))
        return pages

    def _open(self, document: Document, model: "PageClassifier | None") -> OpenDocument:
        return OpenDocument(model, self._read(document), self.complete, document.notices)


def _only_table(volume: Volume) -> pd.DataFrame:
    return next(volume.tables(notify=lambda already_told: None))


def stamp_of(volume: Volume) -> tuple[tuple[int, int], ...]:
    with suppress(OSError):
        states = [path.stat() for path in dict.fromkeys(file.on_disk for file in volume.sources)]
        return tuple((state.st_size, state.st_mtime_ns) for state in states)
    return ()


def whole_documents(table: pd.DataFrame, where: Where) -> pd.DataFrame:
    """The documents that meet the conditions. A correction is tied to all of a document's pages."""
    kept = (where if isinstance(where, Selection) else Selection(where)).rows(table)
    if splits_documents(kept, table):
        raise SettingError("here --where must choose whole documents, not some of their pages")
    return kept
