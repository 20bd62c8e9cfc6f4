"""Scales and their ticks."""

import math


def ticks(low: float, high: float, most: float, whole: bool = False) -> list[float]:
    """Round numbers from `low` to `high`, at most about `most` steps apart.

    >>> ticks(1, 34, 8, whole=True)
    [5, 10, 15, 20, 25, 30]
    """
    least = max((high - low) / most, 1 if whole else 1e-12)
    power = 10 ** math.floor(math.log10(least))
    step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least)
    first, last = math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9)
    return [index * step for index in range(first, last + 1)]
