"""A volume: what is read, labelled and resumed as a whole."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from pgm_pages.documents.sections import starts_by_page
from pgm_pages.documents.table import CANNOT_LABEL
from pgm_pages.errors import InputError, warn_of
from pgm_pages.formats.files import File
from pgm_pages.formats.format import (
    UNNUMBERED,
    Format,
    PageFormat,
    ParsedVolume,
    TableFormat,
    VolumeFormat,
)
from pgm_pages.formats.ocr import read_file
from pgm_pages.formats.page_tables import CHUNK_PAGES, page_tables
from pgm_pages.formats.registry import METS, PDF, TEXT
from pgm_pages.formats.series import require_one_series, without_notes
from pgm_pages.formats.structured.mets_files import text_files
from pgm_pages.formats.tables.columns import COUNTS, STRING, as_label, as_labels
from pgm_pages.formats.usable import partly_scanned, why_unusable, with_causes

_STR = pd.StringDtype("pyarrow", np.nan)


@dataclass(frozen=True)
class Volume:
    """One book, or one page table with any number of documents. It is small and can be pickled."""

    name: str
    """Unique among the volumes found together; the `document` of pages that name none."""
    format: Format
    sources: tuple[File, ...]
    """The main file and its companions, or the files of the pages."""
    problem: str | None = None
    """Why it cannot be read, where that is known beforehand."""
    in_given_order: bool = False
    """Whether the files are its pages even if their names are not one series."""

    def __str__(self) -> str:
        """Its file, or the folder of its pages."""
        is_folder = len(self.sources) > 1 and isinstance(self.format, PageFormat)
        return str(self.sources[0].parent if is_folder else self.sources[0]) or "."

    @property
    def files(self) -> list[Path]:
        """The files on disk that reading it may open."""
        sources = self.sources
        if self.format == METS and sources[0].archive is None:
            sources = (sources[0], *text_files(sources[0], sources[1:]))
        return list(dict.fromkeys(source.on_disk for source in sources))

    def tables(
        self,
        *,
        chunk_pages: int | None = CHUNK_PAGES,
        refuse_unfit: bool = True,
        notify: Callable[[Sequence[str]], object] = warn_of,
    ) -> Iterator[pd.DataFrame]:
        """Its pages, as page tables of whole documents that always have `document` and `page`.

        A table comes in chunks of about `chunk_pages`, or whole if that is None. A volume that is
        readable but cannot be labelled, having no text or no page breaks, raises `InputError` like
        a broken one; with `refuse_unfit=False` it comes marked. Notices go to `notify`.
        """
        if self.problem:
            raise InputError(self.problem)
        if isinstance(self.format, TableFormat):
            for table in page_tables(self.sources[0], self.format, self.name, chunk_pages):
                yield with_causes(table, self, each=refuse_unfit)
            return
        whole, tables = self._parsed(), []
        for name, part in [(f"/{name}", part) for name, part in whole.parts] or [("", whole)]:
            unfit, notices = self._faults(part)
            if unfit and refuse_unfit:
                raise InputError(unfit)
            notify([unfit] if unfit else notices)
            try:
                table = _as_table(part, self.name + name)
            except (pa.ArrowException, UnicodeError, OverflowError) as error:
                raise InputError(f"cannot read {self}: {error}") from error
            tables.append(table.assign(**{CANNOT_LABEL: unfit}) if unfit else table)
        yield pd.concat(tables, ignore_index=True) if whole.parts else tables[0]

    def _parsed(self) -> ParsedVolume:
        if isinstance(self.format, VolumeFormat):
            return self.format.read(*self.sources)
        assert isinstance(self.format, PageFormat)
        is_text = self.format.read is TEXT.read
        files, notices = without_notes(self.sources) if is_text else (self.sources, [])
        pages = []
        for file in files:
            found = read_file(file, self.format)
            if len(found) == 1 and (len(files) > 1 or not found[0].page_id):
                found = [found[0]._replace(page_id=file.stem)]
            pages += found
        if not self.in_given_order:
            notices += require_one_series(files)
        return ParsedVolume(pages, notices=notices)

    def _faults(self, parsed: ParsedVolume) -> tuple[str | None, Sequence[str]]:
        """Why the pages cannot be labelled, and what to say if they can."""
        if not parsed.pages:
            raise InputError(f"{self} holds no pages")
        if parsed.unfit or any(page.counts for page in parsed.pages):
            return parsed.unfit, parsed.notices
        texts, is_pdf = [page.text or "" for page in parsed.pages], self.format == PDF
        notices = partly_scanned(texts, self) if is_pdf else []
        return why_unusable(texts, self, is_pdf), [*parsed.notices, *notices]


def _as_table(parsed: ParsedVolume, name: str) -> pd.DataFrame:
    texts, labels, printed, ids, counts, starts = zip(*parsed.pages, strict=True)
    columns: dict[str, Any] = {
        # A file's name need not be valid Unicode.
        "document": _strings([name.encode(errors="backslashreplace").decode()] * len(texts)),
        "page": np.array(parsed.numbers or range(1, len(texts) + 1), np.int64),
    }
    if counts[0] is None:
        columns["text"] = _strings(texts)
    else:
        columns["counts"] = pd.arrays.ArrowExtensionArray(pa.array(counts, COUNTS))
    columns["label"] = _strings([_stripped(label) for label in labels])
    if any(isinstance(as_label(label), int) for label in set(labels)):
        columns["label"] = as_labels(pd.Series(columns["label"]))
    numbers = [None if n in UNNUMBERED else n for n in map(_stripped, printed)]
    if any(numbers):
        columns["printed_page"] = _strings(numbers)
    if any(ids):
        columns["page_id"] = _strings(ids)
    if opened := starts_by_page(parsed.outline):
        rows = [opened.get(page) for page in range(1, len(texts) + 1)]
        columns["start"] = pd.array([row is not None for row in rows], "boolean")
        columns["title"] = _strings([row and _stripped(row[1].title) for row in rows])
        columns["level"] = pd.array([row and row[0] for row in rows], "Int64")
    elif any(starts):
        columns["start"] = pd.array(starts, "boolean")
    return pd.DataFrame(columns, copy=False)


def _stripped(cell: str | None) -> str | None:
    return (cell.strip() or None) if cell else None


def _strings(cells: Any) -> Any:
    return pd.arrays.ArrowStringArray(pa.array(cells, STRING), dtype=_STR)  # type: ignore[call-arg]
