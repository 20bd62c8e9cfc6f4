"""TEI, P4 and P5. Pages are what lies between `<pb/>` elements, at any depth.

Walking every element in Python would cost several times the parse. So the few elements that
matter get a mark in their text, libxml2 flattens the tree, and the result is cut at the marks.
"""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from lxml import etree

from pgm_pages.documents.sections import MAX_LEVEL, Section, nest
from pgm_pages.documents.table import HYPHENS
from pgm_pages.errors import InputError
from pgm_pages.formats.files import File
from pgm_pages.formats.format import Page, ParsedVolume, VolumeFormat, rooted
from pgm_pages.formats.markup import Element, namespace_of, parse
from pgm_pages.formats.text import rejoin

# Unicode sets these aside for a program's own use.
_LINE, _EVENT, _JOIN = "\ufdd0", "\ufdd1", "\ufdd2"
_SECOND_HALF = re.compile(f"{_JOIN}[ {_LINE}{_JOIN}]*([^ {_LINE}{_JOIN}]*)")
_MATTER = ("front", "body", "back")
_DIVISIONS = {*_MATTER, "titlePage", "div", *(f"div{n}" for n in range(8))}
_EVENTFUL = ("pb", "note", "gap", "floatingText")
_OWN_LINES = (
    "ab addrLine argument byline castItem cb closer dateline docAuthor docEdition docImprint entry "
    "epigraph figure fw head item l lb line p row salute signed speaker titlePart trailer zone"
)
_WHOLE_WORDS = (
    "author bibl biblScope cell cit date def docDate editor forename form gloss label name orgName "
    "persName placeName publisher pubPlace q quote role roleDesc roleName s stage surname term "
    "title w"
)
"""Editors often leave no space between one of these and the next element."""
_NOT_PRINTED = ("desc", "figDesc", "teiHeader", "facsimile", "standOff", "rdg", "interp", "index")
_EDITORIAL = ("corr", "reg", "expan")
_KEPT_AT_ANY_DEPTH = re.compile(
    r"title_?page|dedication|preface|errat(a|um)|.*_advertisement", re.I
)
_XML_ID = "{http://www.w3.org/XML/1998/namespace}id"
_LONGEST_NOTE = 30
"""In pages: how far ahead a footnote's page break is looked for in the main text."""


@dataclass(slots=True, eq=False)
class _Sheet:
    printed_page: str | None = None
    page_id: str | None = None
    text: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    letters: dict[str | None, int] = field(default_factory=dict)
    is_duplicate: bool = False

    def page(self) -> Page:
        lines = _joined("".join([*self.text, _LINE, *self.notes])).split(_LINE)
        text = "\n".join(filter(None, map(str.strip, lines)))
        text = rejoin(text) if "-\n" in text or any(h in text for h in HYPHENS[1:]) else text
        label = max(self.letters, key=self.letters.__getitem__, default=None)
        return Page(text, label, self.printed_page, self.page_id)


@dataclass(slots=True)
class _Division:
    label: str | None
    """What its pages are called, which the outermost type decides."""
    is_typed: bool = False
    level: int = 0
    title: str | None = None
    sheets: list[_Sheet] = field(default_factory=list)
    """Where its own text lies."""


_Event = tuple[str, _Sheet | _Division | None]


def read(source: File) -> ParsedVolume:
    root = parse(source, keep="all text", entities=True)
    ns = namespace_of(root)
    _remove_unprinted(root, ns)
    for include in root.iter("{http://www.w3.org/2001/XInclude}include"):
        raise InputError(
            f"{source} includes {include.get('href')}, and no link is followed: "
            "join the files first, as with xmllint --xinclude"
        )
    texts = list(root.iter(f"{ns}TEI", "TEI.2")) if root.tag.endswith("Corpus") else []
    if len(texts) < 2:
        return _volume(root, source)
    names = [text.get(_XML_ID) or text.get("n") for text in texts]
    if len({None, *names}) <= len(texts):
        names = [str(number) for number in range(1, len(texts) + 1)]
    volumes = [_volume(text, source) for text in texts]
    return ParsedVolume([], parts=list(zip(names, volumes, strict=True)))


def _volume(root: Element, source: File) -> ParsedVolume:
    ns = namespace_of(root)
    _use_page_breaks(root, ns)
    _mark_lines(root, ns)
    events, divisions = _mark_events(root, ns)
    pieces = root.xpath("normalize-space()", smart_strings=False).split(_EVENT)
    if len(pieces) != 2 * len(events) + 1:
        raise InputError(f"{source} contains U+FDD1, which is not a character")
    sheets = _fill([events[int(place)] for place in pieces[1::2]], pieces[::2])
    sheets[0].is_duplicate = len(sheets) > 1  # no page, unless text precedes the first break
    kept = [(s, page) for s in sheets if (page := s.page()).text or not s.is_duplicate]
    numbers = {sheet: number for number, (sheet, _) in enumerate(kept, 1)}
    return ParsedVolume([page for _, page in kept], outline=_outline(divisions, numbers))


