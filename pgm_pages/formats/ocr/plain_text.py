"""Plain text, whose pages are separated by form feeds."""

import re

from pgm_pages.formats.files import File
from pgm_pages.formats.format import Head, Page, PageFormat
from pgm_pages.formats.text import rejoin


def read_pages(source: File) -> list[Page]:
    texts = source.text().split("\f")
    if len(texts) > 1 and not texts[-1].strip():  # pdftotext and Tesseract end every page with one
        texts.pop()
    return [Page(rejoin("\n".join(map(str.rstrip, text.strip().split("\n"))))) for text in texts]


def _sniff(head: Head) -> bool:
    return head.suffix not in ("pdf", "xml", "zip") and "\f" in head.text and "\0" not in head.text


TEXT = PageFormat(
    "text", ("txt", "text"), _sniff, read_pages, re.compile(rb"\A|\f(?=[\s\0]*[^\s\0])")
)
