"""Rubin's rules for estimates from several imputations."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from covary.numeric import linalg
from covary.numeric.arrays import Floats


@dataclass(frozen=True, eq=False)
class Pooled:
    estimate: Floats
    within: Floats
    between: Floats  # already times 1 + 1/m
    m: int
    df_complete: float

    @classmethod
    def of(cls, estimates: Sequence[Floats], covariances: Sequence[Floats], df_complete: float) -> Self:
        m = len(estimates)
        spread = np.atleast_2d(np.cov(estimates, rowvar=False)) if m > 1 else np.zeros_like(covariances[0])
        return cls(
            np.mean(estimates, axis=0), np.mean(covariances, axis=0), spread * (1 + 1 / m), m, df_complete
        )

    @property
    def total(self) -> Floats:
        return self.within + self.between

    def increase(self, contrasts: Floats) -> Floats:
        """How much the missing values add to each contrast's variance, as a share."""
        within, between = (
            linalg.row_quadratic_forms(contrasts.T, part) for part in (self.within, self.between)
        )
        return np.divide(between, within, out=np.zeros_like(within), where=within > 0)

    def df(self, contrasts: Floats) -> Floats:
        """Barnard and Rubin's degrees of freedom."""
        if self.m == 1:
            return np.full(len(contrasts), self.df_complete)
        increase = self.increase(contrasts)
        return self._capped((increase / (1 + increase)) ** 2 / (self.m - 1), increase)

    def missing_information(self, contrasts: Floats) -> Floats:
        increase = self.increase(contrasts)
        return (increase + 2 / (self.df(contrasts) + 3)) / (1 + increase)

    def joint_test(self, contrasts: Floats) -> tuple[float, float]:
        """Li, Raghunathan and Rubin's D1 times its numerator df, and its denominator df."""
        k, factor = len(contrasts), linalg.cholesky(contrasts @ self.within @ contrasts.T)
        if factor is None:
            return np.nan, self.df_complete
        values = contrasts @ self.estimate
        increase = max(
            float(linalg.solve(factor, contrasts @ self.between @ contrasts.T).trace()) / k, 1e-100
        )
        t = k * (self.m - 1)
        if k > 1 and t > 4:
            df = 4 + (t - 4) * (1 + (1 - 2 / t) / increase) ** 2
        else:
            df = t * (1 + 1 / k) * (1 + 1 / increase) ** 2 / 2
        chi_square = float(values @ linalg.solve(factor, values)) / (1 + increase)
        return chi_square, float(self._capped(np.array(1 / df), np.array(increase)))

    def _capped(self, inverse_df: Floats, increase: Floats) -> Floats:
        observed = self.df_complete * (self.df_complete + 1) / (self.df_complete + 3) / (1 + increase)
        df: Floats = 1 / (inverse_df + 1 / observed)
        return df
