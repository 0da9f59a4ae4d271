"""Standardised risks: the mean predicted risk if every row had one level, with delta-method intervals."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy import special

from covary.analyses.regression.settings import encoded_as, source_of
from covary.formula.design import Block, Design
from covary.formula.layout import fill
from covary.formula.outcome import has_two_values
from covary.models.fit import Fit
from covary.models.model import Trait
from covary.models.pooled import members_of
from covary.numeric import linalg
from covary.numeric.arrays import Floats
from covary.numeric.distributions import critical_value
from covary.numeric.rubin import Pooled

MOST_LEVELS = 20
Limited = tuple[float, float, float]  # an estimate and its limits


class Risk(NamedTuple):
    column: str
    level: str
    reference: str
    risk: Limited
    ratio: Limited | None  # None for the reference level
    difference: Limited | None


def standardised_risks(fit: Fit, confidence: float) -> list[Risk]:
    design = fit.design
    # A mixed model's probabilities are those of a typical cluster, and do not average to a population's.
    if Trait.PROBABILITY not in fit.model.traits or design.formula.random:
        return []
    risks = []
    for name in dict.fromkeys(variable.column for term in design.term_columns for variable in term.variables):
        encoding = source_of(design, name)
        source = encoding.source
        if encoding.is_categorical and len(source.levels) <= MOST_LEVELS:
            levels = dict(zip(source.levels, range(len(source.levels)), strict=True))
            risks += _risks_of(fit, name, levels, encoding.reference or 0, confidence)
        elif not source.has_levels and has_two_values(source):
            levels = {f"{value:g}": value for value in (source.values.min(), source.values.max())}
            risks += _risks_of(fit, name, levels, 0, confidence)
    return risks


def _moments(fit: Fit, name: str, levels: Mapping[str, float]) -> tuple[Floats, Floats]:
    """The risk at each level, and the risks' covariance."""
    design = fit.design
    width = len(design.columns)
    own = [place for place, column in enumerate(design.columns) if name in column.term.columns]
    columns, shifts = [design.columns[place] for place in own], design.basis.shifts[own].tolist()
    # Before any whitening, setting a level changes only the predictor's own columns.
    to_shifted = np.eye(width) if design.basis.whitening is None else design.basis.whitening
    slopes = np.linalg.solve(to_shifted.T, fit.parameters[:width])
    interacts = any(len(column.term.columns) > 1 for column in columns)
    without_own = slopes.copy()
    without_own[own] = 0
    settings = [encoded_as(design, name, np.array([value])) for value in levels.values()]

    def of_block(block: Block) -> tuple[Floats, Floats, Floats, Floats, float]:
        trials = np.ones(block.n_rows) if block.outcome.trials is None else block.outcome.trials
        people, rest = block.weighted(trials), block.predictor(to_shifted.T @ without_own)
        changed = np.empty((len(own), block.n_rows if interacts else 1))
        risks, risk_slopes = np.empty((2, len(levels), block.n_rows))
        own_gradients = np.empty((len(own), len(levels)))
        for place, setting in enumerate(settings):
            values = {v: np.broadcast_to(a, (*a.shape[:-1], block.rows.stop)) for v, a in setting.items()}
            fill(changed, columns, {**design.values, **values}, block.rows if interacts else slice(1), shifts)
            risk = risks[place] = fit.mean(rest + slopes[own] @ changed)
            slope = risk_slopes[place] = risk * (1 - risk) * trials
            own_gradients[:, place] = (
                changed @ block.weighted(slope) if interacts else changed[:, 0] * block.weighted(slope).sum()
            )
        gradients = block.cross(risk_slopes)
        return risks @ people, gradients, own_gradients, linalg.gram(risks, people), float(people.sum())

    sums, gradients, own_gradients, products, n = design.sum(of_block)
    gradients = to_shifted @ gradients
    gradients[own] = own_gradients
    risks, working = sums / n, np.linalg.solve(to_shifted, gradients / n)
    # The sample's own mix of predictors is uncertain too.
    mix = (products / n - np.outer(risks, risks)) / _n_independent(design, n)
    return risks, working.T @ fit.parameter_covariance[:width, :width] @ working + mix


def _risks_of(
    fit: Fit, name: str, levels: Mapping[str, float], reference: int, confidence: float
) -> list[Risk]:
    terms = [term for term in fit.design.term_columns if name in term.columns]
    moments = [_moments(member, name, levels) for member in members_of(fit)]
    df = (
        fit.df_residual if len(moments) > 1 else fit.contrast_df(fit.to_coefficients[fit.places(terms)]).min()
    )
    pooled = Pooled.of([risks for risks, _ in moments], [spread for _, spread in moments], df)
    risks = pooled.estimate

    def limits(value: float, gradient: Floats) -> Floats:
        error = math.sqrt(max(float(gradient @ pooled.total @ gradient), 0))
        margin = float(critical_value(confidence, pooled.df(gradient[None])[0])) * error
        return np.array([value, value - margin, value + margin])

    rows = []
    names, units, base = list(levels), np.eye(len(levels)), risks[reference]
    for level, risk, unit in zip(names, risks, units, strict=True):
        own_risk = special.expit(limits(special.logit(risk), unit / max(risk * (1 - risk), 1e-300)))
        ratio = np.exp(np.minimum(limits(np.log(risk / base), unit / risk - units[reference] / base), 700))
        difference = np.clip(limits(risk - base, unit - units[reference]), -1, 1)
        compared = level != names[reference]
        rows.append(
            Risk(
                name,
                level,
                names[reference],
                tuple(own_risk),
                tuple(ratio) if compared else None,
                tuple(difference) if compared else None,
            )
        )
    return rows


def _n_independent(design: Design, n: float) -> float:
    return min([n, *(int(codes.max()) + 1 for codes in design.groups.values())])
