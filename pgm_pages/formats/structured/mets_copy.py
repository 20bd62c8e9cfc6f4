"""Writing sections into a copy of a METS file, as the DFG-Viewer's profile asks."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import count, product
from pathlib import Path

from lxml import etree

from pgm_pages import __version__
from pgm_pages.documents.labels import Category
from pgm_pages.documents.sections import Section
from pgm_pages.errors import InputError
from pgm_pages.formats.files import File
from pgm_pages.formats.format import UNNUMBERED, Structure, VolumeFormat
from pgm_pages.formats.markup import Element, namespace_of, parse
from pgm_pages.formats.structured.mets import (
    EXACT_LABEL,
    PREDICTED,
    is_own,
    located_id,
    mets_element,
    physical_pages,
    pointers,
    read,
    sniff,
    struct_map,
    work_of,
)
from pgm_pages.formats.structured.mets_files import XLINK

# The types of the DFG-Viewer's structural data set that a run of pages can have.
_DFG_TYPES = (
    "additional address annotation article binding bookplate chapter collation colophon "
    "contained_work contents corrigenda cover cover_back cover_front dedication edge endsheet "
    "engraved_titlepage entry illustration imprint index letter map musical_notation ornament "
    "paste_down preface printers_mark privileges provenance scheme section spine stamp table text "
    "title_page verse"
)
_NEAREST_TYPES = {
    "body": "text",
    "appendix": "additional",
    "errata": "corrigenda",
    "table_of_contents": "contents",
    "half_title": "title_page",
    "title": "title_page",
    "front_cover": "cover_front",
    "back_cover": "cover_back",
    "foreword": "preface",
    "plate": "illustration",
}
_TYPES = {
    label.replace("_", ""): kind
    for label, kind in [*((kind, kind) for kind in _DFG_TYPES.split()), *_NEAREST_TYPES.items()]
}
_NOT_IN_A_NAME = re.compile(r"[^A-Za-z0-9_.-]|_(?=x)")
_NOT_IN_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")
_LABEL, _FROM, _TO = (XLINK + name for name in ("label", "from", "to"))


def dfg_type(label: object) -> str:
    """The nearest type, or the general `section`.

    >>> [dfg_type(label) for label in ("TitlePage", "errata", "subscribers")]
    ['title_page', 'corrigenda', 'section']
    """
    return _TYPES.get(re.sub(r"[\s_-]", "", str(label).lower()), "section")


def write(source: File, structure: Structure, draft: Path) -> list[str]:
    """Copy a METS file with a logical division for each section, and a label on each page."""
    root = parse(source, keep="everything")
    mets = mets_element(root, source)
    ns = namespace_of(mets)
    if mets.find(f"{ns}structSec") is not None:
        raise InputError(f"{source} is METS 2, which cannot link sections to pages: write a table")
    physical, numbered = physical_pages(mets, source)
    pages = list(numbered.values())
    structure.require_pages(len(pages), source)
    links = mets.find(f"{ns}structLink")
    if links is None:
        links = _after(mets.findall(f"{ns}structMap")[-1], "structLink")

    taken = {element.get("ID") for element in root.iter(etree.Element)}
    physical_ids = _unused_ids("PHYS", taken)
    for div in physical.iter(f"{ns}div"):
        div.set("ID", div.get("ID") or next(physical_ids))
    _label_pages(pages, links, structure)
    work = _emptied_work(mets, physical, links, structure.replace)
    taken = {element.get("ID") for element in root.iter(etree.Element)}
    logical_ids = _unused_ids("LOG", taken)
    work.set("ID", work.get("ID") or next(logical_ids))
    is_beside = work.getparent().get("TYPE") == PREDICTED
    sharing = Counter(pointer for page in pages for pointer in set(pointers(page)))

    def link(division: Element, page: Element) -> None:
        """Every smLink must start in the logical map, so one beside it points at files instead."""
        if not is_beside:
            _append(links, "smLink", {_FROM: division.get("ID"), _TO: page.get("ID")})
        elif own := min(pointers(page), key=sharing.__getitem__, default=None):
            name, place = own
            pointer = _append(division, "fptr", {} if place else {"FILEID": name})
            if place:
                _append(pointer, "area", {"FILEID": name, "BEGIN": place, "BETYPE": "IDREF"})

    def add(sections: Iterable[Section], parent: Element) -> None:
        for section in sections:
            kind = dfg_type(section.label)
            attributes = {
                "ID": next(logical_ids),
                "TYPE": "chapter" if kind == "text" and section.title else kind,
                "LABEL": _NOT_IN_XML.sub(" ", section.heading),
                _LABEL: _as_name(section.label),
            }
            division = _append(parent, "div", attributes)
            for page in pages[section.first_page - 1 : section.last_page]:
                link(division, page)
            add(section.children, division)

    if not (is_beside or any(found.get(_FROM) == work.get("ID") for found in links)):
        link(work, physical.find(f"{ns}div"))
    add(structure.sections, work)
    if not len(links):
        _drop(links)
    _sign(mets, structure)
    tree = root.getroottree()
    draft.write_bytes(etree.tostring(tree, encoding="UTF-8", xml_declaration=True) + b"\n")
    notice = (
        f"{source} already has a logical structure, which viewers will go on showing; the new "
        f"one is beside it, in a structMap of TYPE {PREDICTED}, unless you ask to replace it"
    )
    return [notice] if is_beside else []


def _as_name(label: Category) -> str:
    text = "" if label is None else str(label)
    return EXACT_LABEL + _NOT_IN_A_NAME.sub(lambda match: f"_x{ord(match[0]):06X}_", text)


def _label_pages(pages: list[Element], links: Element, structure: Structure) -> None:
    """Links that name a page by its xlink:label, which is needed here, get its ID instead."""
    ids = {page.get(_LABEL): page.get("ID") for page in pages if page.get(_LABEL)}
    for link, end in product(links.iterchildren("{*}smLink"), (_FROM, _TO)):
        if link.get(end) in ids:
            link.set(end, ids[link.get(end)])
    for page, label, printed in zip(pages, structure.labels, structure.printed_pages, strict=True):
        page.set(_LABEL, _as_name(label))
        if printed and page.get("ORDERLABEL", "").strip() in UNNUMBERED:
            page.set("ORDERLABEL", _NOT_IN_XML.sub(" ", printed))


def _emptied_work(mets: Element, physical: Element, links: Element, replace: bool) -> Element:
    """The division that will hold the sections. The library's own give way only if asked to."""
    ns = namespace_of(mets)
    if (earlier := struct_map(mets, PREDICTED)) is not None:
        _remove([earlier], links)
    logical = struct_map(mets, "LOGICAL")
    if logical is None:
        logical = _after(physical, "structMap", TYPE="LOGICAL")
    if logical is not physical:  # or else its divisions are the pages themselves
        if (work := work_of(logical)) is None:
            return _new_work(logical)
        _remove([div for div in work.findall(f"{ns}div") if replace or is_own(div)], links)
        if work.find(f"{ns}div") is None:
            return work
    return _new_work(_after(mets.findall(f"{ns}structMap")[-1], "structMap", TYPE=PREDICTED))


