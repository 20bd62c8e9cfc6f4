r"""A copy of a catalogue, with a suggested class number in each record that has none.

050  4 $8 1\p $a QB
883 0  $8 1\p $a pgm-pages 0.2.0, model lcc $c 0.87 $d 20270105
"""

import gzip
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from datetime import date
from itertools import islice, zip_longest
from typing import IO, Any, NamedTuple, cast

import pymarc
from lxml import etree

from pgm_pages._base.atomic import PathLike, writing
from pgm_pages.errors import InputError, OutputError
from pgm_pages.formats.catalogues import marc
from pgm_pages.formats.catalogues.classes import CLASSIFICATIONS
from pgm_pages.formats.catalogues.entries import Entry, classes, is_deleted, links
from pgm_pages.formats.files import File
from pgm_pages.formats.markup import Element, namespace_of

PROGRAM = "pgm-pages"

_BINARY, _XML = ("mrc", "marc"), ("xml", "marcxml")
_SLIM = "http://www.loc.gov/MARC21/slim"
_BATCH = 512
_LEADER, _ENTRY, _LONGEST_RECORD, _LONGEST_FIELD = 24, 12, 99_999, 9_999
_END_OF_FIELD = b"\x1e"
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f]")


class Suggestion(NamedTuple):
    notation: str
    confidence: float


def is_catalogue_name(output: PathLike) -> bool:
    return File(str(output)).suffix in (*_BINARY, *_XML)


def is_enriched(copy: File, files: list[File]) -> bool:
    """Whether a file holds these files' records, of which this program classed some."""
    has_mark = False
    for found, given in zip_longest(marc.read_stored(copy), (s for _, s in _records(files))):
        if found is None or given is None or _entry(found) != _entry(given):
            return False
        origins = found.record.get_fields("883") if found.record else ()
        has_mark |= any(field.get("a", "").startswith(PROGRAM) for field in origins)
    return has_mark


def write_enriched(
    files: list[File],
    output: PathLike,
    suggest: Callable[[list[str]], Iterable[Suggestion | None]],
    *,
    target: str,
    process: str,
) -> Counter[str]:
    """Write every record of the files, in order, and count what became of them.

    `suggest` gives each of some texts a number in the `target` scheme, or None. `process` names it.
    """
    as_xml, outcomes = File(str(output)).suffix in _XML, Counter[str]()
    records, scheme = _records(files), CLASSIFICATIONS[target]
    with ExitStack() as stack:
        draft = stack.enter_context(writing(output, [file.on_disk for file in files]))
        stream: IO[bytes] | gzip.GzipFile = stack.enter_context(draft.open("wb"))
        if str(output).lower().endswith(".gz"):
            stream = stack.enter_context(gzip.GzipFile("", "wb", 6, stream, mtime=0))
        if as_xml:
            stream.write(b'<?xml version="1.0" encoding="UTF-8"?>\n')
            stream.write(f'<collection xmlns="{_SLIM}">\n'.encode())
        while batch := list(islice(records, _BATCH)):
            texts = [_entry(stored).text for _, stored in batch]
            for (place, stored), suggestion in zip(batch, suggest(texts), strict=True):
                record, added = stored.record, []
                if record is None or is_deleted(record):
                    outcomes["damaged" if record is None else "deleted"] += 1
                elif classes(record, target, "class", machines=True):
                    outcomes["already classed"] += 1
                elif suggestion is None:
                    outcomes["with no likely class"] += 1
                else:
                    outcomes["given a class number"] += 1
                    link = ("8", f"{max(links(record.fields), default=0) + 1}\\p")
                    number = [link, ("a", suggestion.notation)]
                    origin = [link, ("a", process), ("c", f"{suggestion.confidence:.3f}")]
                    added = [
                        marc.field(scheme.tags[0], scheme.indicators, number),
                        marc.field("883", "0 ", [*origin, ("d", f"{date.today():%Y%m%d}")]),
                    ]
                try:
                    stream.write((_as_xml if as_xml else _as_binary)(stored, added))
                except ValueError as error:
                    raise OutputError(f"cannot write {place} to {output}: {error}") from error
        if not outcomes:
            raise InputError("the input has no MARC records")
        if as_xml:
            stream.write(b"</collection>\n")
    return outcomes


