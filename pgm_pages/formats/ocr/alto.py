"""ALTO, versions 1 to 4, under any namespace."""

import re

from pgm_pages.documents.table import HYPHENS
from pgm_pages.formats.files import File
from pgm_pages.formats.format import Page, PageFormat, rooted
from pgm_pages.formats.markup import Element, namespace_of, parse
from pgm_pages.formats.text import SOFT_HYPHEN, rejoin

_HYPHENS = frozenset(HYPHENS)
_PUNCTUATION = re.compile(r"[^\w\u0300-\u036f]*$")


def read_pages(source: File) -> list[Page]:
    root = parse(source)
    ns = namespace_of(root)
    order = [ref.get("REF") for ref in root.iterfind(f"{ns}ReadingOrder//{ns}ElementRef")]
    return [
        Page(
            _text(_lines_in_order(page, order, ns), ns),
            page.get("PAGECLASS"),
            page.get("PRINTED_IMG_NR"),
            page.get("ID"),
        )
        for page in root.iter(f"{ns}Page")
    ] or [Page(_text(list(root.iter(f"{ns}TextLine")), ns))]


def _lines_in_order(page: Element, order: list[str], ns: str) -> list[Element]:
    # The schema puts all four margins before the print space.
    areas = sorted(page, key=lambda area: area.tag == f"{ns}BottomMargin")
    lines = [line for area in areas for line in area.iter(f"{ns}TextLine")]
    if order:
        rank = {name: index for index, name in enumerate(order)}

        def position(line: Element) -> int:
            names = (element.get("ID") for element in (line, *line.iterancestors()))
            return next((rank[name] for name in names if name in rank), len(rank))

        lines.sort(key=position)
    return lines


def _text(lines: list[Element], ns: str) -> str:
    string, hyphen = f"{ns}String", f"{ns}HYP"
    rows: list[list[str]] = []
    completed: list[str] | None = None  # the row whose last word already has its second half
    for line in lines:
        words: list[str] = []
        last = None
        for last in line.iterchildren(string):
            word, half = last.get("CONTENT", ""), last.get("SUBS_TYPE")
            if half is None:
                words.append(word)
            elif half == "HypPart1":
                whole = last.get("SUBS_CONTENT")
                words.append(whole or word.rstrip(HYPHENS) + SOFT_HYPHEN)
                completed = words if whole else None
            elif half == "HypPart2" and completed:
                completed[-1] = _with_punctuation(completed[-1], word)
                completed = None
            elif half != "HypPart2" or rows or words or not last.get("SUBS_CONTENT"):
                words.append(word)  # all but the end of a word that the page before has whole
        if not words:
            continue
        if last is not None and completed is not words:
            if words[-1] in _HYPHENS and len(words) > 1 and last.getprevious().tag == string:
                words[-2:] = [words[-2] + words[-1]]
            elif line[-1].tag == hyphen and words[-1][-1:] not in _HYPHENS:
                words[-1] += "-"
        rows.append(words)
    return rejoin("\n".join([text for words in rows if (text := " ".join(words).strip())]))


def _with_punctuation(word: str, second_half: str) -> str:
    if second_half[-1:].isalnum() or not word[-1].isalnum():
        return word
    ending = _PUNCTUATION.search(second_half[-8:])
    return word + ending[0] if ending else word


ALTO = PageFormat(
    "alto", ("alto", "xml"), rooted("alto"), read_pages, re.compile(rb"Page\s(?<=[<:]Page\s)")
)
