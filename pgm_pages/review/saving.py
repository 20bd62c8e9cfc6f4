"""Keeping corrections on disk as they are made."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from pgm_pages._base.atomic import PathLike
from pgm_pages.errors import OutputError
from pgm_pages.formats.corrections import COLUMNS, Corrections
from pgm_pages.formats.tables import read_table, table_format, write_table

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
            self._content = Corrections(source=self.path) if empty else self._as_typed()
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

    def _as_typed(self) -> Corrections:
        table = read_table(self.path, COLUMNS, required=COLUMNS[:3])
        if others := set(table.columns) - set(COLUMNS):
            # Named columns are read as typed, so a note of "1.50" is not written back as 1.5.
            table = read_table(self.path, {*COLUMNS, *others})
        return Corrections(table.to_dict("records"), self.path)

    def _stat(self) -> tuple[int, ...] | None:
        if not self.path.exists():
            return None
        state = self.path.stat()
        return state.st_ino, state.st_mtime_ns, state.st_size
