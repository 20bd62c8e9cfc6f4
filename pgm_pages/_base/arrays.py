"""Array types, and the few array helpers that every layer needs."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from pgm_pages.errors import SettingError

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]

TOLERANCE = 1e-9
"""How far from 1 the probabilities that a user types may sum."""

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}
_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function) -> _Function:
    """Compile a loop with numba: cached on disk, and free of the GIL so that threads scale."""
    import numba

    from pgm_pages._base.kernel_cache import KernelCache

    compiled = numba.njit(function, nogil=True, **_OPTIONS)
    # With neither the install nor the home folder writable, it compiles on every run.
    with suppress(RuntimeError):
        compiled._cache = KernelCache(function)
    return cast(_Function, compiled)


def inlined(function: _Function) -> _Function:
    """Compile a helper into each kernel that calls it. It may not allocate arrays.

    Without numba's runtime it does not count references to its arguments, which would cost more
    than most helpers' own work.
    """
    import numba

    options = {"forceinline": True, "no_cpython_wrapper": True, "_nrt": False}
    return cast(_Function, numba.njit(function, **options, **_OPTIONS))


def log(probabilities: Floats) -> Floats:
    """The natural logarithm, where an impossible event is -inf and no cause for a warning."""
    with np.errstate(divide="ignore"):
        return np.log(probabilities)


def normalise(weights: Floats) -> Floats:
    """Scale each row to sum to 1. A row of zeros stays as it is."""
    totals = weights.sum(axis=-1, keepdims=True)
    return cast(Floats, weights / np.where(totals > 0, totals, 1))


def softmax(scores: Floats) -> Floats:
    """Rows of log weights as probabilities. A row that is all -inf gives zeros."""
    top = scores.max(axis=-1, keepdims=True)
    return normalise(np.exp(scores - np.where(top > -np.inf, top, 0)))


def offsets_of(lengths: Ints) -> Ints:
    """Where each of a run of segments begins, and where the last one ends.

    >>> offsets_of(np.array([2, 0, 3]))
    array([0, 2, 2, 5])
    """
    return np.concatenate(([0], np.cumsum(lengths, dtype=np.int64)))


def with_entries(distribution: Floats, entries: Mapping[int, float], what: str) -> Floats:
    """A distribution with some probabilities set, and the rest rescaled to make room.

    >>> with_entries(np.array([.5, .3, .2]), {0: 0}, "an example")
    array([0. , 0.6, 0.4])
    """
    for value in entries.values():
        if not (isinstance(value, int | float | np.number) and 0 <= value <= 1):
            raise SettingError(f"{what}: a probability is from 0 to 1, not {value!r}")
    rest = distribution.copy()
    rest[list(entries)] = 0
    room = 1 - sum(entries.values())
    if room < -TOLERANCE or (room > TOLERANCE and not rest.any()):
        raise SettingError(f"{what} would sum to {1 - room:g}, with nothing else to rescale")
    changed = normalise(rest) * (room if room > TOLERANCE else 0)
    changed[list(entries)] = list(entries.values())
    return changed


def draw(distributions: Floats, random: np.random.Generator) -> Ints:
    """One outcome from each row."""
    cumulative = distributions.cumsum(axis=1)
    points = random.random(len(distributions)) * cumulative[:, -1]
    return np.asarray((cumulative <= points[:, None]).sum(axis=1))


def runs(starts: Ints, lengths: Ints) -> Ints:
    """Runs of consecutive numbers, end to end.

    >>> runs(np.array([7, 2]), np.array([3, 2]))
    array([7, 8, 9, 2, 3])
    """
    offsets = offsets_of(lengths)
    return np.asarray(np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1]))
