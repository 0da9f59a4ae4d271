"""Do a few rows decide the result?"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from covary.checks.finding import Finding, Status, Subject
from covary.models.rowwise import RowwiseFit
from covary.models.traits import Trait
from covary.numeric import weighted
from covary.numeric.arrays import Array, Floats
from covary.numeric.distributions import two_sided_p
from covary.numeric.rows import MOST_RANKED, ranked
from covary.numeric.streamed import by_partition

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


def check(subject: Subject[RowwiseFit]) -> Finding:
    fit = subject.fit
    design = fit.design
    if fit.is_exact:
        return Influence("influence", "not-applicable")
    rows, most = fit.rows, MOST_RANKED if design.is_streamed else None
    each = (fit.cooks_distance, rows.standardised, rows.leverage, subject.cases.row_numbers)
    tables, counts, peaks = zip(
        *by_partition(partial(_notable, 4 / design.n, most), design.weights.values, *each), strict=True
    )
    table, largest = np.concatenate(tables, axis=1), float(max(peaks))
    distances, standardised, leverages, numbers = table[:, ranked(table[0], most=most)]
    alarming = distances > NOTICEABLE
    if fit.has(Trait.LEAST_SQUARES) and fit.df_residual > 1:
        # An outlier beyond chance matters once it moves the estimates by a fair part of their errors.
        df = fit.df_residual
        deleted = standardised * np.sqrt((df - 1) / np.maximum(df - standardised**2, 1e-12))
        alarming |= (two_sided_p(deleted, df - 1) * design.n < 0.05) & (distances * len(fit.slopes) > 0.05)
    status: Status = "fail" if largest > SERIOUS else "warn" if alarming.any() else "pass"
    n_influential, n_outlying = np.sum(counts, axis=0)
    extreme = np.flatnonzero(np.abs(standardised) > OUTLYING)[: MOST_LISTED * fit.has(Trait.LEAST_SQUARES)]
    shown = np.union1d(np.arange(min(MOST_LISTED, len(numbers))), extreme)
    return Influence(
        "influence",
        status,
        largest,
        count=int(n_influential),
        n_outlying=int(n_outlying),
        rows=tuple(NotableRow(int(numbers[r]), standardised[r], leverages[r], distances[r]) for r in shown),
        culprits=tuple(numbers[alarming].astype(int).tolist()),
    )


def _notable(
    usual: float, most: int | None, weights: Floats | None, distance: Floats, residuals: Floats, *more: Array
) -> tuple[Floats, tuple[float, float], float]:
    """The values of the notable rows, the numbers of influential and of outlying ones, and the peak."""
    influential, outlying = distance > usual, np.abs(residuals) > OUTLYING  # NaN passes neither test.
    rows = ranked(distance, influential | outlying | (distance > NOTICEABLE), most)
    return (
        np.array([values[rows] for values in (distance, residuals, *more)]),
        (weighted.total(influential, weights), weighted.total(outlying, weights)),
        np.fmax.reduce(distance, initial=0),
    )
