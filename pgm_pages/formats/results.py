"""Writing labels: as a table of pages or sections, or into a copy of a METS, IIIF or PDF file."""

import os
import warnings
from collections.abc import Iterable
from itertools import islice
from typing import IO

import pandas as pd

from pgm_pages._base.atomic import PathLike, writing
from pgm_pages.documents.labels import as_category, is_missing
from pgm_pages.documents.sections import in_reading_order, runs, sections_of
from pgm_pages.errors import InputError, PgmPagesWarning, SettingError, listing
from pgm_pages.formats.discovery import find_volumes
from pgm_pages.formats.format import Structure, VolumeFormat
from pgm_pages.formats.tables import write_table
from pgm_pages.formats.volumes import Volume

__all__ = ["COPY_SUFFIXES", "original_in", "sections_of", "write_results"]

COPY_SUFFIXES = {"mets": ".xml", "iiif": ".json", "pdf": ".pdf"}
"""The formats that can take labels, and how a copy's name should end."""


def write_results(
    results: pd.DataFrame,
    target: PathLike | IO[bytes] | IO[str],
    *,
    format: str | None = None,
    sections: bool = False,
    into: PathLike | Volume | None = None,
    replace: bool = False,
    inputs: Iterable[PathLike] = (),
) -> None:
    """Write a table of `document`, `page`, `label` and `probability`, whole or not at all.

    By default it is written as it is, and with `sections` as a row for each run of one label.
    With `into`, a METS file or its folder, a IIIF manifest or a PDF, `target` is a copy of that
    file with one document's sections as its structure. Any structure that it has stays, unless
    `replace` is set. Neither `into` nor any of `inputs` is ever overwritten.
    """
    if into is None:
        write_table(sections_of(results) if sections else results, target, format, inputs=inputs)
        return
    if not isinstance(target, str | os.PathLike):
        raise SettingError("a copy of a METS, IIIF or PDF file needs a file name to be written to")
    volume = _copyable(into) if isinstance(into, Volume) else original_in(into)
    source = volume.sources[0]
    rows = in_reading_order(results)
    if len(documents := results["document"].unique().tolist()) != 1:
        raise InputError(f"{source} is one volume, but the labels are for {listing(documents, 5)}")
    labels = [None if is_missing(label) else as_category(label) for label in rows["label"]]
    structure = Structure(runs(labels), labels, [None] * len(labels), None, replace)
    assert isinstance(volume.format, VolumeFormat)
    assert volume.format.write
    with writing(target, [*volume.files, *inputs]) as draft:
        for notice in volume.format.write(source, structure, draft):
            warnings.warn(notice, PgmPagesWarning, stacklevel=2)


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
