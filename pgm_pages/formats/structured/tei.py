"""TEI, P4 and P5. Pages are what lies between `<pb/>` elements, at any depth.

Walking every element in Python would cost several times the parse. So the few elements that
matter get a mark in their text, libxml2 flattens the tree, and the result is cut at the marks.
"""

import re
from collections import Counter
from dataclasses import dataclass, field

from lxml import etree

from pgm_pages.documents.table import HYPHENS
from pgm_pages.errors import InputError
from pgm_pages.formats.files import File
from pgm_pages.formats.format import Page, ParsedVolume, VolumeFormat, rooted
from pgm_pages.formats.markup import Element, namespace_of, parse
from pgm_pages.formats.text import SOFT_HYPHEN, rejoin

# Unicode sets these two aside for a program's own use.
_LINE, _EVENT = "\ufdd0", "\ufdd1"
_OTHER_HYPHENS = HYPHENS.replace("-", "")
_DIVISIONS = ["front", "body", "back", "titlePage", "div", *(f"div{n}" for n in range(8))]
_OWN_LINES = (
    "ab argument byline castItem cb closer dateline docAuthor docEdition docImprint epigraph "
    "figure fw head item l lb p row salute signed speaker titlePart trailer"
)
_NOT_PRINTED = ("desc", "figDesc", "teiHeader", "facsimile", "standOff", "rdg", "interp", "index")
_EDITORIAL = ("corr", "reg", "expan")
_KEPT_AT_ANY_DEPTH = re.compile(
    r"title_?page|dedication|preface|errat(a|um)|.*_advertisement", re.I
)
_XML_ID = "{http://www.w3.org/XML/1998/namespace}id"
_LONGEST_NOTE = 30
"""In pages: how far ahead a footnote's page break is looked for in the main text."""


@dataclass(slots=True)
class _Sheet:
    printed_page: str | None = None
    page_id: str | None = None
    text: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    letters: dict[str | None, int] = field(default_factory=dict)
    is_duplicate: bool = False

    def page(self) -> Page:
        lines = "".join([*self.text, _LINE, *self.notes]).split(_LINE)
        text = "\n".join(filter(None, map(str.strip, lines)))
        text = rejoin(text) if "-\n" in text or any(h in text for h in _OTHER_HYPHENS) else text
        label = max(self.letters, key=self.letters.__getitem__, default=None)
        return Page(text, label, self.printed_page, self.page_id)


def read(source: File) -> ParsedVolume:
    root = parse(source, keep="all text", entities=True)
    ns = namespace_of(root)
    _remove_unprinted(root, ns)
    _mark_lines(root, ns)
    events = _mark_events(root, ns)
    pieces = root.xpath("normalize-space()", smart_strings=False).split(_EVENT)
    if len(pieces) != len(events) + 1:
        raise InputError(f"{source} contains U+FDD1, which is not a character")
    sheets = _fill(events, pieces)
    pages = [page for sheet in sheets if (page := sheet.page()).text or not sheet.is_duplicate]
    pages = pages[1:] if len(pages) > 1 and not pages[0].text else pages
    return ParsedVolume(pages)


def _remove_unprinted(root: Element, ns: str) -> None:
    for choice in root.iter(f"{ns}choice"):
        if len(choice) > 1:
            printed = min(choice, key=lambda reading: reading.tag[len(ns) :] in _EDITORIAL)
            choice[:], choice.text, printed.tail = [printed], None, None
    etree.strip_elements(root, *(ns + name for name in _NOT_PRINTED), with_tail=False)
    if root.find(f"{ns}text") is not None:
        etree.strip_elements(root, f"{ns}sourceDoc", with_tail=False)
    for gap in root.iter(f"{ns}gap"):
        gap.text = None


def _mark_lines(root: Element, ns: str) -> None:
    marked = None  # the last element, if nothing follows the mark at its end
    for element in root.iter(*(ns + name for name in _OWN_LINES.split())):
        before = element.getprevious()
        if before is None or before is not marked:
            start = SOFT_HYPHEN + _LINE if element.get("break") == "no" else _LINE
            element.text = start + (element.text or "")
        tail = element.tail
        marked = element if tail is None or tail.isspace() else None
        element.tail = _LINE if marked is not None else _LINE + tail
    for cell in root.iter(f"{ns}cell"):
        cell.tail = " "


_Event = tuple[str, "_Sheet | str | None"]


