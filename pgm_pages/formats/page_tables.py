"""A page table of any size, as chunks of whole documents."""

import re
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain, groupby

import numpy as np
import pandas as pd
import pyarrow as pa

from pgm_pages._base.arrays import Ints
from pgm_pages.errors import InputError, OutputError, listing
from pgm_pages.formats.files import File
from pgm_pages.formats.format import TableFormat
from pgm_pages.formats.tables import PAGE_COLUMNS, read_batches
from pgm_pages.formats.tables.columns import as_frame, enlarged, joined

CHUNK_PAGES = 10_000

_NUMBERED = r"s?[\W_]*(id|name|no|nr|num|number|index|path)?\W*"
_DOCUMENT = re.compile(
    f"(doc|document|book|vol|volume|issue|ht|file|item|barcode){_NUMBERED}", re.I
)
_IDENTIFIER = re.compile(
    f"(id|identifier|source|name|path|url|pdf|work|shelfmark){_NUMBERED}", re.I
)
_COUNTER = re.compile(f"(n|no|nr|num|number|position|image|img|side|seite){_NUMBERED}", re.I)
_CONTENT = re.compile(
    r"^counts$|(?<!con)te?xt$|^(ocr|content|transcript(ion)?)$|^(text|ocr)[_ ]", re.I
)
_PAGE = re.compile(f"(?!page_id)(page|pg|p|seq|sequence|leaf|folio|scan|order){_NUMBERED}", re.I)


def page_tables(
    file: File, format: TableFormat, name: str, chunk_pages: int | None
) -> Iterator[pd.DataFrame]:
    """Only the last row of a file can show that a document is complete, so a file of more than one
    chunk is read twice: first for its document names alone.
    """
    with closing(read_batches(file, PAGE_COLUMNS, format)) as batches:
        start = next(enlarged(batches, chunk_pages or np.inf))
        if not chunk_pages or len(start) < chunk_pages or "document" not in start.column_names:
            yield _page_table(joined([start, *batches]), file, name)
            return
        chunk_of_row = _plan(chain([start], batches), file, chunk_pages)
        del start
    again = read_batches(file, PAGE_COLUMNS, format)
    if (np.diff(chunk_of_row) >= 0).all():
        parts = groupby(_parts(again, chunk_of_row, file), key=lambda part: part[0])
        chunks: Iterable[pa.Table] = (joined([rows for _, rows in run]) for _, run in parts)
    else:  # every batch is cut into a part for each chunk, so they had better be few
        chunks = _sorted_on_disk(_parts(enlarged(again, 3 * chunk_pages), chunk_of_row, file))
    for chunk in chunks:
        yield _page_table(chunk, file, name)


def holds_pages(file: File, format: TableFormat) -> bool:
    """Whether a table found in a folder is meant as pages, and not as labels or other metadata.

    If in doubt it is, so that reading it will say what is wrong.
    """
    try:
        with closing(read_batches(file, PAGE_COLUMNS, format)) as batches:
            top = next(enlarged(batches, 1))
    except InputError:
        return file.suffix != "json"
    names = top.column_names
    if file.suffix in ("pdf", "zip", "xml") or any(map(_CONTENT.search, names)):
        return True
    cells = (cell for row in top.slice(0, 20).to_pylist() for cell in row.values())
    has_prose = any(isinstance(cell, str) and cell.count(" ") >= 4 for cell in cells)
    return has_prose and "page" in names and {"label", "start", "level"}.isdisjoint(names)


def _page_table(cells: pa.Table, file: File, name: str) -> pd.DataFrame:
    columns = cells.column_names
    if {"text", "counts"}.isdisjoint(columns):
        raise InputError(
            f"{file} needs a `text` or a `counts` column: rename one of {listing(columns)}"
        )
    if not len(cells):
        raise InputError(f"{file} is empty: it has a header and no pages")
    table = as_frame(cells, PAGE_COLUMNS)
    _ask_about_other_names(table, file)
    if "document" in table:
        _documents(cells, file, 0)
    else:
        table.insert(0, "document", name.encode(errors="backslashreplace").decode())
    if "page" not in table:
        table.insert(1, "page", table.groupby("document", sort=False).cumcount() + 1)
    elif table["page"].hasnans:
        document = table["document"][table["page"].isna()].iloc[0]
        raise InputError(f"{file}: a row of document {document!r} has no `page`")
    return table


