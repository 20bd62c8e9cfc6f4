"""HathiTrust's page tags, such as `RIGHT, TITLE`. Most say nothing of a page's part in the book."""

import re

_TAGS = re.compile(r"[A-Z1_]{3,}([\s,]+[A-Z1_]{3,})*")
_STARTS = {"CHAPTER_START", "FIRST_CONTENT_CHAPTER_START", "1STPG"}
# The first that applies wins. The short tags are Michigan's older ones.
_LABELS = {
    "cover": {"FRONT_COVER", "BACK_COVER", "COVER"},
    "title_page": {"TITLE", "TITLE_PARTS", "TITLE_PAGE", "TPG", "CTP"},
    "contents": {"TABLE_OF_CONTENTS", "CONTENTS", "TOC"},
    "imprint": {"COPYRIGHT"},
    "dedication": {"DEDICATION"},
    "preface": {"PREFACE", "PRE"},
    "index": {"INDEX", "IND"},
    "bibliography": {"REFERENCES", "BIBLIOGRAPHY", "BIB"},
    "appendix": {"APPENDIX", "APP"},
    "errata": {"ERRATA", "ERR"},
    "advertisement": {"ADVERTISEMENT", "ADV"},
    "plate": {"FOLDOUT", "MAP", "PLATE"},
    "blank": {"BLANK", "BLP"},
}


def read_tags(text: str) -> tuple[str | None, bool | None]:
    """A page's label, and whether a section starts on it. Most starts have no tag.

    >>> read_tags("RIGHT, TITLE"), read_tags("LEFT"), read_tags("CHAPTER_START")
    (('title_page', None), (None, None), (None, True))
    """
    tags = set(text.replace(",", " ").split()) if _TAGS.fullmatch(text.strip()) else set()
    label = next((label for label, names in _LABELS.items() if tags & names), None)
    return label, bool(tags & _STARTS) or None
