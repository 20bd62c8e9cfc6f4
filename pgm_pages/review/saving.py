"""Keeping corrections on disk as they are made."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock

from pgm_pages._base.atomic import PathLike
from pgm_pages.documents.annotations import Annotation, Annotations
from pgm_pages.documents.labels import Category, is_missing
from pgm_pages.errors import OutputError
from pgm_pages.formats.tables import read_table, table_format, write_table

COLUMNS = ("document", "page", "label", "fingerprint")

_LOCK_SECONDS = 10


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
        self._content = Annotations(source=str(path))
        folder = self.path.resolve().parent
        if not os.access(folder, os.W_OK):
            raise OutputError(f"cannot write {path}: {folder} is missing or read-only")
        self._lock = FileLock(folder / f".{self.path.resolve().name}.lock", _LOCK_SECONDS)
        if {"text", "counts"} & set(self._as_typed()):
            raise OutputError(f"{path} holds pages, and is never overwritten: choose another name")

    def read(self) -> Annotations:
        """What the file holds now."""
        version = self._stat()
        if version != self._version:
            self._content = Annotations.from_table(self._as_typed(), str(self.path))
            self._version = version
        return self._content

    @contextmanager
    def locked(self) -> Iterator[Annotations]:
        """The current corrections, which nobody else changes until the block ends."""
        try:
            held = self._lock.acquire()
        except OSError as error:
            raise OutputError(f"cannot write {self.path}: {error.strerror or error}") from error
        with held:
            yield self.read()

    def change(self, name: str, digest: str, page: int, label: Category) -> None:
        """Set one page's label or, with None, remove it. Call it inside `locked`."""
        rows: list[dict[Any, Any]] = self._as_typed().to_dict("records")
        places = (
            Annotation.from_row(row | {"label": "any"})
            if not is_missing(row["page"]) and not is_missing(row["document"])
            else None
            for row in rows
        )
        own = [row for row, at in zip(rows, places, strict=True) if at and at[:2] == (name, page)]
        if not own:
            rows += (own := [{"document": name, "page": page}])
        for row in own:
            row.update(document=name, label=label, fingerprint=f"{name}#{digest}")
        names = dict.fromkeys([*COLUMNS, *(column for row in rows for column in row)])
        table = pd.DataFrame(rows, columns=list(names), dtype=object)
        says_something = table.drop(columns=["document", "page", "fingerprint"]).notna().any(axis=1)
        write_table(table[says_something], self.path)
        self._version = ()

    def _as_typed(self) -> pd.DataFrame:
        if not (self.path.exists() and self.path.stat().st_size):
            return pd.DataFrame(columns=list(COLUMNS))
        table = read_table(self.path, COLUMNS, required=COLUMNS[:3])
        if others := set(table.columns) - set(COLUMNS):
            # Named columns are read as typed, so a note of "1.50" is not written back as 1.5.
            table = read_table(self.path, {*COLUMNS, *others})
        return table

    def _stat(self) -> tuple[int, ...] | None:
        if not self.path.exists():
            return None
        state = self.path.stat()
        return state.st_ino, state.st_mtime_ns, state.st_size
