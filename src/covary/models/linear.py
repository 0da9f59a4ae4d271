"""Linear regression by least squares, from one sum of cross-products."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from propcache.api import cached_property
from scipy import special

from covary.errors import CovaryError
from covary.formula.build import indices_in
from covary.formula.design import Block, Design
from covary.formula.outcome import Outcome, OutcomeKind
from covary.formula.terms import Variable
from covary.models.fit import Fit, Model
from covary.models.inference import Inference, Test, wald_test
from covary.models.rowwise import RowwiseFit
from covary.models.traits import Effect, Trait
from covary.numeric.arrays import Array, Floats, Integers
from covary.numeric.definite import Factored, factored
from covary.numeric.roots import bisect

# Below this share of the total, the residual sum of squares is taken from the residuals themselves.
CLOSE_FIT = 1e-4
OVERLAP = "The predictors overlap too closely to tell apart. Leave some out."


@dataclass(frozen=True, eq=False)
class Sums:
    """Cross-products of a design's working columns and, last, its outcome less `shift` and any offset."""

    design: Design
    gram: Floats
    shift: float


@dataclass(frozen=True, eq=False, kw_only=True)
class LinearFit(RowwiseFit):
    topic = "linear"

    sums: Sums  # may be of a design with more columns
    gram: Floats
    inverse_gram: Floats
    ss_residual: float
    ss_total: float  # about the mean, or about zero where there is no intercept

    @property
    def n_parameters(self) -> int:
        return len(self.parameters) + 1

    @property
    def is_exact(self) -> bool:
        return self.ss_residual == 0

    @property
    def sigma(self) -> float:
        return math.sqrt(self.ss_residual / self.df_residual)

    @property
    def residual_variance(self) -> float:
        return self.sigma**2

    @property
    def df_model(self) -> int:
        return len(self.parameters) - self.design.formula.intercept

    @property
    def r_squared(self) -> float:
        return max(1 - self.ss_residual / self.ss_total, 0) if self.df_model and self.ss_total else 0.0

    @property
    def adj_r_squared(self) -> float:
        return 1 - (1 - self.r_squared) * (self.df_residual + self.df_model) / self.df_residual

    @property
    def inverse_information(self) -> Floats:
        return (self.sigma**2 or 1) * self.inverse_gram

    @property
    def anova_test(self) -> Test:
        explained = self.r_squared * self.ss_total / self.sigma**2 if self.sigma else math.inf
        return wald_test(explained, self.df_model, self.df_residual)

    @cached_property
    def overall_test(self) -> Test | None:
        if not self.df_model:
            return None
        return (
            self.anova_test
            if self.has_likelihood_tests
            else self.test(self.indices(list(self.design.term_columns)))
        )

    def likelihood_test(self, gain: float, df: int) -> Test:
        """The exact F."""
        explained = math.expm1(min(max(gain, 0) / self.design.n, 700)) * self.df_residual
        return wald_test(explained, df, self.df_residual)

    def score_and_information(self, predictor: Floats, outcome: Outcome) -> tuple[Floats, Floats]:
        precision = 1 / (self.sigma**2 or 1)
        return (outcome.values - predictor) * precision, np.full_like(predictor, precision)

    @cached_property
    def squared_residual_sums(self) -> tuple[float, Floats, Floats]:
        """Of each squared residual over their mean, less 1: its square and X' times it. And X'1."""
        slopes, precision = self.slopes, self.design.n / self.ss_residual

        def of_block(block: Block) -> tuple[float, Floats, Floats]:
            excess = (block.outcome.values - block.predictor(slopes)) ** 2 * precision - 1
            square = float(np.dot(excess, block.weighted(excess)))
            return square, block.cross(excess), block.cross(np.ones(block.n_rows))

        return self.design.sum(of_block)

    def inference(self, confidence: float) -> Inference:
        found = super().inference(confidence)
        if not self.is_exact:
            return found
        # Rounding noise over an error of zero must not pass for an association.
        sizes = np.sqrt(
            (self.design.basis.to_working.T @ self.gram @ self.design.basis.to_working).diagonal()
        )
        is_noise = np.abs(found.estimate) * sizes < 1e-12 * np.abs(found.estimate * sizes).max()
        estimate, untested = np.where(is_noise, 0, found.estimate), np.full(len(sizes), np.nan)
        return found._replace(
            estimate=estimate, low=estimate, high=estimate, statistic=untested, p_value=untested
        )

    def standardised(self) -> Floats:
        if not self.design.formula.intercept or not self.ss_total:
            return super().standardised()
        squares = self.design.basis.scatter(self.gram, self.gram[0], self.design.n).diagonal()
        return np.append(np.nan, self.estimate[1:] * np.sqrt(squares[1:] / self.ss_total))

    def new_row_variance(self, values: Mapping[Variable, Array], rows: Integers) -> Floats:
        return np.full(len(rows), self.sigma**2)

    def r_squared_interval(self, confidence: float) -> tuple[float, float]:
        """Limits for the population's R², with random predictors, by a two-moment approximation."""
        if not self.df_model or self.r_squared == 1:
            return self.r_squared, self.r_squared
        odds = self.r_squared / (1 - self.r_squared)
        df_total = self.df_residual + self.df_model

        def chance_of_less(population: float) -> float:
            first, second = (df_total * ((1 - population) ** -power - 1) + self.df_model for power in (1, 2))
            return float(special.fdtr(first**2 / second, self.df_residual, odds * self.df_residual / first))

        def limit(chance: float) -> float:
            return (
                bisect(lambda value: chance_of_less(value) > chance, 0, 1)
                if chance_of_less(0) > chance
                else 0.0
            )

        return limit((1 + confidence) / 2), limit((1 - confidence) / 2)

    def statistics(self, confidence: float) -> dict[str, Any]:
        low, high = self.r_squared_interval(confidence)
        return super().statistics(confidence) | {
            "r_squared": self.r_squared,
            "r_squared_low": low,
            "r_squared_high": high,
            "adj_r_squared": self.adj_r_squared,
            "sigma": self.sigma,
            "df_model": self.df_model,
            "df_residual": self.df_residual,
            "ss_regression": self.r_squared * self.ss_total,
            "ss_residual": self.ss_residual,
            "ss_total": self.ss_total,
        }


