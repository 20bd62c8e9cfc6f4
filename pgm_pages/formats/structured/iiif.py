"""IIIF Presentation 2 and 3 manifests: their canvases, and ranges written on them."""

import json
import re
from collections.abc import Iterator
from itertools import chain, count, product
from pathlib import Path
from typing import Any

from pgm_pages.documents.sections import Section
from pgm_pages.errors import InputError
from pgm_pages.formats.files import File
from pgm_pages.formats.format import UNNUMBERED, Head, Page, ParsedVolume, Structure, VolumeFormat
from pgm_pages.formats.tables.json_lines import parse_json

_Json = dict[str, Any]
_PARTS = ("ranges", "members")
_OWN_RANGES = "/range/pgm-pages-"


def read(source: File) -> ParsedVolume:
    _, canvases = _manifest(source)
    unfit = f"{source} is a IIIF manifest, which has no text: label the volume's OCR files instead"
    return ParsedVolume([Page("", page_id=_id(canvas)) for canvas in canvases], unfit=unfit)


def write(source: File, structure: Structure, draft: Path) -> list[str]:
    """Copy a manifest with a range for each section, after its own or in their place."""
    manifest, canvases = _manifest(source)
    structure.require_pages(len(canvases), source)
    is_version_2 = "sequences" in manifest
    for canvas, printed in zip(canvases, structure.printed_pages, strict=True):
        if printed and _is_unlabelled(canvas.get("label")):
            canvas["label"] = printed if is_version_2 else {"none": [printed]}
    own = [] if structure.replace else manifest.get("structures") or []
    if not (isinstance(own, list) and all(map(_is_range, own))):
        raise InputError(f"{source}: `structures` must be a list of ranges")
    own = _without_earlier(own)
    base = _id(manifest).partition("?")[0].removesuffix(".json").removesuffix("/manifest")
    ids = (f"{base.rstrip('/')}/range/{structure.mark}-{number}" for number in count())
    title = structure.heading if own else "Contents"
    whole = Section(None, 1, 0, title, tuple(structure.sections))
    names = [_id(canvas) for canvas in canvases]
    if structure.sections and is_version_2:
        ranges = _version_2(whole, names, ids)
        own += _under_one_top(own, ranges[0], ids) + ranges
    elif structure.sections:
        own.append(_version_3(whole, names, ids))
    manifest["structures"] = own
    text = json.dumps(manifest, ensure_ascii=False, indent=2) + "\n"
    draft.write_bytes(text.encode(errors="backslashreplace"))
    return []


def _is_range(found: Any) -> bool:
    return isinstance(found, dict) and all(isinstance(found.get(k) or [], list) for k in _PARTS)


def _is_unlabelled(label: Any) -> bool:
    if isinstance(label, dict | list):
        return all(map(_is_unlabelled, label.values() if isinstance(label, dict) else label))
    return label is None or str(label).strip() in UNNUMBERED


def _without_earlier(ranges: list[Any]) -> list[Any]:
    kept = [found for found in ranges if _OWN_RANGES not in _id(found)]
    for found, key in product(kept, _PARTS):
        if isinstance(found, dict) and isinstance(found.get(key), list):
            found[key] = _without_earlier(found[key])
    return kept


def _version_2(section: Section, canvases: list[str], ids: Iterator[str]) -> list[_Json]:
    """A range and all those below it, which it names."""
    top: _Json = {"@id": next(ids), "@type": "sc:Range", "label": section.heading}
    if own := canvases[section.first_page - 1 : section.last_page]:
        top["canvases"] = own
    if parts := [_version_2(child, canvases, ids) for child in section.children]:
        top["ranges"] = [part[0]["@id"] for part in parts]
    return [top, *chain.from_iterable(parts)]


def _under_one_top(own: list[_Json], new: _Json, ids: Iterator[str]) -> list[_Json]:
    """Viewers show only the first range hinted `top`, so all must be reached from it."""
    top = next((found for found in own if found.get("viewingHint") == "top"), None)
    if top is not None and isinstance(top.get("members"), list):
        top["members"].append(new)
    elif top is not None:
        top["ranges"] = [*(top.get("ranges") or ()), new["@id"]]
    elif own:
        lists = [found.get(key) or () for found in own for key in _PARTS]
        inner = set(map(_id, chain.from_iterable(lists)))
        outer = [_id(found) or found for found in [*own, new] if _id(found) not in inner]
        contents = {"@id": next(ids), "@type": "sc:Range", "label": "Contents"}
        return [contents | {"viewingHint": "top", "ranges": outer}]
    else:
        new["viewingHint"] = "top"
    return []


def _version_3(section: Section, canvases: list[str], ids: Iterator[str]) -> _Json:
    """A range of its parts and of the canvases that are in none of them, in order."""
    name, pages = next(ids), set(range(section.first_page, section.last_page + 1))
    items = []
    for child in section.children:
        items.append((child.first_page, _version_3(child, canvases, ids)))
        pages -= set(range(child.first_page, child.last_page + 1))
    items += [(page, {"id": canvases[page - 1], "type": "Canvas"}) for page in pages]
    ordered = [item for _, item in sorted(items, key=lambda pair: pair[0])]
    return {"id": name, "type": "Range", "label": {"none": [section.heading]}, "items": ordered}


def _manifest(source: File) -> tuple[_Json, list[_Json]]:
    manifest = parse_json(source.text(), source)
    try:
        if "sequences" in manifest:
            canvases = manifest["sequences"][0]["canvases"]
        else:
            canvases = [item for item in manifest["items"] if item["type"] == "Canvas"]
        names = [isinstance(canvas, dict) and _id(canvas) for canvas in canvases]
    except (LookupError, TypeError):
        names = []
    if not (names and all(names) and _id(manifest)):
        raise InputError(f"{source} is not a IIIF manifest with an id and canvases")
    return manifest, canvases


def _id(resource: Any) -> str:
    if not isinstance(resource, dict):
        return resource if isinstance(resource, str) else ""
    return str(resource.get("id") or resource.get("@id") or "")


def _sniff(head: Head) -> bool:
    marks = r'iiif\.io\\?/api\\?/presentation|"(sc:)?(Manifest|Canvas)"'
    return head.is_json_document and head.suffix != "jsonl" and bool(re.search(marks, head.text))


IIIF = VolumeFormat("iiif", ("json",), _sniff, read, write)
