"""The explorer's view, read-only, as one HTML file that needs nothing else."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from pgm_pages._base.atomic import PathLike, writing
from pgm_pages.documents.annotations import Annotations
from pgm_pages.documents.table import PageTable
from pgm_pages.errors import InputError, SettingError
from pgm_pages.review.results import Result
from pgm_pages.review.summaries import Summary
from pgm_pages.review.workspace import Failure, Workspace
from pgm_pages.views.explorer.beliefs import (
    Json,
    document_view,
    grammar_view,
    outline_view,
    summary_view,
)
from pgm_pages.views.explorer.legend import Legend
from pgm_pages.views.explorer.page_view import brief_views, page_view
from pgm_pages.views.explorer.rendering import render

if TYPE_CHECKING:
    from pgm_pages.sequence.classifier import PageClassifier

MAX_PAGES = 50_000
"""A report holds the text of every page, and a browser has to load it whole."""

_EXPLAINED_IN_FULL = 30


def write_report(
    model: "PageClassifier",
    pages: PageTable,
    path: PathLike,
    *,
    title: str = "Labelled pages",
    corrections: Annotations | None = None,
    complete: bool = True,
) -> None:
    """Write each document's posterior map, and each page's marked text and explanation."""
    workspace = Workspace(model, corrections, complete)
    workspace.add_pages(pages)
    write_workspace(workspace, path, title)


def check_size(pages: int) -> None:
    if pages > MAX_PAGES:
        raise SettingError(
            f"a report holds at most {MAX_PAGES:,} pages: choose fewer documents, or use "
            "`pgm-pages explore`"
        )


def write_workspace(
    workspace: Workspace,
    path: PathLike,
    title: str,
    advance: Callable[[int], None] = lambda pages: None,
) -> list[str]:
    """Write the report, calling `advance` as pages are done. Returns what had to be left out."""
    assert workspace.model is not None
    check_size(size := sum(document.size for document in workspace.documents))
    legend, stored, problems = Legend(workspace.model).view(workspace.categories), [], []
    with writing(path) as draft:
        for index, result in enumerate(workspace.results()):
            document = workspace.documents[index]
            if isinstance(result, Failure):
                line = summary_view(index, document, Summary.failure(result.problem))
                stored.append(document_view(line, None, legend))
                problems.append(result.problem)
            else:
                line = summary_view(index, document, Summary.of(result))
                views = _views(result, _EXPLAINED_IN_FULL * document.size // size)
                parts = {"views": views, "outline": outline_view(result)}
                stored.append(document_view(line, result, legend) | parts)
                problems += result.unapplied
            advance(document.size)
        if not any(view["beliefs"] for view in stored):
            raise InputError(problems[0])
        data = {"stored": stored, "legend": legend, "grammar": grammar_view(workspace.model)}
        draft.write_text(render(title, data), "utf-8", newline="\n")
    return problems


def _views(result: Result, in_full: int) -> list[Json]:
    """So many of the least certain pages get the explorer's own view, which is slow to make."""
    views = brief_views(result)
    for position in np.argsort(-result.information)[:in_full].tolist():
        views[position] = page_view(result, position)
    return views
