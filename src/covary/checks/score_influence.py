"""Do a few rows decide a result? For models whose rows have scores, but no single residual."""

import numpy as np

from covary.checks.finding import Finding, Status, Subject
from covary.checks.influence import MOST_LISTED, NOTICEABLE, SERIOUS, Influence, NotableRow
from covary.models.scored import ScoredFit
from covary.numeric import weighted


def check(subject: Subject) -> Finding | None:
    fit = subject.fit
    if not isinstance(fit, ScoredFit) or not fit.design.term_columns:
        return None
    distance, numbers = fit.cooks_distance, subject.cases.row_numbers
    influential = distance > 4 / fit.design.n
    notable = np.flatnonzero(influential | (distance > NOTICEABLE))
    notable = notable[np.argsort(-distance[notable], kind="stable")]
    culprits = notable[distance[notable] > NOTICEABLE]
    status: Status = "fail" if distance.max() > SERIOUS else "warn" if len(culprits) else "pass"
    return Influence(
        "influence",
        status,
        float(distance.max()),
        count=int(weighted.total(influential, fit.design.weights)),
        rows=tuple(NotableRow(int(numbers[r]), np.nan, np.nan, distance[r]) for r in notable[:MOST_LISTED]),
        culprits=tuple(numbers[culprits].tolist()),
    )
