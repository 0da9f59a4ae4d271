"""What models share that give each level of the outcome a probability."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from covary.errors import CovaryError
from covary.formula.design import Block, Design
from covary.models.scored import ScoredFit
from covary.numeric.arrays import Floats
from covary.numeric.rows import kept


@dataclass(frozen=True, eq=False, kw_only=True)
class LevelsFit(ScoredFit):
    def probabilities(self, x: Floats, offset: Floats | None = None) -> Floats:
        """Levels, in the outcome's order, by the rows of some working columns."""
        raise NotImplementedError(self.model.name)

    def level_probabilities(self, x: Floats, offset: Floats | None = None) -> tuple[Floats, Floats]:
        """The probabilities, and their gradients as levels by parameters by rows."""
        raise NotImplementedError(self.model.name)

    def block_scores(self, block: Block) -> Floats:
        raise NotImplementedError(self.model.name)

    def scores(self) -> Floats:
        return self.design.per_row(self.block_scores)

    @cached_property
    def cooks_distance(self) -> Floats:
        distance = self.design.per_row(
            lambda block: self.distance_of(self.block_scores(block), block.weights)
        )
        return kept(distance)[0]

    @cached_property
    def fitted(self) -> Floats:
        return self.design.per_row(lambda block: self.probabilities(block.x, block.offset))

    def row_values(self) -> dict[str, Floats]:
        levels = zip(self.design.outcome.levels, self.fitted, strict=True)
        return {f"probability_{level}": values for level, values in levels} | {
            "cooks_distance": self.cooks_distance
        }

    def statistics(self, confidence: float) -> dict[str, Any]:
        values = super().statistics(confidence)
        if not self.design.formula.intercept:
            return values
        null, n = self.null.log_likelihood, self.design.n
        cox_snell = -np.expm1(-2 * max(self.log_likelihood - null, 0) / n)
        return values | {"cox_snell": cox_snell, "nagelkerke": cox_snell / -np.expm1(2 * null / n)}


def level_counts(design: Design) -> Floats:
    outcome = design.outcome
    counts = np.bincount(outcome.values, design.weights, len(outcome.levels)).astype(float)
    if not counts.all():
        raise CovaryError(
            f"None of these rows has {outcome.column.name} = {outcome.levels[int(counts.argmin())]}. "
            "Merge that level with another."
        )
    return counts
