"""Finding many keys at once. A Python dict would cost more than scoring the texts does."""

import numpy as np

from pgm_pages._base.arrays import Ints, kernel

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class Lookup:
    """An open-addressed table from distinct 64-bit keys to their positions.

    >>> Lookup(word_keys(["sun", "moon"])).find(word_keys(["moon", "star"])).tolist()
    [1, -1]
    """

    def __init__(self, keys: Ints) -> None:
        self._table = np.full((2 << len(keys).bit_length(), 2), -1, np.int64)
        _probe(self._table, keys.astype(np.int64), True)

    def find(self, keys: Ints) -> Ints:
        """The position of each key, or -1."""
        return _probe(self._table, keys, False)


def word_keys(words: list[str]) -> Ints:
    """A hash of each word. As in the tokenizer, two words all but never share one."""
    # Not a space, which folding can put inside a word.
    return _hashes(np.frombuffer("\0".join([*words, ""]).encode(), np.uint8))


@kernel
def _hashes(letters: Ints) -> Ints:
    keys = np.empty(len(letters) + 1, np.int64)
    digest = found = np.uint64(0)
    for letter in letters:
        keys[found] = digest
        found += np.uint64(letter == 0)
        rotated = digest << np.uint64(23) | digest >> np.uint64(41)
        digest = (rotated ^ np.uint64(letter)) * _MULTIPLIER * np.uint64(letter != 0)
    return keys[:found]


@kernel
def _probe(table: Ints, keys: Ints, insert: bool) -> Ints:
    mask = np.uint64(len(table) - 1)
    slots = keys.view(np.uint64) * _MULTIPLIER >> np.uint64(32) & mask
    # A first pass without branches, in which the processor fetches many rows at once.
    found = np.empty(len(keys), np.int64)
    for at in range(len(keys)):
        found[at] = table[slots[at], 1]
    for at in range(len(keys)):
        slot = slots[at]
        if insert or found[at] >= 0:
            while table[slot, 1] >= 0 and table[slot, 0] != keys[at]:
                slot = (slot + np.uint64(1)) & mask
            if insert:
                table[slot, 0], table[slot, 1] = keys[at], at
            found[at] = table[slot, 1]
    return found
