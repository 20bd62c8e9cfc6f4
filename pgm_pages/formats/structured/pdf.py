"""PDF: reading the text layer, the page labels and the bookmarks."""

import threading
from contextlib import closing
from math import degrees
from pathlib import Path
from typing import Any

from pgm_pages.documents.sections import MAX_LEVEL, Section, nest
from pgm_pages.errors import InputError
from pgm_pages.formats.files import File
from pgm_pages.formats.format import OUTLINE_HEADING, RUNS_HEADING, Head, Page, ParsedVolume
from pgm_pages.formats.text import rejoin

PDFIUM = threading.Lock()  # PDFium is not thread-safe


def sniff(head: Head) -> bool:
    return head.content.startswith(b"%PDF-") or (head.suffix == "pdf" and b"%PDF-" in head.content)


def read(source: File) -> ParsedVolume:
    import pypdfium2

    try:
        with PDFIUM, closing(pypdfium2.PdfDocument(file_or_bytes(source))) as document:
            pages = [
                Page(_text(document, index), printed_page=document.get_page_label(index))
                for index in range(len(document))
            ]
            return ParsedVolume(pages, outline=_outline(document))
    except pypdfium2.PdfiumError as error:
        if error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD:
            raise InputError(f"{source} needs a password: save it without one") from error
        raise InputError(f"{source} is not a readable PDF: {error}") from error


def file_or_bytes(source: File) -> Path | bytes:
    packed = source.archive or source.name.lower().endswith((".gz", ".bz2"))
    return source.read() if packed else source.on_disk


def _text(document: Any, index: int) -> str:
    """PDFium orders lines as the page is shown, so a page shown sideways is turned upright."""
    with closing(document[index]) as page:  # which closes its text layers
        layer = page.get_textpage()
        if (upright := _slant(layer)) not in (None, page.get_rotation()):
            page.set_rotation(upright)
            layer = page.get_textpage()
        text = layer.get_text_range()
    # PDFium joins a line that ends in a hyphen to the next, and leaves U+FFFE between them.
    text = text.replace("\r\n", "\n").replace("\ufffe", "-\n").replace("\x02", "-\n")
    return rejoin(text.strip())


def _slant(layer: Any) -> int | None:
    """The rotation that sets most of a page's letters upright, judged by a few of them."""
    from pypdfium2 import raw

    count = layer.count_chars()
    angles = [
        -round(degrees(raw.FPDFText_GetCharAngle(layer.raw, index)) / 90) * 90 % 360
        for index in range(0, count, count // 7 + 1)
        if not raw.FPDFText_IsGenerated(layer.raw, index)
    ]
    return max(angles, key=angles.count, default=None)


def _outline(document: Any) -> list[Section]:
    """A bookmark that leads nowhere starts where the first one below it does."""
    rows: list[tuple[int, Section]] = []
    count = len(document)
    for bookmark in reversed(list(document.get_toc(MAX_LEVEL))):
        level, target = bookmark.level + 1, bookmark.get_dest()
        index = target.get_index() if target else None
        if index is None and rows and rows[-1][0] > level:
            index = rows[-1][1].first_page - 1
        if index is not None and index < count:
            rows.append((level, Section(None, index + 1, count + 1, _title(bookmark))))
    sections = nest(rows[::-1], count)
    # What a copy has beside the PDF's own bookmarks is no part of their outline.
    added = [(1, RUNS_HEADING), (1, OUTLINE_HEADING)]
    return sections[:1] + [s for s in sections[1:] if (s.first_page, s.title) not in added]


def _title(bookmark: Any) -> str | None:
    try:
        return " ".join(bookmark.get_title().replace("\0", "").split())
    except UnicodeError:
        return None
