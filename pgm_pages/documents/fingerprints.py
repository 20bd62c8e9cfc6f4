"""A cell that ties a correction to the text that was reviewed: the document's name and a digest.

It also keeps the name safe from spreadsheets, which turn `007` into 7 and `1884-03` into a date,
but leave `007#5f1c09ab` alone.
"""

import hashlib
import re
from math import isclose

import pyarrow as pa

from pgm_pages.documents.table import Documents

_FINGERPRINT = re.compile(r"(.*)#([0-9a-f]{8})", re.S)
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_CONVERTIBLE = re.compile(rf"true|false|(?=.*\d)([\d\W]|{_MONTH}|[ap]m|[et])+", re.I)


def name_of(document: Documents) -> str:
    """The name as a table gives it back."""
    return str(document.names[0]).strip()


def fingerprint(document: Documents) -> str:
    return f"{name_of(document)}#{digest(document)}"


def digest(document: Documents) -> str:
    """Depends on each page's number and content, but not on spacing or on the order of counts."""
    state = hashlib.sha256()
    texts = document.texts.fill_null("").cast(pa.large_binary()).to_pylist()
    for page, text, counts in zip(
        document.numbers.tolist(), texts, document.counts.to_pylist(), strict=True
    ):
        content = repr(sorted(counts)).encode() if counts else text.translate(None, b" \t\r\n\f")
        state.update(b"%d\n%s\n" % (page, content))
    return state.hexdigest()[:8]


def parse(cell: str) -> tuple[str, str] | None:
    """The name and the digest in a fingerprint."""
    match = _FINGERPRINT.fullmatch(cell)
    return (match[1], match[2]) if match else None


def original_name(cell: str, recorded: str) -> str:
    """The recorded name if a spreadsheet may have made `cell` of it; else a person typed `cell`.

    >>> original_name("7", "007"), original_name("Mar-84", "1884-03")
    ('007', '1884-03')
    >>> original_name("3.9015E+13", "39015012345678")
    '39015012345678'
    >>> original_name("1884-04", "1884-03"), original_name("10", "7")
    ('1884-04', '10')
    """
    if not (_CONVERTIBLE.fullmatch(recorded) and _CONVERTIBLE.fullmatch(cell)):
        return cell
    try:
        # A spreadsheet keeps 15 digits of a number, and saves as few as 3 with an exponent.
        converted = isclose(float(cell), float(recorded), rel_tol=0.01 if "E" in cell else 1e-14)
    except ValueError:
        converted = re.sub(r"\d", "0", cell) != re.sub(r"\d", "0", recorded)
    return recorded if converted else cell
