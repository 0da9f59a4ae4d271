"""Ordinal, multinomial and Cox regression with the ordinary estimates and cluster-robust errors."""

from dataclasses import dataclass, fields, replace
from functools import cache
from typing import Any

import numpy as np

from covary.formula.design import Design
from covary.models.clustered.base import clustered_traits, independent_fit
from covary.models.clustered.sandwich import SandwichFit, clusters_of, sandwich_of
from covary.models.fit import Fit
from covary.models.model import Model


@dataclass(frozen=True, eq=False, kw_only=True)
class RobustFit(SandwichFit):
    topic = "robust"

    def statistics(self, confidence: float) -> dict[str, Any]:
        # What rests on a likelihood of independent rows does not hold.
        return super().statistics(confidence) | {"log_likelihood": np.nan, "aic": np.nan}


@cache
def _robust_class(ordinary: type[Fit]) -> Any:
    """A robust fit is still its ordinary model's, with its thresholds, hazards and predictions."""
    joined = type(f"Robust{ordinary.__name__}", (RobustFit, ordinary), {})
    return dataclass(frozen=True, eq=False, kw_only=True)(joined)


def robust_model(base: Model) -> Model:
    def fit(design: Design, related: Fit | None) -> Fit:
        clusters, independent = clusters_of(design), independent_fit(base, design)
        rows, bread = independent.scores(), independent.parameter_covariance
        scores = clusters.totals(rows)
        # The products of the rows' scores stand in for each cluster's share of the information.
        if design.weights is not None:
            rows = rows / np.sqrt(design.weights)
        sandwich = sandwich_of(rows.copy(), scores, clusters, bread, 1)
        own = {field.name: getattr(independent, field.name) for field in fields(independent)} | {
            "model": model,
            "parameter_covariance": sandwich.covariance,
            "df_residual": clusters.count - 1,
            "clusters": clusters,
            "sandwich": sandwich,
            "working_covariance": bread,
            "independent": independent,
        }
        robust: Fit = _robust_class(type(independent))(**own)
        return robust

    title = f"{base.title} with cluster-robust errors"
    model = replace(base, title=title, traits=clustered_traits(base), fit=fit)
    return model