def _records(files: list[File]) -> Iterator[tuple[str, marc.Stored]]:
    for file in files:
        for number, stored in enumerate(marc.read_stored(file), start=1):
            if stored.original is None:
                raise InputError(f"{file} is Dublin Core, not MARC: write its ranking as a table")
            yield f"record {number} of {file}", stored


def _entry(stored: marc.Stored) -> Entry:
    return Entry.of(stored.record or pymarc.Record(), "")


def _place(tags: list[str], tag: str) -> int:
    """Before the first field with a higher tag. Local fields may stand anywhere: they come last."""
    last = max((at + 1 for at, other in enumerate(tags) if other < "900"), default=0)
    return next((at for at, other in enumerate(tags) if tag < other < "900"), last)


def _sound(stored: marc.Stored) -> pymarc.Record:
    if stored.record is None:
        raise ValueError("it is damaged, and can be copied only as binary to binary or XML to XML")
    return stored.record


def _as_binary(stored: marc.Stored, added: list[pymarc.Field]) -> bytes:
    """The other fields keep their bytes. What is added is ASCII, which both encodings share."""
    if isinstance(data := stored.original, bytes):
        if not added:
            return data
        leader, base = data[:_LEADER], int(data[12:17])
        fields = [
            (data[at : at + 3].decode(), data[base + int(data[at + 7 : at + _ENTRY]) :][:length])
            for at in range(_LEADER, base - 1, _ENTRY)
            for length in [int(data[at + 3 : at + 7])]
        ]
    else:
        old = str(_sound(stored).leader).encode("ascii")
        leader = old[:9] + b"a22" + old[12:20] + b"4500"
        fields = [(field.tag, field.as_marc("utf-8")) for field in _sound(stored).fields]
    for field in added:
        content = field.as_marc("utf-8").decode().encode("ascii", "replace")
        fields.insert(_place([tag for tag, _ in fields], field.tag), (field.tag, content))
    directory, body = b"", b""
    for tag, content in fields:
        directory += f"{tag:0>3}{len(content):04}{len(body):05}".encode("ascii")
        body += content
    base = _LEADER + len(directory) + 1
    size = base + len(body) + 1
    if size > _LONGEST_RECORD or any(len(content) > _LONGEST_FIELD for _, content in fields):
        raise ValueError("it is too long for binary MARC; write MARCXML")
    leader = b"%05d%s%05d%s" % (size, leader[5:12], base, leader[17:])
    return leader + directory + _END_OF_FIELD + body + marc.END_OF_RECORD


def _as_xml(stored: marc.Stored, added: list[pymarc.Field]) -> bytes:
    if isinstance(stored.original, bytes | str):
        record, element = _sound(stored), etree.Element("record")
        leader = str(record.leader)
        etree.SubElement(element, "leader").text = _printable(f"{leader[:9]}a{leader[10:]}")
        element.extend(_element(field, "") for field in record.fields)
    else:
        element = cast(Element, stored.original)
    for field in added:
        place = _place([child.get("tag") or "" for child in element], field.tag)
        element.insert(place, _element(field, namespace_of(element)))
    return etree.tostring(element, encoding="utf-8", with_tail=False) + b"\n"


def _element(field: Any, namespace: str) -> Element:
    if field.control_field:
        element = etree.Element(f"{namespace}controlfield", tag=field.tag)
        element.text = _printable(field.data)
        return element
    attributes = {"tag": field.tag, "ind1": field.indicator1, "ind2": field.indicator2}
    element = etree.Element(f"{namespace}datafield", attributes)
    for code, value in field.subfields:
        etree.SubElement(element, f"{namespace}subfield", code=code).text = _printable(value)
    return element


def _printable(text: str) -> str:
    return _NOT_IN_XML.sub("", text)
