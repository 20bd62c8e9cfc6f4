"""Writing a copy of a PDF, with bookmarks and page labels."""

import io
import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any

from pgm_pages.documents.sections import Section
from pgm_pages.errors import InputError, PgmPagesError
from pgm_pages.formats.files import File
from pgm_pages.formats.format import RUNS_HEADING, Structure, VolumeFormat
from pgm_pages.formats.structured.pdf import file_or_bytes, read, sniff

_MARK = "/PgmPages"
"""The key of the mark, in the catalogue and in each outermost bookmark that was added."""

# pypdf logs each flaw that it mends, which Python would print.
logging.getLogger("pypdf").addHandler(logging.NullHandler())


def write(source: File, structure: Structure, draft: Path) -> list[str]:
    """Copy a PDF with a bookmark for each section, after its own or in their place."""
    import pypdf

    with opened(source) as reader:
        structure.require_pages(len(reader.pages), source)
        # Only what can be reached is cloned, so what has to go is unlinked first.
        has_own = _keep_own_bookmarks(reader.root_object, structure.replace)
        writer = pypdf.PdfWriter(clone_from=reader)
        writer.pdf_header = reader.pdf_header
        sections = structure.sections
        if has_own and sections:
            sections = [Section(None, 1, 1, structure.heading, tuple(sections))]
        for bookmark in add_bookmarks(writer, sections, is_open=has_own):
            put(bookmark, {_MARK: f"/{structure.mark}"})
        put(writer.root_object, {_MARK: f"/{structure.mark}"})
        if "/PageLabels" not in writer.root_object and any(structure.printed_pages):
            set_page_labels(writer, structure.printed_pages)
        writer.write(draft)
    return []


@contextmanager
def opened(source: File) -> Iterator[Any]:
    """A reader of a PDF that may be copied. What its damage causes becomes an `InputError`."""
    import pypdf

    content = file_or_bytes(source)
    encrypted = f"{source} is encrypted, and a copy would lose its protection"
    try:
        reader = pypdf.PdfReader(io.BytesIO(content) if isinstance(content, bytes) else content)
        if reader.is_encrypted:
            raise InputError(encrypted)
        if _is_signed(reader):
            raise InputError(
                f"{source} is signed, and the signature would fail in a copy: give an unsigned one"
            )
        yield reader
    except (PgmPagesError, OSError):
        raise
    except pypdf.errors.DependencyError as error:  # it wants a library to decrypt AES
        raise InputError(encrypted) from error
    except Exception as error:  # pypdf lets through whatever a damaged object causes
        raise InputError(
            f"{source} is too damaged to be copied: save it again in a PDF viewer, or with qpdf"
        ) from error


def add_bookmarks(
    writer: Any, sections: Iterable[Section], parent: Any = None, is_open: bool = False
) -> list[Any]:
    """Returns the outermost. Their pages count from 1 in the file that is written."""
    added = []
    for section in sections:
        added.append(
            writer.add_outline_item(
                title=section.heading,
                page_number=section.first_page - 1,
                parent=parent,
                is_open=is_open,
            ).get_object()
        )
        add_bookmarks(writer, section.children, added[-1])
    return added


def set_page_labels(writer: Any, numbers: Sequence[str | None]) -> None:
    """A range for each run of Arabic numbers. Any other label, or none, is a range's prefix."""
    from pypdf.generic import TextStringObject

    ranges: list[Any] = []
    following = None
    for index, number in enumerate(number or "" for number in numbers):
        counts = number.isdecimal() and len(number) < 9 and number == str(int(number) or "")
        if number != following:
            prefix = {"/P": TextStringObject(number)}
            ranges += index, {"/S": "/D", "/St": int(number)} if counts else prefix
        following = str(int(number) + 1) if counts else None
    put(writer.root_object, {"/PageLabels": {"/Nums": ranges}})


def put(dictionary: Any, entries: dict[str, Any]) -> None:
    dictionary.update(_as_object(entries))


def _as_object(value: Any) -> Any:
    """A plain value as pypdf holds it. A string is a name."""
    from pypdf import generic

    if isinstance(value, generic.PdfObject):
        return value
    if isinstance(value, dict):
        return generic.DictionaryObject({_as_object(k): _as_object(v) for k, v in value.items()})
    if isinstance(value, list):
        return generic.ArrayObject(map(_as_object, value))
    return generic.NameObject(value) if isinstance(value, str) else generic.NumberObject(value)


def _is_signed(reader: Any) -> bool:
    values = [field.value for field in (reader.get_fields() or {}).values()]
    signatures = [value for value in values if isinstance(value, dict) and "/ByteRange" in value]
    return bool(signatures or _entry(reader.root_object, "/Perms"))


def _keep_own_bookmarks(catalogue: Any, replace: bool) -> bool:
    """Link the outermost bookmarks anew, without those of an earlier run. Are any left?"""
    root = _entry(catalogue, "/Outlines")
    found: dict[int, Any] = {}
    bookmark = None if replace else _entry(root, "/First")
    while bookmark is not None and id(bookmark) not in found:
        found[id(bookmark)] = bookmark
        bookmark = _entry(bookmark, "/Next")
    kept = [bookmark for bookmark in found.values() if not _is_added(bookmark)]
    if not kept:
        catalogue.pop("/Outlines", None)
        return False
    kept[0].pop("/Prev", None)
    kept[-1].pop("/Next", None)
    for before, after in pairwise(kept):
        put(before, {"/Next": after.indirect_reference})
        put(after, {"/Prev": before.indirect_reference})
    shown = sum(1 + max(item["/Count"], 0) if "/Count" in item else 1 for item in kept)
    ends = {"/First": kept[0].indirect_reference, "/Last": kept[-1].indirect_reference}
    put(root, {**ends, "/Count": shown})
    return True


def _is_added(bookmark: Any) -> bool:
    return _MARK in bookmark or bookmark.get("/Title") == RUNS_HEADING  # 0.1 left no mark


def _entry(dictionary: Any, key: str) -> Any:
    """The dictionary under a key, or None."""
    value = dictionary[key] if dictionary and key in dictionary else None
    return value if isinstance(value, dict) else None


PDF = VolumeFormat("pdf", ("pdf",), sniff, read, write)
