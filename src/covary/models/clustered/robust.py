"""Ordinal, multinomial and Cox regression with the ordinary estimates and cluster-robust errors."""

from dataclasses import dataclass, fields, replace
from functools import cache
from typing import Any

import numpy as np

from covary.formula.design import Design
from covary.models.clustered.base import clustered_traits, independent_fit
from covary.models.clustered.sandwich import Clusters, SandwichFit, clusters_of, sandwich_of
from covary.models.fit import Fit
from covary.models.levels import LevelsFit
from covary.models.model import Model
from covary.numeric.arrays import Floats

# With more, the observed scores' products are as good as their expectation over every level, and smaller.
MANY_ROWS = 20_000


@dataclass(frozen=True, eq=False, kw_only=True)
class RobustFit(SandwichFit):
    topic = "robust"

    def statistics(self, confidence: float) -> dict[str, Any]:
        # What rests on a likelihood of independent rows does not hold.
        return super().statistics(confidence) | {"log_likelihood": np.nan, "aic": np.nan}


@cache
def _robust_class(ordinary: type) -> Any:
    """A robust fit is still its ordinary model's, with its thresholds, hazards and predictions."""
    joined = type(f"Robust{ordinary.__name__}", (RobustFit, ordinary), {})
    return dataclass(frozen=True, eq=False, kw_only=True)(joined)


def _information_rows(fit: Fit, scores: Floats, clusters: Clusters) -> tuple[Floats, Clusters]:
    """Vectors whose products give each cluster's share of the information."""
    design = fit.design
    roots = 1 if design.weights is None else np.sqrt(design.weights)
    if not isinstance(fit, LevelsFit):
        # A row informs a Cox model by its expected events, and its distance from its stratum's mean.
        x, expected = design.matrix()[1:], fit.row_values()["fitted"] * roots**2
        strata = np.zeros(design.n_rows, np.intp) if design.strata is None else design.strata
        totals = np.maximum(np.bincount(strata, expected), 1e-300)
        for column in x:
            column -= (np.bincount(strata, column * expected) / totals)[strata]
        return x * np.sqrt(np.maximum(expected, 0)), clusters
    if design.n > MANY_ROWS:
        return scores / roots, clusters
    chances, gradients = fit.level_probabilities(design.matrix(), design.offset)
    rows = gradients * (roots / np.sqrt(np.maximum(chances, 1e-300)))[:, None]
    return np.concatenate(list(rows), axis=1), replace(clusters, codes=np.tile(clusters.codes, len(chances)))


def robust_model(base: Model) -> Model:
    def fit(design: Design, related: Fit | None) -> Fit:
        clusters, independent = clusters_of(design), independent_fit(base, design)
        rows, bread = independent.scores(), independent.parameter_covariance
        scores = clusters.totals(rows)
        sandwich = sandwich_of(*_information_rows(independent, rows, clusters), scores, bread, 1)
        own = {field.name: getattr(independent, field.name) for field in fields(independent)} | {
            "model": model,
            "parameter_covariance": sandwich.covariance,
            "df_residual": clusters.count - 1,
            "clusters": clusters,
            "sandwich": sandwich,
            "working_covariance": bread,
            "independent": independent,
        }
        ordinary: type = type(independent)
        robust: Fit = _robust_class(ordinary)(**own)
        return robust

    title = f"{base.title} with cluster-robust errors"
    model = replace(base, title=title, traits=clustered_traits(base), fit=fit)
    return model
