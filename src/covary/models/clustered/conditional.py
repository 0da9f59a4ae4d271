"""How an outcome is distributed once its random effects are known."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from covary.formula.outcome import Outcome, OutcomeKind
from covary.models.clustered.search import Summit
from covary.models.glm import Family
from covary.models.logistic import BINOMIAL
from covary.models.negbin import negbin_family
from covary.models.poisson import POISSON
from covary.numeric.arrays import Floats

# On the scale of log odds or log rates, a random SD this large is as good as infinite.
LARGEST_SD = 25


@dataclass(frozen=True)
class Conditional:
    kind: OutcomeKind
    size: float = np.inf  # the negative binomial's theta

    @cached_property
    def family(self) -> Family:
        if self.kind is OutcomeKind.BINARY:
            return BINOMIAL
        return POISSON if np.isinf(self.size) else negbin_family(self.size)

    def derivatives(
        self, predictor: Floats, outcome: Outcome, weights: Floats | None
    ) -> tuple[Floats, Floats, Floats]:
        """Each row's log likelihood, score and observed information, times its weight."""
        values, scores, information = self.family.derivatives(predictor, outcome)
        if np.isfinite(self.size):
            information = information * (1 + scores / self.size)
        if weights is None:
            return values, scores, information
        return values * weights, scores * weights, information * weights


class Marginal(NamedTuple):
    """The maximum of the likelihood over the coefficients and then theta, less the family's constant."""

    summit: Summit
    value: float
    n_points: int  # of the quadrature; one is Laplace's approximation
