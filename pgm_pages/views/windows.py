"""The few pages of a document that a picture has room for."""

from collections.abc import Iterable
from typing import TypeAlias

import numpy as np

from pgm_pages.errors import InputError
from pgm_pages.sequence.posterior import Posterior

Window: TypeAlias = int | Iterable[int] | None

MAX_PAGES = 60


def window(posterior: Posterior, pages: Window, size: int, most: float = MAX_PAGES) -> range:
    """The positions from the lowest of `pages` to the highest, or of `size` pages around one."""
    numbers = posterior.document.numbers
    if pages is None or isinstance(pages, int | np.integer):
        page = posterior.most_informative() if pages is None else pages
        first = min(posterior.document.position(page) - size // 2, len(numbers) - size)
        return range(max(first, 0), min(max(first, 0) + size, len(numbers)))
    wanted = list(pages) if isinstance(pages, Iterable) else []
    if not wanted or not all(isinstance(page, int | np.integer) for page in wanted):
        raise InputError("`pages` must be a page number, or several, such as range(3, 8)")
    found = np.flatnonzero((numbers >= min(wanted)) & (numbers <= max(wanted)))
    if len(found) > most:
        raise InputError(
            f"{len(found)} pages are too many for this picture, which takes {most}; "
            "`posterior_map` draws any number"
        )
    if not found.size:
        posterior.document.position(wanted[0])
    return range(found[0], found[-1] + 1)


def strips(positions: range, size: int, overlap: int = 0) -> list[range]:
    """The window, cut into rows of at most `size` pages, each repeating `overlap` of the last."""
    firsts = range(0, max(len(positions) - overlap, 1), size - overlap)
    return [positions[first : first + size] for first in firsts]


def pages_title(posterior: Posterior, positions: range) -> str:
    first, last = posterior.pages[[positions[0], positions[-1]]]
    return f"page {first}" if first == last else f"pages {first} to {last}"
