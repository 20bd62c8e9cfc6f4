"""Cutting a PDF into a file for each document or chapter."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pgm_pages._base.atomic import writing
from pgm_pages.documents.sections import Section, nest, walk
from pgm_pages.errors import InputError, OutputError
from pgm_pages.formats.files import File
from pgm_pages.formats.structured.pdf_copy import add_bookmarks, opened, put, set_page_labels

_LONGEST_NAME = 60
"""In characters, which at four bytes each still fit in a file name."""
_SHARED = ("/OCProperties", "/OutputIntents", "/Lang")
"""What the catalogue says about how every page is shown."""
_NAME = re.compile(rb"/([^\s/\[\]<>(){}%]+)")


def parts_of(sections: Sequence[Section], pages: int, level: int = 1) -> dict[str, Section]:
    """The parts by file name, cut where a section down to `level` starts. They cover every page
    once, and a part's children are the sections that start in it.

    >>> parts = parts_of([Section("body", 3, 4, "A/B: tides?"), Section("index", 6, 6)], 7)
    >>> {name: (part.first_page, part.last_page) for name, part in parts.items()}
    {'01-Front-matter.pdf': (1, 2), '02-A-B-tides.pdf': (3, 5), '03-Index.pdf': (6, 7)}
    """
    rows = list(walk(sections))
    opening: dict[int, tuple[int, Section]] = {1: (0, Section("front_matter", 1, 1))}
    for depth, section in rows:
        # A chapter that starts with its part gives the better name.
        above, named = opening.get(section.first_page, (0, section))
        if above < depth <= level and (section.title or not (above and named.title)):
            opening[section.first_page] = depth, section
    firsts = sorted(opening)
    width = max(2, len(str(len(firsts))))
    parts = {}
    for number, (first, end) in enumerate(zip(firsts, [*firsts[1:], pages + 1], strict=True), 1):
        inner = nest([row for row in rows if first <= row[1].first_page < end], end - 1)
        part = replace(opening[first][1], last_page=end - 1, children=tuple(inner))
        parts[f"{number:0{width}}-{_safe(part.heading)}".rstrip("-") + ".pdf"] = part
    return parts


def write_parts(
    source: File,
    parts: dict[str, Section],
    folder: Path,
    advance: Callable[[int], None] = lambda _: None,
) -> None:
    """Write every part into a folder, or none. A part has the PDF's own bookmarks that lead to
    its pages, or else one for each of its sections.
    """
    if taken := [
        name for name in parts if (folder / name).is_symlink() or (folder / name).exists()
    ]:
        raise OutputError(f"{folder / taken[0]} exists, and is not overwritten")
    written = []
    try:
        with opened(source) as reader:
            wanted = [n for p in parts.values() for n in range(p.first_page, p.last_page + 1)]
            if wanted != list(range(1, len(reader.pages) + 1)):
                raise InputError(f"the parts are not the {len(reader.pages)} pages of {source}")
            numbers = reader.page_labels if "/PageLabels" in reader.root_object else []
            _separate_pictures(reader.pages)
            for name, part in parts.items():
                with writing(folder / name) as draft:
                    _part(reader, part, numbers).write(draft)
                written.append(folder / name)
                advance(1)
    except BaseException:
        for path in written:
            path.unlink()
        raise


def _safe(title: str) -> str:
    """Letters, marks and digits of any script, with hyphens between the words."""
    text = unicodedata.normalize("NFC", title).replace("'", "").replace("’", "")
    words = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in text).split()
    return "-".join(words)[:_LONGEST_NAME]


def _part(reader: Any, part: Section, numbers: Sequence[str]) -> Any:
    import pypdf

    writer = pypdf.PdfWriter()
    writer.pdf_header = reader.pdf_header
    writer.append(reader, pages=(part.first_page - 1, part.last_page))
    writer.add_metadata({"/Title": part.heading})
    shared = {key: value for key, value in reader.root_object.items() if key in _SHARED}
    put(writer.root_object, {key: value.clone(writer) for key, value in shared.items()})
    if "/First" not in writer.get_outline_root():
        add_bookmarks(writer, _shifted(part.children, 1 - part.first_page), is_open=True)
    if numbers:
        set_page_labels(writer, numbers[part.first_page - 1 : part.last_page])
    return writer


def _shifted(sections: Sequence[Section], by: int) -> Iterator[Section]:
    for section in sections:
        children = tuple(_shifted(section.children, by))
        yield replace(section, first_page=section.first_page + by, children=children)


def _separate_pictures(pages: Sequence[Any]) -> None:
    """Pages may share one list of all the pictures, and each part would then hold every scan."""
    lists = [page.get_inherited("/Resources", {}).get("/XObject") for page in pages]
    lists = [found and found.get_object() for found in lists]
    users = Counter(map(id, lists))
    for page, pictures in zip(pages, lists, strict=True):
        if not pictures or users[id(pictures)] < 2:
            continue
        content = page.get_contents()
        drawn = set(_NAME.findall(b"" if content is None else content.get_data()))
        kept = {name: to for name, to in pictures.items() if name.renumber()[1:] in drawn}
        forms = [pictures[name] for name in kept if pictures[name].get("/Subtype") == "/Form"]
        if all("/Resources" in form for form in forms):  # or else it may use the page's
            put(page, {"/Resources": {**page["/Resources"], "/XObject": kept}})
