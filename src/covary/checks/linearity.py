"""Would a curve fit better than a straight line?

Squares and cubes are offered to the model: of its linear predictor (Ramsey's RESET), and of each numeric
predictor, since a curve in a weak predictor hardly shows in the whole.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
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
from covary.numeric.arrays import Floats
from covary.numeric.rows import sample_places

# The root mean square of the missed curve: in residual SDs for a linear model, else on the link's scale.
NOTICEABLE, SERIOUS = 0.07, 0.1
STANDARDISING_ROWS = 4_096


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
    if not design.term_columns or (fit.is_exact):
        return Linearity("linearity", "not-applicable")
    (overall, size), *singles = _curve_tests(fit, variables)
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


def _curve_tests(fit: RowwiseFit, variables: list[Variable]) -> list[tuple[Test | None, float]]:
    """For the linear predictor and each variable, the score test of its square and cube, and the size of
    the curve.
    """
    design, n_sources = fit.design, 1 + len(variables)

    def sources_in(of: Design, rows: slice, combined: Floats) -> Iterator[Floats]:
        return chain([combined], (of.values[variable][rows] for variable in variables))

    some = design.sample.take(sample_places(design.sample.n_rows, STANDARDISING_ROWS))
    glance = np.array(list(sources_in(some, slice(None), some.block(slice(None)).combined(fit.slopes))))
    standards = list(zip(glance.mean(axis=1), glance.std(axis=1), strict=True))

    def of_block(block: Block) -> tuple[Any, ...]:
        combined = block.combined(fit.slopes)
        predictor = combined if block.offset is None else combined + block.offset
        score, information = map(block.weighted, fit.score_and_information(predictor, block.outcome))
        informed = np.empty((n_sources, 2, block.n_rows))
        scores, own = np.empty((n_sources, 2)), np.empty((n_sources, 2, 2))
        square, cube = powers = np.empty((2, block.n_rows))  # One source at a time stays in the cache.
        for place, source in enumerate(sources_in(design, block.rows, combined)):
            centre, spread = standards[place]
            z = np.subtract(source, centre, out=cube)
            z *= 1 / (spread or 1)
            cube *= np.multiply(z, z, out=square)
            np.multiply(powers, information, out=informed[place])
            scores[place], own[place] = np.dot(powers, score), np.dot(informed[place], powers.T)
        shared = block.columns.cross(informed.reshape(-1, block.n_rows)).T.reshape(n_sources, 2, -1)
        return scores, shared, own, block.columns.cross(score), information.sum()

    scores, shared, own, slack, information = shared_sum(design, of_block)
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
