"""Coefficients that rest on one or two points."""

import math
from dataclasses import dataclass

import numpy as np

from covary.analyses.correlation.clustered import cluster_means
from covary.analyses.correlation.measure import adjusted_values, measure
from covary.analyses.correlation.study import Method, Sample, Study
from covary.execute.progress import tracked
from covary.numeric.arrays import Floats, Integers
from covary.numeric.correlation import from_sums, of_centred, unit_vectors

CHANGE = 0.15
FALSE_ALARMS = 0.01  # for the whole set of pairs
FEWEST_ROWS = 6
# Among more rows than this, only a value that dominates its own column can move a coefficient that far.
_MANY_ROWS = 500


@dataclass(frozen=True)
class Influence:
    pair: int
    rows: Integers  # places in the study
    estimate: float
    without: float
    of_means: bool  # the points are the means of these rows' clusters


def find_influence(study: Study, method: Method) -> list[Influence]:
    first, second = study.pairs
    present = np.array([np.count_nonzero(~np.isnan(values)) for values in study.values])
    dominated = np.array([_is_dominated(values) for values in study.values])
    few = present[first] + present[second] - study.dataset.n_rows < _MANY_ROWS
    few |= study.cluster is not None and len(study.cluster.levels) < _MANY_ROWS
    found = []
    for pair in tracked(np.flatnonzero(few | dominated[first] | dominated[second]).tolist(), "Checking"):
        samples = [study.sample(pair)]
        if study.cluster:
            samples.append(cluster_means(samples[0], study.cluster.values))
        for of_means, sample in enumerate(samples):
            points = _decisive_points(sample, method, FALSE_ALARMS / len(first))
            if points:
                rest = sample.where(~np.isin(np.arange(len(sample.rows)), points))
                estimate, without = (measure(one, method).estimate for one in (sample, rest))
                found.append(Influence(pair, np.sort(sample.rows[points]), estimate, without, bool(of_means)))
    return found


def _is_dominated(values: Floats) -> bool:
    return bool(np.square(unit_vectors(values[~np.isnan(values)])).max(initial=0) > 0.04)


def _decisive_points(sample: Sample, method: Method, alpha: float) -> list[int]:
    """The one or two points that lie apart from the rest, beyond chance, and change the coefficient much."""
    if len(sample.rows) < FEWEST_ROWS + len(sample.covariates):
        return []
    pair, used = adjusted_values(sample, method)
    r = of_centred(*pair)
    if math.isnan(r):
        return []
    kept = np.arange(pair.shape[1])
    points: list[int] = []
    found: list[int] = []
    centred, change = pair, 0.0
    for _ in range(2):
        worst = _most_influential(centred, r)
        points.append(int(kept[worst]))
        kept = np.delete(kept, worst)
        rest = pair.take(kept, axis=1)
        centred = rest - rest[:, :1]
        centred -= centred.mean(axis=1, keepdims=True)
        moved = abs(of_centred(*centred) - r)
        if math.isnan(moved):
            return points
        # A second point is named only if it adds to what the first does.
        if moved >= change + CHANGE:
            distances = pair[:, points] - rest.mean(axis=1, keepdims=True)
            if _chance(centred, distances, used) * pair.shape[1] < alpha:
                found, change = list(points), moved
    return found


def _most_influential(centred: Floats, r: float) -> int:
    x, y = centred
    weight = len(x) / (len(x) - 1)
    xy, xx, yy = (terms.sum() - weight * terms for terms in (x * y, x * x, y * y))
    without = from_sums(xy, xx * (xx > 1e-12 * (x @ x)), yy * (yy > 1e-12 * (y @ y)))
    return int(np.argmax(np.abs(without - r)))  # the first NaN, if any: a point that is all the variation


def _chance(centred: Floats, distances: Floats, used: int) -> float:
    """How often a new normal point lies as far from the rest as the nearest of these (Hotelling's test)."""
    n = centred.shape[1]
    lengths = np.sqrt(np.vecdot(centred, centred))[:, None]
    x, y = distances / lengths
    r = of_centred(*centred)
    squared = float(np.min(x * x + (y - r * x) ** 2 / max(1 - r * r, 1e-14)))
    return float((1 + squared * n / (n + 1)) ** (-(n - used - 2) / 2))
