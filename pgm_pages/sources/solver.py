"""Multinomial logistic regression by dual coordinate ascent.

A fit is repeated for every fold of every log-linear source. On sparse pages this solver
needs about ten passes where L-BFGS needs a hundred, and it has no step size to choose.
"""

import numpy as np

from pgm_pages._base.arrays import Floats, Ints, inlined, kernel
from pgm_pages.features.counts import Matrix

PASSES = 10


def fit_logistic(
    features: Matrix, labels: Ints, offsets: Floats, costs: Floats, random: np.random.Generator
) -> Floats:
    """The (features, classes) weights that minimise |W|^2 / 2 + sum_i costs_i * -log p_i(label_i).

    p_i = softmax(x_i W + offsets_i), where an offset of -inf rules a class out. Rows with a cost
    of 0 are left out.
    """
    classes = offsets.shape[1]
    rows = np.flatnonzero(costs > 0)
    weights = np.zeros((features.shape[1], classes), np.float32)
    duals = np.eye(classes)[labels]
    values = features.data.astype(np.float32, copy=False)
    # The last passes are averaged, which smooths the noise of the order of the rows.
    total = np.zeros(weights.shape)
    for done in range(PASSES):
        order = random.permutation(rows)
        _ascend(values, features.indices, features.indptr, order, offsets, costs, duals, weights)
        if done >= PASSES // 2:
            total += weights
    return total / (PASSES - PASSES // 2)


@inlined
def _step_size(dual: Floats, direction: Floats, scores: Floats, curvature: float) -> float:
    """The s in (0, 1) that maximises H(dual + s d) + s d.scores - curvature s^2 / 2, by Newton."""
    low, high, step = 0.0, 1.0, 0.5
    for _ in range(4):
        slope, bend = -step * curvature, curvature
        for k in range(len(dual)):
            if abs(direction[k]) > 1e-7:
                moved = dual[k] + step * direction[k]
                slope += direction[k] * (scores[k] - np.log(moved))
                bend += direction[k] ** 2 / moved
        low, high = (step, high) if slope > 0 else (low, step)
        step += slope / bend
        if not low < step < high:
            step = low + (high - low) * (0.5 if slope > 0 else 0.1)
    return step


@kernel
def _ascend(
    values: Floats,
    columns: Ints,
    pointers: Ints,
    order: Ints,
    offsets: Floats,
    costs: Floats,
    duals: Floats,
    weights: Floats,
) -> None:
    """Move each row's dual distribution towards the model's prediction, keeping
    weights = sum_i costs_i x_i (onehot(label_i) - dual_i)."""
    classes = weights.shape[1]
    scores, direction = np.empty(classes), np.empty(classes)
    update = np.empty(classes, np.float32)
    for row in order:
        entries = range(np.uint64(pointers[row]), np.uint64(pointers[row + 1]))
        update[:] = 0
        square = 0.0
        for entry in entries:
            column, value = np.uint64(columns[entry]), values[entry]
            square += value * value
            for k in range(classes):
                update[k] += value * weights[column, k]
        top, total, distance = -np.inf, 0.0, 0.0
        for k in range(classes):
            scores[k] = update[k] + offsets[row, k]
            top = max(top, scores[k])
        for k in range(classes):
            scores[k] -= top
            direction[k] = np.exp(scores[k])
            total += direction[k]
        for k in range(classes):
            direction[k] = direction[k] / total - duals[row, k]
            distance += direction[k] ** 2
        if distance < 1e-7:
            continue
        step = _step_size(duals[row], direction, scores, costs[row] * square * distance)
        for k in range(classes):
            duals[row, k] += step * direction[k]
            update[k] = costs[row] * step * direction[k]
        for entry in entries:
            column, value = np.uint64(columns[entry]), values[entry]
            for k in range(classes):
                weights[column, k] -= value * update[k]
