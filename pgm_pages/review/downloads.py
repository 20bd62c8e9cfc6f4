"""The results of a review as the content of a file."""

from collections.abc import Callable, Iterable
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import pandas as pd

from pgm_pages.errors import InputError
from pgm_pages.formats.results import write_results
from pgm_pages.formats.volumes import Volume
from pgm_pages.review.results import Result
from pgm_pages.review.workspace import Failure
from pgm_pages.sequence.classifier import PageClassifier


class Download(NamedTuple):
    content: bytes
    notices: list[str]


def as_table(results: Iterable[Result | Failure], format: str, sections: bool) -> Download:
    """The documents that have a result. The others are named."""
    tables, notices, content = [], [], BytesIO()
    for result in results:
        if isinstance(result, Failure):
            notices.append(f"Left out {result.document}: {result.problem}")
        else:
            tables.append(result.table())
    if not tables:
        raise InputError(notices[0])
    write_results(pd.concat(tables, ignore_index=True), content, format=format, sections=sections)
    return Download(content.getvalue(), notices)


def as_copy(result: Result, volume: Volume, replace: bool) -> Download:
    """A copy of a METS, IIIF or PDF file with the result as its structure."""
    return _written(lambda path: write_results(result.table(), path, into=volume, replace=replace))


def as_model(model: PageClassifier) -> Download:
    return _written(model.save)


def _written(write: Callable[[Path], object]) -> Download:
    with TemporaryDirectory() as folder:
        write(path := Path(folder, "download"))
        return Download(path.read_bytes(), [])
