"""Plain text, whose pages are separated by form feeds or by HathiTrust's markers."""

import re

from pgm_pages.errors import InputError
from pgm_pages.formats.files import File
from pgm_pages.formats.format import Head, Page, PageFormat
from pgm_pages.formats.text import rejoin

MAX_SKIPPED = 100_000

_MARKER = re.compile(r"## p\.([^\n#]{0,80})\(#(\d+)\) *#+")
"""As in `## p. iv (#9) ####`: the printed number, if there is one, and that of the scan."""
_SKIPPED = re.compile(r"\[OCR skipped on page(?:\(s\))? (\d{1,9})(?:-(\d{1,9}))?]|\[skipped page]")
"""What OCRmyPDF writes in place of a page, or of a whole run of them."""
_PAGE_START = re.compile(rb"\A|\f(?=[\s\0]*[^\s\0])|#\0? \0?p\0?\.[^\n#]{0,80}\(\0?#")


def read_pages(source: File) -> list[Page]:
    content = source.text()
    _, *marked = _MARKER.split(content)  # a rights statement precedes the first page
    if marked:
        triples = zip(marked[::3], marked[1::3], marked[2::3], strict=True)
        return [Page(_tidy(text), None, printed, scan) for printed, scan, text in triples]
    texts = content.split("\f")
    if len(texts) > 1 and not texts[-1].strip():  # pdftotext and Tesseract end every page with one
        texts.pop()
    pages: list[Page] = []
    for text in map(_tidy, texts):
        if skipped := _SKIPPED.fullmatch(text):
            more = int(skipped[2]) - int(skipped[1]) if skipped[2] else 0
            if more < 0 or len(pages) + more > MAX_SKIPPED:
                raise InputError(f"{source}: {text} is no range within {MAX_SKIPPED:,} pages")
            pages += [Page("")] * (more + 1)
        else:
            pages.append(Page(text))
    return pages


def _tidy(text: str) -> str:
    return rejoin("\n".join(map(str.rstrip, text.strip().split("\n"))))


def _sniff(head: Head) -> bool:
    return head.suffix not in ("pdf", "xml", "zip") and "\f" in head.text and "\0" not in head.text


TEXT = PageFormat("text", ("txt", "text"), _sniff, read_pages, _PAGE_START)
