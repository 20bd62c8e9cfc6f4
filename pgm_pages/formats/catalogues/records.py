"""Catalogue records to learn from, and texts to rank: tables, MARC and Annif's TSV corpus."""

import json
import os
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

import pandas as pd

from pgm_pages._base.atomic import PathLike
from pgm_pages.errors import InputError, PgmPagesWarning, SettingError, listing
from pgm_pages.formats.catalogues import marc
from pgm_pages.formats.files import File
from pgm_pages.formats.tables import read_batches, read_table, table_format
from pgm_pages.formats.tables.columns import as_frame

RECORD_COLUMNS = ("text", "category", "source", "record")

_NAMES = ("id", "record")
_BATCH = 4096
_HEAD = 2**18
_URI = r"(?:<[^<>\s]+>|[a-z]+://\S+)"
_ANNIF_LINE = re.compile(rf'[^\t]*\t *"?{_URI}(?: +{_URI})*"?\s*')

Row = tuple[str, str, str, str]


def read_records(path: PathLike, depth: str = "subclass") -> pd.DataFrame:
    """Read a table, binary MARC, MARCXML or an Annif TSV corpus, recognised by its content.

    The result has `text`, `category` and `source`. A MARC record gives a row of "abstracts" (520)
    and one of "headings" (LCSH 650) with the same `record`, under the class of its 050 or 090, cut
    to `depth`: "class" (Q), "subclass" (QA) or "number" (QA76). A table keeps its other columns.

    Records that cannot be used are counted by reason in a warning, and in `attrs["skipped"]`.
    """
    if depth not in marc.DEPTHS:
        raise SettingError(f"`depth` must be one of {listing(marc.DEPTHS)}, not {depth!r}")
    source = File(os.fspath(path))
    skipped: Counter[str] = Counter()
    if marc.is_marc(source.head(_HEAD)):
        records = pd.DataFrame(_from_marc(source, depth, skipped), columns=RECORD_COLUMNS)
    elif _is_annif(source):
        records = pd.DataFrame(_from_annif(source, skipped), columns=RECORD_COLUMNS)
    else:
        records = _from_table(path, skipped)
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in skipped.most_common() if count)
    if records.empty:
        raise InputError(f"{source} has no usable records" + f": {reasons}" * bool(reasons))
    if reasons:
        message = f"{source}: skipped {skipped.total():,} of the records: {reasons}"
        warnings.warn(message, PgmPagesWarning, stacklevel=2)
    records.attrs["skipped"] = dict(+skipped)
    return records


def read_texts(source: File, *, lines: bool = False) -> Iterator[pd.DataFrame]:
    """Texts to rank, a few thousand at a time, as tables of `text` whose index names each.

    A MARC record is its title, summary and headings, whether or not it has a class. A row of a
    table is named by its `id` or `record`. Any other file is one text, or with `lines`, one a line.
    """
    head = source.head(_HEAD)
    if marc.is_marc(head):
        yield from in_batches(_whole_entries(source))
    elif _is_annif(source):
        yield from in_batches((name, text) for name, text, _ in _annif_lines(source))
    elif table_format(source.name):
        yield from _table_texts(source)
    elif head.startswith((b"%PDF", b"PK\x03\x04")):
        raise InputError(f"{source} is not plain text, a table or MARC")
    elif lines:
        with source.open_text() as stream:
            yield from in_batches(numbered_lines(stream, str(source)))
    else:
        yield from in_batches([(str(source), source.text())])


def numbered_lines(lines: Iterable[str], name: str) -> Iterator[tuple[str, str]]:
    """The lines that are not blank, each named by its place."""
    return ((f"{name}:{n}", line) for n, line in enumerate(lines, start=1) if line.strip())


def in_batches(named_texts: Iterable[tuple[str, str]]) -> Iterator[pd.DataFrame]:
    remaining = iter(named_texts)
    while batch := list(islice(remaining, _BATCH)):
        names, texts = zip(*batch, strict=True)
        yield pd.DataFrame({"text": pd.Series(texts, pd.Index(names), dtype=object)})


