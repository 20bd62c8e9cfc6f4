"""Mending the words that a printer broke at the ends of lines."""

import re

from pgm_pages.documents.table import HYPHENS

SOFT_HYPHEN = "\u00ad"

_BROKEN_WORD = re.compile(
    rf"[{HYPHENS}](?<=[^\W\d_].|[\u0300-\u036f].)[ \t]*\n[ \t]*([^\W\d_]\S*)[ \t]*\n?"
)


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


def _whole_word(match: re.Match[str]) -> str:
    if match[1][0].isupper() and match.string[match.start() - 1].islower():
        return match[0]
    return match[1] + "\n"
