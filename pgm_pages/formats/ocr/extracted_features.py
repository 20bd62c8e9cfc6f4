"""HathiTrust Research Center Extracted Features: word counts by page, in every schema version."""

import re
from typing import Any

from pgm_pages.errors import InputError
from pgm_pages.formats.files import File
from pgm_pages.formats.format import Head, Page, ParsedVolume, VolumeFormat
from pgm_pages.formats.tables.json_lines import parse_json

_BRACKETS = dict(zip(["-LRB-", "-RRB-", "-LSB-", "-RSB-", "-LCB-", "-RCB-"], "()[]{}", strict=True))


def read(source: File) -> ParsedVolume:
    volume = parse_json(source.text(), source)
    try:
        pages = sorted(volume.get("data", volume)["features"]["pages"], key=lambda p: int(p["seq"]))
        return ParsedVolume(
            [Page(None, page_id=str(page["seq"]), counts=_counts(page)) for page in pages]
        )
    except (AttributeError, KeyError, TypeError, ValueError, OverflowError) as error:
        raise InputError(
            f"{source} is not an Extracted Features volume with word counts ({error!r})"
        ) from error


def _counts(page: dict[str, Any]) -> dict[str, int]:
    counts: dict[str, int] = {}
    for name in ("header", "body", "footer"):
        section = page.get(name) or {}
        tokens = section.get("tokenPosCount") or section.get("tokens") or section.get("tokensCount")
        if not tokens and section.get("tokenCount"):
            raise KeyError("tokenPosCount")
        for token, by_tag in (tokens or {}).items():
            word = _BRACKETS.get(token, token)
            count = sum(by_tag.values()) if isinstance(by_tag, dict) else by_tag
            counts[word] = counts.get(word, 0) + count
    return counts


def _sniff(head: Head) -> bool:
    keys = r'"(features|htid|schemaVersion|tokenPosCount)"\s*:'
    return head.is_json_document and bool(re.search(keys, head.text))


FEATURES = VolumeFormat("features", (), _sniff, read)
