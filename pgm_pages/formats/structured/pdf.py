"""PDF: reading the text layer, and writing a copy with bookmarks."""

import io
import threading
from contextlib import closing
from pathlib import Path
from typing import Any

from pgm_pages.errors import InputError
from pgm_pages.formats.files import File
from pgm_pages.formats.format import Head, Page, ParsedVolume, Structure, VolumeFormat
from pgm_pages.formats.text import rejoin

_PDFIUM = threading.Lock()  # PDFium is not thread-safe
_OWN_BOOKMARKS = "Page labels"


def read(source: File) -> ParsedVolume:
    import pypdfium2

    try:
        with _PDFIUM, closing(pypdfium2.PdfDocument(_file_or_bytes(source))) as document:
            pages = [_page(document, index) for index in range(len(document))]
    except pypdfium2.PdfiumError as error:
        raise InputError(f"{source} is not a readable PDF: {error}") from error
    return ParsedVolume(pages)


def write(source: File, structure: Structure, draft: Path) -> list[str]:
    """Copy a PDF with a bookmark for each section, after its own or in their place."""
    import pypdf

    content = _file_or_bytes(source)
    try:
        reader = pypdf.PdfReader(io.BytesIO(content) if isinstance(content, bytes) else content)
        if reader.is_encrypted:
            raise InputError(f"{source} is encrypted, and a copy would lose its protection")
        writer = pypdf.PdfWriter(clone_from=reader)
        writer.pdf_header = reader.pdf_header
        if structure.replace:
            writer.root_object.pop("/Outlines", None)
        group = None
        if reader.outline and not structure.replace:
            group = writer.add_outline_item(title=_OWN_BOOKMARKS, page_number=0)
        structure.require_pages(len(writer.pages), source)
        for section in structure.sections:
            first = section.first_page - 1
            writer.add_outline_item(title=section.heading, page_number=first, parent=group)
        writer.write(draft)
    except (InputError, OSError):
        raise
    except Exception as error:  # pypdf lets through whatever a damaged object causes
        raise InputError(f"cannot copy the PDF {source}: {error}") from error
    return []


def _file_or_bytes(source: File) -> Path | bytes:
    packed = source.archive or source.name.lower().endswith((".gz", ".bz2"))
    return source.read() if packed else source.on_disk


def _page(document: Any, index: int) -> Page:
    with closing(document[index]) as page, closing(page.get_textpage()) as layer:
        text = layer.get_text_range()
    # PDFium joins a line that ends in a hyphen to the next, and leaves U+FFFE between them.
    text = text.replace("\r\n", "\n").replace("\ufffe", "-\n").replace("\x02", "-\n")
    return Page(rejoin(text.strip()), printed_page=document.get_page_label(index))


def _sniff(head: Head) -> bool:
    return head.content.startswith(b"%PDF-") or (head.suffix == "pdf" and b"%PDF-" in head.content)


PDF = VolumeFormat("pdf", ("pdf",), _sniff, read, write)
