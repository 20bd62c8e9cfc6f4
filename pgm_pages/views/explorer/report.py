"""The explorer's view, read-only, as one HTML file that needs nothing else."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from pgm_pages._base.atomic import PathLike, writing
from pgm_pages.documents.annotations import Annotations
from pgm_pages.documents.table import PageTable
from pgm_pages.errors import InputError, SettingError
from pgm_pages.review.summaries import Summary
from pgm_pages.review.workspace import Failure, Workspace
from pgm_pages.views.explorer.beliefs import document_view, grammar_view, summary_view
from pgm_pages.views.explorer.legend import Legend
from pgm_pages.views.explorer.page_view import page_view
from pgm_pages.views.explorer.rendering import render

if TYPE_CHECKING:
    from pgm_pages.sequence.classifier import PageClassifier

MAX_PAGES = 50_000
"""A report holds the text of every page, and a browser has to load it whole."""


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
    check_size(sum(document.size for document in workspace.documents))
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
                views = [page_view(result, position) for position in range(len(result.pages))]
                stored.append(document_view(line, result, legend) | {"views": views})
                problems += result.unapplied
            advance(document.size)
        if not any(view["beliefs"] for view in stored):
            raise InputError(problems[0])
        data = {"stored": stored, "legend": legend, "grammar": grammar_view(workspace.model)}
        draft.write_text(render(title, data), "utf-8", newline="\n")
    return problems
