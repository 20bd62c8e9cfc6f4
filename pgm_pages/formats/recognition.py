"""Telling a file's format from its first few kilobytes."""

import json
import re
from enum import StrEnum

from pgm_pages.errors import InputError
from pgm_pages.formats.files import File
from pgm_pages.formats.parsed import LONGEST_LONE_PAGE


class Kind(StrEnum):
    """A format. Where it has a reader, the value is that module's name."""

    TABLE = "tables"
    METS = "mets"
    TEI = "tei"
    PDF = "pdf"
    FEATURES = "extracted_features"
    IIIF = "iiif"
    # A folder that has its pages in several of these formats is read in the first.
    PAGE = "page_xml"
    ALTO = "alto"
    HOCR = "hocr"
    DJVU = "djvu"
    TEXT = "plain_text"
    SCANDATA = "scandata"
    ZIP = "zip"
    DAMAGED = "damaged"
    OTHER = "other"


PAGE_FILES = (Kind.PAGE, Kind.ALTO, Kind.HOCR, Kind.DJVU, Kind.TEXT)
TABLE_SUFFIXES = {"csv", "tsv", "tab", "jsonl", "ndjson", "parquet", "xlsx", "xls"}

_HEAD = 4096
_LONGEST_PROLOGUE = 2**17
_LARGEST_NUMBERED_PAGE = 100_000
_MEDIA = {"jpg", "jpeg", "jp2", "tif", "tiff", "png", "gif", "webp", "djvu", "epub", "docx", "md"}
_PROMISING = {"xml", "alto", "hocr", "tei", "mets", "pdf", "zip"}
_ROOTS = {
    "alto": Kind.ALTO,
    "pcgts": Kind.PAGE,
    "mets": Kind.METS,
    "tei": Kind.TEI,
    "tei.2": Kind.TEI,
    "teicorpus": Kind.TEI,
    "djvuxml": Kind.DJVU,
}
_ROOT = re.compile(
    r"(?:\s+|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*(?:\[.*?\]\s*)?>)*+<(?:[\w.-]+:)?([\w.-]+)[\s/>]",
    re.S | re.I,
)
_WRAPPED_METS = re.compile(r"<(\w+:)?mets[\s>]")
_HOCR = re.compile(r"ocr_page|ocr-system|ocr-capabilities")
_PAGE_STARTS = {
    Kind.ALTO: re.compile(rb"Page\s(?<=[<:]Page\s)"),
    Kind.HOCR: re.compile(rb"""class\s*=\s*["']?[\w ]*\bocr_page\b"""),
    Kind.DJVU: re.compile(rb"<OBJECT[\s>]"),
    Kind.TEXT: re.compile(rb"\A|\f(?=[\s\0]*[^\s\0])"),
}
_MANIFEST = re.compile(r'iiif\.io\\?/api\\?/presentation|"(sc:)?(Manifest|Canvas)"')
_CONTENT_KEY = re.compile(r'"(text|counts)"\s*:', re.I)
_FEATURES_KEY = re.compile(r'"(features|htid|schemaVersion|tokenPosCount)"\s*:')
_HEADER_CELL = r"""(?:^|[,;|\t])[ "]*({})[ "]*(?=$|[,;|\t])"""
_HEADER = re.compile(
    f"^(?=.*?{_HEADER_CELL.format('text|counts')})(?=.*?{_HEADER_CELL.format('document|page|label')})",
    re.I | re.M,
)


def suffix_of(source: File) -> str:
    name = source.name.lower().removesuffix(".gz").removesuffix(".bz2")
    return name.rpartition(".")[2] if "." in name else ""


def kind_of(source: File) -> Kind:
    """By content, wherever the content can tell. Images are not opened."""
    suffix = suffix_of(source)
    if suffix in _MEDIA:
        return Kind.OTHER
    try:
        kind = _by_content(source, suffix)
    except InputError:
        return Kind.DAMAGED
    if kind is not None:
        return kind
    if suffix in TABLE_SUFFIXES:
        return Kind.TABLE
    if suffix in ("txt", "text"):
        return Kind.TEXT
    return Kind.DAMAGED if suffix in _PROMISING else Kind.OTHER


def is_whole_volume(source: File, kind: Kind) -> bool:
    """Whether a file in one of the page formats holds more than one page."""
    try:
        if kind is Kind.TEXT:
            is_numbered = any(map(str.isdigit, source.stem))
            limit = _LARGEST_NUMBERED_PAGE if is_numbered else LONGEST_LONE_PAGE
            if source.size > limit or "_djvu." in source.name:
                return True
        if kind not in _PAGE_STARTS:
            return False
        starts = _PAGE_STARTS[kind].finditer(source.read())
    except InputError:
        return False
    return next(starts, None) is not None and next(starts, None) is not None


def _by_content(source: File, suffix: str) -> Kind | None:
    head = source.head(_HEAD)
    if head.startswith(b"PAR1"):
        return Kind.TABLE
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        is_workbook = suffix == "xlsx" or re.search(rb"\[Content_Types\]|xl/|docProps/", head[:64])
        return Kind.TABLE if is_workbook else Kind.ZIP
    if head.startswith(b"%PDF-") or (suffix == "pdf" and b"%PDF-" in head):
        return Kind.PDF
    start = _decoded(head)
    if start.startswith("<"):
        kind = _markup_kind(start)
        if kind in (None, Kind.OTHER) and len(head) == _HEAD:
            kind = _markup_kind(_decoded(source.head(_LONGEST_PROLOGUE)))
        if kind is not None and (kind is not Kind.OTHER or suffix != "txt"):
            return kind
    if re.match(r'(\[\s*)?\{\s*"[^"\n]*"\s*:', start):
        if _CONTENT_KEY.search(start.split("{", 2)[1]):
            return Kind.TABLE
        if _MANIFEST.search(start) and suffix != "jsonl":
            return Kind.IIIF
        return Kind.FEATURES if _FEATURES_KEY.search(start) else Kind.TABLE
    if suffix in TABLE_SUFFIXES or suffix in _PROMISING:
        return None
    if "text" in (top := start[:400].lower()) or "counts" in top:
        return Kind.TABLE if _HEADER.search(top.replace("\r", "")) else _if_paged(start)
    return _if_paged(start)


def _if_paged(start: str) -> Kind | None:
    return Kind.TEXT if "\f" in start and "\0" not in start else None


def _decoded(head: bytes) -> str:
    return head.decode(json.detect_encoding(head), "ignore").lstrip(" \t\r\n")


def _markup_kind(start: str) -> Kind | None:
    root = _ROOT.match(start)
    if root is None:
        return None
    name = root[1].lower()
    if name in _ROOTS:
        return _ROOTS[name]
    if name == "oai-pmh" and _WRAPPED_METS.search(start):
        return Kind.METS
    if name in ("book", "scandata") and re.search("<(bookData|pageData)", start):
        return Kind.SCANDATA
    return Kind.HOCR if name in ("html", "body", "div") and _HOCR.search(start) else Kind.OTHER
