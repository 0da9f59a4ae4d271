"""Logistic regression, for a yes/no outcome or for events out of a total."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from covary.errors import CovaryError, listed
from covary.formula.design import Design
from covary.formula.outcome import Outcome, OutcomeKind
from covary.models.fit import Fit
from covary.models.glm import Family, GlmFit, maximise_glm
from covary.models.likelihood import no_estimate
from covary.models.model import Effect, Model, Trait
from covary.numeric import weighted
from covary.numeric.arrays import Floats
from covary.numeric.discrimination import RiskTable
from covary.numeric.newton import NoOptimumError


def _derivatives(predictor: Floats, outcome: Outcome) -> tuple[Floats, Floats, Floats]:
    # With the exponent never positive, nothing overflows and small weights keep their digits.
    small = np.exp(-np.abs(predictor))
    total = 1 + small
    likelier = 1 / total
    risk = 0.5 + np.copysign(likelier - 0.5, predictor)
    information = small * likelier * likelier
    normaliser = np.log(total) + np.maximum(predictor, 0)
    if outcome.trials is not None:
        risk, information, normaliser = (outcome.trials * part for part in (risk, information, normaliser))
    return outcome.values * predictor - normaliser, outcome.values - risk, information


def _constant(design: Design) -> float:
    events, trials = design.outcome.values, design.outcome.trials
    if trials is None:
        return 0.0
    return -weighted.total(np.log1p(trials) + special.betaln(trials - events + 1, events + 1), design.weights)


def event_counts(design: Design) -> tuple[float, float]:
    """The number of events, and of people at risk of one."""
    trials = design.outcome.trials
    at_risk = design.n if trials is None else weighted.total(trials, design.weights)
    return weighted.total(design.outcome.values, design.weights), at_risk


def _intercept(design: Design) -> float:
    events, at_risk = event_counts(design)
    return float(special.logit(events / at_risk)) - (
        0 if design.offset is None else float(design.offset.mean())
    )


BINOMIAL = Family(_derivatives, _constant, _intercept)


def risk_table(design: Design, risks: Floats) -> RiskTable:
    events, totals, weights = design.outcome.values, design.outcome.trials, design.weights
    if weights is not None:
        events, totals = events * weights, weights if totals is None else totals * weights
    return RiskTable.of(risks, events, totals)


@dataclass(frozen=True, eq=False, kw_only=True)
class LogisticFit(GlmFit):
    topic = "logistic"

    def mean(self, predictor: Floats) -> Floats:
        risk: Floats = special.expit(predictor)
        return risk

    def mean_slope(self, predictor: Floats) -> Floats:
        return self.mean(predictor) * self.mean(-predictor)

    @cached_property
    def risk_table(self) -> RiskTable:
        return risk_table(self.design, self.fitted)

    def statistics(self, confidence: float) -> dict[str, Any]:
        auc, low, high = self.risk_table.auc(confidence)
        values = super().statistics(confidence) | {"auc": auc, "auc_low": low, "auc_high": high}
        if not self.design.formula.intercept:
            return values
        # Counted by people, so that grouping rows into proportions changes nothing.
        events, at_risk = event_counts(self.design)
        cox_snell = -np.expm1(-2 * max(self.log_likelihood - self.null.log_likelihood, 0) / at_risk)
        ceiling = -np.expm1(2 * (self.null.log_likelihood - _constant(self.design)) / at_risk)
        return values | {"n_events": events, "cox_snell": cox_snell, "nagelkerke": cox_snell / ceiling}


def fit_logistic(design: Design, related: Fit | None = None) -> Fit:
    try:
        optimum = maximise_glm(design, BINOMIAL, related)
    except NoOptimumError as failure:
        from covary.models.separation import separating_terms

        names = separating_terms(design)
        if not names:
            raise no_estimate(design, failure.direction) from None
        raise CovaryError(
            f"The outcome is separated by {listed(names)}: for some values it always or never occurs, so the "
            "odds ratio is infinite. Merge rare levels, or leave that predictor out."
        ) from None
    return LogisticFit(
        model=MODEL,
        design=design,
        parameters=optimum.parameters,
        parameter_covariance=optimum.covariance,
        log_likelihood=optimum.value,
        family=BINOMIAL,
    )


MODEL = Model(
    "logistic",
    "logistic regression",
    OutcomeKind.BINARY,
    Effect.ODDS_RATIO,
    frozenset(
        {Trait.GLM, Trait.PROBABILITY, Trait.LIKELIHOOD, Trait.OFFSET, Trait.PROPORTION, Trait.WEIGHTS}
    ),
    fit_logistic,
)
