"""Coefficients and term tests as rows, adjusted and crude."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from covary.analyses.regression.collapsing import Tables
from covary.analyses.regression.estimator import Estimator
from covary.analyses.regression.grid import MOST_LEVELS
from covary.checks.collinearity import variance_inflation
from covary.errors import CovaryError, StreamError
from covary.execute.progress import tracked
from covary.formula.build import with_terms
from covary.formula.design import Design
from covary.formula.terms import Term
from covary.method import Method
from covary.models.fit import Coefficient, Fit
from covary.models.inference import Inference, Test

MOVED = 0.1


class TermEstimate(NamedTuple):
    estimate: float
    std_error: float
    statistic: float
    df: float
    p_value: float
    low: float
    high: float


class TermTest(NamedTuple):
    term: Term
    test: Test
    vif: float


Estimates = dict[Coefficient, TermEstimate]


class Recipe(NamedTuple):
    """How a fit was made. Under imputation, each of those that were pooled."""

    model: Method
    errors: Method


class Crude(NamedTuple):
    estimates: Estimates
    recipes: dict[Term, Recipe]


def recipe_of(fit: Fit) -> Recipe:
    return Recipe(fit.members[0].method, fit.members[0].variance.method)


def as_estimates(inference: Inference) -> list[TermEstimate]:
    return [TermEstimate(*row) for row in np.array(inference).T.tolist()]


def estimates_of(fit: Fit, confidence: float, without: Collection[Term] = ()) -> Estimates:
    if without and not fit.is_exact:
        wanted = {key: index for index, key in enumerate(fit.coefficients) if key.column.term not in without}
        found = fit.contrast(fit.to_coefficients[list(wanted.values())], confidence)
        return dict(zip(wanted, as_estimates(found), strict=True))
    return dict(zip(fit.coefficients, as_estimates(fit.inference(confidence)), strict=True))


def term_tests(fit: Fit, without: Collection[Term] = ()) -> list[TermTest]:
    inflation = variance_inflation(fit)
    return [
        TermTest(term, fit.term_test(term), vif) for term, vif in inflation.items() if term not in without
    ]


def crude_estimates(
    fit: Fit, estimator: Estimator, tables: Tables, confidence: float, without: Collection[Term] = ()
) -> Crude:
    """Each term with no other predictor, on the same rows.

    Predictors that interact stay together: alone, a main effect would be another estimand than the model's.
    """
    terms = fit.design.formula.terms
    estimates: Estimates = {}
    recipes: dict[Term, Recipe] = {}
    for columns in tracked(interacting(fit.design), "Crude estimates"):
        needed = [term for term in terms if term.columns <= columns]
        if all(term in without for term in needed):
            continue
        try:
            alone = fit
            if len(needed) < len(terms):
                alone = estimator.fit(_alone(fit.design, needed), fit, tables)
        except StreamError:
            raise
        except CovaryError:
            continue  # The report names the terms that have no crude estimate.
        found = estimates_of(alone, confidence)
        estimates |= {key: value for key, value in found.items() if key.column.parts}
        recipes |= {term: recipe_of(alone) for term in needed}
    return Crude({key: estimates[key] for key in fit.coefficients if key in estimates}, recipes)


def interacting(design: Design) -> list[set[str]]:
    """The predictors, in sets that no term spans."""
    sets: list[set[str]] = []
    for term in design.term_columns:
        joined = term.columns.union(*(one for one in sets if one & term.columns))
        sets = [*(one for one in sets if not one & joined), joined]
    return sets


def _alone(design: Design, terms: list[Term]) -> Design:
    """Where a factor's levels stand in for the intercept, other terms need one in its place."""
    if not design.formula.intercept:
        constant = next(
            (c.term for c in design.columns if all(p.code is not None and not p.contrast for p in c.parts)),
            None,
        )
        if constant is not None and constant not in terms:
            design = replace(design, formula=replace(design.formula, intercept=True))
    return with_terms(design, terms)


def stands_alone(design: Design, term: Term) -> bool:
    """Whether the term's coefficients can be read by themselves: no other term uses its column."""
    if len(term.variables) != 1 or design.encodings[term.variables[0]].is_spline:
        return False
    return design.formula.uses[term.variables[0].column] == 1


def wide_terms(design: Design, asked_for: Collection[str | None]) -> tuple[Term, ...]:
    """Factors such as the site, whose many levels are only adjusted for. None if they are all there is."""
    wide = tuple(
        term
        for term, indices in design.term_columns.items()
        if len(indices) >= MOST_LEVELS and stands_alone(design, term) and term.columns.isdisjoint(asked_for)
    )
    return wide if len(wide) < len(design.term_columns) else ()


def moved_by_adjustment(design: Design, adjusted: Estimates, crude: Estimates) -> list[Coefficient]:
    """Judged on the coefficient, since the change in a ratio depends on the predictor's unit.

    A tenth of an estimate near zero is noise, so the move must also be a tenth of its standard error.
    """
    return [
        key
        for key, before in crude.items()
        if stands_alone(design, key.column.term)
        and abs(adjusted[key].estimate - before.estimate)
        > max(MOVED * abs(before.estimate), MOVED * before.std_error)
    ]
