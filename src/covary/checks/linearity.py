"""Would a curve fit better than a straight line?

Squares and cubes are offered to the model: of its linear predictor (Ramsey's RESET), and of each numeric
predictor, since a curve in a weak predictor hardly shows in the whole.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from covary.checks.added_columns import departure
from covary.checks.finding import Finding, Status, Subject, judged, worst
from covary.formula.design import Block, Design
from covary.formula.sharing import shared_sum
from covary.formula.terms import Variable
from covary.models.inference import Test, wald_test
from covary.models.rowwise import RowwiseFit
from covary.models.traits import Trait
from covary.numeric import linalg
from covary.numeric.arrays import Floats
from covary.numeric.rows import sampled

# The root mean square of the missed curve: in residual SDs for a linear model, else on the link's scale.
NOTICEABLE, SERIOUS = 0.07, 0.1


@dataclass(frozen=True, eq=False)
class Linearity(Finding):
    is_f_test: bool = False
    curved: tuple[tuple[Variable, float], ...] = ()  # each with its p-value
    is_reset: bool = True  # or else the test is that of the most curved predictor


def straight_variables(design: Design) -> list[Variable]:
    """The numeric predictors that enter as one straight line and have values enough to bend."""
    main = [term.variables[0] for term in design.term_columns if len(term.variables) == 1]
    columns = [variable.column for variable in main]
    return [
        variable
        for variable in main
        if columns.count(variable.column) == 1
        and not (design.encodings[variable].is_categorical or design.encodings[variable].is_spline)
        and _can_bend(design.values[variable])
    ]


def _can_bend(values: Floats) -> bool:
    return len(np.unique(values[:16])) > 2 or bool(((values > values.min()) & (values < values.max())).any())


def check(subject: Subject[RowwiseFit]) -> Finding:
    fit = subject.fit
    design, variables = fit.design, straight_variables(fit.design)
    predictor = fit.rows.predictor if design.offset is None else fit.rows.predictor - design.offset
    if not design.term_columns or (fit.is_exact):
        return Linearity("linearity", "not-applicable")
    (overall, size), *singles = _curve_tests(fit, [predictor, *(design.values[v] for v in variables)])
    if overall is None:
        return Linearity("linearity", "not-applicable")
    # Bonferroni's correction keeps false alarms at the stated rate over all the tests.
    n_tests = 1 + len(variables) if len(design.columns) > 2 else 1

    def verdict(test: Test | None, size: float) -> Status:
        return judged(test.p_value * n_tests, size, NOTICEABLE, SERIOUS) if test else "pass"

    curved = tuple(
        (variable, test.p_value)
        for variable, (test, size) in zip(variables, singles, strict=True)
        if test and verdict(test, size) != "pass"
    )
    status = worst(verdict(overall, size), *(verdict(*single) for single in singles))
    return Linearity(
        "linearity",
        status,
        overall.statistic,
        overall.df,
        overall.p_value,
        None,
        overall.method == "F",
        curved,
    )


def _curve_tests(fit: RowwiseFit, sources: list[Floats]) -> list[tuple[Test | None, float]]:
    """For each source, the score test of its square and cube, and the size of the curve."""
    design, rows = fit.design, fit.rows
    standardisers = [_standardiser(source) for source in sources]

    def of_block(block: Block) -> tuple[Any, ...]:
        score, information = block.weighted(rows.score[block.rows]), rows.information[block.rows]
        informed = np.empty((len(sources), 2, block.n_rows))
        scores, own = np.empty((len(sources), 2)), np.empty((len(sources), 2, 2))
        powers = np.empty((2, block.n_rows))  # One source at a time stays in the cache.
        for place, (source, standardised) in enumerate(zip(sources, standardisers, strict=True)):
            z = standardised(source[block.rows])
            np.multiply(np.multiply(z, z, out=powers[0]), z, out=powers[1])
            np.multiply(powers, information, out=informed[place])
            scores[place] = linalg.inner(powers, score)
            own[place] = np.dot(block.weighted(informed[place]), powers.T)
        shared = block.cross(informed.reshape(-1, block.n_rows)).T
        return scores, shared, own, block.columns.cross(score), block.weighted(information).sum()

    scores, shared, own, slack, information = shared_sum(design, of_block)
    shared = shared.reshape(len(sources), 2, -1)
    left = own - shared @ fit.inverse_information @ shared.transpose(0, 2, 1)
    # A penalised or rounded fit leaves a little score in the model's own columns.
    scores = scores - shared @ (fit.inverse_information @ slack)
    scale = fit.residual_variance**0.5
    results: list[tuple[Test | None, float]] = []
    for score, variance, whole in zip(scores, left, own, strict=True):
        chi_square, df, size = departure(score, variance, whole, information * scale**2)
        df_residual = fit.df_residual - df if fit.has(Trait.LEAST_SQUARES) else np.inf
        if not df or df_residual < 1:
            results.append((None, 0))
            continue
        if fit.has(Trait.LEAST_SQUARES):  # The residual variance is that of the curved model.
            chi_square *= df_residual / max(fit.df_residual - chi_square, 1e-12)
        results.append((wald_test(chi_square, df, df_residual), size))
    return results


def _standardiser(values: Floats) -> Callable[[Floats], Floats]:
    some = sampled(values)
    some = some[:: max(1, len(some) // 4096)]
    centre, spread = some.mean(), some.std() or 1
    return lambda part: (part - centre) * (1 / spread)
