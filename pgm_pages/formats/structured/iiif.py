"""IIIF Presentation 2 and 3 manifests: their canvases, and ranges written on them."""

import json
import re
from itertools import count
from pathlib import Path
from typing import Any

from pgm_pages.errors import InputError
from pgm_pages.formats.files import File
from pgm_pages.formats.format import Head, Page, ParsedVolume, Structure, VolumeFormat
from pgm_pages.formats.tables.json_lines import parse_json

_Json = dict[str, Any]
_OWN_RANGES = "/range/pgm-pages-"


def read(source: File) -> ParsedVolume:
    _, canvases = _manifest(source)
    unfit = f"{source} is a IIIF manifest, which has no text: label the volume's OCR files instead"
    return ParsedVolume([Page("", page_id=canvas) for canvas in canvases], unfit=unfit)


def write(source: File, structure: Structure, draft: Path) -> list[str]:
    """Copy a manifest with a range for each section, after its own or in their place."""
    manifest, canvases = _manifest(source)
    structure.require_pages(len(canvases), source)
    base = _id(manifest).partition("?")[0].removesuffix(".json").removesuffix("/manifest")
    ids = (f"{base.rstrip('/')}{_OWN_RANGES}{number}" for number in count())
    top = next(ids)
    parts = [
        (next(ids), s.heading, canvases[s.first_page - 1 : s.last_page]) for s in structure.sections
    ]
    own = [] if structure.replace else manifest.get("structures") or []
    if not isinstance(own, list):
        raise InputError(f"{source}: `structures` must be a list of ranges")
    kept = [found for found in own if _OWN_RANGES not in _id(found)]
    ranges = _version_2(top, parts) if "sequences" in manifest else _version_3(top, parts)
    manifest["structures"] = kept + (ranges if parts else [])
    text = json.dumps(manifest, ensure_ascii=False, indent=2) + "\n"
    draft.write_bytes(text.encode(errors="backslashreplace"))
    return []


def _version_2(top: str, parts: list[tuple[str, str, list[str]]]) -> list[_Json]:
    contents = {"@id": top, "@type": "sc:Range", "label": "Contents", "viewingHint": "top"}
    return [
        {**contents, "ranges": [name for name, _, _ in parts]},
        *(
            {"@id": name, "@type": "sc:Range", "label": title, "canvases": canvases}
            for name, title, canvases in parts
        ),
    ]


def _version_3(top: str, parts: list[tuple[str, str, list[str]]]) -> list[_Json]:
    def a_range(name: str, title: str, items: list[_Json]) -> _Json:
        return {"id": name, "type": "Range", "label": {"none": [title]}, "items": items}

    ranges = [
        a_range(name, title, [{"id": canvas, "type": "Canvas"} for canvas in canvases])
        for name, title, canvases in parts
    ]
    return [a_range(top, "Contents", ranges)]


def _manifest(source: File) -> tuple[_Json, list[str]]:
    manifest = parse_json(source.text(), source)
    try:
        if "sequences" in manifest:
            canvases = manifest["sequences"][0]["canvases"]
        else:
            canvases = [item for item in manifest["items"] if item["type"] == "Canvas"]
        names = [_id(canvas) for canvas in canvases]
    except (LookupError, TypeError):
        names = []
    if not (names and all(names) and _id(manifest)):
        raise InputError(f"{source} is not a IIIF manifest with an id and canvases")
    return manifest, names


def _id(resource: Any) -> str:
    if not isinstance(resource, dict):
        return ""
    return str(resource.get("id") or resource.get("@id") or "")


def _sniff(head: Head) -> bool:
    marks = r'iiif\.io\\?/api\\?/presentation|"(sc:)?(Manifest|Canvas)"'
    return head.is_json_document and head.suffix != "jsonl" and bool(re.search(marks, head.text))


IIIF = VolumeFormat("iiif", ("json",), _sniff, read, write)
