"""Files that hold one page each, or a few: ALTO, PAGE, hOCR, DjVu XML and plain text."""

import re
import warnings
from importlib import import_module
from itertools import pairwise

from pgm_pages.errors import InputError, PgmPagesWarning, listing
from pgm_pages.formats.recognition import PAGE_FILES, Kind
from pgm_pages.formats.scans import Page, Scan
from pgm_pages.formats.sources import Source

_LAST_NUMBER = re.compile(r"([0-9]+)[^0-9]*$")


def read(sources: tuple[Source, ...], kind: Kind) -> Scan:
    """One volume from its files, in the order given. A file of one page lends it its name."""
    if kind is Kind.TEXT:
        sources = _without_notes(sources)
    pages = []
    for source in sources:
        found = read_file(source, kind)
        if len(found) == 1 and (len(sources) > 1 or not found[0].page_id):
            found = [found[0]._replace(page_id=source.stem)]
        pages += found
    if len(pages) == len(sources):
        _warn_of_gaps(sources)
    return Scan(pages)


def read_file(source: Source, kind: Kind) -> list[Page]:
    if kind not in PAGE_FILES:
        source.head(1)  # if it cannot be opened, that is the better message
        raise InputError(f"{source} should hold a page, but is not ALTO, PAGE, hOCR or plain text")
    pages: list[Page] = import_module(f"{__package__}.{kind}").read_pages(source)
    if not pages:
        raise InputError(f"{source} holds no page")
    return pages


def _without_notes(sources: tuple[Source, ...]) -> tuple[Source, ...]:
    """Among numbered pages, a text file without a number has no place, and would shift them."""
    notes = [source for source in sources if not _LAST_NUMBER.search(source.stem)]
    if not notes or 2 * len(notes) >= len(sources):
        return sources
    message = (
        f"{sources[0].parent}: {listing(note.name for note in notes)} left out, not being numbered "
        "like the pages; give it a number if it is one"
    )
    warnings.warn(message, PgmPagesWarning, stacklevel=2)
    return tuple(source for source in sources if source not in notes)


def _warn_of_gaps(sources: tuple[Source, ...]) -> None:
    """Where files are numbered one by one, a skipped number is likely a lost page."""
    matches = (_LAST_NUMBER.search(source.stem) for source in sources)
    numbers = [int(match[1]) for match in matches if match]
    steps = [after - before for before, after in pairwise(numbers)]
    if (
        len(numbers) == len(sources)
        and 2 * steps.count(1) >= len(steps)
        and max(steps, default=0) > 1
    ):
        at = next(index for index, step in enumerate(steps) if step > 1)
        message = (
            f"{sources[at]} is followed by {sources[at + 1].name}: is a page missing? `page` "
            "counts the files that are there, and `page_id` names them"
        )
        warnings.warn(message, PgmPagesWarning, stacklevel=2)
