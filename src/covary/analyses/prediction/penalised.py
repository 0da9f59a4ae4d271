"""Lasso and ridge regression. Their coefficients have no standard errors, so they are no Fit."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import repeat

import numpy as np
from propcache.api import cached_property

from covary.analyses.prediction.cohort import unchecked_design
from covary.analyses.prediction.equation import Equation
from covary.analyses.prediction.limits import require_only
from covary.analyses.prediction.measures import Measures, measured
from covary.analyses.prediction.tuning import N_FOLDS, PenalisedProblem, Tuned, with_plain_columns
from covary.analyses.regression.request import Request
from covary.analyses.regression.validation import Validation, corrected
from covary.data import Dataset
from covary.errors import CovaryError, Remedy
from covary.execute.progress import tracked
from covary.formula.cases import Cases
from covary.formula.conditioning import conditioned
from covary.formula.design import Design
from covary.formula.parse import find_terms
from covary.formula.terms import Term
from covary.method import Method
from covary.models.fit import Model
from covary.models.registry import model_named
from covary.models.traits import Trait
from covary.numeric.arrays import Floats
from covary.numeric.newton import NoOptimumError
from covary.numeric.weights import Weights

N_RESAMPLES, IN_BATCH = 100, 10
MOST_CELLS = 10**9
_SOURCES = {"lasso": "Tibshirani, 1996", "ridge": "Hoerl and Kennard, 1970"}
_ALLOWED = (
    *("strength", "keep", "seed", "validate", "validate_on", "validate_on_reading", "equation", "points"),
    *("predict", "predict_reading", "extrapolate", "save_predictions", "save_calculator"),
)


@dataclass(frozen=True, eq=False)
class Penalised:
    request: Request
    cases: Cases
    model: Model  # without the penalty
    keep: tuple[Term, ...]
    problem: PenalisedProblem
    tuned: Tuned

    @property
    def design(self) -> Design:
        """With every candidate."""
        return self.problem.design

    @property
    def strength(self) -> float:
        return self.request.strength or self.tuned.strength * self.problem.unit

    @property
    def method(self) -> Method:
        folds = None if self.tuned.deviance is None else N_FOLDS
        return Method(self.problem.penalty, _SOURCES[self.problem.penalty], {"folds": folds})

    @cached_property
    def equation(self) -> Equation:
        return self.problem.equation(self.tuned.coefficients, self.request.at)

    @cached_property
    def apparent(self) -> Measures:
        return self._judged(self.equation, self.design)

    def _judged(self, equation: Equation, rows: Design) -> Measures:
        return measured(equation, rows, self.model, self.request.uses.validate_on)

    @cached_property
    def frequencies(self) -> dict[Term, float]:
        """The share of bootstrap samples in which the lasso, at the same strength, keeps each term."""
        problem, tuned = self.problem, self.tuned
        if problem.penalty != "lasso":
            return {}
        rng, chosen = np.random.default_rng([self.request.random_seed, 1]), []
        for _ in tracked(range(N_RESAMPLES // IN_BATCH), "Resampling"):
            weights = np.array([problem.resampled(rng) for _ in range(IN_BATCH)])
            with _converging():
                chosen.append(problem.solver(weights, tuned.coefficients).solve(tuned.strength, 1e-4) != 0)
        each = np.vstack(chosen)
        return {
            term: float(each[:, own].any(axis=1).mean()) for term, own in self.design.term_columns.items()
        }

    @cached_property
    def validation(self) -> Validation | None:
        """Copies of a patient stay in one fold, or they would vouch for each other."""
        request, problem, design = self.request, self.problem, self.design
        if request.validate is None:
            return None
        rng = np.random.default_rng([request.random_seed, 2])

        def resampled() -> tuple[Measures, Measures]:
            weights = problem.resampled(rng)
            tuned = _tuned(problem, weights, request.strength, rng)
            equation = problem.equation(tuned.coefficients, request.at, weights)
            counts = np.bincount(problem.rows, weights, design.n_rows).astype(float)
            resample = replace(design, weights=Weights(counts)).take(np.flatnonzero(counts))
            return self._judged(equation, resample), self._judged(equation, design)

        found = corrected(self.apparent, repeat(resampled), request.validate)
        return Validation(*found, next(iter(design.groups), None), None if request.strength else "tuning")


def penalised(dataset: Dataset, request: Request) -> Penalised:
    assert request.penalty is not None
    require_only(request, "penalty", _ALLOWED, "A penalised model does not go with this option.")
    if request.strength is not None and not 1e-12 <= request.strength <= 1e12:
        raise CovaryError(
            f"A strength of {request.strength:g} is not from 1e-12 to 1e12.",
            Remedy("To have it cross-validated, leave out", "strength", removes=True),
        )
    cases, model, design = unchecked_design(dataset, request, "penalty")
    if model.name not in ("linear", "logistic", "poisson", "count", "cox"):
        raise CovaryError(
            f"A penalty applies to linear, logistic, Poisson and Cox regression, not to {model.title}.",
            Remedy("Leave out", "model", removes=True),
        )
    model = model_named("poisson") if model.name == "count" else model
    keep = tuple(find_terms(request.keep, design.formula, dataset, "--keep"))
    _require_candidates(design, model, keep)
    problem = PenalisedProblem.of(design, request.penalty, keep)
    if request.strength is None and problem.n_patients < N_FOLDS:
        raise CovaryError(
            f"Cross-validation needs at least {N_FOLDS} patients or clusters.", Remedy("Give", "strength")
        )
    rng = np.random.default_rng(request.random_seed)
    tuned = _tuned(problem, np.ones(len(problem.rows)), request.strength, rng)
    return Penalised(request, cases, model, keep, problem, tuned)


def _require_candidates(design: Design, model: Model, keep: tuple[Term, ...]) -> None:
    leave_out = Remedy("Or leave out", "penalty", removes=True)
    if not design.formula.intercept:
        raise CovaryError("A penalised model needs an intercept. Leave out the - 1.", leave_out)
    if set(design.formula.terms) <= set(keep):
        raise CovaryError("No term is left to penalise. Add some to the formula.", leave_out)
    if design.n * len(design.columns) > MOST_CELLS:
        raise CovaryError(f"A penalty takes up to {MOST_CELLS:,} values of predictors. Use fewer.", leave_out)
    if design.outcome.event is not None and design.weights.total(design.outcome.values) < 2:
        raise CovaryError("Fewer than two patients had the event, too few for a model.")
    if keep:
        kept = with_plain_columns(design, [column for column in design.columns if column.term in keep])
        if len(kept.columns) >= design.n or model.fit(conditioned(kept), None).has(Trait.PENALISED):
            raise CovaryError(
                "The kept terms alone predict some outcomes perfectly, so they need the penalty too.",
                Remedy("Name fewer with", "keep"),
            )


def _tuned(
    problem: PenalisedProblem, weights: Floats, strength: float | None, rng: np.random.Generator
) -> Tuned:
    with _converging():
        if strength:
            return problem.tuned(weights, None, strength / problem.unit)
        return problem.tuned(weights, problem.folds(weights, rng))


@contextmanager
def _converging() -> Iterator[None]:
    try:
        with np.errstate(over="ignore", invalid="ignore"):  # A step that overflows is rejected by its value.
            yield
    except (NoOptimumError, np.linalg.LinAlgError):
        raise CovaryError(
            "The penalised fit did not settle. Check for extreme values.",
            Remedy("Or give a greater", "strength"),
        ) from None
