"""hOCR, as XHTML or as HTML."""

import re

from lxml import etree

from pgm_pages.errors import InputError
from pgm_pages.formats.files import File
from pgm_pages.formats.format import Head, Page, PageFormat
from pgm_pages.formats.markup import Element, parse
from pgm_pages.formats.text import rejoin

_PRINTED_PAGE = re.compile(r"""\blpageno\s+["']?([^;"']+)""")
_CHARSET = re.compile(rb"<meta[^>]+charset", re.I)
_PAGE_START = re.compile(rb"""class\s*=\s*["']?[\w ]*\bocr_page\b""")
_BLOCKS = {"br", "div", "p", "li", "tr", "h1", "h2", "h3", "h4", "h5", "h6"}


def read_pages(source: File) -> list[Page]:
    pages: list[Page] = []
    _find_pages(_root(source), pages)
    return pages


def _root(source: File) -> Element:
    content = source.read()
    try:
        return parse(source, content, keep="elements" if b"ocrx_word" in content else "all text")
    except InputError:
        # The HTML parser forgives anything, even a file that lost its last pages.
        if not re.search(rb"</(html|body)\s*>", content[-2000:], re.I) and b"<body" in content:
            raise InputError(f"{source} is cut short: it has no </html>") from None
    if not _CHARSET.search(content, 0, 4096):
        content = source.text().encode()
        return _html(source, content, "utf-8")
    return _html(source, content, None)


def _html(source: File, content: bytes, encoding: str | None) -> Element:
    parser = etree.HTMLParser(encoding=encoding, remove_comments=True, remove_pis=True)
    try:
        root = etree.fromstring(content, parser)
    except etree.XMLSyntaxError as error:
        raise InputError(f"{source} is not readable HTML: {error.msg}") from error
    if root is None or any(entry.level_name == "FATAL" for entry in parser.error_log):
        raise InputError(f"{source} is not readable HTML, or is nested more than 256 deep")
    return root


def _find_pages(element: Element, pages: list[Page]) -> None:
    if "ocr_page" not in element.get("class", "").split():
        for child in element:
            _find_pages(child, pages)
        return
    etree.strip_elements(element, "{*}del", "{*}script", "{*}style", with_tail=False)
    etree.strip_tags(element, "{*}strong", "{*}em", "{*}b", "{*}i")
    pieces: list[str] = []
    _collect(element, pieces)
    lines = (" ".join(line.split()) for line in "".join(pieces).split("\0"))
    printed = _PRINTED_PAGE.search(element.get("title", ""))
    text = rejoin("\n".join(filter(None, lines)))
    pages.append(Page(text, None, printed[1] if printed else None, element.get("id")))


def _collect(element: Element, pieces: list[str]) -> None:
    """The text below an element, with a NUL wherever a line ends."""
    pieces.append(element.text or "")
    for child in element:
        kind = child.get("class", "")
        if "_word" in kind:
            # Its children, if any, are a box for each letter.
            word = "".join(map(str.strip, child.itertext())) if len(child) else child.text
            pieces += " ", word or "", child.tail or ""
            continue
        ends_line = (kind.startswith("ocr") or "_line" in kind) and not kind.endswith(
            ("cinfo", "glyph", "dropcap", "math", "chem")
        )
        edge = "\0" if ends_line or child.tag.rpartition("}")[2] in _BLOCKS else ""
        pieces.append(edge)
        _collect(child, pieces)
        pieces.append(edge + (child.tail or ""))


def _sniff(head: Head) -> bool:
    marks = "ocr_page|ocr-system|ocr-capabilities"
    return head.root in ("html", "body", "div") and bool(re.search(marks, head.text))


HOCR = PageFormat("hocr", ("hocr",), _sniff, read_pages, _PAGE_START)
