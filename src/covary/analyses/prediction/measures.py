"""How well an equation predicts some rows, which need not be its own."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import special

from covary.analyses.prediction.equation import Equation
from covary.analyses.prediction.status import Status, StatusFigure
from covary.analyses.regression.sampling import is_case_control
from covary.data import Column, Kind
from covary.errors import CovaryError
from covary.formula.build import with_terms
from covary.formula.design import Design
from covary.formula.encoding import learn
from covary.formula.outcome import OutcomeKind
from covary.formula.terms import Step, Term, Variable
from covary.models.fit import Model
from covary.models.registry import model_named
from covary.numeric.arrays import Floats
from covary.numeric.newton import Derivatives, NoOptimumError, maximise

SCORE = "the linear predictor"
EXTREME = 1e-15  # how near a risk may come to 0 or 1
_PLAIN = {
    OutcomeKind.CONTINUOUS: "linear",
    OutcomeKind.BINARY: "logistic",
    OutcomeKind.COUNT: "count",
    OutcomeKind.SURVIVAL: "cox",
}


class MeasureKey(NamedTuple):
    measure: str
    time: float | None = None


Measures = dict[MeasureKey, float]


def mean_of(each: Sequence[Measures]) -> Measures:
    return {key: float(np.mean([one[key] for one in each])) for key in each[0]}


def measured(equation: Equation, rows: Design, model: Model, in_the_large: bool) -> Measures:
    """`model` finds the slope. `in_the_large` gives all that an external validation does, in its way."""
    score = equation.score(rows.values, rows.n_rows)
    predictor = score if rows.offset is None else score + rows.offset
    found = {key: figure.value for key, figure in figures(equation, rows, predictor, in_the_large, False)}
    if equation.link == "survival":
        from covary.models.cox import concordance

        found = {MeasureKey("concordance"): concordance(rows, predictor)} | found
    if in_the_large:
        model, (rows, score) = plain_model(rows), calibration_line(equation, rows, predictor)
    return found | {MeasureKey("calibration_slope"): slope(model, rows, score)}


def plain_model(rows: Design) -> Model:
    return model_named(_PLAIN[rows.outcome.kind])


def calibration_line(equation: Equation, rows: Design, predictor: Floats) -> tuple[Design, Floats]:
    """The rows and the score whose slope is wanted: log odds for a risk, and otherwise beside the offset."""
    if rows.outcome.kind is OutcomeKind.BINARY:
        return replace(rows, offset=None), log_odds(equation.predicted(predictor))
    return rows, predictor if rows.offset is None else equation.score(rows.values, rows.n_rows)


def figures(
    equation: Equation, rows: Design, predictor: Floats, in_the_large: bool, with_errors: bool = True
) -> Iterator[tuple[MeasureKey, StatusFigure]]:
    """The measures that need no model of their own."""
    for time in equation.times:
        status, predicted = Status.of(rows, time), equation.predicted(predictor, time)
        if not equation.gives_risks:
            yield MeasureKey("r_squared"), _r_squared(equation, rows, status, predicted)
        elif not 0 < status.weights @ status.events < status.weights.sum() * (1 - 1e-12):
            raise CovaryError("These rows have only one outcome.")
        else:
            area = status.auc(predicted) if with_errors else StatusFigure(status.area(predicted), np.empty(0))
            yield MeasureKey("auc", time), area
            if not is_case_control(rows):
                yield MeasureKey("brier", time), status.brier(predicted)
        if not in_the_large:
            continue
        if equation.link == "identity":
            mean_square, influences = status.mean((status.events - predicted) ** 2)
            yield MeasureKey("rmse"), StatusFigure(mean_square**0.5, influences / (2 * mean_square**0.5 or 1))
            yield MeasureKey("calibration_intercept"), status.mean(status.events - predicted)
            continue
        ratio = _ratio(
            status.mean(status.events), Status(predicted, status.people, status.people).mean(predicted)
        )
        yield MeasureKey("observed_expected", time), ratio
        if equation.gives_risks:
            yield MeasureKey("calibration_intercept", time), _intercept(status, predicted, time is not None)
        else:
            yield (
                MeasureKey("calibration_intercept"),
                StatusFigure(np.log(ratio.value), ratio.influences / ratio.value),
            )


def _ratio(top: StatusFigure, bottom: StatusFigure) -> StatusFigure:
    value = top.value / bottom.value if bottom.value else np.nan
    return StatusFigure(value, (top.influences - value * bottom.influences) / (bottom.value or 1))


def _r_squared(equation: Equation, rows: Design, status: Status, predicted: Floats) -> StatusFigure:
    y = rows.outcome.values
    response = y if rows.offset is None or equation.link == "log" else y - rows.offset
    unexplained = _ratio(
        status.mean((y - predicted) ** 2), status.mean((response - rows.weights.mean(response)) ** 2)
    )
    return StatusFigure(1 - unexplained.value, -unexplained.influences)


def log_odds(risks: Floats) -> Floats:
    return np.asarray(special.logit(np.clip(risks, EXTREME, 1 - EXTREME)))


def _intercept(status: Status, risks: Floats, is_hazard: bool) -> StatusFigure:
    """Of a binomial regression whose offset is the log odds or, for survival, the log cumulative hazard."""
    y, hazards = status.events, -np.log1p(-np.clip(risks, EXTREME, 1 - EXTREME))

    def of_rows(shift: float) -> tuple[Floats, Floats, Floats]:
        """Each row's log likelihood, score and information."""
        if not is_hazard:
            shifted = log_odds(risks) + shift
            mean = special.expit(shifted)
            return y * shifted - np.logaddexp(0, shifted), y - mean, mean * (1 - mean)
        hazard = hazards * np.exp(shift)
        mean = -np.expm1(-hazard)
        pull, spared = y * hazard * np.exp(-hazard) / mean, (1 - y) * hazard
        return y * np.log(mean) - spared, pull - spared, pull * (hazard / mean - 1) + spared

    def derivatives(shift: Floats) -> Derivatives:
        value, score, information = np.array(of_rows(shift[0])) @ status.weights
        return value, np.array([score]), np.array([[information]])

    try:
        optimum = maximise(derivatives, np.zeros(1), np.ones(1))
    except NoOptimumError:
        return StatusFigure(np.nan, np.full(len(y), np.nan))
    shift = float(optimum.parameters[0])
    return StatusFigure(shift, status.influences(of_rows(shift)[1]) * optimum.covariance[0, 0])


def varies(score: Floats) -> bool:
    return bool(np.ptp(score) >= 1e-12 * (1 + np.abs(score).max()))


def slope(model: Model, rows: Design, score: Floats) -> float:
    """The coefficient of a linear predictor, as the only predictor of these rows."""
    if varies(score):
        with suppress(CovaryError):  # One that foretells every outcome has no finite slope.
            return float(model.fit(on_score(rows, score), None).estimate[-1])
    return np.nan


def on_score(rows: Design, score: Floats, *steps: Step) -> Design:
    variable = Variable(SCORE, steps)
    encoding, values = learn(
        variable, Column(SCORE, Kind.NUMERIC, score), rows.weights.values, np.arange(rows.n_rows)
    )
    rows = replace(
        rows,
        formula=replace(rows.formula, intercept=True),
        values={**rows.values, variable: values},
        encodings={**rows.encodings, variable: encoding},
    )
    return with_terms(rows, [Term((variable,))])
