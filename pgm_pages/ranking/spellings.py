"""Finding words, and the parts of compounds, in a large list."""

import numpy as np
import pandas as pd

from pgm_pages._base.arrays import Ints, kernel
from pgm_pages.features.tokens import utf8_buffers

# In bytes: the shortest part, and the shortest and the longest word that is taken apart.
_PART, _SHORTEST, _LONGEST = 5, 7, 40


class Spellings:
    """Words are looked up by a 64-bit hash, which is several times faster than by a string.

    >>> known = Spellings(["recht", "steuer", "steuern"])
    >>> known.find(["steuer", "zoll"]).tolist()
    [1, -1]
    >>> known.find_part(["steuerrecht", "zollrecht", "zollamt"]).tolist()
    [1, 0, -1]
    """

    def __init__(self, words: list[str]) -> None:
        data, bounds = utf8_buffers(words)
        self._index = pd.Index(_fnv_1a(data, bounds[:-1], bounds[1:]))

    def find(self, words: list[str]) -> Ints:
        """Each word's position, or -1."""
        data, bounds = utf8_buffers(words)
        return self._find(data, bounds[:-1], bounds[1:])

    def find_part(self, words: list[str]) -> Ints:
        """The longest word that begins each, or else the longest that ends it, or -1."""
        data, bounds = utf8_buffers(words)
        word, starts, ends = _parts(bounds)
        found, best = self._find(data, starts, ends), np.full(len(words), -1)
        # Of the assignments to one place, the last stands.
        best[word[found >= 0]] = found[found >= 0]
        return best

    def _find(self, data: Ints, starts: Ints, ends: Ints) -> Ints:
        hashes = pd.Index(_fnv_1a(data, starts, ends), copy=False)
        return self._index.get_indexer(hashes)


@kernel
def _parts(bounds: Ints) -> Ints:
    """Three rows: the word, start and end of every part, the least preferred first."""
    parts, found = np.empty((3, 2 * (bounds[-1] - bounds[0])), np.int64), 0
    for word in range(len(bounds) - 1):
        start, end = bounds[word], bounds[word + 1]
        if _SHORTEST <= end - start <= _LONGEST:
            for length in range(_PART, end - start - 1):
                parts[:, found] = word, end - length, end
                found += 1
            for length in range(_PART, end - start):
                parts[:, found] = word, start, start + length
                found += 1
    return parts[:, :found].copy()


@kernel
def _fnv_1a(data: Ints, starts: Ints, ends: Ints) -> Ints:
    hashes = np.full(len(starts), 0xCBF29CE484222325, np.uint64)
    for word in range(len(hashes)):
        for at in range(starts[word], ends[word]):
            hashes[word] = (hashes[word] ^ np.uint64(data[at])) * np.uint64(0x100000001B3)
    return hashes