def _mark_events(root: Element, ns: str) -> list[_Event]:
    """Mark where pages, notes and divisions start and end, and list those events in order."""
    breaks = _sheets_by_break(root, ns)
    events: list[_Event] = []
    labels: list[str | None] = [None]
    typed = [False]
    quoted = 0
    tags = [ns + name for name in ("pb", "note", "gap", "floatingText", *_DIVISIONS)]
    for action, element in list(etree.iterwalk(root, ("start", "end"), tag=tags)):
        name, opens = element.tag[len(ns) :], action == "start"
        if name == "floatingText":
            quoted += 1 if opens else -1
            continue
        if name == "pb" and opens and element in breaks:
            events.append(("page", breaks[element]))
        elif name == "gap" and opens and element.get("reason", "").startswith("duplicate"):
            events.append(("duplicate", None))
        elif name == "note" and element.get("place") not in ("inline", "end"):
            events.append(("note" if opens else "end of note", None))
        elif name in _DIVISIONS and not quoted:
            if opens:
                kind = "title_page" if name == "titlePage" else element.get("type")
                if name in ("front", "body", "back"):
                    # One inside a division belongs to a quoted text, as P4 writes it.
                    labels.append(labels[-1] if typed[-1] else name)
                else:
                    decides = kind and (not typed[-1] or _KEPT_AT_ANY_DEPTH.fullmatch(kind))
                    labels.append(kind if decides else labels[-1])
                typed.append(typed[-1] or bool(kind))
            else:
                labels.pop()
                typed.pop()
            events.append(("division", labels[-1]))
        else:
            continue
        if opens:
            element.text = _EVENT + (element.text or "")
        else:
            element.tail = _EVENT + (element.tail or "")
    return events


def _sheets_by_break(root: Element, ns: str) -> dict[Element, _Sheet]:
    """The page that each break starts. A footnote that runs on repeats the main text's break."""
    breaks = list(root.iter(f"{ns}pb"))
    editions = Counter(element.get("ed") for element in breaks).most_common(1)
    breaks = [element for element in breaks if element.get("ed") in (None, editions[0][0])]
    in_notes = {element for note in root.iter(f"{ns}note") for element in note.iter(f"{ns}pb")}
    sheets = {
        element: _Sheet(element.get("n"), element.get(_XML_ID) or element.get("facs"))
        for element in breaks
    }
    main = [element for element in breaks if element not in in_notes]
    passed = 0
    for element in breaks:
        if element not in in_notes:
            passed += 1
            continue
        nearby = main[passed : passed + _LONGEST_NOTE] + main[max(passed - 1, 0) : passed]
        original = next((other for other in nearby if _same_break(element, other)), None)
        if original is not None:
            sheets[element] = sheets[original]
    return sheets


def _same_break(copy: Element, other: Element) -> bool:
    if pointer := copy.get("sameAs") or copy.get("copyOf"):
        return bool(pointer.lstrip("#") == other.get(_XML_ID))
    pairs = [(copy.get(name), other.get(name)) for name in ("facs", "n") if copy.get(name)]
    shared = [mine == theirs for mine, theirs in pairs if theirs]
    return all(shared) and (bool(shared) or not pairs)


def _fill(events: list[_Event], pieces: list[str]) -> list[_Sheet]:
    """Give each piece of text to its page. The first page is what precedes any break."""
    last_break = {id(value): at for at, (kind, value) in enumerate(events) if kind == "page"}
    sheet = main = _Sheet(text=[pieces[0]])
    sheets, label, depth = [main], None, 0
    for at, ((kind, value), piece) in enumerate(zip(events, pieces[1:], strict=True)):
        if isinstance(value, _Sheet):
            sheet = value
            if last_break[id(sheet)] == at and sheet is not main:
                sheets.append(main := sheet)
            elif not depth:
                sheets.append(main := sheet)
                last_break[id(sheet)] = -1
            sheet.letters.setdefault(label, 0)
        elif kind == "division":
            label, piece = value, _LINE + piece
        elif kind == "note":
            depth, piece = depth + 1, _LINE + piece
        elif kind == "end of note":
            depth -= 1
            sheet = sheet if depth else main
        else:
            sheet.is_duplicate = True
        (sheet.notes if depth else sheet.text).append(piece)
        if letters := len(piece.strip(" " + _LINE)):
            sheet.letters[label] = sheet.letters.get(label, 0) + letters
    return sheets


TEI = VolumeFormat("tei", ("tei", "xml"), rooted("tei", "tei.2", "teicorpus"), read)
