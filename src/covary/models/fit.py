"""A model and its fit. Each model has one subclass, which overrides what it does differently."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from propcache.api import cached_property

from covary.formula.build import with_terms
from covary.formula.design import Design
from covary.formula.layout import MatrixColumn
from covary.formula.outcome import OutcomeKind
from covary.formula.terms import Term, Variable
from covary.method import Method
from covary.models.dispersion import Dispersion
from covary.models.inference import Inference, Test, Variance
from covary.models.traits import Effect, Trait
from covary.numeric import linalg
from covary.numeric.arrays import Array, Floats, Integers
from covary.numeric.coded import CodedMatrix
from covary.numeric.distributions import chi_square_p


@dataclass(frozen=True)
class Model:
    name: str  # as in JSON
    title: str  # as inside a sentence: "logistic regression"
    outcome: OutcomeKind
    effect: Effect
    traits: frozenset[Trait]
    # The second argument is a fit of related terms, which may save work but never changes the answer.
    # The Fit may be of another Model, where that one must take over.
    fit: Callable[[Design, "Fit | None"], "Fit"]


class Coefficient(NamedTuple):
    column: MatrixColumn
    outcome_level: str | None = None


class CumulativeHazard(NamedTuple):
    logarithm: Floats  # -inf before a stratum's first event, and NaN past its last follow-up
    gradient: Floats  # of that: rows by parameters
    baseline: Floats
    baseline_variance: Floats  # of independent rows, with the parameters known
    steps: Integers  # of the timeline


class RandomEffect(NamedTuple):
    group: str  # a nested group goes by its own column
    term: str
    sd: float


@dataclass(frozen=True, eq=False, kw_only=True)
class Fit:
    """`parameters` are for the design's working columns, then any others: thresholds, a dispersion.

    A model with OWN_INTERCEPT has none for the first working column. A multinomial model has one set for each
    of its `equations` in turn.
    """

    topic: ClassVar[str]  # names the module of covary.report.regression.models that words this fit

    model: Model
    design: Design
    parameters: Floats
    model_covariance: Floats  # of the parameters, if the model is true: the inverse of the information
    log_likelihood: float = np.nan
    df_residual: float = np.inf  # of the model's own t reference
    errors: Variance | None = None  # in place of the model's own

    @property
    def variance(self) -> Variance:
        return self.errors or Variance(self.model_covariance, self.df_residual)

    def with_variance(self, variance: Variance) -> Self:
        """What has been computed of the rows is kept."""
        fit = copy(self)
        vars(fit).pop("covariance", None)
        vars(fit).pop("overall_test", None)
        vars(fit)["errors"] = variance
        return fit

    @property
    def method(self) -> Method:
        """How the estimates were found."""
        return Method(self.model.name, parameters={"title": self.model.title})

    @property
    def members(self) -> Sequence["Fit"]:
        """The fit of each imputed dataset, or else this one."""
        return [self]

    def has(self, trait: Trait) -> bool:
        return trait in self.model.traits

    @property
    def has_likelihood_tests(self) -> bool:
        """They hold only where the model's own variance does."""
        return self.has(Trait.LIKELIHOOD) and self.variance.is_model_based

    @property
    def is_exact(self) -> bool:
        """Whether the predictors reproduce the outcome, so that nothing can be tested."""
        return False

    @cached_property
    def dispersion(self) -> Dispersion | None:
        """Of counts or proportions, where rows are left to measure it."""
        return None

    @cached_property
    def separating(self) -> list[Term]:
        """The terms that split events from non-events."""
        return []

    @property
    def n_matched(self) -> float | None:
        """In matched sets, the cases that have a control of their own."""
        return None

    @property
    def adj_r_squared(self) -> float:
        return np.nan

    @property
    def residual_variance(self) -> float:
        """On the scale of the linear predictor."""
        return 1

    @property
    def is_ratio(self) -> bool:
        return self.model.effect is not Effect.DIFFERENCE

    @property
    def equations(self) -> Sequence[str | None]:
        """The outcome level of each set of coefficients."""
        return (None,)

    @property
    def n_parameters(self) -> int:
        """All that were estimated, for AIC."""
        return len(self.parameters)

    @property
    def aic(self) -> float:
        return 2 * self.n_parameters - 2 * self.log_likelihood

    @cached_property
    def first_column(self) -> int:
        return int(Trait.OWN_INTERCEPT in self.model.traits)

    @cached_property
    def coefficients(self) -> list[Coefficient]:
        columns = self.design.columns[self.first_column :]
        return [Coefficient(column, level) for level in self.equations for column in columns]

    @cached_property
    def to_coefficients(self) -> Floats:
        """The matrix that gives the user's coefficients from the parameters."""
        one = self.design.basis.to_original[self.first_column :, self.first_column :]
        matrix = np.zeros((len(one) * len(self.equations), len(self.parameters)))
        for start in range(0, len(matrix), len(one) or 1):
            matrix[start : start + len(one), start : start + len(one)] = one
        return matrix

    @cached_property
    def estimate(self) -> Floats:
        return self.to_coefficients @ self.parameters

    @cached_property
    def covariance(self) -> Floats:
        return linalg.sandwich(self.to_coefficients, self.variance.covariance)

    def indices(self, terms: Sequence[Term]) -> list[int]:
        """Where the terms' coefficients stand."""
        width = len(self.design.columns) - self.first_column
        own = [
            index - self.first_column for term in terms for index in self.design.term_columns.get(term, ())
        ]
        return [index + width * equation for equation in range(len(self.equations)) for index in own]

    def contrast_matrix(self, working: Floats, equation: int = 0) -> Floats:
        """Contrasts of parameters, one to a row, from a matrix of working columns by contrasts."""
        used = working[self.first_column :]
        contrasts = np.zeros((working.shape[1], len(self.parameters)))
        contrasts[:, equation * len(used) : (equation + 1) * len(used)] = used.T
        return contrasts

    def contrast(self, contrasts: Floats, confidence: float) -> Inference:
        """Inference on linear combinations of the parameters, one to a row."""
        return self.variance.inference(self.parameters, contrasts, confidence)

    def inference(self, confidence: float) -> Inference:
        return self.contrast(self.to_coefficients, confidence)

    def missing_information(self) -> Floats:
        """For each coefficient, the share of its information that missing values took."""
        return np.zeros(len(self.coefficients))

    def standardised(self) -> Floats:
        """Each coefficient in standard deviations of its column and of the outcome."""
        return np.full(len(self.coefficients), np.nan)

    def test(self, indices: Sequence[int], given: Sequence[int] = ()) -> Test:
        """Whether some coefficients are zero, if the `given` ones are."""
        contrasts = self.to_coefficients[[*given, *indices]]
        if self.design.basis.whitening is not None:
            contrasts = np.linalg.qr(contrasts.T)[0].T  # The same hypotheses, without the near-dependence.
        return self.variance.test(self.parameters, contrasts[len(given) :], contrasts[: len(given)])

    def test_contrasts(self, contrasts: Floats) -> Test:
        """Whether some combinations of the parameters, one to a row, are all zero."""
        return self.variance.test(self.parameters, contrasts, contrasts[:0])

    def likelihood_test(self, gain: float, df: int) -> Test:
        """Against a smaller model. `gain` is twice the log likelihood that this one adds."""
        gain = max(gain, 0)
        return Test(gain, df, float(chi_square_p(gain, df)), None, "likelihood ratio")

    def term_test(self, term: Term) -> Test:
        """The term beside all that do not contain it (type II), so that coding and centring have no say."""
        containing = [other for other in self.design.term_columns if term.is_within(other)]
        return self.test(self.indices([term]), self.indices(containing))

    @cached_property
    def overall_test(self) -> Test | None:
        """Whether the terms together explain anything; None where there are none."""
        slopes = self.indices(list(self.design.term_columns))
        if not slopes:
            return None
        if not self.has_likelihood_tests or not self.design.formula.intercept or self.has(Trait.CLUSTERED):
            return self.test(slopes)
        return self.likelihood_test(2 * (self.log_likelihood - self.null.log_likelihood), len(slopes))

    @cached_property
    def null(self) -> "Fit":
        """The model with no terms. It keeps the offset, the strata and the random effects."""
        return self.refit(with_terms(self.design, ()))

    def refit(self, design: Design) -> "Fit":
        """The same model for other terms or rows, with its own variance. Reports use an Estimator."""
        return self.model.fit(design, self)

    def mean(self, predictor: Floats) -> Floats:
        """The outcome's expected value, from the linear predictor."""
        return np.exp(predictor) if self.is_ratio else predictor

    def statistics(self, confidence: float) -> dict[str, Any]:
        """The `fit` section of the JSON."""
        values: dict[str, Any] = {"log_likelihood": self.log_likelihood, "aic": self.aic}
        if self.has(Trait.WORKING_VARIANCE):  # Its likelihood is only a means to the estimates.
            values = dict.fromkeys(values, np.nan)
        values["se"] = self.variance.method.name
        if test := self.overall_test:
            name = {"F": "f_statistic", "Wald": "wald_statistic"}.get(test.method, "lr_statistic")
            values |= {name: test.statistic, "df_model": test.df, "p_value": test.p_value}
        return values

    def new_row_variance(self, values: Mapping[Variable, Array], rows: Integers) -> Floats:
        """For a measured outcome: the variance of a new observation around its mean. NaN where unknown."""
        return np.full(len(rows), np.nan)

    def level_probabilities(self, x: Floats, offset: Floats | None) -> tuple[Floats, Floats]:
        """For an outcome with levels: levels by rows, and their gradients, levels by parameters by rows."""
        raise NotImplementedError(self.model.name)

    def log_cumulative_hazard(
        self, x: Floats, offset: Floats | None, times: Floats, strata: Integers | None
    ) -> CumulativeHazard:
        """For a survival outcome: for the rows of some working columns, each at its own time."""
        raise NotImplementedError(self.model.name)

    def random_effects(self) -> list[RandomEffect]:
        return []

    def row_values(self) -> dict[str, Floats]:
        """Fitted values, residuals and the like, one for each row."""
        predictor = self.contrast_matrix(np.eye(len(self.design.columns))) @ self.parameters
        return {"linear_predictor": self.design.per_row(lambda block: block.predictor(predictor))}

    def scores(self) -> CodedMatrix:
        """Each row's share of the gradient, times its weight: parameters by rows."""
        raise NotImplementedError(self.model.name)

    def cluster_scores(self) -> tuple[Integers, CodedMatrix] | None:
        """Where the model itself links a cluster's rows: each row's cluster, and parameters by clusters."""
        return None

    def information_roots(self) -> CodedMatrix:
        """Parameters by one or more runs of the rows, whose square is the information."""
        raise NotImplementedError(self.model.name)