def _from_marc(source: File, depth: str, skipped: Counter[str]) -> Iterator[Row]:
    for entry in marc.read_entries(source):
        if entry is None:
            skipped["damaged"] += 1
        elif not (classes := entry.classes(depth)):
            skipped["without a class number in 050 or 090"] += 1
        elif len(classes) > 1:
            skipped["whose class numbers disagree"] += 1
        elif not (entry.abstract or entry.headings):
            skipped["without a summary (520) or LCSH heading (650)"] += 1
        else:
            for kind, text in (("abstracts", entry.abstract), ("headings", entry.headings)):
                if text:
                    yield text, min(classes), kind, entry.name


def _whole_entries(source: File) -> Iterator[tuple[str, str]]:
    for number, entry in enumerate(marc.read_entries(source), start=1):
        if entry is None:
            warnings.warn(f"{source}: record {number} is damaged", PgmPagesWarning, stacklevel=2)
            yield f"{source}:{number}", ""
        else:
            yield entry.name, "\n".join([entry.title, entry.abstract, entry.headings])


def _is_annif(source: File) -> bool:
    """Whether the first line with two cells is a text and URIs, where a table has its header."""
    head = source.head(_HEAD)
    lines = re.split("[\r\n]", head.decode(json.detect_encoding(head), "ignore"))
    first = next((line for line in lines if "\t" in line.strip()), "")
    return bool(_ANNIF_LINE.fullmatch(first))


def _annif_lines(source: File) -> Iterator[tuple[str, str, list[str]]]:
    with source.open_text() as stream:
        for name, line in numbered_lines(stream, str(source)):
            text, _, uris = line.partition("\t")
            if uris.strip() and not _ANNIF_LINE.fullmatch(line):
                raise InputError(f"{name}: after the text and its tab there must be <URI>s only")
            yield name, text.strip(), [uri.strip('"<>') for uri in uris.split()]


def _from_annif(source: File, skipped: Counter[str]) -> Iterator[Row]:
    for name, text, subjects in _annif_lines(source):
        if text and subjects:
            yield from ((text, subject, "abstracts", name) for subject in dict.fromkeys(subjects))
        else:
            skipped["without a category" if text else "without text"] += 1


def _from_table(path: PathLike, skipped: Counter[str]) -> pd.DataFrame:
    table = read_table(path, (*RECORD_COLUMNS, *_NAMES), required=RECORD_COLUMNS[:2])
    has_text = table["text"].fillna("").str.strip() != ""
    usable = has_text & table["category"].notna()
    skipped["without text"] = int((~has_text).sum())
    skipped["without a category"] = int((has_text & ~usable).sum())
    table["source"] = table["source"].fillna("abstracts") if "source" in table else "abstracts"
    table["source"] = table.groupby(table["source"].str.casefold())["source"].transform("first")
    names = table["category"].dropna().drop_duplicates()
    if len(alike := names[names.str.casefold().duplicated(keep=False)]):
        message = f"{path} has categories that differ only in case: {listing(alike)}"
        warnings.warn(message, PgmPagesWarning, stacklevel=3)
    first = list(RECORD_COLUMNS[:3])
    return table.loc[usable, [*first, *table.columns.drop(first)]].reset_index(drop=True)


def _table_texts(source: File) -> Iterator[pd.DataFrame]:
    known, done = (*RECORD_COLUMNS, *_NAMES), 0
    for batch in read_batches(source, known):
        table = as_frame(batch, known)
        if "text" not in table:
            raise InputError(f"{source} has no column 'text'; it has {listing(table, 30)}")
        names = f"{source}:" + pd.Series(range(done + 1, done + len(table) + 1)).astype("str")
        for column in reversed(_NAMES):
            names = table[column].fillna(names) if column in table else names
        done += len(table)
        yield table.set_axis(pd.Index(names, name=None))
