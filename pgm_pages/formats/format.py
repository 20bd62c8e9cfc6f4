"""What a format is: how it is recognised, what its reader returns and what its writer is given."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

import pyarrow as pa

from pgm_pages.documents.labels import Category
from pgm_pages.documents.sections import Section
from pgm_pages.errors import InputError
from pgm_pages.formats.files import File

RUNS_HEADING, OUTLINE_HEADING = "Page labels", "Outline"
"""What the sections of a copy stand under, beside a structure that stays."""
UNNUMBERED = {"", "-", "uncounted"}
"""What files give as the number of a page that has none."""

_HEAD, _LONGEST_PROLOGUE = 2**12, 2**17
_ROOT = re.compile(
    r"(?:\s+|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*(?:\[.*?\]\s*)?>)*+<(?:[\w.-]+:)?([\w.-]+)[\s/>]",
    re.S | re.I,
)
_WRAPPERS = ("", "html", "oai-pmh")


class Head(NamedTuple):
    """The first few kilobytes of a file, from which its format is told."""

    content: bytes
    text: str
    root: str
    """The name of the root element in lower case, or '' if there is none."""
    suffix: str

    @classmethod
    def of(cls, file: File, size: int = _HEAD) -> "Head":
        content = file.head(size)
        text = content.decode(json.detect_encoding(content), "ignore").lstrip(" \t\r\n")
        root = match[1].lower() if (match := _ROOT.match(text)) else ""
        if text.startswith("<") and root in _WRAPPERS and len(content) == _HEAD:
            return cls.of(file, _LONGEST_PROLOGUE)
        return cls(content, text, root, file.suffix)

    @property
    def is_json(self) -> bool:
        return bool(re.match(r'(\[\s*)?\{\s*"[^"\n]*"\s*:', self.text))

    @property
    def is_json_document(self) -> bool:
        """JSON, and not the rows of a page table."""
        return self.is_json and not re.search(r'(?i)"(text|counts)"\s*:', self.text.split("{")[1])


def rooted(*names: str) -> Callable[[Head], bool]:
    """Recognises XML by the name of its root element."""
    return partial(_has_root, names)


def _has_root(names: Collection[str], head: Head) -> bool:
    return head.root in names


class Page(NamedTuple):
    text: str | None
    label: str | None = None
    printed_page: str | None = None
    page_id: str | None = None
    counts: dict[str, int] | None = None
    start: bool | None = None
    """Only where a file marks starts and has no outline."""


class ParsedVolume(NamedTuple):
    pages: list[Page]
    numbers: Sequence[int] | None = None
    """Each page's `page`, where the file gives it; otherwise they count from 1."""
    outline: Sequence[Section] = ()
    """On pages that count from 1, whatever `numbers` are."""
    unfit: str | None = None
    """Why the pages, though readable, cannot be labelled."""
    notices: Sequence[str] = ()
    parts: Sequence[tuple[str, "ParsedVolume"]] = ()
    """In place of pages, where a file holds several documents: each with its name."""


class Structure(NamedTuple):
    """What goes into a copy of a volume. Pages count from 1, in the order that the file has."""

    sections: Sequence[Section]
    labels: Sequence[Category]
    printed_pages: Sequence[str | None]
    model: str | None
    replace: bool
    """Whether the structure that the volume came with is dropped."""
    heading: str
    mark: str
    """Names this program and the original. It stands in every copy, as plain bytes."""

    def require_pages(self, count: int, file: File) -> None:
        """With a page more or less, every section might be shifted."""
        if count != len(self.labels):
            raise InputError(
                f"{file} has {count} pages, but the labels are for {len(self.labels)}: they are "
                "for another volume, or lack a row for each blank page"
            )


@dataclass(frozen=True)
class Format:
    name: str
    suffixes: tuple[str, ...] = field(compare=False)
    sniff: Callable[[Head], bool] = field(compare=False, repr=False)


@dataclass(frozen=True, eq=False, repr=False)
class TableFormat(Format):
    """Rows under a header. `read` is told the names that the header may have."""

    read: Callable[[File, Collection[str]], Iterator[pa.Table]]
    write: Callable[[Iterable[pa.Table], IO[bytes]], None]


@dataclass(frozen=True, eq=False, repr=False)
class PageFormat(Format):
    """A file for each page, or for several. `page_start` tells which, without parsing."""

    read: Callable[[File], list[Page]]
    page_start: re.Pattern[bytes] | None = None


@dataclass(frozen=True, eq=False, repr=False)
class VolumeFormat(Format):
    """A file for a whole volume. `read` also gets its companions, and `write` returns notices."""

    read: Callable[..., ParsedVolume]
    write: Callable[[File, Structure, Path], list[str]] | None = None
