"""The Shapiro-Wilk test, by Royston's approximation. scipy.stats has it too, but is slow to import."""

import math

import numpy as np
from numpy.polynomial.polynomial import polyval
from scipy import special

from covary.numeric import weighted
from covary.numeric.arrays import Array, Floats

MOST_VALUES = 5000


def shapiro_wilk(values: Floats, weights: Floats | None = None) -> tuple[float, float]:
    """W and its p-value; NaN for fewer than three values or constant ones.

    The approximation holds up to 5,000 values. Of more, a seeded sample is tested, which is drawn by rank so
    that the order of the rows has no say.
    """
    n = len(values) if weights is None else int(weights.sum())
    ranks = (
        np.arange(n)
        if n <= MOST_VALUES
        else np.sort(np.random.default_rng(0).choice(n, MOST_VALUES, replace=False))
    )
    ordered = weighted.order_statistics(values, weights, ranks)
    if n < 3 or ordered[0] == ordered[-1]:
        return math.nan, math.nan
    centred = ordered - ordered.mean()
    w = min(float((_coefficients(len(ordered)) @ centred) ** 2 / (centred @ centred)), 1.0)
    return w, _p_value(w, len(ordered))


def normal_scores(n: int, ranks: Array) -> Floats:
    """Blom's approximation of the expected normal order statistics, for ranks from 0."""
    scores: Floats = special.ndtri((ranks + 0.625) / (n + 0.25))
    return scores


def _coefficients(n: int) -> Floats:
    scores = normal_scores(n, np.arange(n))
    scores /= np.linalg.norm(scores)
    if n == 3:
        return scores
    corrections = [
        [0, 0.221157, -0.147981, -2.071190, 4.434685, -2.706056],
        [0, 0.042981, -0.293762, -1.752461, 5.682633, -3.582633],
    ][: 1 + (n > 5)]
    ends = np.array([scores[-1 - k] + polyval(n**-0.5, terms) for k, terms in enumerate(corrections)])
    middle = scores[len(ends) : -len(ends)]
    middle = middle * np.sqrt((1 - 2 * ends @ ends) / (middle @ middle))
    return np.concatenate([-ends, middle, ends[::-1]])


def _p_value(w: float, n: int) -> float:
    if n == 3:
        return max(6 / math.pi * math.asin(math.sqrt(w)) - 2, 0.0)
    if w == 1:
        return 1.0
    if n <= 11:
        gap = 0.459 * n - 2.273 - math.log1p(-w)
        if gap <= 0:
            return 0.0
        y = -math.log(gap)
        centre = polyval(n, [0.5440, -0.39978, 0.025054, -0.0006714])
        log_spread = polyval(n, [1.3822, -0.77857, 0.062767, -0.0020322])
    else:
        y = math.log1p(-w)
        centre = polyval(math.log(n), [-1.5861, -0.31082, -0.083751, 0.0038915])
        log_spread = polyval(math.log(n), [-0.4803, -0.082676, 0.0030302])
    return float(special.ndtr((centre - y) / math.exp(log_spread)))
