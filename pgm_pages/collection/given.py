"""Labels given in a table beside the input, applied to its pages a batch at a time."""

import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from pgm_pages.atomic import PathLike
from pgm_pages.errors import InputError, PgmPagesWarning, listing
from pgm_pages.formats.labels import LabelTable
from pgm_pages.formats.tables import read_table
from pgm_pages.pages import Category
from pgm_pages.review.corrections import COLUMNS, Corrections


class MisfitError(InputError):
    """One document's corrections do not fit its pages. Other documents are not affected."""


class GivenLabels:
    """Corrections by `document` and `page`, or a table that names its pages in another way."""

    def __init__(self, path: PathLike) -> None:
        table = read_table(path, COLUMNS)
        self.path = path
        self._table = (
            Corrections(table.to_dict("records"), path)
            if {"document", "page", "label"} <= set(table)
            else LabelTable.read(path)
        )
        self._documents = self._table.documents if isinstance(self._table, Corrections) else []
        self._names = set(self._documents)

    def beside(
        self, pages: pd.DataFrame, categories: Sequence[Category]
    ) -> tuple[pd.Series, list[Any]]:
        """A label or nothing for each row, and what was matched, for `check_matched`."""
        if isinstance(self._table, LabelTable):
            labelled, rows = self._table.apply(pages.assign(label=None))
            return labelled["label"].astype(object), rows.tolist()
        names = [name for name in pages["document"].unique() if name in self._names]
        if not names:
            return pd.Series(None, pages.index, object), []
        try:
            return self._table.column(pages, categories), names
        except InputError as error:
            raise MisfitError(str(error)) from error

    def check_documents(self, count: int) -> None:
        """A table that names no document has been applied to each of them."""
        if count > 1 and isinstance(self._table, LabelTable) and "document" not in self._table.rows:
            raise InputError(f"{self.path} needs a `document` column: there are several")

    def check_matched(self, matched: Iterable[list[Any]]) -> None:
        """Once all is read, speak up about labels that found no page."""
        if isinstance(self._table, LabelTable):
            self._table.require_matched(matched)
            return
        found = {name for names in matched for name in names}
        absent = [name for name in self._documents if name not in found]
        problem = f"{self.path} labels documents that are not in the input: {listing(absent, 5)}"
        if absent and not found:
            raise InputError(f"{problem}. `pgm-pages pages` shows how documents are named")
        if absent or not found:
            message = problem if absent else f"{self.path} has no labels in it"
            warnings.warn(message, PgmPagesWarning, stacklevel=2)
