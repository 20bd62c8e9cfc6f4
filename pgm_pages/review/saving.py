"""Keeping corrections on disk as they are made."""

import codecs
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from pgm_pages._base.atomic import PathLike, writing
from pgm_pages.documents.annotations import Annotations
from pgm_pages.errors import OutputError
from pgm_pages.formats.corrections import read_corrections
from pgm_pages.formats.files import File
from pgm_pages.formats.tables import table_format
from pgm_pages.review.typed_table import Row, TypedTable

COLUMNS = ("document", "page", "label", "fingerprint")

_LOCK_SECONDS = 10
_MARKS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


class CorrectionsFile:
    """A table of corrections, which other tabs and processes may be changing too."""

    _table: TypedTable
    _mark: bytes
    """The byte order mark, if the file has one."""
    _encoding: str

    def __init__(self, path: PathLike) -> None:
        self.path, self._format = Path(path), table_format(path) or ""
        if self._format not in ("csv", "tsv", "jsonl") or self.path.suffix.lower() == ".gz":
            raise OutputError(
                f"corrections are rewritten as they are made, so {path} must be CSV, TSV or JSON "
                "Lines"
            )
        final = self.path.resolve()
        if not os.access(final.parent, os.W_OK):
            raise OutputError(f"cannot write {path}: {final.parent} is missing or read-only")
        self._lock = FileLock(final.with_name(f".{final.name}.lock"), _LOCK_SECONDS)
        self._load()

    @property
    def read_only(self) -> bool:
        """A file is replaced as a whole, which its own permissions would not prevent."""
        return self.path.exists() and not (
            self.path.stat().st_mode & 0o222 and os.access(self.path, os.W_OK)
        )

    def read(self) -> Annotations:
        """What the file holds now."""
        if self._stat() != self._version:
            self._load()
        return self._annotations

    @contextmanager
    def locked(self) -> Iterator[TypedTable]:
        """The current table, which nobody else changes until the block ends."""
        if self.read_only:
            raise OutputError(f"{self.path} is read-only, so nothing changed.")
        try:
            held = self._lock.acquire()
        except OSError as error:
            raise OutputError(f"cannot write {self.path}: {error.strerror or error}") from error
        with held:
            self.read()
            yield self._table

    def write(self, rows: Sequence[Row]) -> Sequence[Row]:
        """Replace the rows, and give them as they were written. Call it inside `locked`."""
        table = self._table.with_rows(rows)
        said = Annotations(tuple(filter(None, (row.said for row in table.rows))), str(self.path))
        try:
            content = self._mark + table.text().encode(self._encoding)
        except UnicodeError as error:
            raise OutputError(f"{self.path} cannot hold those letters: save it as UTF-8") from error
        with writing(self.path) as draft:
            draft.write_bytes(content)
        self._table, self._annotations, self._version = table, said, self._stat()
        return table.rows

    def _load(self) -> None:
        version = self._stat()
        content = File(str(self.path)).read() if version else b""
        mark = next((m for m in (codecs.BOM_UTF8, *_MARKS) if content.startswith(m)), b"")
        encoding = _MARKS.get(mark, "utf-8" if mark else json.detect_encoding(content))
        filled = bool(content[len(mark) :].strip())
        said = read_corrections(self.path) if filled else Annotations(source=str(self.path))
        table = TypedTable.parse(content[len(mark) :].decode(encoding), self._format, self.path)
        if content_type := _other_content(set(table.columns)):
            raise OutputError(
                f"{self.path} holds {content_type}, and is never overwritten: choose another name"
            )
        self._table, self._annotations, self._version = table, said, version
        self._mark, self._encoding = mark, encoding

    def _stat(self) -> tuple[int, ...] | None:
        if not self.path.exists():
            return None
        state = self.path.stat()
        return state.st_ino, state.st_mtime_ns, state.st_size


def _other_content(columns: set[str]) -> str | None:
    if columns & {"text", "counts"}:
        return "pages"
    if columns & {"probability", "min_probability"} and "suggestion" not in columns:
        return "a model's predictions, which are not pins"
    return "an outline" if "level" in columns and "start" not in columns else None
