"""MARC 21 bibliographic records, binary or XML: their class, summary and subject headings."""

import re
import unicodedata
import xml.sax
from collections.abc import Iterator
from typing import Any, NamedTuple, cast

import pymarc
from pymarc.exceptions import PymarcException

from pgm_pages.errors import InputError
from pgm_pages.formats.files import File

DEPTHS = ("class", "subclass", "number")
"""Of QA76.73: Q, QA and QA76."""

_BLOCK = 2**20
_END_OF_RECORD = b"\x1d"
_PADDING = b" \t\r\n\x00\x1a\xef\xbb\xbf"
_BINARY_START = re.compile(rb"\d{5}[a-z ].{6}\d{5}.{7}\w{3}\d{9}", re.S)
# Only D and K have subclasses of three letters, which rules out shelf marks such as MLC 83/12.
_CALL_NUMBER = re.compile(r"\[?(DAW|DJK|K[A-Z]{2}|[A-HJ-NP-VZ][A-Z]?) ?(?:(\d{1,4})(?!\d)|$)")
_CONTENT_ADVICE, _LCSH = "4", "0"
_CREDIT = re.compile(r"\s*(--|—)\s*(provided by|from)( the)? publisher\W*$", re.I)
_ESCAPE = re.compile(r"\x1b[ -/]*[0-~]?|[\x00-\x08\x0e-\x1f]")


class Entry(NamedTuple):
    """What one record says of its subject. A part that it lacks is empty."""

    name: str
    call_numbers: list[str]
    title: str
    abstract: str
    headings: str

    def classes(self, depth: str) -> set[str]:
        """The Library of Congress classes that the call numbers fall in.

        >>> Entry("1", ["QA76.73", "ISSN RECORD", "qa 9"], "", "", "").classes("subclass")
        {'QA'}
        """
        found = set()
        for match in filter(
            None, (_CALL_NUMBER.match(n.strip().upper()) for n in self.call_numbers)
        ):
            letters, number = match.groups()
            numbered = number and f"{letters}{int(number)}"
            found.add((letters[0], letters, numbered)[DEPTHS.index(depth)])
        return found - {None}


def is_marc(head: bytes) -> bool:
    """Whether a file that starts so is binary MARC, or XML of any kind."""
    start = head.lstrip(_PADDING + b"\xff\xfe").replace(b"\x00", b"")
    return bool(
        _BINARY_START.match(start) or re.match(rb"<(\?xml|!--|[\w:]+(\s+xmlns|>\s*<))", start)
    )


def read_entries(source: File) -> Iterator[Entry | None]:
    """Each record in turn; None for one that is damaged."""
    is_binary = _BINARY_START.match(source.head(1024).lstrip(_PADDING))
    number = 0
    for number, record in enumerate((_binary if is_binary else _xml)(source), start=1):
        yield None if record is None else _entry(record, f"{source}:{number}")
    if not number:
        raise InputError(f"{source} has no MARC records")


def _binary(source: File) -> Iterator[pymarc.Record | None]:
    # pymarc's reader gives up at the first wrong length, and at a line break between records.
    with source.open() as stream:
        rest = b""
        while len(rest) < _BLOCK and (block := stream.read(_BLOCK)):
            *chunks, rest = (rest + block).split(_END_OF_RECORD)
            yield from map(_decoded, chunks)
    if rest.strip(_PADDING):
        raise InputError(f"{source} is damaged or cut short: a MARC record has no end")


def _decoded(chunk: bytes) -> pymarc.Record | None:
    data = chunk.lstrip(_PADDING) + _END_OF_RECORD
    try:
        if int(data[:5]) != len(data):
            return None
        return pymarc.Record(cast(Any, data), hide_utf8_warnings=True)
    except (PymarcException, ValueError, LookupError, TypeError):
        return None


def _xml(source: File) -> Iterator[pymarc.Record]:
    handler = pymarc.XmlHandler()  # type: ignore[no-untyped-call]
    parser = cast(Any, xml.sax.make_parser())
    parser.setFeature(xml.sax.handler.feature_namespaces, True)
    parser.setContentHandler(handler)
    try:
        with source.open() as stream:
            block = stream.read(_BLOCK).lstrip()
            while block:
                parser.feed(block)
                yield from handler.records
                handler.records.clear()
                block = stream.read(_BLOCK)
        parser.close()
        yield from handler.records
    except InputError:
        raise
    except (xml.sax.SAXException, PymarcException, LookupError, ValueError) as error:
        raise InputError(f"{source} is not well-formed MARCXML: {error}") from error


def _entry(record: pymarc.Record, place: str) -> Entry:
    def parts(field: pymarc.Field, codes: str) -> list[str]:
        return [text for part in field.get_subfields(*codes) if (text := _clean(part))]

    names = [_clean(field.data or "") for field in record.get_fields("001")]
    summaries = [
        _CREDIT.sub("", " ".join(parts(field, "ab")))
        for field in record.get_fields("520")
        if field.indicator1 != _CONTENT_ADVICE
    ]
    headings = [
        " -- ".join(parts(field, "abvxyz")).removesuffix(".")
        for field in record.get_fields("650")
        if field.indicator2 == _LCSH
    ]
    return Entry(
        next(filter(None, names), place),
        [number for field in record.get_fields("050", "090") for number in parts(field, "a")],
        " ".join(part for field in record.get_fields("245") for part in parts(field, "abp")),
        " ".join(dict.fromkeys(filter(None, summaries))),
        "; ".join(dict.fromkeys(filter(None, headings))),
    )


def _clean(text: str) -> str:
    """Composed, and without the MARC-8 escape sequences that conversions leave behind."""
    return " ".join(unicodedata.normalize("NFC", _ESCAPE.sub("", text)).split())
