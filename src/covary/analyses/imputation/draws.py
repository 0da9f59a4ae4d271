"""One column's imputation model, and the donors that it draws for the missing rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from covary.analyses.imputation.features import Features
from covary.analyses.imputation.regressor import Regressor, drawn
from covary.data import Column, Kind
from covary.errors import CovaryError
from covary.formula.encoding import Encoding
from covary.formula.outcome import MAX_OUTCOME_LEVELS, Outcome, OutcomeKind, has_two_values
from covary.formula.terms import Variable
from covary.models.fit import Fit
from covary.models.levels import LevelsFit
from covary.models.linear import LinearFit
from covary.models.model import Model
from covary.models.registry import model_named
from covary.numeric.arrays import Array, Floats, Integers

DONORS = 10
BLUR = 0.5


@dataclass(frozen=True, eq=False)
class Imputer:
    name: str
    missing: Integers
    values: Array  # as its model takes them; those of the missing rows mean nothing
    regressor: Regressor
    distinct_donors: Integers  # a row for each observed value or level, in rising order
    midpoints: Floats  # between those values

    @classmethod
    def of(cls, column: Column, features: Features, predictors: list[int], on_all_rows: bool) -> Self:
        """A model that leaves out the outcome needs all rows, as the outcome may decide which are seen."""
        observed = np.flatnonzero(~column.missing)
        known, model = column.take(observed), model_named("linear")
        values: Array = features.matrix[features.rows_of[column.name][0]]
        if known.has_levels or has_two_values(known):
            known = column.as_categorical()
            model = _model_for_levels(known)
            values = np.maximum(known.values, 0).astype(
                float if model.outcome is OutcomeKind.BINARY else np.intp
            )
        encoding = Encoding(Variable(column.name), known, reference=0 if known.has_levels else None)
        rows = np.arange(len(values)) if on_all_rows else observed
        regressor = Regressor.of(
            model, Outcome(model.outcome, values[rows], encoding), features.matrix, rows, predictors
        )
        distinct, first = np.unique(values[observed], return_index=True)
        return cls(
            column.name,
            np.flatnonzero(column.missing),
            values,
            regressor,
            observed[first],
            (distinct[1:] + distinct[:-1]) / 2,
        )

    def completed(self, donors: Integers) -> Array:
        values = self.values.copy()
        values[self.missing] = values[donors]
        return values

    def donors(self, fit: Fit, matrix: Floats, count: int, rng: np.random.Generator) -> Integers:
        """For each missing row, `count` observed ones whose value it might take: draws by rows."""
        x, draw = self.regressor.working(fit, matrix.take(self.missing, axis=1)), drawn(fit, rng)
        if not isinstance(fit, LinearFit):
            chances = np.maximum(chances_of(draw, x), 0).cumsum(axis=0)[:, None]
            levels: Integers = (chances[:-1] < rng.random((count, len(self.missing))) * chances[-1]).sum(
                axis=0
            )
            return self.distinct_donors[levels]
        known = fit.design.per_row(lambda block: block.combined(fit.parameters))
        wanted = np.tile(draw.parameters @ x, count)
        residuals = fit.design.outcome.values - known
        if count > 1:
            # Candidates must span all that is plausible. Imputed rows are donors too, and without fresh
            # noise their rarer residuals would die out.
            noise = BLUR * fit.sigma * rng.standard_normal(len(wanted))
            moved = wanted + (rng.choice(residuals, len(wanted)) + noise) / np.hypot(1, BLUR)
        else:
            # Where missing rows outnumber observed ones the nearest donor is far off, and its own value would
            # pull towards the middle. So its value moves by the gap, to the nearest one that was observed.
            moved = wanted + residuals[_matches(known, wanted, rng)]
        nearest: Integers = np.searchsorted(self.midpoints, moved).reshape(count, -1)
        return self.distinct_donors[nearest]


def _model_for_levels(column: Column) -> Model:
    if len(column.levels) > MAX_OUTCOME_LEVELS:
        raise CovaryError(
            f"'{column.name}' has over {MAX_OUTCOME_LEVELS} levels, too many to impute. Merge levels."
        )
    return model_named(
        "logistic" if len(column.levels) == 2 else "ordinal" if column.kind is Kind.ORDINAL else "multinomial"
    )


def chances_of(fit: Fit, x: Floats) -> Floats:
    """Levels by rows."""
    if isinstance(fit, LevelsFit):
        return fit.probabilities(x)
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
