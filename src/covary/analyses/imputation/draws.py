"""One column's imputation model, and the donors that it draws for the missing rows."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from covary.data import Column, Kind
from covary.errors import CovaryError
from covary.formula.conditioning import conditioned
from covary.formula.design import Basis, Design
from covary.formula.encoding import Encoding
from covary.formula.layout import MatrixColumn, Part
from covary.formula.outcome import MAX_OUTCOME_LEVELS, Outcome, OutcomeKind, has_two_values
from covary.formula.terms import INTERCEPT, Formula, Term, Variable
from covary.models.fit import Fit
from covary.models.linear import LinearFit
from covary.models.model import Model
from covary.models.registry import model_named
from covary.numeric import linalg
from covary.numeric.arrays import Array, Floats, Integers

DONORS = 10
_FEATURES = Variable("the other variables")


@dataclass(frozen=True, eq=False)
class Imputer:
    name: str
    model: Model
    observed: Integers
    missing: Integers
    predictors: list[int]  # rows of the feature matrix
    design: Design  # of the observed rows, then any made-up ones
    made_up: Floats  # those rows' predictors
    distinct_donors: Integers  # a row for each observed value or level, in rising order
    midpoints: Floats  # between those values

    @classmethod
    def of(cls, column: Column, matrix: Floats, own: int, predictors: list[int]) -> Self:
        observed, missing = np.flatnonzero(~column.missing), np.flatnonzero(column.missing)
        known = column.take(observed)
        made_up, weights = np.zeros((len(predictors), 0)), None
        values: Array = matrix[own, observed]
        model = model_named("linear")
        if known.has_levels or has_two_values(known):
            known = known.as_categorical()
            model = _model_for_levels(known)
            made_up, extra, weight = _made_up_rows(len(predictors), len(known.levels))
            values = np.append(known.values, extra).astype(
                float if model.outcome is OutcomeKind.BINARY else np.intp
            )
            weights = np.append(np.ones(len(observed)), np.full(len(extra), weight))
        distinct, first = np.unique(values[: len(observed)], return_index=True)
        if len(observed) < len(predictors) + 3:
            raise CovaryError(
                f"'{column.name}' has only {len(observed):,} values, too few to impute it from the other "
                "variables. Leave it out, or use fewer predictors."
            )
        term, target = Term((_FEATURES,)), Variable(column.name)
        pieces = (MatrixColumn(term, (Part(_FEATURES, piece=piece),)) for piece in range(len(predictors)))
        design = Design(
            Formula((target,), "plain", (term,)),
            Outcome(
                model.outcome, values, Encoding(target, known, reference=0 if known.has_levels else None)
            ),
            {},
            {_FEATURES: np.hstack([matrix[predictors][:, observed], made_up])},
            (MatrixColumn(INTERCEPT, ()), *pieces),
            Basis(np.zeros(0), np.zeros(0)),
            weights,
        )
        return cls(
            column.name,
            model,
            observed,
            missing,
            predictors,
            conditioned(design),
            made_up,
            observed[first],
            (distinct[1:] + distinct[:-1]) / 2,
        )

    def fit(self, matrix: Floats, previous: Fit | None) -> Fit:
        known = np.empty_like(self.design.values[_FEATURES])
        for row, feature in zip(known, self.predictors, strict=True):
            matrix[feature].take(self.observed, out=row[: len(self.observed)], mode="clip")
        known[:, len(self.observed) :] = self.made_up
        design = replace(self.design, values={_FEATURES: known})
        try:
            return self.model.fit(design, previous)
        except CovaryError:
            # This round's imputed values may have made two predictors equal.
            return self.model.fit(conditioned(design), None)

    def donors(self, fit: Fit, matrix: Floats, rng: np.random.Generator) -> Integers:
        """For each missing row, an observed one whose value it takes."""
        x = fit.design.encoded(
            {_FEATURES: matrix.take(self.missing, axis=1)[self.predictors]}, slice(None), len(self.missing)
        )
        factor = linalg.cholesky(fit.parameter_covariance)
        noise = 0 if factor is None else factor @ rng.standard_normal(len(factor))
        if isinstance(fit, LinearFit):
            drawn = fit.parameters + noise * np.sqrt(fit.df_residual / rng.chisquare(fit.df_residual))
            known = fit.design.per_row(lambda block: block.combined(fit.parameters))
            wanted, values = drawn @ x, fit.design.outcome.values
            matches = _matches(known, wanted, rng)
            # Where missing rows outnumber observed ones the nearest donor is far off, and its own value would
            # pull towards the middle. So its value moves by the gap, to the nearest one that was observed.
            moved = values[matches] + wanted - known[matches]
            return self.distinct_donors[np.searchsorted(self.midpoints, moved)]
        chances = np.maximum(_chances(replace(fit, parameters=fit.parameters + noise), x), 0).cumsum(axis=0)
        levels: Integers = (chances[:-1] < rng.random(len(self.missing)) * chances[-1]).sum(axis=0)
        return self.distinct_donors[levels]


def _model_for_levels(column: Column) -> Model:
    if len(column.levels) > MAX_OUTCOME_LEVELS:
        raise CovaryError(
            f"'{column.name}' has over {MAX_OUTCOME_LEVELS} levels, too many to impute. Merge levels."
        )
    return model_named(
        "logistic" if len(column.levels) == 2 else "ordinal" if column.kind is Kind.ORDINAL else "multinomial"
    )


def _made_up_rows(n_predictors: int, n_levels: int) -> tuple[Floats, Integers, float]:
    """White, Daniel and Royston's cure for separation: light rows of every level around each mean."""
    around = np.hstack([np.eye(n_predictors), -np.eye(n_predictors)])
    levels = np.repeat(np.arange(n_levels), around.shape[1])
    return np.tile(around, n_levels), levels, (n_predictors + 1) / max(len(levels), 1)


def _chances(fit: Fit, x: Floats) -> Floats:
    if fit.design.outcome.kind is not OutcomeKind.BINARY:
        return fit.level_probabilities(x, None)[0]
    risk = fit.mean(fit.parameters @ x)
    return np.array([1 - risk, risk])


def _matches(known: Floats, wanted: Floats, rng: np.random.Generator) -> Integers:
    """Predictive mean matching: the place of one of the nearest known predictions, at random."""
    # The donors are a bootstrap sample, so that the imputations differ as much as other samples would.
    order = np.argsort(known).repeat(
        np.bincount(rng.integers(len(known), size=len(known)), minlength=len(known))
    )
    ordered = known[order].round(10)
    size = min(DONORS, len(known))
    first = np.searchsorted((ordered[size:] + ordered[:-size]) / 2, wanted)
    chosen = first + rng.integers(size, size=len(wanted))
    # Rows with equal predictions are all equally near, so those at the window's edge must not stand for all.
    is_new = np.append(True, ordered[1:] != ordered[:-1])
    if not is_new.all():
        starts, run = np.flatnonzero(np.append(is_new, True)), np.cumsum(is_new)[chosen] - 1
        chosen = rng.integers(starts[run], starts[run + 1])
    matches: Integers = order[chosen]
    return matches
