"""Sparse counts times sparse weights, into a dense texts x categories array.

SciPy would build the nearly full product as a sparse matrix, at several times the cost.
"""

import numpy as np

from pgm_pages._base.arrays import Floats, Ints, inlined, kernel
from pgm_pages.features.counts import Matrix
from pgm_pages.ranking.terms import EncodedTexts

Rows = tuple[Ints, Ints, Floats]

_REPEATED = 4


def product(counts: Matrix, weights: Matrix) -> Floats:
    """`counts @ weights`."""
    result = np.zeros((counts.shape[0], weights.shape[1]))
    _add_product(as_rows(counts), as_rows(weights), result)
    return result


def product_gradient(counts: Matrix, weights: Matrix, slopes: Floats) -> Floats:
    """`counts.T @ slopes`, but only at the stored entries of `weights`."""
    return _gradient(as_rows(counts), as_rows(weights), np.ascontiguousarray(slopes))


def encoded_product(encoded: EncodedTexts, weights: Matrix) -> Floats:
    """`encoded.counts() @ weights`, without making the counts."""
    result = product(encoded.bigrams, weights)
    ids, offsets, _ = encoded.tokens
    repeated = np.bincount(ids, minlength=len(encoded.word_terms)) >= _REPEATED
    repeated &= encoded.word_terms[:, 0] >= 0
    sums = np.zeros((1 + np.count_nonzero(repeated), weights.shape[1]))
    place = np.where(repeated, np.cumsum(repeated), 0)
    _add_words(ids, offsets, encoded.word_terms, place, as_rows(weights), sums, result)
    return result


def compact(matrix: Matrix) -> Matrix:
    """Give a matrix the index types that the loops are compiled for, so that none is copied."""
    matrix.indptr, matrix.indices, _ = as_rows(matrix)  # type: ignore[assignment]
    return matrix


def as_rows(matrix: Matrix) -> Rows:
    return np.asarray(matrix.indptr, np.int32), np.asarray(matrix.indices, np.int32), matrix.data


@inlined
def _add_row(weights: Rows, term: int, times: float, into: Floats) -> None:
    pointers, columns, values = weights
    for entry in range(np.uint32(pointers[term]), np.uint32(pointers[term + 1])):
        into[np.uint32(columns[entry])] += times * values[entry]


@kernel
def _add_product(counts: Rows, weights: Rows, result: Floats) -> None:
    pointers, terms, times = counts
    for text in range(len(result)):
        into = result[text]
        for at in range(pointers[text], pointers[text + 1]):
            _add_row(weights, terms[at], times[at], into)


@kernel
def _gradient(counts: Rows, weights: Rows, slopes: Floats) -> Floats:
    pointers, terms, times = counts
    starts, columns, _ = weights
    gradient = np.zeros(len(columns))
    for text in range(len(slopes)):
        for at in range(pointers[text], pointers[text + 1]):
            for entry in range(np.uint32(starts[terms[at]]), np.uint32(starts[terms[at] + 1])):
                gradient[entry] += times[at] * slopes[text, np.uint32(columns[entry])]
    return gradient


@kernel
def _add_words(
    ids: Ints,
    offsets: Ints,
    word_terms: Ints,
    place: Ints,
    weights: Rows,
    sums: Floats,
    result: Floats,
) -> None:
    """A word with a `place` has its terms summed once, into that row of `sums`. Row 0 is zeros."""
    for word in range(len(place)):
        if place[word]:
            _add_word(weights, word_terms, word, sums, place[word])
    rows = np.zeros(len(ids) + 3, np.uint32)
    for text in range(len(result)):
        found = 0
        for word in ids[offsets[text] : offsets[text + 1]]:
            rows[found] = place[word]
            if place[word]:
                found += 1
            else:
                _add_word(weights, word_terms, word, result, text)
        rows[found : found + 3] = 0
        # Four rows at a time: waiting for memory is most of the cost, and their waits overlap.
        into = result[text]
        for at in range(0, found, 4):
            a, b, c, d = sums[rows[at]], sums[rows[at + 1]], sums[rows[at + 2]], sums[rows[at + 3]]
            for column in range(len(into)):
                into[column] += a[column] + b[column] + c[column] + d[column]


@inlined
def _add_word(weights: Rows, word_terms: Ints, word: int, into: Floats, row: int) -> None:
    pointers, columns, values = weights
    for kind in range(word_terms.shape[1]):
        term = word_terms[word, kind]
        if term >= 0:
            for entry in range(np.uint32(pointers[term]), np.uint32(pointers[term + 1])):
                into[row, np.uint32(columns[entry])] += values[entry]