def fit_linear(design: Design, related: Fit | None = None) -> LinearFit:
    sums, gram = _cross_products(design, related)
    factor = factored(gram[:-1, :-1])
    if factor is None:
        raise CovaryError(OVERLAP)
    parameters = factor.solve(gram[:-1, -1])
    ss_total = gram[-1, -1] - (gram[0, -1] ** 2 / gram[0, 0] if design.formula.intercept else 0)
    ss_residual = gram[-1, -1] - parameters @ gram[:-1, -1]
    if ss_residual < CLOSE_FIT * gram[-1, -1]:
        parameters, ss_residual = _refined(design, parameters, factor, sums.shift)
        rounding = (gram[-1, -1] + design.n * sums.shift**2) * 1e-29
        ss_residual = 0 if ss_residual <= rounding else ss_residual
    parameters[0] += sums.shift
    df_residual = design.n - len(parameters)
    inverse_gram = factor.inverse()
    log_variance = math.log(2 * math.pi * ss_residual / design.n) if ss_residual else -math.inf
    return LinearFit(
        model=MODEL,
        design=design,
        parameters=parameters,
        model_covariance=inverse_gram * (ss_residual / df_residual),
        log_likelihood=-design.n / 2 * (log_variance + 1),
        df_residual=df_residual,
        sums=sums,
        gram=gram[:-1, :-1],
        inverse_gram=inverse_gram,
        ss_residual=float(ss_residual),
        ss_total=float(ss_total),
    )


def _response(block: Block, shift: float) -> Floats:
    response: Floats = block.outcome.values - shift
    return response if block.offset is None else response - block.offset


def _cross_products(design: Design, related: Fit | None) -> tuple[Sums, Floats]:
    if isinstance(related, LinearFit) and design.basis.whitening is None:
        source = related.sums.design
        indices = indices_in(source, design.columns)
        same_rows = source.has_data_of(design)
        if same_rows and indices and np.array_equal(source.basis.shifts[indices], design.basis.shifts):
            return related.sums, related.sums.gram[[*indices, -1]][:, [*indices, -1]]

    def of_block(block: Block) -> tuple[Floats]:
        block.narrow[-1] = _response(block, shift)
        return (block.gram(),)

    shift = float(design.outcome.values[:: max(1, design.n_rows // 1024)].mean()) * design.formula.intercept
    (gram,) = design.sum(of_block, spare=1)
    return Sums(design, gram, shift), gram


def _refined(design: Design, parameters: Floats, factor: Factored, shift: float) -> tuple[Floats, float]:
    def of_block(block: Block) -> tuple[Floats, float]:
        residuals = _response(block, shift) - block.combined(parameters)
        return block.cross(residuals), float(residuals @ block.weighted(residuals))

    gradient, squares = design.sum(of_block)
    step = factor.solve(gradient)
    return parameters + step, squares - float(step @ gradient)


MODEL = Model(
    "linear",
    "linear regression",
    OutcomeKind.CONTINUOUS,
    Effect.DIFFERENCE,
    frozenset({Trait.LEAST_SQUARES, Trait.GLM, Trait.LIKELIHOOD, Trait.OFFSET, Trait.WEIGHTS}),
    fit_linear,
)
