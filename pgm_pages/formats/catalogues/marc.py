"""MARC 21 bibliographic records as they are stored: binary, XML or MARCMaker text."""

import copy
import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple, cast

import pymarc
from lxml import etree
from pymarc.exceptions import PymarcException

from pgm_pages.errors import InputError
from pgm_pages.formats.catalogues.dublin_core import as_marc
from pgm_pages.formats.files import File
from pgm_pages.formats.markup import Element

END_OF_RECORD = b"\x1d"

_HEAD, _BLOCK = 2**17, 2**20
_PADDING = b" \t\r\n\x00\x1a\xef\xbb\xbf"
_END_OF_DIRECTORY = re.compile(rb"\d{12}\x1e")
_XML_START = re.compile(rb"<(\?xml|!--|[\w:-]+(\s+xmlns|>\s*<))")
_MARCMAKER_START = re.compile(rb"=(LDR|00\d)  ")
_DAMAGE = (PymarcException, ValueError, LookupError, TypeError)


class Stored(NamedTuple):
    """One record of a file."""

    record: pymarc.Record | None
    """None if it is damaged."""
    original: bytes | str | Element | None
    """Its bytes, its lines or its element; None for Dublin Core."""


def is_marc(source: File) -> bool:
    """Whether a file is binary MARC, MARCMaker text, or XML of any kind."""
    return _reader(source) is not None


def read_stored(source: File) -> Iterator[Stored]:
    """Each record in turn. A Dublin Core record comes as the MARC fields that it maps to."""
    reader, stored = _reader(source), None
    for stored in reader(source) if reader else ():
        yield stored
    if stored is None:
        raise InputError(f"{source} has no MARC records, and no Dublin Core ones")


def _reader(source: File) -> Any:
    head = source.head(_HEAD)
    start = head[:1024].lstrip(_PADDING + b"\xff\xfe").replace(b"\x00", b"")
    if _XML_START.match(start):
        return _xml
    if _MARCMAKER_START.match(start):
        return _marcmaker
    is_other = head.startswith((b"%PDF", b"PK\x03\x04", b"PAR1"))
    return _binary if not is_other and _END_OF_DIRECTORY.search(head) else None


def _binary(source: File) -> Iterator[Stored]:
    # pymarc's reader gives up at the first wrong length, and at a line break between records.
    with source.open() as stream:
        rest = b""
        while len(rest) < _BLOCK and (block := stream.read(_BLOCK)):
            *chunks, rest = (rest + block).split(END_OF_RECORD)
            for chunk in chunks:
                data = chunk.lstrip(_PADDING) + END_OF_RECORD
                yield Stored(_decoded(data), data)
    if rest.strip(_PADDING):
        raise InputError(f"{source} is damaged or cut short: a MARC record has no end")


def _decoded(data: bytes) -> pymarc.Record | None:
    # Exports often leave "MARC-8" in the leader of UTF-8. MARC-8's accents are never valid UTF-8.
    is_utf8 = not data.isascii() and data.decode(errors="ignore").encode() == data
    try:
        if int(data[:5]) != len(data):
            return None
        return pymarc.Record(cast(Any, data), force_utf8=is_utf8, hide_utf8_warnings=True)
    except _DAMAGE:
        return None


def _marcmaker(source: File) -> Iterator[Stored]:
    # pymarc's reader holds the whole file, and stops at the first line that it cannot parse.
    with source.open_text() as stream:
        for is_text, lines in groupby(stream, lambda line: bool(line.strip())):
            if is_text:
                yield from map(_from_lines, re.split(r"\n(?==LDR)", "".join(lines).strip()))


def _from_lines(lines: str) -> Stored:
    record = pymarc.Record()
    try:
        for line in re.split(r"\n(?==)", lines):
            tag, data = line[1:4], line[6:].replace("\n", " ")
            if line[0] != "=" or line[4:6] != "  ":
                return Stored(None, lines)
            if tag == "LDR":
                record.leader = pymarc.Leader(data.rstrip().replace("\\", " ").ljust(24))
            elif tag < "010":
                record.fields.append(pymarc.Field(tag, data=data.replace("\\", " ")))
            else:
                parts = [(p[:1], p[1:].replace("{dollar}", "$")) for p in data.split("$")[1:]]
                record.fields.append(field(tag, data[:2].replace("\\", " "), parts))
    except _DAMAGE:
        return Stored(None, lines)
    return Stored(record, lines)


def _xml(source: File) -> Iterator[Stored]:
    """Records at any depth, so that the envelopes of OAI-PMH and SRU need no reader."""
    parser = etree.XMLPullParser(["end"], resolve_entities="internal", no_network=True)  # type: ignore[arg-type]
    try:
        with source.open() as stream:
            block = stream.read(_BLOCK).lstrip()
            while block:
                parser.feed(block)
                for _, element in cast(Any, parser).read_events():
                    if len(element) and not element.tag.endswith("datafield"):
                        yield from _in_element(element)
                block = stream.read(_BLOCK)
        parser.close()
    except etree.XMLSyntaxError as error:
        raise InputError(f"{source} is not well-formed XML: {error.msg}") from error


def _in_element(element: Element) -> Iterator[Stored]:
    if next(element.iterchildren("{*}leader", "{*}datafield"), None) is not None:
        stored = Stored(_from_element(element), copy.copy(element))
    elif fields := as_marc(element):
        stored = Stored(pymarc.Record(fields=fields), None)
    else:
        return
    headers = (outer.find("{*}header") for outer in element.iterancestors("{*}record"))
    if not any(header is not None and header.get("status") == "deleted" for header in headers):
        yield stored
    element.clear()


def _from_element(element: Element) -> pymarc.Record | None:
    record = pymarc.Record()
    try:
        for child in element.iterchildren("{*}leader", "{*}controlfield", "{*}datafield"):
            if child.tag.endswith("leader"):
                record.leader = pymarc.Leader(child.text)
            elif child.tag.endswith("controlfield"):
                record.fields.append(control := pymarc.Field(child.attrib["tag"]))
                control.data, control.control_field = "".join(child.itertext()), True
            else:
                subfields = child.iterchildren("{*}subfield")
                parts = [(part.attrib["code"], "".join(part.itertext())) for part in subfields]
                indicators = (child.get("ind1") or " ") + (child.get("ind2") or " ")
                record.fields.append(field(child.attrib["tag"], indicators, parts))
    except _DAMAGE:
        return None
    return record


def field(tag: str, indicators: str, subfields: list[tuple[str, str]]) -> pymarc.Field:
    parts = [pymarc.Subfield(*subfield) for subfield in subfields]
    return pymarc.Field(tag, pymarc.Indicators(*indicators), parts)
