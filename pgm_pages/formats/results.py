"""Writing labels: as a table of pages or sections, or into a copy of a METS, IIIF or PDF file."""

import hashlib
import mmap
import os
import warnings
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import IO, Any

import pandas as pd

from pgm_pages._base.atomic import PathLike, writing
from pgm_pages.documents.labels import as_category, is_missing
from pgm_pages.documents.sections import (
    Section,
    from_outline,
    in_reading_order,
    runs,
    sections_of,
    whole_number,
)
from pgm_pages.errors import InputError, PgmPagesWarning, SettingError, listing
from pgm_pages.formats.discovery import find_volumes
from pgm_pages.formats.files import File
from pgm_pages.formats.format import OUTLINE_HEADING, RUNS_HEADING, Structure, VolumeFormat
from pgm_pages.formats.tables import write_table
from pgm_pages.formats.volumes import Volume

__all__ = ["COPY_SUFFIXES", "is_copy_of", "original_in", "sections_of", "write_results"]

COPY_SUFFIXES = {"mets": ".xml", "iiif": ".json", "pdf": ".pdf"}
"""The formats that can take labels, and how a copy's name should end."""


def write_results(
    results: pd.DataFrame,
    target: PathLike | IO[bytes] | IO[str],
    *,
    format: str | None = None,
    sections: bool = False,
    into: PathLike | Volume | None = None,
    outline: pd.DataFrame | None = None,
    model: PathLike | None = None,
    replace: bool = False,
    inputs: Iterable[PathLike] = (),
) -> None:
    """Write a table of `document`, `page`, `label` and `probability`, whole or not at all.

    By default it is written as it is, and with `sections` as a row for each run of one label.
    With `into`, a METS file or its folder, a IIIF manifest or a PDF, `target` is a copy of that
    file, and `results` has a row for each of its pages. The copy's structure is `outline`, a table
    as from `model.outline`, or else the runs. A METS copy names the `model`. The file's own
    structure stays, unless `replace` is set. Neither `into` nor any of `inputs` is overwritten.
    """
    if into is None:
        if outline is not None:
            raise SettingError("`outline` is for a copy: name the file to copy with `into`")
        write_table(sections_of(results) if sections else results, target, format, inputs=inputs)
        return
    if not isinstance(target, str | os.PathLike):
        raise SettingError("a copy of a METS, IIIF or PDF file needs a file name to be written to")
    volume = _copyable(into) if isinstance(into, Volume) else original_in(into)
    source = volume.sources[0]
    rows = in_reading_order(results)
    if len(documents := rows["document"].unique().tolist()) != 1:
        raise InputError(f"{source} is one volume, but the labels are for {listing(documents, 5)}")
    if len(twice := rows["page"][rows["page"].duplicated()]):
        raise InputError(f"the labels for {source} have page {twice.iloc[0]} twice")
    labels = _cells(rows, "label")
    structure = Structure(
        runs(labels) if outline is None else sections_in(outline, documents[0], [*rows["page"]]),
        labels,
        [None if number is None else str(number) for number in _cells(rows, "printed_page")],
        None if model is None else Path(model).name,
        replace,
        RUNS_HEADING if outline is None else OUTLINE_HEADING,
        _mark(source),
    )
    assert isinstance(volume.format, VolumeFormat)
    assert volume.format.write
    with writing(target, [*volume.files, *inputs]) as draft:
        for notice in volume.format.write(source, structure, draft):
            warnings.warn(notice, PgmPagesWarning, stacklevel=2)


def sections_in(outline: pd.DataFrame, document: object, pages: Sequence[int]) -> list[Section]:
    """One document's outline as a tree, on pages counted from 1 whatever their numbers."""
    if "first_page" not in outline:
        raise InputError(f"an outline needs the column `first_page`; it has {listing(outline)}")
    if "document" in outline:
        names = outline["document"].ffill().astype("string").fillna(str(document))
        if len(outline) and str(document) not in set(names):
            raise InputError(f"the outline is for {listing(names.unique(), 5)}, not {document!r}")
        outline = outline[names == str(document)]
    position = {page: at for at, page in enumerate(pages, 1)}
    firsts = [whole_number(cell, "first_page") for cell in outline["first_page"]]
    if absent := [page for page in firsts if page not in position]:
        raise InputError(
            f"the outline starts a section on page {absent[0]}, but {document!r} has the pages "
            f"{pages[0]} to {pages[-1]}"
        )
    lasts: list[Any] = [
        None if cell is None else bisect_right(pages, whole_number(cell, "last_page"))
        for cell in _cells(outline, "last_page")
    ]
    counted = outline.assign(first_page=[position[page] for page in firsts], last_page=lasts)
    return from_outline(counted, len(pages))


def is_copy_of(path: PathLike, original: Volume) -> bool:
    """Whether a file is an earlier copy of this very original, as its mark shows."""
    if not (Path(path).is_file() and Path(path).stat().st_size):
        return False
    with (
        Path(path).open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as seen,
    ):
        return seen.find(_mark(original.sources[0]).encode()) >= 0


def _mark(original: File) -> str:
    digest = hashlib.sha256()
    with original.open() as stream:
        while block := stream.read(2**20):
            digest.update(block)
    return f"pgm-pages-{digest.hexdigest()[:16]}"


def _cells(table: pd.DataFrame, name: str) -> list[Any]:
    cells = table[name] if name in table else [None] * len(table)
    return [None if is_missing(cell) else as_category(cell) for cell in cells]


def original_in(paths: PathLike | Iterable[PathLike]) -> Volume:
    """The one METS file, IIIF manifest or PDF among some inputs, to be copied."""
    volume, *others = islice(find_volumes(paths), 2)
    if others:
        raise InputError(
            f"one copy holds one volume, and there are several, such as {volume.sources[0]} and "
            f"{others[0].sources[0]}: name one, or give --format mets or pdf and a new folder as -o"
        )
    return _copyable(volume)


def _copyable(volume: Volume) -> Volume:
    if volume.problem or volume.format.name not in COPY_SUFFIXES:
        raise InputError(
            volume.problem
            or f"{volume.sources[0]} is not a METS file, a IIIF manifest or a PDF: name the file "
            "to copy with --into"
        )
    return volume