def _remove_unprinted(root: Element, ns: str) -> None:
    for choice in root.iter(f"{ns}choice"):
        if len(choice) > 1:
            printed = min(choice, key=lambda reading: reading.tag[len(ns) :] in _EDITORIAL)
            choice[:], choice.text, printed.tail = [printed], None, None
    etree.strip_elements(root, *(ns + name for name in _NOT_PRINTED), with_tail=False)


def _use_page_breaks(root: Element, ns: str) -> None:
    """Turn the other ways to mark a page into `pb`. A `sourceDoc` may repeat the `text`."""
    if root.find(f"{ns}sourceDoc") is not None:
        if root.xpath("*[local-name()='text'][normalize-space()]"):
            etree.strip_elements(root, f"{ns}sourceDoc", with_tail=False)
        else:
            etree.strip_elements(root, f"{ns}text", f"{ns}pb", with_tail=False)
        for surface in list(root.iter(f"{ns}surface")):
            if surface.getparent().tag in (f"{ns}sourceDoc", f"{ns}surfaceGrp"):
                surface.addprevious(root.makeelement(f"{ns}pb", surface.attrib))
    if next(root.iter(f"{ns}pb"), None) is None:
        for milestone in root.findall(f".//{ns}milestone[@unit='page']"):
            milestone.tag = f"{ns}pb"


def _mark_lines(root: Element, ns: str) -> None:
    marked = None  # the last element, if nothing follows the mark at its end
    for element in root.iter(*(ns + name for name in _OWN_LINES.split())):
        if element.get("break") == "no":
            element.text = _JOIN
            continue
        if marked is None or element.getprevious() is not marked:
            element.text = _LINE + (element.text or "")
        tail = element.tail
        marked = element if tail is None or tail.isspace() else None
        element.tail = _LINE if marked is not None else _LINE + tail
    for element in root.iter(*(ns + name for name in _WHOLE_WORDS.split())):
        after = None if element.tail else element.getnext()
        if after is not None and after.tag[len(ns) :] not in ("pc", "c", "note", "lb"):
            element.tail = _LINE if element.getparent().tag == f"{ns}listBibl" else " "


def _joined(text: str) -> str:
    """Move what follows each break inside a word up to the line before."""
    if _JOIN not in text:
        return text
    pieces = _SECOND_HALF.split(text)
    pieces[:-1:2] = [first.rstrip(" " + _LINE).rstrip(HYPHENS) for first in pieces[:-1:2]]
    pieces[1::2] = [second + _LINE for second in pieces[1::2]]
    return "".join(pieces)


def _mark_events(root: Element, ns: str) -> tuple[list[_Event], list[_Division]]:
    """Mark where pages, notes and divisions start and end, each with its place in a list."""
    events: list[_Event] = []

    def mark(element: Element, start: _Event, end: _Event | None = None) -> None:
        element.text = f"{_EVENT}{len(events)}{_EVENT}{element.text or ''}"
        events.append(start)
        if end:
            element.tail = f"{_EVENT}{len(events)}{_EVENT}{element.tail or ''}"
            events.append(end)

    found = defaultdict(list)
    for element in root.iter(*(ns + name for name in (*_DIVISIONS, *_EVENTFUL))):
        name = element.tag[len(ns) :]
        found["div" if name in _DIVISIONS else name].append(element)
    for gap in found["gap"]:
        gap.text = None
        if gap.get("reason", "").startswith("duplicate"):
            mark(gap, ("duplicate", None))
    quoted = {part for text in found["floatingText"] for part in text.iter()}
    divisions: dict[Element, _Division] = {}
    for div in (div for div in found["div"] if div not in quoted):
        outer = next(filter(None, map(divisions.get, div.iterancestors())), _Division(None))
        divisions[div] = _division(div, div.tag[len(ns) :], outer)
        mark(div, ("division", divisions[div]), ("division", outer))
    in_notes = {pb for note in found["note"] if len(note) for pb in note.iter(f"{ns}pb")}
    for pb, sheet in _sheets_by_break(_of_one_edition(found["pb"]), in_notes).items():
        mark(pb, ("page", sheet))
        if pb.get("break") == "no":
            pb.text = _JOIN + _take_second_half(pb) + pb.text
    for note in found["note"]:
        if note.get("place") not in ("inline", "end"):
            mark(note, ("note", None), ("end of note", None))
    return events, [part for div, part in divisions.items() if div.tag[len(ns) :] not in _MATTER]


