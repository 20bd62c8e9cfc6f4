"""Pinned Project Gutenberg editions: getting their bytes, and the text in them."""

import hashlib
import html
import os
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path

from pgm_pages._base.atomic import PathLike
from pgm_pages.errors import InputError

HOST = "https://raw.githubusercontent.com"

_MARKUP = re.compile(r"<!--.*?-->|<(/?)(\w+)([^>]*)>|<[!?][^>]*>|([^<]+)", re.DOTALL)
_BLOCK = re.compile(r"p|div|br|hr|h\d|li|ul|ol|dt|dd|tr|table|pre|center|blockquote")


def read_editions(
    checksums: Mapping[str, str], source: PathLike | None, cache: PathLike | None
) -> list[bytes]:
    """The files at these addresses under `source`, each with the SHA-256 that it is mapped to."""
    source = source or os.environ.get("PGM_PAGES_MIRROR") or HOST
    if str(source).lower().startswith(("http://", "https://")):
        return list(_download(checksums, str(source), cache))
    return list(_read_copies(checksums, Path(source).expanduser()))


def plain_text(markup: str) -> str:
    """An edition's text, one block per line.

    The shipped offsets count the characters of this result, so it must never change. That is
    why no HTML parser makes it: they repair markup differently from one release to the next.

    >>> plain_text("<h2>The\\nSouth</h2><tr><td>Fisk &amp; <i>Co</i>.</td><td>5</td></tr>")
    'The South\\nFisk & Co. 5'
    """
    pieces, preformatted = [], False
    for closing, name, attributes, text in _MARKUP.findall(markup):
        tag = name.lower()
        if text:
            pieces.append(html.unescape(text if preformatted else text.replace("\n", " ")))
        elif tag in ("td", "th") or "linenum" in attributes:  # a page number in the contents
            pieces.append(" ")
        elif _BLOCK.fullmatch(tag):
            pieces.append("\n")
        if tag == "pre":
            preformatted = not closing
    return tidy("".join(pieces))


def tidy(text: str) -> str:
    """Single spaces, and no empty lines."""
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.split("\n"))))


def _download(checksums: Mapping[str, str], url: str, cache: PathLike | None) -> Iterator[bytes]:
    import pooch

    folder = cache or os.environ.get("PGM_PAGES_CACHE") or pooch.os_cache("pgm-pages")
    store = pooch.create(folder, url, registry=dict(checksums))
    for address in checksums:
        try:
            yield Path(store.fetch(address)).read_bytes()
        except (OSError, ValueError) as error:
            raise InputError(
                f"cannot fetch {store.get_url(address)} into {folder} ({error}). Call again to "
                "resume, or name a mirror or a folder of copies in `source` or PGM_PAGES_MIRROR"
            ) from error


def _read_copies(checksums: Mapping[str, str], source: Path) -> Iterator[bytes]:
    for address, checksum in checksums.items():
        try:
            if source.is_file():
                with zipfile.ZipFile(source) as archive:
                    content = archive.read(address)
            else:
                content = (source / address).read_bytes()
        except (OSError, KeyError, zipfile.BadZipFile, zlib.error) as error:
            raise InputError(f"cannot read {address} in {source} ({error})") from error
        if hashlib.sha256(content).hexdigest() != checksum:
            raise InputError(f"{address} in {source} is not the pinned file: its SHA-256 differs")
        yield content
