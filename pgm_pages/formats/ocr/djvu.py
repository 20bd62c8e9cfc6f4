"""DjVu XML, and the Internet Archive's scandata, which gives its pages' types and numbers."""

import re

from pgm_pages.errors import InputError
from pgm_pages.formats.files import File
from pgm_pages.formats.format import Head, Page, PageFormat, ParsedVolume, VolumeFormat, rooted
from pgm_pages.formats.markup import Element, parse, whole_number
from pgm_pages.formats.text import rejoin

_LEAF = re.compile(r"_(\d{1,9})\.djvu$")


def read(source: File, scandata: File) -> ParsedVolume:
    pages = read_pages(source)
    return ParsedVolume(
        [
            page._replace(
                label=leaf.findtext("{*}pageType"), printed_page=leaf.findtext("{*}pageNumber")
            )
            for page, leaf in zip(pages, _leaves_of(pages, source, scandata), strict=True)
        ]
    )


def read_pages(source: File) -> list[Page]:
    return [Page(_text(page), page_id=page.get("usemap")) for page in parse(source).iter("OBJECT")]


def _text(page: Element) -> str:
    # A text layer may stop at any level, from the column down to the character.
    lines = [
        " ".join([word.text or "".join(word.itertext()) for word in line]) or line.text or ""
        for line in page.iter("LINE")
    ] or [" ".join(" ".join(layer.itertext()).split()) for layer in page.iter("HIDDENTEXT")]
    return rejoin("\n".join(filter(None, map(str.strip, lines))))


def _leaves_of(pages: list[Page], source: File, scandata: File) -> list[Element]:
    """Each page's leaf. Colour cards and rejected scans are in the scandata alone."""
    leaves = parse(scandata).findall(".//{*}pageData/{*}page")
    leaves.sort(key=lambda leaf: whole_number(leaf.get("leafNum")) or 0)
    shown = [
        leaf
        for leaf in leaves
        if leaf.findtext("{*}addToAccessFormats", "").strip().lower() != "false"
    ]
    for candidates in (shown, leaves):
        if len(candidates) == len(pages):
            return candidates
    by_number = {whole_number(leaf.get("leafNum")): leaf for leaf in shown}
    matches = [_LEAF.search(page.page_id or "") for page in pages]
    named = [by_number.get(int(match[1])) if match else None for match in matches]
    if any(leaf is None for leaf in named):
        raise InputError(
            f"{scandata} lists {len(shown)} leaves for access, but {source} has {len(pages)} pages"
        )
    return named


def _is_scandata(head: Head) -> bool:
    return head.root in ("book", "scandata") and bool(re.search("<(book|page)Data", head.text))


DJVU = PageFormat("djvu", ("xml",), rooted("djvuxml"), read_pages, re.compile(rb"<OBJECT[\s>]"))
SCANDATA = VolumeFormat("scandata", ("xml",), _is_scandata, read)
