"""METS 1 and 2: the order of the pages, their printed numbers, their labels and the outline."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from pgm_pages.documents.sections import MAX_LEVEL, Section
from pgm_pages.errors import InputError
from pgm_pages.formats.files import File
from pgm_pages.formats.format import Head, Page, ParsedVolume
from pgm_pages.formats.markup import Element, namespace_of, parse, whole_number
from pgm_pages.formats.structured.mets_files import XLINK, page_texts, unlisted_pages
from pgm_pages.formats.structured.page_tags import read_tags

PREDICTED = "PREDICTED"
"""The TYPE of a structMap written beside a logical one that had to stay."""
EXACT_LABEL = "pgm-pages."
"""Starts the xlink:label of a written division or a labelled page. The label follows."""

_SETS = {
    "multivolumework",
    "multivolume",
    "series",
    "periodical",
    "newspaper",
    "year",
    "month",
    "day",
}
_VOLUMES = {
    "volume",
    "periodicalvolume",
    "newspapervolume",
    "monograph",
    "issue",
    "periodicalissue",
}
_DOCWORKS_MATTER = {"front", "main", "back", "content"}
_NO_SECTIONS = {"blank", "plate", "illustration", "figure", "map", "table", "ornament", "stamp"}
_PLAIN_PAGES = {"", "page", "singlepage", "leaf", "image", "file", "item", "doublepage"}
_ESCAPE = re.compile("_x([0-9A-F]{6})_")


class _Division(NamedTuple):
    label: str | None
    title: str | None
    pages: set[int]
    """Counted from 0, with those of its parts."""
    parts: list["_Division"]


def sniff(head: Head) -> bool:
    wrapped = head.root == "oai-pmh" and re.search(r"<(\w+:)?mets[\s>]", head.text)
    return head.root == "mets" or bool(wrapped)


def read(source: File, *companions: File) -> ParsedVolume:
    mets = mets_element(parse(source), source)
    if not pointers(mets) and (unlisted := unlisted_pages(source, companions)):
        return ParsedVolume(unlisted)
    _, divs = physical_pages(mets, source)
    pages = list(divs.values())
    texts, unfit = page_texts(mets, pages, source, companions)
    divisions, are_linked = _divisions(mets, pages)
    tags = [read_tags(page.get("LABEL", "")) for page in pages]
    own = [
        label if _type(page) in _PLAIN_PAGES else page.get("TYPE")
        for page, (label, _) in zip(pages, tags, strict=True)
    ]
    by_division = _by_extent(divisions, len(pages))
    choices = (by_division, own) if are_linked else (own, by_division)
    labels = next(filter(any, choices), own)
    if any(map(is_own, pages)):
        labels = [exact_label(page) for page in pages]
    return ParsedVolume(
        [
            Page(
                text.text,
                label,
                page.get("ORDERLABEL") or text.printed_page,
                page.get("ID"),
                start=start,
            )
            for page, text, label, (_, start) in zip(pages, texts, labels, tags, strict=True)
        ],
        list(divs),
        _sections(divisions),
        unfit,
    )


def mets_element(root: Element, source: File) -> Element:
    """The root itself, or the record in an OAI-PMH response."""
    records = list(root.iter("{*}mets")) if root.tag.endswith("OAI-PMH") else [root]
    if len(records) != 1:
        raise InputError(f"{source} holds {len(records)} METS records: save each in its own file")
    return records[0]


def struct_map(mets: Element, kind: str) -> Element | None:
    return next((found for found in _maps(mets) if found.get("TYPE", "").upper() == kind), None)


def physical_pages(mets: Element, source: File) -> tuple[Element, dict[int, Element]]:
    """The physical map, and its pages by number: their ORDER, if each has its own."""
    physical = struct_map(mets, "PHYSICAL")
    if physical is None:
        physical = next((found for found in _maps(mets) if pointers(found)), None)
    divs = [] if physical is None else list(_page_divs(physical, namespace_of(mets)))
    if not divs:
        raise InputError(f"{source} lists no pages: it has no physical structMap")
    orders = {order: div for div in divs if (order := whole_number(div.get("ORDER"))) is not None}
    if len(orders) < len(divs):
        return physical, dict(enumerate(divs, 1))
    shift = 0 in orders
    return physical, {order + shift: orders[order] for order in sorted(orders)}


def work_of(logical: Element) -> Element | None:
    """The division for the volume itself, below any for its set, which points to another file."""
    div, link = (namespace_of(logical) + name for name in ("div", "mptr"))
    work = logical.find(div)
    while work is not None:
        parts = work.findall(div)
        parts = [part for part in parts if part.find(link) is None] if len(parts) > 1 else parts
        if len(parts) != 1 or is_own(parts[0]):
            break
        is_set = work.find(link) is not None or _type(work) in _SETS
        if not (is_set or _type(parts[0]) in _SETS | _VOLUMES):
            break
        work = parts[0]
    return work


def is_own(div: Element) -> bool:
    """Whether a division was written, or a page labelled, by this program."""
    return bool(div.get(f"{XLINK}label", "").startswith(EXACT_LABEL))


def exact_label(div: Element) -> str | None:
    name = div.get(f"{XLINK}label")[len(EXACT_LABEL) :] if is_own(div) else ""
    return _ESCAPE.sub(lambda code: chr(min(int(code[1], 16), 0x10FFFF)), name) or None


def pointers(div: Element) -> list[tuple[str, str | None]]:
    """The files that a division and its parts point at, each with the place in it."""
    ns = namespace_of(div)
    found = div.iter(f"{ns}fptr", f"{ns}area")
    return [(name, part.get("BEGIN")) for part in found if (name := part.get("FILEID"))]


def located_id(locator: Element) -> str:
    """The division that an smLocatorLink points at."""
    return _xlink(locator, "href").rpartition("#")[2]


def _maps(mets: Element) -> list[Element]:
    ns = namespace_of(mets)
    return [*mets.iterchildren(f"{ns}structMap"), *mets.iterfind(f"{ns}structSec/{ns}structMap")]


def _type(div: Element) -> str:
    return str(div.get("TYPE", "").lower().replace("_", ""))


def _page_divs(parent: Element, ns: str) -> Iterator[Element]:
    """ORDER counts among siblings. One that has none stays behind the one before it."""
    orders, order = {}, 0
    for div in parent.iterchildren(f"{ns}div"):
        own = whole_number(div.get("ORDER"))
        orders[div] = order = order if own is None else own
    for div in sorted(orders, key=orders.__getitem__):
        if (kind := _type(div)) != "page" and div.find(f"{ns}div") is not None:
            yield from _page_divs(div, ns)
        elif kind != "physsequence":
            yield div


def _divisions(mets: Element, pages: list[Element]) -> tuple[list[_Division], bool]:
    """The parts of the volume, and whether links give their pages, or pointers as in docWorks."""
    logical = struct_map(mets, PREDICTED)
    logical = struct_map(mets, "LOGICAL") if logical is None else logical
    work = None if logical is None else work_of(logical)
    if work is None:
        return [], False
    tag = work.tag
    position = {name: at for at, page in enumerate(pages) for name in _names(page)}
    linked = defaultdict(set)
    for origin, target in _links(mets):
        if target in position:
            linked[origin].add(position[target])
    are_linked = any(name in linked for div in work.iterdescendants(tag) for name in _names(div))
    page_of: dict[object, int] = {}
    for at, page in enumerate([] if are_linked else pages):
        for name, place in pointers(page):
            page_of[name] = page_of[name, place] = at

    def parts_of(parent: Element, is_top: bool) -> Iterator[_Division]:
        for div in parent.iterchildren(tag):
            # docWorks goes down to paragraphs. Below the top, only its titled divisions are parts.
            is_part = is_top and _type(div) not in _DOCWORKS_MATTER
            if not (are_linked or is_part or is_own(div) or (not is_top and div.get("LABEL"))):
                yield from parts_of(div, is_top)
                continue
            parts = list(parts_of(div, False))
            if are_linked:
                held = [linked.get(name, ()) for name in _names(div)] + [p.pages for p in parts]
            else:
                places = (page_of.get(to, page_of.get(to[0])) for to in pointers(div))
                held = [{at for at in places if at is not None}]
            if extent := set().union(*held):
                yield _Division(
                    exact_label(div) or div.get("TYPE"), div.get("LABEL"), extent, parts
                )

    return list(parts_of(work, True)), are_linked


def _names(div: Element) -> list[str]:
    """The schema has a link name an xlink:label, and the DFG-Viewer an ID."""
    return [name for name in (div.get(f"{XLINK}label"), div.get("ID")) if name]


def _links(mets: Element) -> Iterator[tuple[str, str]]:
    """The names at both ends of each structural link, given singly or in a group."""
    ns = namespace_of(mets)
    for link in mets.iterfind(f"{ns}structLink/{ns}smLink"):
        yield _xlink(link, "from"), _xlink(link, "to")
    for group in mets.iterfind(f"{ns}structLink/{ns}smLinkGrp"):
        ids = defaultdict(list)
        for locator in group.iterchildren(f"{ns}smLocatorLink"):
            if label := _xlink(locator, "label"):
                # In XLink, an arc without `from` or `to` stands for every labelled locator.
                for name in (label, ""):
                    ids[name].append(located_id(locator))
        arcs = group.iterchildren(f"{ns}smArcLink")
        for origin, target in {(_xlink(arc, "from"), _xlink(arc, "to")) for arc in arcs}:
            yield from product(ids[origin], ids[target])


def _xlink(element: Element, name: str) -> str:
    return str(element.get(XLINK + name) or element.get(name, ""))


def _by_extent(divisions: list[_Division], count: int) -> list[str | None]:
    """A page that several divisions share goes to the one that starts last, or is shortest."""
    labels: list[str | None] = [None] * count
    for division in sorted(divisions, key=lambda part: (min(part.pages), -len(part.pages))):
        for position in division.pages:
            labels[position] = division.label
    return labels


def _sections(divisions: list[_Division], level: int = 1) -> list[Section]:
    return [
        Section(label, min(pages) + 1, max(pages) + 1, title, tuple(_sections(parts, level + 1)))
        for label, title, pages, parts in divisions
        if level <= MAX_LEVEL and str(label).lower() not in _NO_SECTIONS
    ]
