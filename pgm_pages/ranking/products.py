"""Sparse counts times sparse weights, into a dense texts x categories array.

SciPy would build the nearly full product as a sparse matrix, at several times the cost.
"""

import numpy as np

from pgm_pages.arrays import Floats, Ints, kernel
from pgm_pages.features.counts import Matrix
from pgm_pages.ranking.terms import Reading

Rows = tuple[Ints, Ints, Floats]


def product(counts: Matrix, weights: Matrix) -> Floats:
    """`counts @ weights`."""
    result = np.zeros((counts.shape[0], weights.shape[1]))
    _add_product(_rows(counts), _rows(weights), result)
    return result


def product_gradient(counts: Matrix, weights: Matrix, slopes: Floats) -> Floats:
    """`counts.T @ slopes`, but only at the stored entries of `weights`."""
    return _gradient(_rows(counts), _rows(weights), np.ascontiguousarray(slopes))


def reading_product(reading: Reading, weights: Matrix) -> Floats:
    """`reading.counts() @ weights`, without making the counts."""
    result = product(reading.pairs, weights)
    ids, offsets, _ = reading.tokens
    _add_words(ids, offsets, reading.word_terms, _rows(weights), result)
    return result


def compact(matrix: Matrix) -> Matrix:
    """Give a matrix the index types that the loops are compiled for, so that none is copied."""
    matrix.indptr, matrix.indices, _ = _rows(matrix)  # type: ignore[assignment]
    return matrix


def _rows(matrix: Matrix) -> Rows:
    return np.asarray(matrix.indptr, np.int32), np.asarray(matrix.indices, np.int32), matrix.data


@kernel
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
def _add_words(ids: Ints, offsets: Ints, word_terms: Ints, weights: Rows, result: Floats) -> None:
    """Sum each distinct word's terms into one dense row, and add that wherever the word occurs."""
    ends = np.zeros(len(word_terms) + 1, np.int64)
    for word in ids:
        ends[np.uint32(word + 1)] += 1
    ends = np.cumsum(ends)
    texts = np.empty(len(ids), np.uint32)
    for text in range(len(result)):
        for word in ids[offsets[text] : offsets[text + 1]]:
            texts[np.uint64(ends[np.uint32(word)])] = text
            ends[np.uint32(word)] += 1
    row = np.empty(result.shape[1])
    for word in range(len(word_terms)):
        if word_terms[word, 0] < 0:
            continue
        row[:] = 0.0
        for term in word_terms[word]:
            if term >= 0:
                _add_row(weights, term, 1.0, row)
        for text in texts[ends[word - 1] if word else 0 : ends[word]]:
            for column in range(len(row)):
                result[text, column] += row[column]
