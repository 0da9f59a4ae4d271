"""Generalised linear models: a family gives each row's derivatives, and one loop fits them all."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from covary.formula.design import Block, Design
from covary.formula.outcome import Outcome
from covary.models.fit import Fit
from covary.models.likelihood import maximise_over_blocks, warm_start
from covary.models.rowwise import RowwiseFit
from covary.numeric.arrays import Floats
from covary.numeric.newton import Derivatives, NoOptimumError, Optimum


@dataclass(frozen=True)
class Family:
    # From each row's linear predictor: its log likelihood up to a constant, its score and its information.
    derivatives: Callable[[Floats, Outcome], tuple[Floats, Floats, Floats]]
    # The part of the log likelihood that no parameter changes.
    constant: Callable[[Design], float]
    # The intercept, or nearly, of a model with no terms.
    intercept: Callable[[Design], float]


@dataclass(frozen=True, eq=False, kw_only=True)
class GlmFit(RowwiseFit):
    family: Family

    def score_and_information(self, predictor: Floats, outcome: Outcome) -> tuple[Floats, Floats]:
        return self.family.derivatives(predictor, outcome)[1:]


def maximise_glm(design: Design, family: Family, related: Fit | None = None) -> Optimum:
    """Raises NoOptimumError where there is none."""

    def derivatives(block: Block, parameters: Floats) -> Derivatives:
        values, scores, information = family.derivatives(block.predictor(parameters), block.outcome)
        return float(block.weighted(values).sum()), block.x @ block.weighted(scores), block.gram(information)

    def starting_at(start: Floats, is_warm: bool) -> Optimum:
        found = maximise_over_blocks(design, derivatives, start, design.basis.scales, is_warm)
        return Optimum(found.parameters, found.value + family.constant(design), found.covariance)

    if (warm := warm_start(design, related)) is not None:
        with suppress(NoOptimumError):  # A poor start must not pass for separation.
            return starting_at(warm, is_warm=True)
    cold = np.zeros(len(design.columns))
    cold[0] = family.intercept(design) if design.formula.intercept else 0
    return starting_at(cold, is_warm=False)
