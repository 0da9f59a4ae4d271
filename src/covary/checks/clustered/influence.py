"""Does one cluster decide the result?"""

from dataclasses import dataclass

import numpy as np

from covary.checks.clustered.clusters import ENOUGH
from covary.checks.finding import Finding, Status, Subject
from covary.checks.influence import NOTICEABLE, SERIOUS
from covary.models.clustered.gee import GeeFit
from covary.models.clustered.linear_mixed import LinearMixedFit
from covary.models.clustered.mixed import MixedFit
from covary.numeric import linalg
from covary.numeric.distributions import two_sided_p


@dataclass(frozen=True, eq=False)
class ClusterInfluence(Finding):
    topic = "clustered.influence"

    cluster: str = ""  # the most influential, as in "id = 12"
    outlying: tuple[int, ...] = ()  # rows further from their own cluster than chance allows


def check(subject: Subject) -> Finding | None:
    fit, cases = subject.fit, subject.cases
    if isinstance(fit, MixedFit):
        levels = fit.structure.levels  # The outermost of those that the largest lies within is the cluster.
        level = min(filter(levels[0].lies_within, levels), key=lambda level: level.n_groups)
        names, codes = level.part.groups, level.codes
        scores = np.array(
            [np.bincount(codes, column * fit.row_scores) for column in fit.design.matrix()], float
        )
    elif isinstance(fit, GeeFit) and fit.correlation is not None:
        names, codes, scores = (fit.clusters.name,), fit.clusters.codes, fit.cluster_scores
    else:
        return None
    distances = linalg.row_quadratic_forms(scores, fit.model_covariance) / len(scores)
    largest, row = float(distances.max()), np.flatnonzero(codes == distances.argmax())[:1]
    cluster = ", ".join(
        f"{name} = {cases.columns[name].take(row).as_categorical().levels[0]}" for name in names
    )
    outlying: list[int] = []
    if isinstance(fit, LinearMixedFit):
        sizes = np.abs(fit.standardised_residuals)
        furthest = np.argsort(-sizes, kind="stable")[:10]
        outlying = cases.row_numbers[furthest[two_sided_p(sizes[furthest]) * fit.design.n < 0.01]].tolist()
    # Among a handful of clusters, each moves the estimates far.
    is_serious = largest > SERIOUS and len(distances) >= ENOUGH
    status: Status = "fail" if is_serious else "warn" if largest > NOTICEABLE or outlying else "pass"
    count = int(np.sum(distances > NOTICEABLE))
    return ClusterInfluence("influence", status, largest, None, None, count, cluster, tuple(outlying))
