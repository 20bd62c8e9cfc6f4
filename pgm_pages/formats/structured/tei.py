"""TEI, P4 and P5. Pages are what lies between `<pb/>` elements, at any depth.

Walking every element in Python would cost several times the parse. So `tei.xsl` flattens the tree
to its printed text, with a mark for each event: a page break, or the start or end of a division,
heading or note. The text is cut at those marks here.
"""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache
from html import escape
from importlib.resources import files
from itertools import accumulate

from lxml import etree

from pgm_pages.documents.sections import MAX_LEVEL, Section, nest
from pgm_pages.documents.table import HYPHENS
from pgm_pages.errors import InputError
from pgm_pages.formats.files import File
from pgm_pages.formats.format import Page, ParsedVolume, VolumeFormat, rooted
from pgm_pages.formats.markup import Element, namespace_of, parse
from pgm_pages.formats.text import rejoin

# Unicode sets these aside for a program's own use.
_LINE, _EVENT, _JOIN, _FIELD = "\ufdd0\ufdd1\ufdd2\ufdd3"
_WORD = f"[^ {_LINE}{_JOIN}]"
_SECOND_HALF = re.compile(f"{_JOIN}[ {_LINE}{_JOIN}]*({_WORD}*)")
_FIRST_WORD = re.compile(f"((?: ?{_LINE}[^{_LINE}]*{_LINE})*)[ {_JOIN}]*({_WORD}+)")
"""Of a page, below any running head."""
_KEPT_AT_ANY_DEPTH = re.compile(
    r"title_?page|dedication|preface|errat(a|um)|.*_advertisement", re.I
)
_LONGEST_NOTE = 30
"""In pages: how far ahead a footnote's page break is looked for in the main text."""


@dataclass(slots=True, eq=False)
class _Sheet:
    """A page: the attributes of its break, and what has been found on it."""

    n: str = ""
    id: str = ""
    facs: str = ""
    editions: str = ""
    same_as: str = ""
    text: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    letters: dict[str | None, int] = field(default_factory=dict)
    is_duplicate: bool = False

    def page(self) -> Page:
        label = max(self.letters, key=self.letters.__getitem__, default=None)
        text = _lines("".join([*self.text, _LINE, *self.notes]))
        return Page(text, label, self.n, self.id or self.facs or None)

    def repeats(self, other: "_Sheet") -> bool:
        if self.same_as:
            return self.same_as.lstrip("#") == other.id
        pairs = [pair for pair in ((self.facs, other.facs), (self.n, other.n)) if pair[0]]
        shared = [mine == theirs for mine, theirs in pairs if theirs]
        return all(shared) and (bool(shared) or not pairs)


@dataclass(slots=True)
class _Division:
    label: str | None = None
    """What its pages are called, which the outermost type decides."""
    is_typed: bool = False
    level: int = 0
    title: str = ""
    sheets: list[_Sheet] = field(default_factory=list)
    """Where its own text lies."""

    def inner(self, name: str, kind: str) -> "_Division":
        if name in ("front", "body", "back"):  # inside a division, P4's way to quote a text
            return _Division(self.label if self.is_typed else name, self.is_typed, self.level)
        kind = "title_page" if name == "titlePage" else kind
        decides = kind and (not self.is_typed or _KEPT_AT_ANY_DEPTH.fullmatch(kind))
        label = kind if decides else self.label
        return _Division(label, self.is_typed or bool(kind), self.level + 1)


def read(source: File) -> ParsedVolume:
    root = parse(source, keep="all text", entities=True)
    is_corpus = root.tag.endswith("Corpus") and root.find("{*}include") is None
    texts = list(root.iter("{*}TEI", "TEI.2")) if is_corpus else []
    if len(texts) < 2:
        return _volume(root, source)
    names = [text.xpath("string(@xml:id)") or text.get("n") for text in texts]
    if len({None, *names}) <= len(texts):
        names = [str(number) for number in range(1, len(texts) + 1)]
    volumes = [_volume(text, source) for text in texts]
    return ParsedVolume([], parts=list(zip(map(str, names), volumes, strict=True)))


def _volume(root: Element, source: File) -> ParsedVolume:
    flat = _stylesheet(namespace_of(root)[1:-1])(root)
    pieces = flat.xpath("normalize-space()", smart_strings=False).split(_EVENT)
    events = [event.split(_FIELD) for event in pieces[1::2]]
    if included := [event[-1] for event in events if event[0] == "include"]:
        raise InputError(
            f"{source} includes {included[0]}, and no link is followed: join the files first, "
            "as with xmllint --xinclude"
        )
    try:
        sheets, divisions = _fill(events, pieces[::2])
    except (LookupError, TypeError, ValueError) as error:
        raise InputError(f"{source} contains U+FDD1 or U+FDD3, which are no characters") from error
    sheets[0].is_duplicate = len(sheets) > 1  # no page, unless text precedes the first break
    kept = {s: page for s in sheets if (page := s.page()).text or not s.is_duplicate}
    numbers = {sheet: number for number, sheet in enumerate(kept, 1)}
    return ParsedVolume(list(kept.values()), outline=_outline(divisions, numbers))