def _ask_about_other_names(table: pd.DataFrame, file: File) -> None:
    """Without `document` or `page`, refuse a table that may have them under other names."""
    own = set(PAGE_COLUMNS) - ({"title"} if {"page", "start", "level"}.isdisjoint(table) else set())
    for wanted, may_be in (("document", _may_be_document), ("page", _may_be_page)):
        for name in () if wanted in table else table.columns:
            is_flat = not isinstance(table[name].dtype, pd.ArrowDtype)
            if name not in own and is_flat and may_be(table, name):
                raise InputError(
                    f"{file} has no `{wanted}` column. Is {name!r} meant? Rename it if so, and "
                    f"otherwise add a column `{wanted}`"
                )


def _may_be_document(table: pd.DataFrame, name: str) -> bool:
    cells, values = table[name], table[name].nunique()
    if (_DOCUMENT.fullmatch(name) or _IDENTIFIER.fullmatch(name)) and 1 < values < cells.count():
        return True
    if "page" in table and table["page"].is_unique:
        return False
    in_runs = cells.dtype == "str" and (cells != cells.shift()).sum() == values <= len(cells) / 2
    return values > 1 and bool(in_runs or _DOCUMENT.fullmatch(name))


def _may_be_page(table: pd.DataFrame, name: str) -> bool:
    if not _COUNTER.fullmatch(name):
        return bool(_PAGE.fullmatch(name))
    numbers = pd.to_numeric(table[name].astype("str").str.extract(r"(\d{1,15})\D*$")[0])
    steps = numbers.groupby(table["document"]).diff() if "document" in table else numbers.diff()
    return bool((steps < 0).any())


def _documents(cells: pa.Table, file: File, rows_before: int) -> pd.Series:
    column = cells["document"] if "document" in cells.column_names else pa.nulls(len(cells))
    names: pd.Series = column.to_pandas()
    if names.hasnans:
        row = rows_before + names.isna().argmax() + 1
        raise InputError(f"{file}: row {row} below the header has no `document`")
    return names


def _plan(batches: Iterable[pa.Table], file: File, chunk_pages: int) -> Ints:
    """Each row's chunk. Names are hashed to save memory: a collision only shares a chunk."""
    hashes, rows = [], 0
    for batch in batches:
        hashes.append(pd.util.hash_array(_documents(batch, file, rows).to_numpy(object)))
        rows += len(batch)
    document, _ = pd.factorize(np.concatenate(hashes), size_hint=1024)
    lengths = np.bincount(document)
    chunk: Ints = ((np.cumsum(lengths) - lengths) // chunk_pages).astype(np.int32)[document]
    return chunk


def _parts(
    batches: Iterable[pa.Table], chunk_of_row: Ints, file: File
) -> Iterator[tuple[int, pa.Table]]:
    """The file's batches, each cut into the parts that belong to one chunk."""
    done = 0
    for batch in batches:
        chunks = pd.Series(chunk_of_row[done : done + len(batch)])
        done += len(batch)
        for rows in chunks.groupby(chunks).indices.values():
            yield chunks[rows[0]], batch if len(rows) == len(batch) else batch.take(rows)
    if done != len(chunk_of_row):
        raise InputError(f"{file} changed while it was being read")


def _sorted_on_disk(parts: Iterable[tuple[int, pa.Table]]) -> Iterator[pa.Table]:
    places = defaultdict(list)
    try:
        with tempfile.TemporaryFile() as spill:
            for chunk, rows in parts:
                places[chunk].append(spill.tell())
                with pa.ipc.new_stream(spill, rows.schema) as writer:
                    writer.write_table(rows)
            for chunk in sorted(places):
                found = []
                for place in places.pop(chunk):
                    spill.seek(place)
                    found.append(pa.ipc.open_stream(spill).read_all())
                yield joined(found).combine_chunks()
    except OSError as error:
        folder = tempfile.gettempdir()
        raise OutputError(f"cannot sort a table by document in {folder}: {error}") from error
