"""What a MARC record says of its subject: its class numbers, title, summary and headings."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

import pymarc

from pgm_pages.formats.catalogues.classes import CLASSIFICATIONS, DEPTHS

_CONTENT_ADVICE, _LCSH, _DELETED = "4", "0", "d"
_BY_MACHINE = ("0", "1")
_CREDIT = re.compile(r"\s*(--|—)\s*(provided by|from)( the)? publisher\W*$", re.I)
_ESCAPE = re.compile(r"\x1b[ -/]*[0-~]?|[\x00-\x08\x0e-\x1f]")


class Entry(NamedTuple):
    """A part that the record lacks is empty."""

    name: str
    title: str
    abstract: str
    headings: str

    @classmethod
    def of(cls, record: pymarc.Record, place: str) -> "Entry":
        """`place` names a record that has no control number."""
        names = [_clean(field.data or "") for field in record.get_fields("001")]
        summaries = [
            _CREDIT.sub("", " ".join(_parts(field, "ab")))
            for field in record.get_fields("520")
            if field.indicator1 != _CONTENT_ADVICE
        ]
        headings = [
            " -- ".join(_parts(field, "abvxyz")).removesuffix(".")
            for field in record.get_fields("650")
            if field.indicator2 == _LCSH
        ]
        return cls(
            next(filter(None, names), place),
            " ".join(part for field in record.get_fields("245") for part in _parts(field, "abp")),
            " ".join(dict.fromkeys(filter(None, summaries))),
            "; ".join(dict.fromkeys(filter(None, headings))),
        )

    @property
    def text(self) -> str:
        return "\n".join(self[1:])


def is_deleted(record: pymarc.Record) -> bool:
    return bool(record.leader[5] == _DELETED)


def classes(record: pymarc.Record, target: str, depth: str, *, machines: bool) -> set[str]:
    """The classes that a record's numbers fall in. Only `machines` counts a program's numbers.

    An 883 marks a program's field by sharing its link number.
    """
    scheme, level = CLASSIFICATIONS[target], DEPTHS.index(depth)
    marked = links(field for field in record.get_fields("883") if field.indicator1 in _BY_MACHINE)
    fields = [f for f in record.get_fields(*scheme.tags) if machines or not links([f]) & marked]
    levels = (scheme.levels(number) for field in fields for number in _parts(field, "a"))
    return {found[level] for found in levels if len(found) > level}


def links(fields: Iterable[pymarc.Field]) -> set[int]:
    r"""The link numbers in $8, which is written as `1\p` or, with a sequence number, `1.2\p`."""
    found = (re.match(r"\d{1,9}", link) for field in fields for link in _parts(field, "8"))
    return {int(number[0]) for number in found if number}


def _parts(field: pymarc.Field, codes: str) -> list[str]:
    return [text for part in field.get_subfields(*codes) if (text := _clean(part))]


def _clean(text: str) -> str:
    """Composed, and without the MARC-8 escape sequences that conversions leave behind."""
    return " ".join(unicodedata.normalize("NFC", _ESCAPE.sub("", text)).split())
