"""Writing sections into a copy of a METS file, as the DFG-Viewer's profile asks."""

import re
import warnings
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from lxml import etree

from pgm_pages.errors import PgmPagesWarning
from pgm_pages.formats.files import File
from pgm_pages.formats.format import Structure, VolumeFormat
from pgm_pages.formats.markup import Element, namespace_of, parse
from pgm_pages.formats.structured.mets import (
    EXACT_LABEL,
    PREDICTED,
    located_id,
    mets_element,
    physical_pages,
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
_NOT_IN_XML = re.compile("[\x00-\x1f\ufffe\uffff]")


def dfg_type(label: object) -> str:
    """The nearest type, or the general `section`.

    >>> [dfg_type(label) for label in ("TitlePage", "errata", "subscribers")]
    ['title_page', 'corrigenda', 'section']
    """
    return _TYPES.get(re.sub(r"[\s_-]", "", str(label).lower()), "section")


def write(source: File, structure: Structure, draft: Path) -> list[str]:
    """Copy a METS file with a logical division for each section, linked to its pages."""
    root = parse(source, keep="everything")
    mets = mets_element(root, source)
    ns = namespace_of(mets)
    physical, pages = physical_pages(mets, source)
    structure.require_pages(len(pages), source)
    links = mets.find(f"{ns}structLink")
    if links is None:
        links = _after(mets.findall(f"{ns}structMap")[-1], "structLink")
    work = _emptied_work(mets, physical, links, source, structure.replace)

    taken = {element.get("ID") for element in root.iter(etree.Element)}
    logical_ids, physical_ids = _unused_ids("LOG", taken), _unused_ids("PHYS", taken)

    def link(division: Element, page: Element) -> None:
        for div, ids in ((division, logical_ids), (page, physical_ids)):
            if not div.get("ID"):
                div.set("ID", next(ids))
        _append(links, "smLink", {f"{XLINK}from": division.get("ID"), f"{XLINK}to": page.get("ID")})

    if not any(
        found.get(f"{XLINK}from") == work.get("ID", "") for found in links.iter(f"{ns}smLink")
    ):
        link(work, physical.find(f"{ns}div"))
    for section in structure.sections:
        exact = _NOT_IN_A_NAME.sub(lambda match: f"_x{ord(match[0]):06X}_", str(section.label))
        attributes = {
            "ID": next(logical_ids),
            "TYPE": dfg_type(section.label),
            "LABEL": _NOT_IN_XML.sub(" ", section.heading),
            f"{XLINK}label": EXACT_LABEL + exact,
        }
        division = _append(work, "div", attributes)
        for page in list(pages.values())[section.first_page - 1 : section.last_page]:
            link(division, page)
    tree = root.getroottree()
    draft.write_bytes(etree.tostring(tree, encoding="UTF-8", xml_declaration=True) + b"\n")
    return []


def _emptied_work(
    mets: Element, physical: Element, links: Element, source: File, replace: bool
) -> Element:
    """The division that will hold the sections. The library's own give way only if asked to."""
    ns = namespace_of(mets)
    if (earlier := struct_map(mets, PREDICTED)) is not None:
        _remove([earlier], links)
    logical = struct_map(mets, "LOGICAL")
    if logical is physical:  # its divisions are the pages themselves
        return _new_work(_after(physical, "structMap", TYPE=PREDICTED))
    if logical is None:
        return _new_work(_after(physical, "structMap", TYPE="LOGICAL"))
    work = work_of(logical)
    if work is None:
        return _new_work(logical)
    divisions = work.findall(f"{ns}div")
    if divisions and not replace:
        warnings.warn(
            f"{source} already has a logical structure, which viewers will go on showing; the new "
            f"one is beside it, in a structMap of TYPE {PREDICTED}, unless you ask to replace it",
            PgmPagesWarning,
            stacklevel=2,
        )
        return _new_work(_after(mets.findall(f"{ns}structMap")[-1], "structMap", TYPE=PREDICTED))
    _remove(divisions, links)
    return work


def _new_work(logical: Element) -> Element:
    return _append(logical, "div", {"TYPE": "monograph"})


def _remove(parts: list[Element], links: Element) -> None:
    names = {div.get("ID", "") for part in parts for div in part.iter(etree.Element)} - {""}
    stale = [link for link in links if link.get(f"{XLINK}from") in names]
    for group in links.iterchildren("{*}smLinkGrp"):
        stale += _stale_in(group, names)
    for element in parts + stale:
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
    left = {None, *(found.get(f"{XLINK}label") for found in locators if found not in gone)}
    loose = [arc for arc in arcs if not {arc.get(f"{XLINK}from"), arc.get(f"{XLINK}to")} <= left]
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
    tail, sibling.tail = sibling.tail, _indent(sibling)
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


METS = VolumeFormat("mets", ("xml", "mets"), sniff, read, write)
