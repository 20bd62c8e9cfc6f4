"""hOCR, as XHTML or as HTML."""

import re
from collections.abc import Iterator

from lxml import etree

from pgm_pages.errors import InputError
from pgm_pages.formats.files import File
from pgm_pages.formats.format import Head, Page, PageFormat
from pgm_pages.formats.markup import Element, namespace_of, parse
from pgm_pages.formats.text import rejoin

_PRINTED_PAGE = re.compile(r"""\blpageno\s+["']?([^;"']+)""")
_CHARSET = re.compile(rb"<meta[^>]+charset", re.I)
_PAGE_START = re.compile(rb"""class\s*=\s*["']?[\w ]*\bocr_page\b""")
_AFTER_DOCUMENT = re.compile(rb"(?<=</html>)", re.I)
_LETTERS = ("cinfo", "glyph", "glyphs", "symbol")
_INLINE = (*_LETTERS, "dropcap", "math", "chem")
_BLOCKS = {"br", "div", "p", "li", "tr", "h1", "h2", "h3", "h4", "h5", "h6"}


def read_pages(source: File) -> list[Page]:
    content = source.read()
    try:
        roots = [parse(source, content, keep="elements" if b"ocrx_word" in content else "all text")]
    except InputError:
        roots = _html_documents(source, content)
    pages = [page for root in roots for page in _pages(root)]
    if len({page.page_id for page in pages}) < len(pages):  # as when files have been joined
        return [page._replace(page_id=None) for page in pages]
    return pages


def _html_documents(source: File, content: bytes) -> list[Element]:
    """One for each file that was joined. The parser forgives anything, even lost last pages."""
    encoding = None
    if not _CHARSET.search(content, 0, 4096):
        content, encoding = source.text().encode(), "utf-8"
    parser = etree.HTMLParser(encoding=encoding, remove_comments=True, remove_pis=True)
    roots = []
    for part in filter(_PAGE_START.search, _AFTER_DOCUMENT.split(content)):
        if b"<body" in part and not re.search(rb"</(html|body)\s*>", part[-2000:], re.I):
            raise InputError(f"{source} is cut short: it has no </html>")
        roots.append(etree.fromstring(part.lstrip(), parser))
        if roots[-1] is None or any(entry.level_name == "FATAL" for entry in parser.error_log):
            raise InputError(f"{source} is not readable HTML, or is nested more than 256 deep")
    return roots


def _pages(element: Element) -> Iterator[Page]:
    if "ocr_page" not in element.get("class", "").split():
        for child in element:
            yield from _pages(child)
        return
    ns = namespace_of(element)
    etree.strip_elements(element, f"{ns}del", f"{ns}script", f"{ns}style", with_tail=False)
    etree.strip_tags(element, f"{ns}strong", f"{ns}em", f"{ns}b", f"{ns}i")
    pieces: list[str] = []
    inner: list[Element] = []
    _collect(element, pieces, inner)
    lines = [" ".join(line.split()) for line in "".join(pieces).split("\0") if line]
    printed = _PRINTED_PAGE.search(element.get("title", ""))
    text = rejoin("\n".join(filter(None, lines)))
    yield Page(text, None, printed[1] if printed else None, element.get("id"))
    for page in inner:
        yield from _pages(page)


def _collect(element: Element, pieces: list[str], pages: list[Element]) -> None:
    """The text below an element, with a NUL wherever a line ends. An element that was not closed
    holds the pages that follow it: they are set aside.
    """
    pieces.append(element.text or "")
    for child in element:
        kind = child.get("class", "")
        if "_word" in kind:
            pieces += " ", _word(child), child.tail or ""
        elif "_line" in kind and (words := _plain_words(child)):
            pieces += "\0", " ".join(words), "\0", child.tail or ""
        elif "ocr_page" in kind.split():
            pages.append(child)
        else:
            ends_line = (kind.startswith("ocr") or "_line" in kind) and not kind.endswith(_INLINE)
            edge = "\0" if ends_line or child.tag.rpartition("}")[2] in _BLOCKS else ""
            pieces.append(edge)
            _collect(child, pieces, pages)
            pieces.append(edge + (child.tail or ""))


def _plain_words(line: Element) -> list[str]:
    """The words of a line that has nothing else, as most lines do, without a look at each."""
    words = [word.text or "" for word in line]
    whole = etree.tostring(line, method="text", encoding=str, with_tail=False)
    return (
        words if words and "".join(words) == whole and "_word" in line[0].get("class", "") else []
    )


def _word(word: Element) -> str:
    """Beside or in place of its text, a word may have a box, or a list of choices, per letter."""
    text, letters, best_choices = [word.text or ""], [], []
    for child in word:
        if not child.get("class", "").endswith(_LETTERS):
            text += child.itertext()
        elif len(child):
            best_choices.append(next(filter(str.strip, child.itertext()), ""))
        else:
            letters.append(child.text or "")
        text.append(child.tail or "")
    readings = ("".join(map(str.strip, parts)) for parts in (text, letters, best_choices))
    return next(filter(None, readings), "")


def _sniff(head: Head) -> bool:
    marks = "ocr_page|ocr-system|ocr-capabilities"
    return head.root in ("html", "body", "div") and bool(re.search(marks, head.text))


HOCR = PageFormat("hocr", ("hocr",), _sniff, read_pages, _PAGE_START)
