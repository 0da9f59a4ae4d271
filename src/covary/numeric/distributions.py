"""Tail areas and critical values.

They come from scipy.special, which imports in a fraction of the time of scipy.stats. Tails are computed
directly and never as 1 - cdf, so that small p-values keep their digits. An infinite df means normal.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special


def two_sided_p(statistic: ArrayLike, df: ArrayLike = np.inf) -> Any:
    return 2 * special.stdtr(df, -np.abs(statistic))


def critical_value(confidence: float, df: ArrayLike = np.inf) -> Any:
    return -special.stdtrit(df, (1 - confidence) / 2)


def chi_square_p(statistic: ArrayLike, df: ArrayLike) -> Any:
    return special.chdtrc(df, np.maximum(statistic, 0))


def f_p(statistic: float, df_numerator: float, df_denominator: float) -> float:
    if np.isinf(df_denominator):
        return float(chi_square_p(statistic * df_numerator, df_numerator))
    return float(special.fdtrc(df_numerator, df_denominator, max(statistic, 0)))
