"""The results of a review as the content of a file."""

from collections.abc import Callable, Iterable
from functools import partial
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from zipfile import ZipFile

import pandas as pd

from pgm_pages.errors import InputError
from pgm_pages.features.pages import printed_pages
from pgm_pages.formats.results import sections_in, write_results
from pgm_pages.formats.structured.pdf_parts import parts_of, write_parts
from pgm_pages.formats.volumes import Volume
from pgm_pages.review.results import Result
from pgm_pages.review.workspace import Failure
from pgm_pages.sequence.classifier import PageClassifier


class Download(NamedTuple):
    content: bytes
    notices: list[str]


def as_table(results: Iterable[Result | Failure], rows: str, format: str) -> Download:
    """The "pages", "sections" or "outline" of the documents with a result. The others are named."""
    tables, notices, content = [], [], BytesIO()
    for result in results:
        if isinstance(result, Failure):
            notices.append(f"Left out {result.document}: {result.problem}")
        else:
            tables.append(result.outline if rows == "outline" else result.table())
    if not tables:
        raise InputError(notices[0])
    table = pd.concat(tables, ignore_index=True)
    write_results(table, content, format=format, sections=rows == "sections")
    return Download(content.getvalue(), notices)


def as_copy(result: Result, volume: Volume, replace: bool) -> Download:
    """A copy of a METS, IIIF or PDF file with the outline as its structure."""
    table, outline = result.table(), result.outline if len(result.outline) else None
    table["printed_page"] = printed_pages(result.pages.table).take(result.pages.rows).array
    return _written(partial(write_results, table, into=volume, outline=outline, replace=replace))


def as_parts(result: Result, pdf: Volume) -> Download:
    """A zip with a PDF for each section of level 1."""
    sections = sections_in(result.outline, result.pages.names[0], result.pages.numbers.tolist())
    parts, content = parts_of(sections, len(result.pages)), BytesIO()
    with TemporaryDirectory() as folder, ZipFile(content, "w") as archive:
        write_parts(pdf.sources[0], parts, Path(folder))
        for name in parts:
            archive.write(Path(folder, name), name)
    return Download(content.getvalue(), [])


def as_model(model: PageClassifier) -> Download:
    return _written(model.save)


def _written(write: Callable[[Path], object]) -> Download:
    with TemporaryDirectory() as folder:
        write(path := Path(folder, "download"))
        return Download(path.read_bytes(), [])
