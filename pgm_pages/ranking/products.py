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
    """`encoded.counts() @ weights`, without making the counts.

    A word that is often repeated has its terms summed once, into a dense row. Waiting for memory
    is most of the cost, so the sparse rows are visited in the order of their stems.
    """
    result, terms = product(encoded.bigrams, weights), encoded.word_terms
    ids, offsets, _ = encoded.tokens
    known, often = terms[:, 0] >= 0, np.bincount(ids, minlength=len(terms)) >= _REPEATED
    repeated, rare = np.flatnonzero(known & often), np.flatnonzero((known & ~often)[ids])
    place = np.zeros(len(terms), np.intp)
    place[repeated] = np.arange(1, len(repeated) + 1)
    sums = np.zeros((1 + len(repeated), weights.shape[1]))
    for chosen, rows, into in (
        (terms[repeated], place[repeated], sums),
        (terms[ids[rare]], offsets.searchsorted(rare, "right") - 1, result),
    ):
        _add_words(chosen, chosen[:, 0].argsort(), rows, as_rows(weights), into)
    _add_dense_rows(ids, offsets, place, sums, result)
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
def _add_words(word_terms: Ints, order: Ints, rows: Ints, weights: Rows, result: Floats) -> None:
    for word in order:
        into = result[rows[word]]
        for kind in range(word_terms.shape[1]):
            if word_terms[word, kind] >= 0:
                _add_row(weights, word_terms[word, kind], 1.0, into)


@kernel
def _add_dense_rows(ids: Ints, offsets: Ints, place: Ints, sums: Floats, result: Floats) -> None:
    """Four rows at a time, so that the waits for them overlap. Row 0 is zeros."""
    rows = np.zeros(len(ids) + 4, np.uint32)
    for text in range(len(result)):
        found, into = 0, result[text]
        for at in range(offsets[text], offsets[text + 1]):
            rows[found] = place[ids[at]]
            found += rows[found] > 0
        rows[found : found + 4] = 0
        for at in range(0, found, 4):
            a, b, c, d = sums[rows[at]], sums[rows[at + 1]], sums[rows[at + 2]], sums[rows[at + 3]]
            for column in range(len(into)):
                into[column] += a[column] + b[column] + c[column] + d[column]
