"""Score tests of parameters that a model does not have."""

from typing import NamedTuple

import numpy as np

from covary.checks.finding import Status, judged
from covary.numeric.arrays import Floats
from covary.numeric.distributions import chi_square_p


class Departure(NamedTuple):
    statistic: float
    df: int
    size: float  # the root mean square of what the model misses, on the scale of its linear predictor

    @property
    def p_value(self) -> float:
        return float(chi_square_p(self.statistic, self.df)) if self.df else 1.0

    def verdict(self, noticeable: float, serious: float, n_tests: int = 1) -> Status:
        return judged(self.p_value * n_tests, self.size, noticeable, serious)


def departure(scores: Floats, variance: Floats, uncorrected: Floats, information: float) -> Departure:
    """The χ² of some scores. Directions that the model itself spans, leaving no variance, do not count.

    `uncorrected` is their variance before the model's own parameters are allowed for, and `information` that
    on a shift of the linear predictor.
    """
    sizes = np.sqrt(np.maximum(uncorrected.diagonal(), 1e-300))
    values, vectors = np.linalg.eigh(variance / np.outer(sizes, sizes))
    usable = values > 1e-9
    statistic = float(np.sum(((scores / sizes) @ vectors[:, usable]) ** 2 / values[usable]))
    df = int(usable.sum())
    return Departure(statistic, df, float(np.sqrt(max(statistic - df, 0) / information)))
