"""Files that hold one page each, or a few: ALTO, PAGE, hOCR, DjVu XML and plain text."""

from importlib import import_module

from pgm_pages.errors import InputError
from pgm_pages.formats.files import File
from pgm_pages.formats.parsed import Page, ParsedVolume
from pgm_pages.formats.recognition import PAGE_FILES, Kind
from pgm_pages.formats.series import warn_of_disorder, without_notes


def read(sources: tuple[File, ...], kind: Kind) -> ParsedVolume:
    """One volume from its files, in the order given. A file of one page lends it its name."""
    if kind is Kind.TEXT:
        sources = without_notes(sources)
    pages = []
    for source in sources:
        found = read_file(source, kind)
        if len(found) == 1 and (len(sources) > 1 or not found[0].page_id):
            found = [found[0]._replace(page_id=source.stem)]
        pages += found
    if len(pages) == len(sources):
        warn_of_disorder(sources)
    return ParsedVolume(pages)


def read_file(source: File, kind: Kind) -> list[Page]:
    if kind not in PAGE_FILES:
        source.head(1)  # if it cannot be opened, that is the better message
        raise InputError(f"{source} should hold a page, but is not ALTO, PAGE, hOCR or plain text")
    pages: list[Page] = import_module(f"{__package__}.ocr.{kind}").read_pages(source)
    if not pages:
        raise InputError(f"{source} holds no page")
    return pages
