"""A document's outline: the model's, with the titles and the levels that a person gave."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from pgm_pages.documents.annotations import Annotation, Annotations
from pgm_pages.documents.labels import Category
from pgm_pages.documents.sections import OUTLINE_COLUMNS
from pgm_pages.documents.table import Documents
from pgm_pages.errors import ImpossibleEvidenceError
from pgm_pages.sequence.outlining import outline
from pgm_pages.sequence.posterior import Posterior

Marks: TypeAlias = Mapping[int, Annotation]
"""What is said, by page, about a section starting there."""
_Row: TypeAlias = dict[Any, Any]


def marks_of(said: Annotations, pages: Documents, digest: str) -> dict[int, Annotation]:
    marks: dict[int, Annotation] = {}
    for entry, numbers in said.placed(pages, digest) if said.has_starts else ():
        if entry.start is not None:
            marks |= dict.fromkeys(numbers, Annotation(None, None, None, start=False))
            marks[numbers[0]] = entry
    return marks


def cuts(pages: Documents, marks: Marks) -> list[int]:
    """The pages at which a stack is cut: those of level 1, if its first page is marked as one."""
    found = sorted(page for page, mark in marks.items() if mark.level == 1)
    return found if found[:1] == pages.numbers[:1].tolist() else []


def predicted(posterior: Posterior, marks: Marks) -> pd.DataFrame:
    """The model's outline. The pieces of a stack are read apart, and may be cut further."""
    pages, model = posterior.document, posterior.model
    if not (firsts := cuts(pages, marks)):
        return posterior.outline()
    piece = np.searchsorted(firsts, pages.numbers, "right")
    table = pages.table.take(pages.rows).assign(document=piece, page=pages.numbers)
    known, starts = posterior.known, posterior.starts
    pins = None if known is None else posterior.path.where(np.asarray(known.any(axis=1))).tolist()
    flags = None
    if starts is not None:  # a cut starts a document, and need not start a section in it
        unknown = (starts < 0) | np.isin(pages.numbers, firsts)
        flags = pd.Series(starts == 1, table.index, object).mask(unknown)
    with suppress(ImpossibleEvidenceError):  # a strict grammar may reject a piece
        return outline(model, table, pins, starts=flags, stack=True)
    return posterior.outline().assign(level=lambda table: table["level"] + 1)


def edited(
    sections: pd.DataFrame | None, pages: Documents, marks: Marks, labels: list[Category]
) -> pd.DataFrame:
    """An outline, or none, made to agree with the marks. `labels` has one for each page."""
    if sections is not None and not marks:
        return sections
    rows: list[_Row] = []
    for row in [] if sections is None else sections.to_dict("records"):
        if getattr(marks.get(row["first_page"]), "start", True):
            rows.append(row)
        elif rows:
            rows[-1]["last_page"] = max(rows[-1]["last_page"], row["last_page"])
    is_stack = bool(cuts(pages, marks))
    for page, mark in marks.items():
        if mark.start:
            own = [row for row in rows if row["first_page"] == page]
            if not own or (is_stack and mark.level == 1 and own[0]["level"] > 1):
                label = labels[pages.position(page)]
                rows.append({"first_page": page, "level": 1 + is_stack, "label": label})
                own = rows[-1:]
            elif len(own) > 1 and (mark.level or 1) > 1:
                rows.remove(own.pop(0))
            given = {"title": mark.title, "level": mark.level, "probability": 1.0}
            own[0] |= {name: cell for name, cell in given.items() if cell is not None}
    rows.sort(key=lambda row: (row["first_page"], row["level"]))
    _nest(rows, pages, is_stack)
    table = pd.DataFrame(rows, columns=list(OUTLINE_COLUMNS)).assign(
        document=pd.Series(pages.names * len(rows))
    )
    return table.astype({"title": "str", "first_page": np.int64, "last_page": np.int64})


def _nest(rows: list[_Row], pages: Documents, is_stack: bool) -> None:
    """No level is skipped. A section covers its children, and stops before the next one."""
    for at, row in enumerate(rows):
        row["level"] = min(row["level"], rows[at - 1]["level"] + 1 if at else 1)
    for at, row in reversed(list(enumerate(rows))):
        later = (i for i in range(at + 1, len(rows)) if rows[i]["level"] <= row["level"])
        end = next(later, len(rows))
        stop = pages.position(rows[end]["first_page"]) if end < len(rows) else len(pages)
        last = int(pages.numbers[max(stop - 1, 0)])
        if not (is_stack and row["level"] == 1):
            last = min(row.get("last_page", last), last)
        inner = [child["last_page"] for child in rows[at + 1 : end]]
        row["last_page"] = max(row["first_page"], last, *inner)
