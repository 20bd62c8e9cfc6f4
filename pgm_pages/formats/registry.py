"""Every format, and telling which one a file is in."""

import re
from dataclasses import replace

from pgm_pages.errors import InputError, SettingError
from pgm_pages.formats.files import File
from pgm_pages.formats.format import Format, Head
from pgm_pages.formats.ocr import PAGE_FORMATS
from pgm_pages.formats.ocr.djvu import DJVU, SCANDATA
from pgm_pages.formats.ocr.extracted_features import FEATURES
from pgm_pages.formats.ocr.plain_text import TEXT
from pgm_pages.formats.structured.iiif import IIIF
from pgm_pages.formats.structured.mets_copy import METS
from pgm_pages.formats.structured.pdf_copy import PDF
from pgm_pages.formats.structured.tei import TEI
from pgm_pages.formats.tables import TABLE_FORMATS
from pgm_pages.formats.tables.delimited import CSV, TSV

__all__ = ["DJVU", "FEATURES", "IIIF", "METS", "PAGE_FORMATS", "PDF", "SCANDATA", "TEI", "TEXT"]

IMAGES = {"jpg", "jpeg", "jp2", "tif", "tiff", "png", "gif", "webp"}
ZIP = Format("zip", ("zip",), lambda head: head.content.startswith((b"PK\x03\x04", b"PK\x05\x06")))
FORMATS = (PDF, METS, TEI, SCANDATA, IIIF, FEATURES, *TABLE_FORMATS, ZIP, *PAGE_FORMATS)
"""A file is in the first format that claims its content."""
DAMAGED = Format("damaged", (), bool)
"""A file that cannot be opened, or is not what its name promises."""

TEXT_PAGES = replace(TEXT, name="text-pages", page_start=None)
"""Text files that are a page each, however long. Only a user can say so."""

_UNMARKED = (CSV, TSV, TEXT)
"""Nothing in their content need give these away, so the name decides."""
_MEDIA = {*IMAGES, "djvu", "epub", "docx", "md"}
_CHECKSUMS = re.compile(r"[0-9a-f]{32,128} [ *]?\S|(MD5|SHA\d+) \(.*\) = ", re.I)


def format_named(name: str) -> Format:
    readable = {
        found.name: found for found in (*FORMATS, TEXT_PAGES) if found not in (SCANDATA, ZIP)
    }
    if name.lower() not in readable:
        raise SettingError(f"there is no input format {name!r}: choose from {', '.join(readable)}")
    return readable[name.lower()]


def recognise(file: File) -> Format | None:
    """By content, wherever the content can tell. Images are not opened."""
    if file.suffix in _MEDIA:
        return None
    try:
        head = Head.of(file)
    except InputError:
        return DAMAGED
    for format in FORMATS:
        if format.sniff(head):
            return format
    promised = next((format for format in FORMATS if head.suffix in format.suffixes), None)
    if head.root == "html" and promised is not None:
        return DAMAGED  # what a server sent in place of the file
    if promised is None or promised in _UNMARKED:
        return None if _CHECKSUMS.match(head.text) else promised
    return None if head.suffix == "json" or (head.root and head.suffix == "xml") else DAMAGED
