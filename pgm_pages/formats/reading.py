"""`read_pages`: any supported input as one page table."""

from collections.abc import Iterable, Sequence

import pandas as pd
import pyarrow as pa

from pgm_pages._base.atomic import PathLike
from pgm_pages.documents.labels import in_one_spelling
from pgm_pages.errors import InputError, warn_of
from pgm_pages.formats.corrections import read_corrections
from pgm_pages.formats.discovery import find_volumes
from pgm_pages.formats.label_maps import (
    LabelMap,
    check_label_map,
    labels_in,
    map_labels,
    read_label_map,
)
from pgm_pages.formats.tables.columns import COUNTS, as_labels
from pgm_pages.formats.volumes import Volume


def read_pages(
    path: PathLike | Iterable[PathLike],
    *,
    labels: PathLike | pd.DataFrame | None = None,
    label_map: LabelMap | None = None,
    format: str | None = None,
) -> pd.DataFrame:
    """Read files, folders and zips in any supported format, as one page table.

    `labels` is a table of `document`, `page` and `label` that supplies or overrides labels.
    `label_map` then renames and merges them, as in `{"Chapter": "body", "Cover": None}`.
    `format`, such as "alto" or "csv", overrules what the files are recognised as.
    The first volume that cannot be read raises `InputError`; `find_volumes` gives them one by one.
    One with nothing to label, such as a PDF without a text layer, comes with a warning and with
    the cause in the column `cannot_label`, for which every model refuses it.
    """
    corrections = None if labels is None else read_corrections(labels)
    renaming = None if label_map is None else read_label_map(label_map)
    volumes = list(find_volumes(path, format=format))
    if not volumes:
        raise InputError("no input was given")
    tables = [next(volume.tables(chunk_pages=None, refuse_unfit=False)) for volume in volumes]
    pages = tables[0] if len(tables) == 1 else _end_to_end(tables, volumes)
    notices = []
    if corrections is not None:
        pages = corrections.applied(pages)
        notices += corrections.check_matched(pages["document"].unique())
    if renaming:
        notices += check_label_map(renaming, labels_in(pages), typed=False)
        pages = map_labels(pages, renaming)
    warn_of(notices)
    if "label" in pages:
        pages["label"] = as_labels(in_one_spelling(pages["label"]))
    return pages


def _end_to_end(tables: Sequence[pd.DataFrame], volumes: Sequence[Volume]) -> pd.DataFrame:
    if any("counts" in table for table in tables):
        tables = [
            table.assign(counts=pd.arrays.ArrowExtensionArray(_counts(table))) for table in tables
        ]
    pages = pd.concat(tables, keys=range(len(tables)))
    volume = pages.index.get_level_values(0)
    pages = pages.reset_index(drop=True)
    # A document may continue in another file; the same page again means a namesake.
    places = pages[["document", "page"]].assign(volume=volume).drop_duplicates()
    again = places[places.duplicated(["document", "page"], keep=False)]
    if len(again):
        first, second = again.sort_values(["document", "page"], kind="stable").to_numpy()[:2]
        raise InputError(
            f"document {first[0]!r}, page {first[1]} is both in {volumes[first[2]].sources[0]} and "
            f"in {volumes[second[2]].sources[0]}: give different documents different names"
        )
    return pages


def _counts(table: pd.DataFrame) -> pa.Array:
    return (
        pa.array(table["counts"]).cast(COUNTS)
        if "counts" in table
        else pa.nulls(len(table), COUNTS)
    )