def _take_second_half(pb: Element) -> str:
    """A word broken over two pages stands on the first. A running head may lie between."""
    element = pb
    while element is not None and element.tag.rpartition("}")[2] in ("pb", "cb", "lb", "fw"):
        if element.text == _JOIN:
            element.text = _LINE
        if words := (element.tail or "").replace(_LINE, " ").split():
            element.tail = element.tail.replace(words[0], "", 1)
            return str(words[0])
        element = element.getnext()
    return ""


def _division(element: Element, name: str, outer: _Division) -> _Division:
    if name in _MATTER:  # one inside a division belongs to a quoted text, as P4 writes it
        return _Division(outer.label if outer.is_typed else name, outer.is_typed, outer.level)
    kind = "title_page" if name == "titlePage" else element.get("type")
    decides = kind and (not outer.is_typed or _KEPT_AT_ANY_DEPTH.fullmatch(kind))
    heads = " ".join(map(_without_notes, element.iterchildren(f"{namespace_of(element)}head")))
    title = " ".join(rejoin(_joined(heads).replace(_LINE, "\n")).split())
    label = kind if decides else outer.label
    return _Division(label, outer.is_typed or bool(kind), outer.level + 1, title or None)


def _without_notes(element: Element) -> str:
    if element.tag.rpartition("}")[2] in ("note", "fw"):
        return ""
    inner = (_without_notes(child) + (child.tail or "") for child in element)
    return "".join([element.text or "", *inner])


def _sheets_by_break(breaks: list[Element], in_notes: set[Element]) -> dict[Element, _Sheet]:
    """The page that each break starts. A footnote that runs on repeats the main text's break."""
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


def _of_one_edition(breaks: list[Element]) -> list[Element]:
    """Breaks that name no edition are the source's own. If they are few, the commonest is it."""
    editions = [(element.get("ed") or element.get("edRef") or "").split() for element in breaks]
    commonest = Counter(name for names in editions for name in names).most_common(1)
    chosen = commonest[0][0] if commonest and commonest[0][1] > 4 * editions.count([]) else None
    return [pb for pb, names in zip(breaks, editions, strict=True) if not names or chosen in names]


def _same_break(copy: Element, other: Element) -> bool:
    if pointer := copy.get("sameAs") or copy.get("copyOf"):
        return bool(pointer.lstrip("#") == other.get(_XML_ID))
    pairs = [(copy.get(name), other.get(name)) for name in ("facs", "n") if copy.get(name)]
    shared = [mine == theirs for mine, theirs in pairs if theirs]
    return all(shared) and (bool(shared) or not pairs)


def _fill(events: list[_Event], pieces: list[str]) -> list[_Sheet]:
    """Give each piece of text to its page. The first page is what precedes any break."""
    last_break = {value: at for at, (_, value) in enumerate(events) if isinstance(value, _Sheet)}
    sheet = main = _Sheet(text=[pieces[0]])
    sheets, division, depth = [main], _Division(None), 0
    for at, ((kind, value), piece) in enumerate(zip(events, pieces[1:], strict=True)):
        if isinstance(value, _Sheet):
            sheet = value
            if last_break[sheet] == at and sheet is not main:
                sheets.append(main := sheet)
            elif not depth:
                sheets.append(main := sheet)
                last_break[sheet] = -1
            sheet.letters.setdefault(division.label, 0)
        elif isinstance(value, _Division):
            division, piece = value, _LINE + piece
        elif kind == "note":
            depth, piece = depth + 1, _LINE + piece
        elif kind == "end of note":
            depth -= 1
            sheet = sheet if depth else main
        else:
            sheet.is_duplicate = True
        (sheet.notes if depth else sheet.text).append(piece)
        if letters := len(piece.strip(" " + _LINE)):
            sheet.letters[division.label] = sheet.letters.get(division.label, 0) + letters
            division.sheets.append(sheet)
    return sheets


def _outline(divisions: list[_Division], numbers: dict[_Sheet, int]) -> list[Section]:
    """A division starts with its first text, which may be that of a division inside it."""
    rows: list[tuple[int, Section]] = []
    for division in reversed(divisions):
        pages = [numbers[sheet] for sheet in division.sheets if sheet in numbers]
        if rows and rows[-1][0] > division.level:
            pages.append(rows[-1][1].first_page)
        if pages and division.level <= MAX_LEVEL:
            section = Section(division.label, min(pages), max(pages), division.title)
            rows.append((division.level, section))
    return nest(rows[::-1], len(numbers))


TEI = VolumeFormat("tei", ("tei", "xml"), rooted("tei", "tei.2", "teicorpus"), read)
