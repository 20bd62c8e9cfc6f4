"""A page table of any size, as chunks of whole documents."""

import re
import tempfile
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pgm_pages._base.arrays import Ints
from pgm_pages.errors import InputError, OutputError, PgmPagesWarning, listing
from pgm_pages.formats.files import File
from pgm_pages.formats.tables import PAGE_COLUMNS, read_batches
from pgm_pages.formats.tables.columns import TEXT, as_frame, joined

CHUNK_PAGES = 10_000

_NUMBERED = r"[\W_]*(id|name|no|nr|num|number)?\W*"
_OTHER_NAMES = {
    "document": (
        re.compile(f"(doc|document|book|vol|volume|issue|ht){_NUMBERED}", re.I),
        "it is one document",
    ),
    "page": (
        re.compile(f"(?!page_id)(page|pg|seq|sequence){_NUMBERED}", re.I),
        "its rows are pages 1, 2, ...",
    ),
}


def page_tables(source: File, name: str, chunk_pages: int | None) -> Iterator[pd.DataFrame]:
    """Only the last row of a file can show that a document is complete, so a file of more than one
    chunk is read twice: first for its document names alone.
    """
    with closing(read_batches(source, PAGE_COLUMNS)) as batches:
        start: list[pa.Table] = []
        rows = 0
        for batch in batches:
            start.append(batch)
            rows += len(batch)
            if chunk_pages and rows > chunk_pages and "document" in batch.column_names:
                break
        else:
            table = joined(start)
            del start
            yield _page_table(table, source, name)
            return
        chunk_of_row = _plan(chain(_emptying(start), batches), source, chunk_pages)
    in_order = bool((chunk_of_row[1:] >= chunk_of_row[:-1]).all())
    again: Iterable[pa.Table] = read_batches(source, PAGE_COLUMNS)
    if not in_order:  # every batch is cut into a piece for each chunk, so they had better be few
        again = _enlarged(again, 3 * chunk_pages)
    pieces = _pieces(again, chunk_of_row, source)
    for chunk in _gathered(pieces) if in_order else _gathered_on_disk(pieces):
        yield _page_table(chunk, source, name)


def _page_table(cells: pa.Table, source: File, name: str) -> pd.DataFrame:
    if {"text", "counts"}.isdisjoint(cells.column_names):
        raise InputError(
            f"{source} needs a `text` or a `counts` column; it has {listing(cells.column_names)}"
        )
    if not len(cells):
        raise InputError(f"{source} is empty: it has a header and no pages")
    _warn_of_other_names(cells.column_names, source)
    if "document" not in cells.column_names:
        cells = cells.add_column(0, "document", pa.repeat(pa.scalar(name, TEXT), len(cells)))
    _documents(cells, source, 0)
    table = as_frame(cells, PAGE_COLUMNS)
    if "page" not in table:
        table.insert(1, "page", table.groupby("document", sort=False).cumcount() + 1)
    elif table["page"].hasnans:
        document = table["document"][table["page"].isna()].iloc[0]
        raise InputError(f"{source}: a row of document {document!r} has no `page`")
    if "label" in cells.column_names:
        _warn_of_misspelling(cells["label"].unique().drop_null().to_pylist(), source)
    return table


def _warn_of_other_names(columns: list[str], source: File) -> None:
    for wanted, (pattern, consequence) in _OTHER_NAMES.items():
        if wanted not in columns and (alike := list(filter(pattern.fullmatch, columns))):
            message = (
                f"{source} has no `{wanted}` column, so {consequence}; "
                f"rename {alike[0]!r} if it is that"
            )
            warnings.warn(message, PgmPagesWarning, stacklevel=2)


def _warn_of_misspelling(labels: list[str], source: File) -> None:
    spellings: dict[str, str] = {}
    for label in labels:
        other = spellings.setdefault(normalize("NFKC", label).casefold().rstrip("."), label)
        if other != label:
            message = f"{source}: {other!r} and {label!r} are two labels; a label map merges them"
            warnings.warn(message, PgmPagesWarning, stacklevel=2)


def _documents(cells: pa.Table, source: File, rows_before: int) -> pa.ChunkedArray:
    names = cells["document"] if "document" in cells.column_names else pa.nulls(len(cells))
    if names.null_count:
        row = rows_before + pc.index(names.is_null(), True).as_py() + 1
        raise InputError(f"{source}: row {row} below the header has no `document`")
    return names


def _emptying(batches: list[pa.Table]) -> Iterator[pa.Table]:
    while batches:
        yield batches.pop(0)


def _plan(batches: Iterable[pa.Table], source: File, chunk_pages: int) -> Ints:
    """Each row's chunk. Names are hashed to save memory: a collision only shares a chunk."""
    hashes, rows = [], 0
    for batch in batches:
        if len(batch):
            codes, names = pd.factorize(_documents(batch, source, rows).to_pandas())
            hashes.append(pd.util.hash_array(names.to_numpy(object))[codes])
            rows += len(batch)
    document, _ = pd.factorize(np.concatenate(hashes), size_hint=1024)
    lengths = np.bincount(document)
    chunk: Ints = ((np.cumsum(lengths) - lengths) // chunk_pages).astype(np.int32)[document]
    return chunk


def _enlarged(batches: Iterable[pa.Table], rows: int) -> Iterator[pa.Table]:
    waiting: list[pa.Table] = []
    for batch in batches:
        waiting.append(batch)
        if sum(map(len, waiting)) >= rows:
            yield joined(list(_emptying(waiting)))
    if waiting:
        yield joined(waiting)


def _pieces(
    batches: Iterable[pa.Table], chunk_of_row: Ints, source: File
) -> Iterator[tuple[int, pa.Table]]:
    """The file's batches, each cut into the parts that belong to one chunk."""
    done = 0
    for batch in batches:
        chunks = chunk_of_row[done : done + len(batch)]
        done += len(batch)
        if len(chunks) < len(batch):
            break
        if (chunks[1:] < chunks[:-1]).any():
            order = np.argsort(chunks, kind="stable")
            batch, chunks = batch.take(order), chunks[order]
        for chunk, start, count in zip(
            *np.unique(chunks, return_index=True, return_counts=True), strict=True
        ):
            yield int(chunk), batch.slice(start, count)
    if done != len(chunk_of_row):
        raise InputError(f"{source} changed while it was being read")


def _gathered(pieces: Iterable[tuple[int, pa.Table]]) -> Iterator[pa.Table]:
    current = 0
    parts: list[pa.Table] = []
    for chunk, piece in pieces:
        if chunk != current:
            yield joined(parts)
            current, parts = chunk, []
        parts.append(piece)
    yield joined(parts)


def _gathered_on_disk(pieces: Iterable[tuple[int, pa.Table]]) -> Iterator[pa.Table]:
    """For documents whose rows are interleaved: sort the pieces through a temporary file."""
    places = defaultdict(list)
    try:
        with tempfile.TemporaryFile() as spill:
            for chunk, piece in pieces:
                places[chunk].append(spill.tell())
                with pa.ipc.new_stream(spill, piece.schema) as writer:
                    writer.write_table(piece)
            for chunk in sorted(places):
                parts = []
                for place in places.pop(chunk):
                    spill.seek(place)
                    parts.append(pa.ipc.open_stream(spill).read_all())
                yield joined(parts).combine_chunks()
    except OSError as error:
        raise OutputError(
            f"cannot sort a table by document in {tempfile.gettempdir()}: {error}"
        ) from error
