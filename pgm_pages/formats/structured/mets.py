"""METS packages: the order of the pages, their printed numbers and their labels."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import product

from pgm_pages.errors import InputError
from pgm_pages.formats.files import File
from pgm_pages.formats.format import Head, Page, ParsedVolume
from pgm_pages.formats.markup import Element, namespace_of, parse, whole_number
from pgm_pages.formats.structured.mets_files import XLINK, file_ids, page_texts

PREDICTED = "PREDICTED"
"""The TYPE of a structMap written beside a logical one that had to stay."""
EXACT_LABEL = "pgm-pages."
"""Starts a written division's xlink:label, which holds the label that its TYPE approximates."""

_WHOLE_WORKS = {
    *("multivolumework", "multivolume", "periodical", "newspaper", "year", "month", "day"),
    *("volume", "periodicalvolume", "newspapervolume", "monograph", "issue", "periodicalissue"),
}
_DOCWORKS_MATTER = {"front", "main", "back", "content"}
_PLAIN_PAGES = {"", "page", "single_page", "leaf", "image", "file", "item", "doublepage"}
_PAGE_TAGS = re.compile(r"(?![IVXLCDM]+$)[A-Z_]{3,}(\s*,\s*[A-Z_]{3,})*")
_ESCAPE = re.compile("_x([0-9A-F]{6})_")


def sniff(head: Head) -> bool:
    wrapped = head.root == "oai-pmh" and re.search(r"<(\w+:)?mets[\s>]", head.text)
    return head.root == "mets" or bool(wrapped)


def read(source: File, *companions: File) -> ParsedVolume:
    mets = mets_element(parse(source), source)
    _, divs = physical_pages(mets, source)
    pages = list(divs.values())
    texts, unfit = page_texts(mets, pages, source, companions)
    return ParsedVolume(
        [
            Page(text.text, label, div.get("ORDERLABEL") or text.printed_page, div.get("ID"))
            for div, text, label in zip(pages, texts, _labels(mets, pages), strict=True)
        ],
        list(divs),
        unfit=unfit,
    )


def mets_element(root: Element, source: File) -> Element:
    """The root itself, or the record in an OAI-PMH response."""
    records = list(root.iter("{*}mets")) if root.tag.endswith("OAI-PMH") else [root]
    if len(records) != 1:
        raise InputError(f"{source} holds {len(records)} METS records: save each in its own file")
    return records[0]


def struct_map(mets: Element, kind: str) -> Element | None:
    maps = mets.iterchildren(f"{namespace_of(mets)}structMap")
    return next((found for found in maps if found.get("TYPE", "").upper() == kind), None)


def physical_pages(mets: Element, source: File) -> tuple[Element, dict[int, Element]]:
    """The physical map, and its pages by number: their ORDER, if each has its own."""
    ns = namespace_of(mets)
    physical = struct_map(mets, "PHYSICAL")
    if physical is None:
        physical = next((m for m in mets.iterchildren(f"{ns}structMap") if file_ids(m)), None)
    divs = [] if physical is None else list(_page_divs(physical, ns))
    if not divs:
        raise InputError(f"{source} lists no pages: it has no physical structMap")
    orders = {order: div for div in divs if (order := whole_number(div.get("ORDER"))) is not None}
    if len(orders) < len(divs):
        return physical, dict(enumerate(divs, 1))
    shift = 0 in orders
    return physical, {order + shift: orders[order] for order in sorted(orders)}


def work_of(logical: Element) -> Element | None:
    """The division for the volume itself, below any for its series."""
    div = f"{namespace_of(logical)}div"
    work = logical.find(div)
    while work is not None and len(parts := work.findall(div)) == 1:
        if exact_label(parts[0]) or _type(parts[0]).replace("_", "") not in _WHOLE_WORKS:
            break
        work = parts[0]
    return work


def exact_label(div: Element) -> str | None:
    name = div.get(f"{XLINK}label", "")
    if not name.startswith(EXACT_LABEL):
        return None
    return _ESCAPE.sub(lambda code: chr(min(int(code[1], 16), 0x10FFFF)), name[len(EXACT_LABEL) :])


def _type(div: Element) -> str:
    return str(div.get("TYPE", "").lower())


def _page_divs(parent: Element, ns: str) -> Iterator[Element]:
    for div in parent.iterchildren(f"{ns}div"):
        if (kind := _type(div)) != "page" and div.find(f"{ns}div") is not None:
            yield from _page_divs(div, ns)
        elif kind != "physsequence":
            yield div


def _labels(mets: Element, pages: list[Element]) -> list[str | None]:
    """From the first of these that gives any: linked divisions, page tags, docWorks' divisions."""
    ns = namespace_of(mets)
    logical = struct_map(mets, PREDICTED)
    logical = struct_map(mets, "LOGICAL") if logical is None else logical
    work = None if logical is None else work_of(logical)
    divisions = [] if work is None else work.findall(f"{ns}div")

    position = {page.get("ID"): at for at, page in enumerate(pages)}
    linked = defaultdict(set)
    for origin, target in _links(mets):
        if target in position:
            linked[origin].add(position[target])
    extents = [
        (div, {at for part in div.iter(f"{ns}div") for at in linked.get(part.get("ID"), ())})
        for div in divisions
    ]
    if any(labels := _by_extent(extents, len(pages))):
        return labels
    if any(labels := [_own_label(page) for page in pages]) or not divisions:
        return labels

    page_of_file = {name: at for at, page in enumerate(pages) for name in file_ids(page)}
    extents = [
        (part, {page_of_file[name] for name in file_ids(part) if name in page_of_file})
        for div in divisions
        for part in (div.findall(f"{ns}div") if _type(div) in _DOCWORKS_MATTER else [div])
    ]
    return _by_extent(extents, len(pages))


def _links(mets: Element) -> Iterator[tuple[str, str]]:
    """The IDs at both ends of each structural link, given singly or in a group."""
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


def located_id(locator: Element) -> str:
    """The division that an smLocatorLink points at."""
    return _xlink(locator, "href").rpartition("#")[2]


def _xlink(element: Element, name: str) -> str:
    return str(element.get(XLINK + name) or element.get(name, ""))


def _by_extent(extents: list[tuple[Element, set[int]]], count: int) -> list[str | None]:
    """A page that several divisions share goes to the one that starts last, or is shortest."""
    labels: list[str | None] = [None] * count
    for div, pages in sorted(extents, key=lambda e: (min(e[1], default=0), -len(e[1]))):
        label = exact_label(div) or div.get("TYPE")
        for position in pages:
            labels[position] = label
    return labels


def _own_label(page: Element) -> str | None:
    if _type(page) not in _PLAIN_PAGES:
        return str(page.get("TYPE"))
    tags = page.get("LABEL", "").strip()
    return tags if _PAGE_TAGS.fullmatch(tags) else None
