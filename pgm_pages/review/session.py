"""`Session`: a workspace under review, whose every edit is saved at once and can be undone."""

from collections import defaultdict
from collections.abc import Callable, Collection
from itertools import count
from threading import RLock
from typing import Any

from pgm_pages.documents.annotations import Annotation, Annotations
from pgm_pages.documents.labels import Category, LabelMatcher
from pgm_pages.documents.sections import MAX_LEVEL
from pgm_pages.errors import ImpossibleEvidenceError, InputError, PgmPagesError
from pgm_pages.formats.tables.columns import as_label
from pgm_pages.review.edits import DocumentEditor, Edit, renamed
from pgm_pages.review.results import OpenDocument
from pgm_pages.review.saving import CorrectionsFile
from pgm_pages.review.summaries import Summary
from pgm_pages.review.typed_table import TypedTable
from pgm_pages.review.workspace import Workspace

MAX_CATEGORIES = 100
MAX_NAME = 60
MAX_TITLE = 500
MAX_UNDO = 1000


class Session:
    """Hold `lock` while using it from more than one thread.

    While it is `learning`, any label in the file is a category; otherwise only the model's are.
    An edit returns a number for `undo`, or None if it changed nothing.
    """

    def __init__(self, workspace: Workspace, file: CorrectionsFile, learning: bool = False) -> None:
        self.workspace, self.file, self.learning = workspace, file, learning
        self.base = workspace.model
        """The model that the session began with."""
        self.lock = RLock()
        self.summaries: dict[int, Summary] = {}
        self.revision = 0
        self.revised: dict[int, int] = {}
        """The `revision` at which each summary was made."""
        self._fixed = list(workspace.categories)
        self._own: list[Category] = []
        self._said: dict[str | None, list[Annotation]] = {}
        self._undoing: dict[int, tuple[Edit, list[Category], list[Category]]] = {}
        self._numbers = count(1)
        self._take(file.read())

    def refresh(self) -> None:
        """Take in whatever has been written to the file, here or elsewhere."""
        if (annotations := self.file.read()) is not self.workspace.annotations:
            self._take(annotations)

    def summarise(self, index: int, opened: OpenDocument | None = None) -> Summary:
        workspace = self.workspace
        try:
            opened = opened or workspace.open(index)
            summary = Summary.of(opened.result(workspace.annotations, workspace.categories))
        except PgmPagesError as error:
            summary = Summary.failure(str(error))
        self.revision += 1
        self.summaries[index], self.revised[index] = summary, self.revision
        return summary

    def learn(self) -> None:
        """From now on, take any label for a category."""
        self.learning = True
        self._take(self.file.read())

    def pin(self, index: int, pages: Collection[int], label: Category) -> int | None:
        """Label some consecutive pages or, with None, remove their pins.

        A label that the grammar or another pin rules out raises, and changes nothing.
        """

        def edit(table: TypedTable) -> Edit | None:
            opened, pins = self.workspace.open(index), self.workspace.result(index).pins
            editor = self._editor(table, index)
            if label is None:
                return editor.labelled([page for page in pages if page in pins], None)
            if all(pins.get(page) == label for page in pages):
                return None
            if reason := opened.obstacle(pins, dict.fromkeys(pages, label)):
                span = (
                    f"Pages {min(pages)}–{max(pages)}" if len(pages) > 1 else f"Page {min(pages)}"
                )
                raise ImpossibleEvidenceError(
                    f"{span} cannot be {label}, so nothing changed: {reason}"
                )
            return editor.labelled(pages, label)

        return self._apply(edit)

    def mark(self, index: int, page: int, start: bool, **given: Any) -> int | None:
        """Say whether a section starts on a page. A `title` or `level` not given stays as it is."""
        if not 1 <= given.get("level", 1) <= MAX_LEVEL:
            raise InputError(f"A level must be from 1 to {MAX_LEVEL}.")
        if "title" in given:
            given["title"] = " ".join(given["title"].split())[:MAX_TITLE] or None
        return self._marked(index, [page], start, given)

    def cut(self, index: int, page: int) -> int | None:
        """Take a document for a stack of them, of which one starts on this page."""
        first = int(self.workspace.pages(index).numbers[0])
        return self._marked(index, [first, page], True, {"level": 1})

    def add_category(self, name: str) -> Category:
        category, categories = _checked(name), self.workspace.categories
        if (same := LabelMatcher(categories).find(category)) is not None:
            raise InputError(f"There is already a category {categories[same]}.")
        if len(categories) >= MAX_CATEGORIES:
            raise InputError(f"The limit is {MAX_CATEGORIES} categories.")
        self._own.append(category)
        self.learn()
        return category

    def rename_category(self, old: Category, name: str) -> int | None:
        """Rename a category in every row of the file. Another category's name merges the two."""
        if old not in self._own:
            raise InputError(f"{old} belongs to the model that you started from, and stays.")
        categories = self.workspace.categories
        others = [category for category in categories if category != old]
        same = LabelMatcher(others).find(new := _checked(name))
        new = new if same is None else others[same]
        own = [new if own == old else own for own in self._own if own != old or same is None]
        return self._apply(lambda table: renamed(table, categories, old, str(new)), own)

    def undo(self, number: int) -> None:
        if number not in self._undoing:
            raise InputError("That can no longer be undone.")
        edit, before, after = self._undoing[number]
        with self.file.locked() as table:
            self.file.write(edit.undone(table.rows))
        del self._undoing[number]
        if before != after:
            self._own = [*before, *(own for own in self._own if own not in [*before, *after])]
        self.refresh()

    def _marked(
        self, index: int, pages: list[int], start: bool, given: dict[str, Any]
    ) -> int | None:
        def edit(table: TypedTable) -> Edit:
            marks = self.workspace.result(index).marks if start else {}
            blank = Annotation(None, None, None)
            said = {page: marks.get(page, blank)._replace(start=start, **given) for page in pages}
            return self._editor(table, index).marked(said)

        return self._apply(edit)

    def _apply(
        self, change: Callable[[TypedTable], Edit | None], own: list[Category] | None = None
    ) -> int | None:
        with self.file.locked() as table:
            self.refresh()
            edit, before = change(table), list(self._own)
            if edit is None or (list(edit.before) == list(edit.after) and own in (None, before)):
                return None
            edit = edit._replace(after=self.file.write(edit.after))
        self._own = list(before if own is None else own)
        self._undoing[number := next(self._numbers)] = edit, before, list(self._own)
        self._undoing.pop(number - MAX_UNDO, None)
        self.refresh()
        return number

    def _editor(self, table: TypedTable, index: int) -> DocumentEditor:
        opened = self.workspace.open(index)
        if "document" not in table.columns and len(self.workspace.documents) > 1:
            raise InputError(f"{self.file.path} needs a `document` column: there are several")
        return DocumentEditor(table, opened.pages, opened.digest, str(self.file.path))

    def _take(self, annotations: Annotations) -> None:
        said: dict[str | None, list[Annotation]] = defaultdict(list)
        for entry in annotations.entries:
            said[entry.document].append(entry)
        if self.learning:
            for label in dict.fromkeys(entry.label for entry in annotations.entries):
                if label is not None and LabelMatcher(self._fixed + self._own).find(label) is None:
                    self._own.append(label)
        workspace, before, self._said = self.workspace, self._said, said
        workspace.annotations, workspace.categories = annotations, self._fixed + self._own
        self.revision += 1
        changed = {name for name in {*said, *before} if said.get(name) != before.get(name)}
        for index, summary in list(self.summaries.items()):
            if summary.unapplied or changed & {None, workspace.documents[index].name}:
                self.summarise(index)


def _checked(name: str) -> Category:
    name = " ".join(name.split())
    if not (0 < len(name) <= MAX_NAME and name.isprintable()):
        raise InputError(f"A category needs a name, of at most {MAX_NAME} characters.")
    category: Category = as_label(name)
    return category
