"""Writing labels: as a table of pages or sections, or into a copy of a METS, IIIF or PDF file."""

import os
from collections.abc import Iterable
from importlib import import_module
from itertools import islice
from typing import IO

import pandas as pd

from pgm_pages._base.atomic import PathLike, writing
from pgm_pages.errors import InputError, SettingError, listing
from pgm_pages.formats.discovery import find_volumes
from pgm_pages.formats.recognition import Kind
from pgm_pages.formats.sections import section_list, sections_of
from pgm_pages.formats.tables import write_table
from pgm_pages.formats.volumes import Volume

COPY_SUFFIXES = {Kind.METS: ".xml", Kind.IIIF: ".json", Kind.PDF: ".pdf"}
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
    found = section_list(results)
    if len(documents := results["document"].unique().tolist()) != 1:
        raise InputError(f"{source} is one volume, but the labels are for {listing(documents, 5)}")
    if volume.kind is Kind.IIIF:
        _require_same_length(results, volume)
    module = "mets_copy" if volume.kind is Kind.METS else volume.kind
    with writing(target, [*volume.files, *inputs]) as draft:
        import_module(f"{__package__}.structured.{module}").write(
            source, found, draft, replace=replace
        )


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
    if volume.problem or volume.kind not in COPY_SUFFIXES:
        raise InputError(
            volume.problem
            or f"{volume.sources[0]} is not a METS file, a IIIF manifest or a PDF: name the file "
            "to copy with --into"
        )
    return volume


def _require_same_length(results: pd.DataFrame, manifest: Volume) -> None:
    """The text came from other files: if they have a page less, every range would be shifted."""
    from pgm_pages.formats.structured import iiif

    canvases = len(iiif.read(manifest.sources[0]).pages)
    if canvases != len(results):
        raise InputError(
            f"{manifest.sources[0]} has {canvases} canvases, but the labels are for {len(results)} "
            "pages: give a row for every canvas, with an empty label if need be"
        )
