"""Summaries under frequency weights: each equals the plain summary of the rows repeated."""

import numpy as np
from numpy.typing import ArrayLike

from covary.numeric.arrays import Array, Floats


def total(values: Array, weights: Floats | None) -> float:
    return float(values.sum() if weights is None else values @ weights)


def mean(values: Array, weights: Floats | None) -> float:
    return total(values, weights) / (len(values) if weights is None else float(weights.sum()))


def standard_deviation(values: Floats, weights: Floats | None) -> float:
    n = len(values) if weights is None else weights.sum()
    return float(np.sqrt(total(np.square(values - mean(values, weights)), weights) / max(n - 1, 1)))


def order_statistics(values: Floats, weights: Floats | None, ranks: Array) -> Floats:
    """The values that stand at the given places, from 0, in rising order."""
    if weights is None:
        found: Floats = np.sort(values)[ranks.astype(np.intp)]
    else:
        order = np.argsort(values)
        found = values[order[np.searchsorted(np.cumsum(weights[order]), ranks, side="right")]]
    return found


def quantiles(values: Floats, weights: Floats | None, shares: ArrayLike) -> Floats:
    """Interpolated between order statistics, as by default in R and NumPy."""
    place = np.asarray(shares) * ((len(values) if weights is None else weights.sum()) - 1)
    below, above = order_statistics(values, weights, np.array([np.floor(place), np.ceil(place)]))
    found: Floats = below + (place - np.floor(place)) * (above - below)
    return found
