"""Fits in which each row has one linear predictor and one residual: their leverage and influence."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from propcache.api import cached_property

from covary.execute.blocks import map_rows
from covary.formula.design import Block
from covary.formula.outcome import Outcome
from covary.models.fit import Fit
from covary.numeric.arrays import Floats
from covary.numeric.coded import CodedMatrix
from covary.numeric.rows import kept
from covary.numeric.streamed import by_row

# Above this leverage a row alone decides a coefficient, and its residual is zero by construction.
FULL_LEVERAGE = 1 - 1e-9


def _pearson(score: Floats, information: Floats) -> Floats:
    return np.divide(score, np.sqrt(information), out=np.zeros_like(score), where=information > 0)


def _standardised(score: Floats, information: Floats, leverage: Floats) -> Floats:
    return _pearson(score, information) / np.sqrt(np.where(leverage < FULL_LEVERAGE, 1 - leverage, np.nan))


def _cooks_distance(n_slopes: int, standardised: Floats, leverage: Floats) -> Floats:
    leverage = np.minimum(leverage, FULL_LEVERAGE)
    return standardised**2 * leverage / ((1 - leverage) * n_slopes)


@dataclass(frozen=True, eq=False)
class RowValues:
    """With frequency weights, these are the values of one of a row's copies."""

    predictor: Floats
    score: Floats  # the derivative of the row's log likelihood by its predictor
    information: Floats  # the expected value of minus its second derivative
    leverage: Floats

    @property
    def pearson(self) -> Floats:
        pearson: Floats = by_row(_pearson, self.score, self.information)
        return pearson

    @cached_property
    def standardised(self) -> Floats:
        """NaN for a row with full leverage."""
        return map_rows(_standardised, self.score, self.information, self.leverage)


@dataclass(frozen=True, eq=False, kw_only=True)
class RowwiseFit(Fit):
    def score_and_information(self, predictor: Floats, outcome: Outcome) -> tuple[Floats, Floats]:
        raise NotImplementedError(self.model.name)

    @property
    def slopes(self) -> Floats:
        """The parameters of the working columns."""
        return self.parameters[: len(self.design.columns)]

    @property
    def inverse_information(self) -> Floats:
        return self.model_covariance[: len(self.slopes), : len(self.slopes)]

    @cached_property
    def rows(self) -> RowValues:
        def of_block(block: Block) -> Floats:
            predictor = block.predictor(self.slopes)
            score, information = self.score_and_information(predictor, block.outcome)
            leverage = information * block.quadratic_forms(self.inverse_information)
            return np.array([predictor, score, information, leverage])

        predictor, score, information, leverage = self.design.per_row(of_block)
        if self.design.is_streamed:  # The other two are sooner computed again than stored.
            predictor, leverage, outcome = *kept(predictor, leverage), self.design.outcome
            of_rows = partial(_derivatives, replace(self))
            score, information = by_row(of_rows, predictor, outcome.values, outcome.trials)
        return RowValues(predictor, score, information, leverage)

    @cached_property
    def fitted(self) -> Floats:
        return self.mean(self.rows.predictor)

    @cached_property
    def residuals(self) -> Floats:
        return self.design.outcome.observed - self.fitted

    @cached_property
    def cooks_distance(self) -> Floats:
        distance = partial(_cooks_distance, len(self.slopes))
        return map_rows(distance, self.rows.standardised, self.rows.leverage)

    def row_values(self) -> dict[str, Floats]:
        return {
            "fitted": self.fitted,
            "residual": self.residuals,
            "standardised_residual": self.rows.standardised,
            "leverage": self.rows.leverage,
            "cooks_distance": self.cooks_distance,
        }

    def scores(self) -> CodedMatrix:
        scores = self.rows.score
        return self.design.coded_per_row(
            lambda block: block.columns.times(block.weighted(scores[block.rows]))
        )


def _derivatives(fit: RowwiseFit, predictor: Floats, values: Floats, trials: Floats | None) -> Floats:
    return np.array(
        fit.score_and_information(predictor, replace(fit.design.outcome, values=values, trials=trials))
    )