@lru_cache(maxsize=4)
def _stylesheet(namespace: str) -> Element:
    """For whatever namespace a file has. P4 has none."""
    rules = files(__package__).joinpath("tei.xsl").read_text("utf-8")
    if namespace:
        rules = rules.replace("http://www.tei-c.org/ns/1.0", escape(namespace))
    return etree.XSLT(etree.XML((rules if namespace else rules.replace("tei:", "")).encode()))


def _lines(marked: str) -> str:
    """What follows a break inside a word moves up to the line before."""
    if _JOIN in marked:
        pieces = _SECOND_HALF.split(marked)
        pieces[:-1:2] = [first.rstrip(" " + _LINE).rstrip(HYPHENS) for first in pieces[:-1:2]]
        pieces[1::2] = [second + _LINE for second in pieces[1::2]]
        marked = "".join(pieces)
    text = "\n".join(filter(None, map(str.strip, marked.split(_LINE))))
    return rejoin(text) if "-\n" in text or any(map(text.__contains__, HYPHENS[1:])) else text


def _sheets_by_event(events: list[list[str]]) -> dict[int, _Sheet]:
    """The page that each break starts. A footnote that runs on repeats the main text's break."""
    sheets = {
        at: _Sheet(e[1], e[2], e[3], e[4], e[5]) for at, e in enumerate(events) if e[0] == "page"
    }
    # Breaks that name no edition are the source's own. If they are few, the commonest is it.
    if named := [sheet.editions.split() for sheet in sheets.values() if sheet.editions.strip()]:
        ((edition, count),) = Counter(name for names in named for name in names).most_common(1)
        chosen = {"", edition} if count > 4 * (len(sheets) - len(named)) else {""}
        sheets = {at: s for at, s in sheets.items() if chosen & {*(s.editions.split() or [""])}}
    depths = list(accumulate((event[0] == "note") - (event[0] == "/note") for event in events))
    main = [sheet for at, sheet in sheets.items() if not depths[at]]
    passed = 0
    for at, sheet in sheets.items():
        if depths[at]:
            nearby = main[passed : passed + _LONGEST_NOTE] + main[max(passed - 1, 0) : passed]
            sheets[at] = next(filter(sheet.repeats, nearby), sheet)
        else:
            passed += 1
    return sheets


def _fill(events: list[list[str]], pieces: list[str]) -> tuple[list[_Sheet], list[_Division]]:
    """Give each piece of text to its page. The first page is what precedes any break."""
    breaks = _sheets_by_event(events)
    last_break = {sheet: at for at, sheet in breaks.items()}
    sheet = main = _Sheet(text=pieces[:1])
    sheets, divisions, around = [main], [], [_Division()]
    inside = dict.fromkeys(("note", "head", "quote"), 0)
    for at, (event, piece) in enumerate(zip(events, pieces[1:], strict=True)):
        if (kind := event[0]) == "page":
            if at in breaks:
                before, sheet = sheet, breaks[at]
                if not inside["note"] or (last_break[sheet] == at and sheet is not main):
                    sheets.append(main := sheet)
                    last_break[sheet] = -1
                sheet.letters.setdefault(around[-1].label, 0)
                broken = event[-1] == "no" and not inside["note"] and _FIRST_WORD.match(piece)
                if broken:
                    before.text += _JOIN, broken[2]
                    piece = broken[1] + piece[broken.end() :]
        elif kind == "duplicate":
            sheet.is_duplicate = True
        elif kind == "/note":
            inside["note"] -= 1
            sheet = sheet if inside["note"] else main
        else:
            piece = _LINE + piece
            if not kind.endswith("division"):
                inside[kind.lstrip("/")] += -1 if kind[0] == "/" else 1
            elif kind == "division" and not inside["quote"]:
                around.append(around[-1].inner(*event[1:]))
                divisions += [around[-1]] * (around[-1].level > around[-2].level)
            elif not inside["quote"]:
                around.pop()
        division = around[-1]
        if inside["note"]:
            sheet.notes.append(piece)
        else:
            sheet.text.append(piece)
            if inside["head"] and not inside["quote"]:
                division.title += piece
        if letters := len(piece.strip(" " + _LINE)):
            sheet.letters[division.label] = sheet.letters.get(division.label, 0) + letters
            division.sheets.append(sheet)
    return sheets, divisions


def _outline(divisions: list[_Division], numbers: dict[_Sheet, int]) -> list[Section]:
    """A division starts with its first text, which may be that of a division inside it."""
    rows: list[tuple[int, Section]] = []
    for division in reversed(divisions):
        pages = [numbers[sheet] for sheet in division.sheets if sheet in numbers]
        if rows and rows[-1][0] > division.level:
            pages.append(rows[-1][1].first_page)
        if pages and division.level <= MAX_LEVEL:
            title = _lines(division.title).replace("\n", " ") or None
            rows.append((division.level, Section(division.label, min(pages), max(pages), title)))
    return nest(rows[::-1], len(numbers))


TEI = VolumeFormat("tei", ("tei", "xml"), rooted("tei", "tei.2", "teicorpus"), read)
