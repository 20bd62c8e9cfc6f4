"""Sparse counts times sparse weights, into a dense texts x categories array.

SciPy would build the nearly full product as a sparse matrix, at several times the cost.
"""

import numpy as np
from scipy import sparse

from pgm_pages._base.arrays import Floats, Ints, kernel
from pgm_pages.features.counts import Matrix
from pgm_pages.ranking.terms import EncodedTexts

Rows = tuple[Ints, Ints, Floats]


def product(counts: Matrix, weights: Matrix) -> Floats:
    """`counts @ weights`."""
    result = np.zeros((counts.shape[0], weights.shape[1]))
    _add_product(_rows(counts), _rows(weights), result)
    return result


def product_gradient(counts: Matrix, weights: Matrix, slopes: Floats) -> Floats:
    """`counts.T @ slopes`, but only at the stored entries of `weights`."""
    return _gradient(_rows(counts), _rows(weights), np.ascontiguousarray(slopes))


def encoded_product(encoded: EncodedTexts, weights: Matrix) -> Floats:
    """`encoded.counts() @ weights`, without making the counts."""
    result = product(encoded.bigrams, weights)
    ids, offsets, words = encoded.tokens
    known = np.flatnonzero(encoded.word_terms[:, 0] >= 0)
    order = known[np.argsort(encoded.word_terms[known, 0])]
    by_text = np.ones(len(ids), bool), ids, offsets.astype(np.int32)
    texts = sparse.csr_array(by_text, shape=(len(result), len(words))).tocsc()
    _add_words(order, encoded.word_terms, texts.indices, texts.indptr, _rows(weights), result)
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
def _add_words(
    order: Ints, word_terms: Ints, texts: Ints, bounds: Ints, weights: Rows, result: Floats
) -> None:
    """Sum each distinct word's terms into one dense row, and add that wherever the word occurs.

    In the order of their stems, most words can reuse the sums of the word before.
    """
    pointers, columns, values = weights
    # Nothing; the prefix; that and the stem; those and the spelling.
    sums = np.zeros((4, result.shape[1]))
    summed = np.full(3, -2)
    for word in order:
        stale = False
        for level in range(3):
            term = word_terms[word, (level + 2) % 3]
            stale |= term != summed[level]
            if stale:
                summed[level] = term
                for column in range(result.shape[1]):
                    sums[level + 1, column] = sums[level, column]
                if term >= 0:
                    for entry in range(np.uint32(pointers[term]), np.uint32(pointers[term + 1])):
                        sums[level + 1, np.uint32(columns[entry])] += values[entry]
        for place in range(np.uint64(bounds[word]), np.uint64(bounds[word + 1])):
            text = texts[place]
            for column in range(result.shape[1]):
                result[text, column] += sums[3, column]
