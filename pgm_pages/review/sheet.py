"""The review sheet: the least certain pages, with an empty `label` column to fill in."""

import io
from collections.abc import Iterable, Iterator, Sequence
from heapq import nsmallest
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pgm_pages._base.atomic import PathLike, refuse_overwriting, writing
from pgm_pages.documents import fingerprints
from pgm_pages.documents.annotations import Annotations
from pgm_pages.documents.labels import Category
from pgm_pages.documents.table import Documents
from pgm_pages.errors import InputError, OutputError, SettingError
from pgm_pages.formats.corrections import read_corrections
from pgm_pages.formats.tables import table_format, write_table
from pgm_pages.review.content import page_text, printed_pages, snippet

if TYPE_CHECKING:
    from pgm_pages.sequence.classifier import PageClassifier

_WIDTHS = {
    "document": 24,
    "page": 8,
    "printed_page": 15,
    "label": 20,
    "suggestion": 18,
    "probability": 13,
    "runner_up": 18,
    "snippet": 100,
    "fingerprint": 24,
}
_SNIPPET = 260


def review_sheet(
    model: "PageClassifier",
    pages: pd.DataFrame | Iterable[pd.DataFrame],
    rows: int = 50,
    corrections: Annotations | None = None,
    complete: bool = True,
) -> pd.DataFrame:
    """The `rows` least certain pages of a table, or of many tables read one at a time.

    Earlier `corrections` are evidence, and are repeated at the end, so that the newest sheet is
    the only one to keep.
    """
    if rows < 1:
        raise SettingError(f"a review sheet needs at least one row, not {rows}")
    earlier = corrections or Annotations()
    tables = [pages] if isinstance(pages, pd.DataFrame) else pages
    answered: dict[tuple[Any, Any], dict[str, Any]] = {
        (said.document, said.first): {
            "document": said.document,
            "page": said.first,
            "label": said.label,
            "fingerprint": said.digest and f"{said.document}#{said.digest}",
        }
        for said in earlier.entries
        if said.document
        and said.by == "page"
        and said.first == said.last
        and said.label is not None
    }

    def candidates() -> Iterator[dict[str, Any]]:
        for documents in map(Documents.of, tables):
            for index in range(len(documents.names)):
                document = documents.select([index]).detached()
                name = fingerprints.name_of(document)
                known = earlier.labels(document, model.grammar_.categories)
                for page, label in known.items():  # a range or a page's id becomes plain rows
                    answered.setdefault(
                        (name, page), {"document": name, "page": page, "label": label}
                    )
                yield from _least_certain(model, document, rows, known, complete)

    chosen = nsmallest(rows, candidates(), key=lambda row: row["probability"])
    sheet = pd.DataFrame([*chosen, *answered.values()], columns=list(_WIDTHS), dtype=object)
    sheet["probability"] = sheet["probability"].astype(float).round(3)
    return sheet if sheet["printed_page"].notna().any() else sheet.drop(columns="printed_page")


def write_sheet(
    sheet: pd.DataFrame,
    path: PathLike,
    categories: Sequence[Category],
    inputs: Iterable[PathLike] = (),
    force: bool = False,
) -> None:
    """Write a review sheet. In xlsx, `label` is highlighted and offers the categories."""
    refuse_overwriting(path, inputs)
    if not force:
        _refuse_overwriting_answers(path)
    if table_format(path) != "xlsx":
        write_table(sheet, path)
        return
    from pgm_pages.review.workbook import format_workbook

    plain = io.BytesIO()
    write_table(sheet, plain, "xlsx")
    with writing(path) as draft, draft.open("wb") as stream:
        format_workbook(plain, _WIDTHS, categories).save(stream)


def _least_certain(
    model: "PageClassifier",
    document: Documents,
    rows: int,
    known: dict[int, Category],
    complete: bool,
) -> Iterator[dict[str, Any]]:
    categories = model.grammar_.categories
    posterior = model.posterior(document.table, known, complete=complete)
    confidence, labels = posterior.confidence.to_numpy(), posterior.path.tolist()
    open_pages = np.flatnonzero(~np.isin(document.numbers, list(known)))
    beliefs, printed = posterior.marginals.to_numpy(), printed_pages(document)
    fingerprint = fingerprints.fingerprint(document)
    for t in open_pages[np.argsort(confidence[open_pages], kind="stable")[:rows]].tolist():
        ranked = (categories[k] for k in np.argsort(-beliefs[t]) if beliefs[t, k] > 0)
        yield {
            "document": fingerprints.name_of(document),
            "page": int(document.numbers[t]),
            "printed_page": printed[t] or None,
            "suggestion": labels[t],
            "probability": confidence[t],
            "runner_up": next((name for name in ranked if name != labels[t]), None),
            "snippet": snippet(page_text(document, t), _SNIPPET, " / "),
            "fingerprint": fingerprint,
        }


def _refuse_overwriting_answers(path: PathLike) -> None:
    if not Path(path).is_file() or not Path(path).stat().st_size:
        return
    try:
        problem = "has labels in it" if len(read_corrections(path)) else None
    except InputError:
        # It may be a filled-in sheet with one slip in it.
        problem = "is not an empty review sheet"
    if problem:
        raise OutputError(f"{path} {problem}, and is not overwritten: choose another name")
