"""Texts to rank: catalogue records, rows of tables, plain files and volumes."""

import warnings
from collections.abc import Iterable, Iterator
from itertools import islice

import pandas as pd

from pgm_pages.errors import InputError, PgmPagesWarning, listing
from pgm_pages.formats.catalogues import annif, marc
from pgm_pages.formats.catalogues.entries import Entry, is_deleted
from pgm_pages.formats.catalogues.records import KNOWN_COLUMNS, files_in
from pgm_pages.formats.discovery import find_volumes
from pgm_pages.formats.files import File
from pgm_pages.formats.format import Format, PageFormat, TableFormat, VolumeFormat
from pgm_pages.formats.registry import TEXT, ZIP, recognise
from pgm_pages.formats.tables import read_batches, table_format
from pgm_pages.formats.tables.columns import as_frame
from pgm_pages.formats.volumes import Volume

_NAMES = ("id", "record", "document_id")
_BATCH = 4096


def find_texts(source: File, *, lines: bool = False) -> Iterator[pd.DataFrame | Volume]:
    """The texts in a file or folder, as `read_texts` gives them, and its volumes, still unread."""
    files = files_in(source)
    if not any(_is_volume(file, lines) for file in files):
        for file in files:
            yield from read_texts(file, lines=lines)
        return
    rest = {file.on_disk.resolve() for file in files}
    for volume in find_volumes(source.path):
        rest -= {path.resolve() for path in volume.files}
        if isinstance(volume.format, TableFormat):
            yield from _table_texts(volume.sources[0])
        else:
            yield volume
    if rest:
        names = listing(sorted(path.name for path in rest), 3)
        message = f"{source}: passed over {len(rest):,} of the files beside its volumes: {names}"
        warnings.warn(message, PgmPagesWarning, stacklevel=2)


def read_texts(file: File, *, lines: bool = False) -> Iterator[pd.DataFrame]:
    """Texts to rank, a few thousand at a time, as tables of `text` whose index names each.

    A catalogue record is its title, summary and headings, whether or not it has a class. A row of a
    table is named by its `id` or `record`. Any other file is one text, or with `lines`, one a line.
    """
    if marc.is_marc(file):
        yield from in_batches(_entries(file))
    elif annif.is_corpus(file):
        yield from in_batches(document[:2] for document in annif.read_corpus(file))
    elif file.suffix == "json" and (document := annif.read_document(file)):
        yield from in_batches([document[:2]])
    elif table_format(file.name):
        yield from _table_texts(file)
    elif file.head(4).startswith((b"%PDF", b"PK\x03\x04")):
        raise InputError(f"{file} is not plain text, a table, a catalogue or a volume")
    elif lines:
        with file.open_text() as stream:
            yield from in_batches(numbered_lines(stream, str(file)))
    else:
        yield from in_batches([(str(file), file.text())])


def numbered_lines(lines: Iterable[str], name: str) -> Iterator[tuple[str, str]]:
    """The lines that are not blank, each named by its place."""
    return ((f"{name}:{n}", line) for n, line in enumerate(lines, start=1) if line.strip())


def in_batches(named_texts: Iterable[tuple[str, str]]) -> Iterator[pd.DataFrame]:
    remaining = iter(named_texts)
    while batch := list(islice(remaining, _BATCH)):
        names, texts = zip(*batch, strict=True)
        yield pd.DataFrame({"text": pd.Series(texts, pd.Index(names), dtype=object)})


def _is_volume(file: File, lines: bool) -> bool:
    format: Format | None = recognise(file)
    if format == TEXT:
        return not lines and b"\f" in file.head(2**16)
    return format == ZIP or isinstance(format, PageFormat | VolumeFormat) or file.suffix == "pdf"


def _entries(file: File) -> Iterator[tuple[str, str]]:
    for number, (record, _) in enumerate(marc.read_stored(file), start=1):
        if record is None:
            warnings.warn(f"{file}: record {number} is damaged", PgmPagesWarning, stacklevel=2)
        elif not is_deleted(record):
            entry = Entry.of(record, f"{file}:{number}")
            yield entry.name, entry.text


def _table_texts(file: File) -> Iterator[pd.DataFrame]:
    done = 0
    for batch in read_batches(file, KNOWN_COLUMNS):
        table = as_frame(batch, KNOWN_COLUMNS)
        if "text" not in table:
            raise InputError(f"{file} has no column 'text'; it has {listing(table, 30)}")
        names = f"{file}:" + pd.Series(range(done + 1, done + len(table) + 1)).astype("str")
        for column in reversed(_NAMES):
            names = table[column].fillna(names) if column in table else names
        done += len(table)
        yield table.set_axis(pd.Index(names, name=None))
