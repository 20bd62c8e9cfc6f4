"""Files of OCR, which hold one page each or a run of pages."""

from pgm_pages.errors import InputError
from pgm_pages.formats.files import File
from pgm_pages.formats.format import Head, Page, PageFormat
from pgm_pages.formats.ocr.alto import ALTO
from pgm_pages.formats.ocr.djvu import DJVU
from pgm_pages.formats.ocr.hocr import HOCR
from pgm_pages.formats.ocr.page_xml import PAGE
from pgm_pages.formats.ocr.plain_text import TEXT

PAGE_FORMATS = (PAGE, ALTO, HOCR, DJVU, TEXT)
"""Pages that come in several of these are read in the first."""


def page_format(file: File) -> PageFormat | None:
    if file.suffix in TEXT.suffixes:
        return TEXT
    head = Head.of(file)
    return next((format for format in PAGE_FORMATS if format.sniff(head)), None)


def read_file(file: File, format: PageFormat | None) -> list[Page]:
    if format is None:
        raise InputError(f"{file} should hold a page, but is not ALTO, PAGE, hOCR or plain text")
    if not (pages := format.read(file)):
        raise InputError(f"{file} holds no page")
    return pages
