"""Modified Poisson regression: risk ratios for a yes/no outcome, with sandwich errors."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from covary.formula.design import Design
from covary.formula.outcome import OutcomeKind
from covary.models.dispersion import (
    Dispersion,
    needs_widening,
    proportion_dispersion,
    sandwich,
    variance_factors,
)
from covary.models.fit import Fit
from covary.models.glm import GlmFit
from covary.models.logistic import event_counts, risk_table
from covary.models.model import Effect, Model, Trait
from covary.models.poisson import POISSON, maximise_poisson
from covary.numeric.arrays import Floats
from covary.numeric.discrimination import RiskTable

# With fewer people the plain sandwich is too small, and residuals are corrected for their leverage.
SMALL_SAMPLE = 100


@dataclass(frozen=True, eq=False, kw_only=True)
class RiskRatioFit(GlmFit):
    topic = "risk_ratio"

    poisson_covariance: Floats
    is_widened: bool = False  # for overdispersed proportions

    @property
    def model_covariance(self) -> Floats:
        return self.poisson_covariance

    @property
    def is_small(self) -> bool:
        return event_counts(self.design)[1] < SMALL_SAMPLE

    @cached_property
    def risk_table(self) -> RiskTable:
        return risk_table(self.design, self.fitted)

    @cached_property
    def dispersion(self) -> Dispersion | None:
        return proportion_dispersion(self)

    def refit(self, design: Design) -> "RiskRatioFit":
        return fit_risk_ratio(design, self, self.is_widened)

    def statistics(self, confidence: float) -> dict[str, Any]:
        auc, low, high = self.risk_table.auc(confidence)
        own = {"auc": auc, "auc_low": low, "auc_high": high, "n_events": event_counts(self.design)[0]}
        return super().statistics(confidence) | own


def fit_risk_ratio(design: Design, related: Fit | None = None, widen: bool | None = None) -> RiskRatioFit:
    optimum = maximise_poisson(design, related)
    fit = RiskRatioFit(
        model=MODEL,
        design=design,
        parameters=optimum.parameters,
        parameter_covariance=optimum.covariance,
        poisson_covariance=optimum.covariance,
        family=POISSON,
    )
    events, risks = design.outcome.values, fit.fitted
    people = 1 if design.outcome.trials is None else design.outcome.trials
    squares = events * (1 - risks) ** 2 + (people - events) * risks**2
    if fit.is_small:
        squares = squares / np.maximum(1 - fit.rows.leverage / people, 0.1) ** 2
    if fit.dispersion and (needs_widening(fit.dispersion) if widen is None else widen):
        squares = squares * variance_factors(fit, fit.dispersion)
        fit = replace(fit, is_widened=True, df_residual=fit.dispersion.df)
    return replace(fit, parameter_covariance=sandwich(fit, squares))


MODEL = Model(
    "risk-ratio",
    "modified Poisson regression",
    OutcomeKind.BINARY,
    Effect.RISK_RATIO,
    frozenset({Trait.GLM, Trait.FIXED_VARIANCE, Trait.PROPORTION, Trait.WEIGHTS}),
    fit_risk_ratio,
)
