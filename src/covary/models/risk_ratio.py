"""Modified Poisson regression: risk ratios for a yes/no outcome, with sandwich errors."""

from dataclasses import dataclass, replace

import numpy as np

from covary.formula.design import Design
from covary.formula.outcome import OutcomeKind
from covary.models.dispersion import needs_widening, sandwich, variance_factors
from covary.models.fit import Fit
from covary.models.logistic import RiskFit, event_counts
from covary.models.model import Effect, Model, Trait
from covary.models.poisson import POISSON, maximise_poisson
from covary.numeric.arrays import Floats

# With fewer people or events the plain sandwich, which rests on the events' own rows, is too small.
FEW_PEOPLE, FEW_EVENTS = 100, 30


@dataclass(frozen=True, eq=False, kw_only=True)
class RiskRatioFit(RiskFit):
    topic = "risk_ratio"

    poisson_covariance: Floats

    @property
    def model_covariance(self) -> Floats:
        return self.poisson_covariance

    @property
    def is_small(self) -> bool:
        events, people = event_counts(self.design)
        return people < FEW_PEOPLE or events < FEW_EVENTS

    def refit(self, design: Design) -> "RiskRatioFit":
        return fit_risk_ratio(design, self, self.is_widened)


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
    if fit.is_small:
        # A fitted risk of 1 or more has no variance, unless someone escaped the event.
        variances = np.maximum(people * risks * (1 - risks), (people - events) * (risks >= 1))
        squares = variances / np.maximum(1 - fit.rows.leverage / people, 0.1)
    else:
        squares = events * (1 - risks) ** 2 + (people - events) * risks**2
    if fit.dispersion and (needs_widening(fit, fit.dispersion) if widen is None else widen):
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
