"""A volume: what is read, labelled and resumed as one piece."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from pgm_pages.documents.table import CANNOT_LABEL
from pgm_pages.errors import InputError, PgmPagesWarning
from pgm_pages.formats import page_files
from pgm_pages.formats.files import File
from pgm_pages.formats.parsed import ParsedVolume
from pgm_pages.formats.recognition import PAGE_FILES, Kind
from pgm_pages.formats.tables.chunks import CHUNK_PAGES, page_tables
from pgm_pages.formats.tables.columns import COUNTS, TEXT, as_label, as_labels

_STR = pd.StringDtype("pyarrow", np.nan)
_UNNUMBERED = {"-", "uncounted"}


@dataclass(frozen=True)
class Volume:
    """One book, or one page table with any number of documents. It is small and can be pickled."""

    name: str
    """Unique among the volumes found together; the `document` of pages that name none."""
    kind: Kind
    sources: tuple[File, ...]
    """The main file and its companions, or the files of the pages."""
    problem: str | None = None
    """Why it cannot be read, where that is known beforehand."""
    has_scandata: bool = False

    @property
    def files(self) -> list[Path]:
        """The files on disk that reading it may open."""
        sources = self.sources
        if self.kind is Kind.METS and sources[0].archive is None:
            from pgm_pages.formats.structured.mets_files import text_files

            sources = (sources[0], *text_files(sources[0], sources[1:]))
        return list(dict.fromkeys(source.on_disk for source in sources))

    def tables(
        self, *, chunk_pages: int | None = CHUNK_PAGES, refuse_unfit: bool = True
    ) -> Iterator[pd.DataFrame]:
        """Its pages, as page tables of whole documents that always have `document` and `page`.

        A table comes in chunks of about `chunk_pages`, or whole if that is None. A volume that is
        readable but cannot be labelled, having no text or no page breaks, raises `InputError` like
        a broken one; with `refuse_unfit=False` it comes marked, with a warning.
        """
        if self.problem:
            raise InputError(self.problem)
        if self.kind is Kind.TABLE:
            yield from page_tables(self.sources[0], self.name, chunk_pages)
            return
        scan = self._scan()
        if not scan.pages:
            raise InputError(f"{self.sources[0]} holds no pages")
        if scan.unfit and refuse_unfit:
            raise InputError(scan.unfit)
        if scan.unfit:
            warnings.warn(scan.unfit, PgmPagesWarning, stacklevel=2)
        try:
            table = _as_table(scan, self.name)
        except (pa.ArrowException, UnicodeError, OverflowError) as error:
            raise InputError(f"cannot read {self.sources[0]}: {error}") from error
        yield table.assign(**{CANNOT_LABEL: scan.unfit}) if scan.unfit else table

    def _scan(self) -> ParsedVolume:
        is_lone_text = self.kind is Kind.TEXT and len(self.sources) == 1
        if self.kind in PAGE_FILES and not (self.has_scandata or is_lone_text):
            return page_files.read(self.sources, self.kind)
        folder = "ocr" if self.kind in (*PAGE_FILES, Kind.FEATURES) else "structured"
        scan: ParsedVolume = import_module(f"{__package__}.{folder}.{self.kind}").read(
            *self.sources
        )
        return scan


def _as_table(scan: ParsedVolume, name: str) -> pd.DataFrame:
    texts, labels, printed, ids, counts = zip(*scan.pages, strict=True)
    columns: dict[str, Any] = {
        # A file's name need not be valid Unicode.
        "document": _strings([name.encode(errors="backslashreplace").decode()] * len(texts)),
        "page": np.array(scan.numbers or range(1, len(texts) + 1), np.int64),
    }
    if counts[0] is None:
        columns["text"] = _strings(texts)
    else:
        columns["counts"] = pd.arrays.ArrowExtensionArray(pa.array(counts, COUNTS))
    columns["label"] = _strings([_stripped(label) for label in labels])
    if any(isinstance(as_label(label), int) for label in set(labels)):
        columns["label"] = as_labels(pd.Series(columns["label"]))
    numbers = [None if n in _UNNUMBERED else n for n in map(_stripped, printed)]
    if any(numbers):
        columns["printed_page"] = _strings(numbers)
    if any(ids):
        columns["page_id"] = _strings(ids)
    return pd.DataFrame(columns, copy=False)


def _stripped(cell: str | None) -> str | None:
    return (cell.strip() or None) if cell else None


def _strings(cells: Any) -> Any:
    return pd.arrays.ArrowStringArray(pa.array(cells, TEXT), dtype=_STR)  # type: ignore[call-arg]
