"""Do a few rows decide the result?"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from covary.checks.finding import Finding, Status, Subject
from covary.models.linear import LinearFit
from covary.models.rowwise import RowwiseFit
from covary.numeric import weighted
from covary.numeric.distributions import two_sided_p

OUTLYING = 3
NOTICEABLE, SERIOUS = 0.5, 1.0  # Cook's distance
MOST_LISTED = 10


class NotableRow(NamedTuple):
    number: int  # in the user's file
    standardised_residual: float
    leverage: float
    cooks_distance: float


@dataclass(frozen=True, eq=False)
class Influence(Finding):
    n_outlying: int | None = None  # None where rows have no residual
    rows: tuple[NotableRow, ...] = ()  # the most influential first
    culprits: tuple[int, ...] = ()  # the rows behind a warning or a failure


def check(subject: Subject) -> Finding:
    fit = subject.fit
    assert isinstance(fit, RowwiseFit)
    design = fit.design
    if isinstance(fit, LinearFit) and fit.is_exact:
        return Influence("influence", "not-applicable")
    distance, residuals = np.nan_to_num(fit.cooks_distance), np.nan_to_num(fit.rows.standardised)
    influential, outlying = distance > 4 / design.n, np.abs(residuals) > OUTLYING
    notable = np.flatnonzero(influential | outlying | (distance > NOTICEABLE))
    notable = notable[np.argsort(-distance[notable], kind="stable")]
    alarming = distance[notable] > NOTICEABLE
    if isinstance(fit, LinearFit) and fit.df_residual > 1:
        # An outlier beyond chance matters once it moves the estimates by a fair part of their errors.
        df, standardised = fit.df_residual, residuals[notable]
        deleted = standardised * np.sqrt((df - 1) / np.maximum(df - standardised**2, 1e-12))
        alarming |= (two_sided_p(deleted, df - 1) * design.n < 0.05) & (
            distance[notable] * len(fit.slopes) > 0.05
        )
    status: Status = "fail" if distance.max() > SERIOUS else "warn" if alarming.any() else "pass"
    numbers = subject.cases.row_numbers
    extreme = notable[outlying[notable]][:MOST_LISTED] if isinstance(fit, LinearFit) else notable[:0]
    shown = notable[np.isin(notable, [*notable[:MOST_LISTED], *extreme])]
    return Influence(
        "influence",
        status,
        float(distance.max()),
        count=int(weighted.total(influential, design.weights)),
        n_outlying=int(weighted.total(outlying, design.weights)),
        rows=tuple(
            NotableRow(int(numbers[r]), residuals[r], fit.rows.leverage[r], distance[r]) for r in shown
        ),
        culprits=tuple(numbers[notable[alarming]].tolist()),
    )
