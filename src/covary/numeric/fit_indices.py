"""How closely a model reproduces a covariance matrix."""

import numpy as np
from scipy import special

from covary.numeric.arrays import Floats
from covary.numeric.roots import bisect

RMSEA_CONFIDENCE = 0.9


def discrepancy(observed: Floats, implied: Floats) -> float:
    """Twice the normal log likelihood that each row loses by the model."""
    ratio = np.linalg.solve(implied, observed)
    return max(float(ratio.trace() - np.linalg.slogdet(ratio)[1] - len(ratio)), 0)


def cfi(chi_square: float, df: int, baseline: float, baseline_df: int) -> float:
    misfit = max(chi_square - df, 0)
    return 1 - misfit / max(misfit, baseline - baseline_df) if misfit else 1.0


def tli(chi_square: float, df: int, baseline: float, baseline_df: int) -> float:
    room = (baseline - baseline_df) * df
    return 1 - (chi_square - df) * baseline_df / room if room else 1.0


def rmsea(chi_square: float, df: int, n: int) -> tuple[float, float, float]:
    """The estimate and its limits, from the noncentral chi-square distribution."""
    if not df:
        return 0.0, 0.0, 0.0

    def noncentrality(chance: float) -> float:
        if special.chdtr(df, chi_square) <= chance:
            return 0
        return bisect(lambda shift: special.chndtr(chi_square, df, shift) > chance, 0, 2 * chi_square + 50)

    tail = (1 - RMSEA_CONFIDENCE) / 2
    shifts = np.array([max(chi_square - df, 0), noncentrality(1 - tail), noncentrality(tail)])
    estimate, low, high = np.sqrt(shifts / (df * n)).tolist()
    return estimate, low, high


def srmr(correlations: Floats, implied: Floats) -> float:
    """Over variances and covariances, both matrices being in the observed standard deviations."""
    return float(np.sqrt(np.square((correlations - implied)[np.triu_indices(len(implied))]).mean()))