def _new_work(logical: Element) -> Element:
    """Viewers look for the catalogue record and the rights where the volume's division says."""
    attributes = {"TYPE": "monograph"}
    for name, tag in (("DMDID", "{*}dmdSec[@ID]"), ("ADMID", "{*}amdSec[@ID]")):
        if len(records := logical.getparent().findall(tag)) == 1:
            attributes[name] = records[0].get("ID")
    return _append(logical, "div", attributes)


def _sign(mets: Element, structure: Structure) -> None:
    """Name the software and the model in the header, whose agents come first."""
    ns = namespace_of(mets)
    header = mets.find(f"{ns}metsHdr")
    if header is None:
        header = mets.makeelement(f"{ns}metsHdr")
        header.tail = mets.text
        mets.insert(0, header)
    for agent in header.findall(f"{ns}agent"):
        if agent.findtext(f"{ns}name", "").startswith("pgm-pages "):
            _drop(agent)
    others = len(header.findall(f"{ns}agent"))
    agent = _append(header, "agent", {"ROLE": "EDITOR", "TYPE": "OTHER", "OTHERTYPE": "SOFTWARE"})
    header.insert(others, agent)
    _append(agent, "name", {}).text = f"pgm-pages {__version__}"
    if structure.model:
        _append(agent, "note", {}).text = _NOT_IN_XML.sub(" ", f"model: {structure.model}")
    _append(agent, "note", {}).text = structure.mark


def _remove(parts: list[Element], links: Element) -> None:
    divs = [div for part in parts for div in part.iter(etree.Element)]
    names = {div.get(name) for div in divs for name in ("ID", _LABEL)} - {None}
    stale = [link for link in links if {link.get(_FROM), link.get(_TO)} & names]
    for group in links.iterchildren("{*}smLinkGrp"):
        stale += _stale_in(group, names)
    for element in parts + stale:
        _drop(element)


def _drop(element: Element) -> None:
    parent, previous = element.getparent(), element.getprevious()
    if previous is None:
        parent.text = element.tail
    else:
        previous.tail = element.tail
    parent.remove(element)


def _stale_in(group: Element, names: set[str]) -> list[Element]:
    """The locators and arcs that go with some divisions, or the group itself if no arc is left."""
    locators, arcs = group.findall("{*}smLocatorLink"), group.findall("{*}smArcLink")
    gone = [locator for locator in locators if located_id(locator) in names]
    left = {None, *(found.get(_LABEL) for found in locators if found not in gone)}
    loose = [arc for arc in arcs if not {arc.get(_FROM), arc.get(_TO)} <= left]
    return [group] if gone and len(loose) == len(arcs) else gone + loose


def _unused_ids(prefix: str, taken: set[str]) -> Iterator[str]:
    return (name for number in count() if (name := f"{prefix}_{number:04}") not in taken)


def _indent(element: Element) -> str:
    """The white space that precedes an element on its line."""
    previous = element.getprevious()
    before = element.getparent().text if previous is None else previous.tail
    return "\n" + (before or "").rpartition("\n")[2] if (before or "").isspace() else "\n"


def _after(sibling: Element, name: str, **attributes: str) -> Element:
    tag = namespace_of(sibling) + name
    element = etree.SubElement(sibling.getparent(), tag, attributes, {"xlink": XLINK[1:-1]})
    tail = sibling.tail
    sibling.addnext(element)
    sibling.tail, element.tail = _indent(sibling), tail
    return element


def _append(parent: Element, name: str, attributes: dict[str, str]) -> Element:
    outer = _indent(parent)
    last = next(reversed(parent), None)
    if last is None:
        parent.text = outer + "  "
    else:
        last.tail = _indent(last)
    namespaces = {"xlink": XLINK[1:-1]}
    element = etree.SubElement(parent, namespace_of(parent) + name, attributes, namespaces)
    element.tail = outer
    return element


METS: VolumeFormat = VolumeFormat("mets", ("xml", "mets"), sniff, read, write)
