"""Bags of words: texts or ready-made counts as one sparse matrix."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pyarrow as pa
from scipy import sparse

from pgm_pages._base.arrays import Floats, Ints, kernel
from pgm_pages.documents.table import Documents
from pgm_pages.errors import InputError
from pgm_pages.features.tokens import Tokens, tokenize

Matrix: TypeAlias = sparse.csr_array


@dataclass(frozen=True, eq=False)
class Bags:
    """The words of some texts, in order: occurrence i of `tokens` counts `weights[i]` times."""

    tokens: Tokens
    weights: Floats | None = None
    """None where every occurrence counts once."""

    @classmethod
    def of(cls, documents: Documents) -> "Bags":
        """The words of each page, from its `text` or else its `counts`."""
        documents.require_labellable()
        counts = documents.counts
        if counts.null_count == len(counts):
            return cls(tokenize(documents.texts))
        return _with_ready_counts(documents)

    def totals(self) -> Floats:
        """How often each of `tokens.words` occurs."""
        return np.bincount(self.tokens.ids, self.weights, len(self.tokens.words)).astype(float)

    def lengths(self) -> Floats:
        """How many words each text has."""
        offsets = self.tokens.offsets
        if self.weights is None:
            return np.diff(offsets).astype(float)
        return np.diff(np.append(0, self.weights.cumsum())[offsets])

    def count(self, columns: Ints, width: int) -> Matrix:
        """A texts x `width` matrix: word i goes to `columns[i]`, or nowhere if that is -1."""
        ids, offsets, _ = self.tokens
        weights = np.empty(0) if self.weights is None else self.weights
        parts = _count(ids, offsets, weights, columns.astype(np.int32), width)
        return sparse.csr_array(parts, shape=(len(offsets) - 1, width))


def _with_ready_counts(documents: Documents) -> Bags:
    """Send each key of `counts` through the tokenizer, as a text that occurs that many times."""
    entries = documents.counts.cast(
        pa.list_(pa.struct([("key", pa.string()), ("value", pa.float64())]))
    )
    keys, values = entries.flatten().flatten()
    page = entries.value_parent_indices().to_numpy()
    weights = values.to_numpy(zero_copy_only=False)
    wrong = ~(np.isfinite(weights) & (weights >= 0))
    if wrong.any():
        first = int(wrong.argmax())
        raise InputError(
            f"{documents.place(page[first])}: the count of {keys[first].as_py()!r} is "
            f"{weights[first]}; counts must be finite and not negative"
        )
    keys = keys.dictionary_encode()
    tokens = tokenize(pa.concat_arrays([documents.texts, keys.dictionary.cast(pa.large_string())]))
    # A page is a list of pieces: its own text, which may be empty, and then its keys.
    pages = np.arange(len(documents))
    first_entry = np.searchsorted(page, pages)
    pieces = np.insert(keys.indices.to_numpy() + len(pages), first_entry, pages)
    weights = np.insert(weights, first_entry, 1.0)
    words = pa.LargeListArray.from_arrays(tokens.offsets, tokens.ids).take(pieces)
    bounds = words.offsets.to_numpy()
    offsets = np.append(bounds[first_entry + pages], bounds[-1])
    return Bags(
        Tokens(words.flatten().to_numpy().copy(), offsets, tokens.words),
        np.repeat(weights, np.diff(bounds)),
    )


@kernel
def _count(
    ids: Ints, offsets: Ints, weights: Floats, columns: Ints, width: int
) -> tuple[Floats, Ints, Ints]:
    """CSR data, indices and row pointers. Within a row, columns are in order of appearance."""
    data = np.empty(len(ids) + 1)
    indices = np.empty(len(ids) + 1, np.int32)
    pointers = np.zeros(len(offsets), np.int32)
    # Slot 0 soaks up the dropped words and never looks new, which spares a branch.
    running = np.zeros(width + 1)
    running[0] = 1.0
    filled = np.uint64(0)
    for row in range(len(offsets) - 1):
        for at in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            column = columns[np.uint32(ids[at])]
            slot = np.uint32(column + 1)
            weight = weights[at] if len(weights) else 1.0
            indices[filled] = column
            filled += np.uint64((running[slot] == 0) & (weight > 0))
            running[slot] += weight
        pointers[row + 1] = filled
        for entry in range(pointers[row], pointers[row + 1]):
            data[entry] = running[indices[entry] + 1]
            running[indices[entry] + 1] = 0.0
    return data[:filled], indices[:filled], pointers
