"""Imputation that agrees with a model in which a column does not act along one straight line.

A regression of the column on the outcome cannot hold a curve, an interaction or a rate, and would flatten it.
So candidates are drawn without the outcome, and one is chosen by how likely it makes the outcome.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from covary.analyses.imputation.draws import chances_of
from covary.analyses.imputation.features import Features, cumulative_hazard, places_in_time
from covary.analyses.imputation.regressor import Regressor
from covary.formula.outcome import Outcome, OutcomeKind
from covary.models.fit import Fit
from covary.models.glm import GlmFit
from covary.models.linear import LinearFit
from covary.models.registry import model_named
from covary.numeric.arrays import Floats, Integers

CANDIDATES = 30
ROWS_AT_ONCE = 1_024
_MODELS = {
    OutcomeKind.CONTINUOUS: "linear",
    OutcomeKind.BINARY: "logistic",
    OutcomeKind.COUNT: "count",
    OutcomeKind.NOMINAL: "multinomial",
    OutcomeKind.ORDINAL: "ordinal",
    OutcomeKind.SURVIVAL: "cox",
}


def needs_weighing(name: str, features: Features, outcome: Outcome, has_levels: bool) -> bool:
    is_curved = len(features.rows_of[name]) > 1 and not has_levels
    interacts = any(name in product.columns for product in features.products)
    is_rate = outcome.kind in (OutcomeKind.COUNT, OutcomeKind.SURVIVAL) or outcome.trials is not None
    return name != outcome.column.name and (is_curved or interacts or is_rate)


@dataclass(frozen=True, eq=False)
class Weigher:
    features: Features
    outcome: Outcome  # of every row
    regressor: Regressor
    places: Integers | None  # of each row's time, for a survival outcome

    @classmethod
    def of(cls, features: Features, outcome: Outcome, observed: Integers) -> Self:
        model = model_named(_MODELS[outcome.kind])
        predictors = features.predictors_without(outcome.column.name)
        return cls(
            features,
            outcome,
            Regressor.of(model, outcome.take(observed), features.matrix, observed, predictors),
            None if outcome.time is None else places_in_time(outcome.time),
        )

    def chosen(
        self,
        draw: Fit,
        name: str,
        candidates: Integers,
        matrix: Floats,
        rows: Integers,
        outcomes: Integers,
        rng: np.random.Generator,
    ) -> Integers:
        """One of each row's candidates. `outcomes` are the rows that their outcomes come from."""
        everyone, chosen = self._with_baseline(draw, matrix), []
        tempering = self._tempering(draw, name, matrix)[rows]
        for start in range(0, len(rows), ROWS_AT_ONCE):
            some = slice(start, start + ROWS_AT_ONCE)
            donors = candidates[:, some]
            tried = np.tile(matrix[:, rows[some]], len(donors))
            self.features.copy_donors(name, donors.ravel(), tried, slice(None))
            outcome = everyone.take(np.tile(outcomes[some], len(donors)))
            with np.errstate(all="ignore"):
                likelihoods = _log_likelihood(draw, self.regressor.working(draw, tried), outcome)
            # The largest with Gumbel noise added is a draw in proportion to the likelihoods.
            scores = np.fmax(likelihoods.reshape(donors.shape), -np.inf) * tempering[some] + rng.gumbel(
                size=donors.shape
            )
            chosen.append(donors[scores.argmax(axis=0), np.arange(donors.shape[1])])
        return np.concatenate(chosen)

    def _tempering(self, draw: Fit, name: str, matrix: Floats) -> Floats:
        """Where a measured outcome varies more, it says less: the mean variance over each row's own."""
        if not isinstance(draw, LinearFit) or draw.is_exact:
            return np.ones(matrix.shape[1])
        squares = draw.residuals**2 / np.mean(draw.residuals**2) - 1
        others = matrix[self.features.predictors_without(name, self.outcome.column.name)]
        others -= others[:, self.regressor.observed].mean(axis=1, keepdims=True)
        known = others[:, self.regressor.observed]
        slopes = np.linalg.lstsq(known @ known.T, known @ squares)[0]
        # Only as much of the pattern counts as exceeds what chance would give.
        explained, by_chance = float(slopes @ known @ squares), len(others) * float(squares.var())
        trust = 1 - by_chance / explained if explained > by_chance else 0
        tempering: Floats = 1 / np.maximum(1 + trust * (slopes @ others), 0.1)
        return tempering

    def _with_baseline(self, draw: Fit, matrix: Floats) -> Outcome:
        """The outcome, with any time measured in the baseline's cumulative hazard."""
        if self.places is None:
            return self.outcome
        risks = np.exp(draw.parameters @ self.regressor.working(draw, matrix)[1:])
        return replace(self.outcome, time=cumulative_hazard(self.places, self.outcome.values, risks))


def _log_likelihood(fit: Fit, x: Floats, outcome: Outcome) -> Floats:
    if isinstance(fit, LinearFit):
        squares: Floats = np.square(outcome.values - fit.parameters @ x)
        return squares / (-2 * (fit.sigma**2 or 1e-300))
    if outcome.time is not None:
        predictor = fit.parameters @ x[1:]
        survival: Floats = outcome.values * predictor - outcome.time * np.exp(predictor)
        return survival
    if isinstance(fit, GlmFit):
        return fit.family.derivatives(fit.parameters @ x, outcome)[0]
    return np.log(chances_of(fit, x)[outcome.values, np.arange(x.shape[1])])
