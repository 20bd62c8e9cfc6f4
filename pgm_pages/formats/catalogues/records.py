"""Catalogue records to learn from: tables, MARC and Annif's corpora."""

import os
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator

import pandas as pd

from pgm_pages._base.atomic import PathLike
from pgm_pages.errors import InputError, PgmPagesWarning, SettingError, listing
from pgm_pages.formats.catalogues import annif, marc
from pgm_pages.formats.catalogues.classes import CLASSIFICATIONS, DEPTHS
from pgm_pages.formats.catalogues.entries import Entry, classes, is_deleted
from pgm_pages.formats.files import File
from pgm_pages.formats.tables import read_table

RECORD_COLUMNS = ("text", "category", "source", "record")
KNOWN_COLUMNS = (*RECORD_COLUMNS, "id", *annif.COLUMNS)

Row = tuple[str, str, str, str]


def read_records(
    path: PathLike, depth: str = "subclass", *, target: str = "lcc", titles: bool = False
) -> pd.DataFrame:
    """Read a table, MARC, an Annif corpus or a folder of them, each recognised by its content.

    The result has `text`, `category` and `source`. A table keeps its other columns. A MARC record
    gives a row of "abstracts" (520), one of "headings" (LCSH 650) and, with `titles`, one of those
    (245), all with the same `record`. Its category is its class number in the `target` scheme,
    "lcc" or "dewey", cut to `depth`: "class" (Q, 500), "subclass" (QB, 520) or "number" (QB43,
    523).

    Records that cannot be used are counted by reason in a warning, and in `attrs["skipped"]`.
    """
    for name, value, choices in ("depth", depth, DEPTHS), ("target", target, CLASSIFICATIONS):
        if value not in choices:
            raise SettingError(f"`{name}` must be one of {listing(choices)}, not {value!r}")
    skipped: Counter[str] = Counter()
    rows: list[Row] = []
    tables = []
    files = files_in(File(os.fspath(path)))
    has_full_texts = any(map(annif.subject_files, files))
    for file in files:
        if document := annif.read_document(file):
            rows += _from_annif([document], skipped)
        elif marc.is_marc(file):
            rows += _from_marc(file, target, depth, titles, skipped)
        elif annif.is_corpus(file):
            rows += _from_annif(annif.read_corpus(file), skipped)
        elif has_full_texts and file.suffix == "txt":
            skipped["without a category"] += 1
        else:
            tables.append(_from_table(file, skipped))
    if rows or not tables:
        tables.append(pd.DataFrame(rows, columns=RECORD_COLUMNS))
    records = pd.concat(tables, ignore_index=True)
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in skipped.most_common() if count)
    if records.empty:
        raise InputError(f"{path} has no usable records" + f": {reasons}" * bool(reasons))
    if reasons:
        message = f"{path}: skipped {skipped.total():,} of the records: {reasons}"
        warnings.warn(message, PgmPagesWarning, stacklevel=2)
    records.attrs["skipped"] = dict(+skipped)
    return records


def files_in(source: File) -> list[File]:
    """A file, or all those below a folder but the ones that list a full text's subjects."""
    if not source.is_folder:
        return [source]
    files, folders = source.listing()
    beside = {other.name for file in files for other in annif.subject_files(file)}
    below = (files_in(folder) for folder in folders if not folder.on_disk.is_symlink())
    return [file for file in files if file.name not in beside] + [f for part in below for f in part]


def _from_marc(
    file: File, target: str, depth: str, titles: bool, skipped: Counter[str]
) -> Iterator[Row]:
    for number, (record, _) in enumerate(marc.read_stored(file), start=1):
        if record is None or is_deleted(record):
            skipped["damaged" if record is None else "deleted"] += 1
            continue
        entry = Entry.of(record, f"{file}:{number}")
        texts = {"abstracts": entry.abstract, "headings": entry.headings}
        texts |= {"titles": entry.title} if titles else {}
        found = classes(record, target, depth, machines=False)
        if not found and classes(record, target, depth, machines=True):
            skipped["classed by a machine (883)"] += 1
        elif not found:
            skipped[f"without a class number in {' or '.join(CLASSIFICATIONS[target].tags)}"] += 1
        elif len(found) > 1:
            skipped["whose class numbers disagree"] += 1
        elif not any(texts.values()):
            skipped["without a summary (520) or LCSH heading (650)"] += 1
        else:
            yield from (
                (text, min(found), kind, entry.name) for kind, text in texts.items() if text
            )


def _from_annif(documents: Iterable[annif.Document], skipped: Counter[str]) -> Iterator[Row]:
    for name, text, subjects in documents:
        if text and subjects:
            yield from ((text, subject, "abstracts", name) for subject in dict.fromkeys(subjects))
        else:
            skipped["without a category" if text else "without text"] += 1


def _from_table(file: File, skipped: Counter[str]) -> pd.DataFrame:
    table = read_table(file.path, KNOWN_COLUMNS)
    if "category" not in table and ("subject_uris" in table or "subjects" in table):
        rows = _from_annif(annif.table_documents(table, file), skipped)
        return pd.DataFrame(rows, columns=RECORD_COLUMNS)
    if missing := [name for name in RECORD_COLUMNS[:2] if name not in table]:
        raise InputError(f"{file} has no column {listing(missing)}; it has {listing(table, 30)}")
    has_text = table["text"].fillna("").str.strip() != ""
    usable = has_text & table["category"].notna()
    skipped["without text"] += int((~has_text).sum())
    skipped["without a category"] += int((has_text & ~usable).sum())
    table["source"] = table["source"].fillna("abstracts") if "source" in table else "abstracts"
    table["source"] = table.groupby(table["source"].str.casefold())["source"].transform("first")
    names = table["category"].dropna().drop_duplicates()
    if len(alike := names[names.str.casefold().duplicated(keep=False)]):
        message = f"{file} has categories that differ only in case: {listing(alike)}"
        warnings.warn(message, PgmPagesWarning, stacklevel=3)
    first = list(RECORD_COLUMNS[:3])
    return table.loc[usable, [*first, *table.columns.drop(first)]]
