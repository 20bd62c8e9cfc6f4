"""What the reader of a scanned volume returns, and the mending of its lines."""

import re
from typing import NamedTuple

from pgm_pages.documents.table import HYPHENS
from pgm_pages.formats.files import File

SOFT_HYPHEN = "\u00ad"
LONGEST_LONE_PAGE = 20_000
"""In characters. A longer text that comes alone and marks no pages is a whole volume."""

_BROKEN_WORD = re.compile(
    rf"[{HYPHENS}](?<=[^\W\d_].|[\u0300-\u036f].)[ \t]*\n[ \t]*([^\W\d_]\S*)[ \t]*\n?"
)


class Page(NamedTuple):
    text: str | None
    label: str | None = None
    printed_page: str | None = None
    page_id: str | None = None
    counts: dict[str, int] | None = None


class ParsedVolume(NamedTuple):
    pages: list[Page]
    numbers: list[int] | None = None
    """Each page's `page`, where the file gives it; otherwise they count from 1."""
    unfit: str | None = None
    """Why the pages, though readable, cannot be labelled."""


def rejoin(text: str) -> str:
    r"""Move the second half of each word broken at a line's end up to its first.

    A capital after a small letter more likely starts a heading, which must keep its line.

    >>> rejoin("the har-\nbour, at dawn-\nCHAPTER II")
    'the harbour,\nat dawn-\nCHAPTER II'
    """
    mended = _BROKEN_WORD.sub(_whole_word, text)
    if mended is not text and mended.endswith("\n") and not text.endswith("\n"):
        mended = mended[:-1]
    return mended.replace(SOFT_HYPHEN, "") if SOFT_HYPHEN + "\n" not in mended else mended


def without_page_breaks(source: File, pages: list[Page], advice: str) -> str | None:
    if len(pages) > 1 or len(pages[0].text or "") <= LONGEST_LONE_PAGE:
        return None
    return f"{source} has no page breaks, so it cannot be labelled page by page: {advice}"


def _whole_word(match: re.Match[str]) -> str:
    if match[1][0].isupper() and match.string[match.start() - 1].islower():
        return match[0]
    return match[1] + "\n"
