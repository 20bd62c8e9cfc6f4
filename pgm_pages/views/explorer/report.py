"""The explorer's view, read-only, as one HTML file that needs nothing else."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from pgm_pages._base.atomic import PathLike, writing
from pgm_pages.documents.annotations import Annotations
from pgm_pages.documents.table import PageTable
from pgm_pages.views.explorer.page_view import page_view
from pgm_pages.views.explorer.rendering import document_view, render
from pgm_pages.views.explorer.shelf import Shelf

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
    shelf = Shelf(model, corrections, complete, MAX_PAGES)
    shelf.add_pages(pages)
    write_shelf(shelf, path, title)


def write_shelf(
    shelf: Shelf, path: PathLike, title: str, advance: Callable[[int], None] = lambda pages: None
) -> None:
    """Write the report of a shelf, calling `advance` as pages are done."""
    shelf.require_documents()
    with writing(path) as draft:
        stored = []
        for index, entry in enumerate(shelf.entries):
            review = None if entry.problem else shelf.open(index).review(shelf.corrections)
            views = []
            if review is not None:
                for position in range(len(review.posterior.pages)):
                    views.append(page_view(review, position))
                    advance(1)
            stored.append(document_view(shelf, index, review) | {"views": views})
        draft.write_text(render(shelf, title, {"stored": stored}), "utf-8", newline="\n")
