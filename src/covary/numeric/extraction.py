"""Common factors of a correlation matrix, found by searching over the uniquenesses."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from covary.numeric.arrays import Floats, Mask

Method = Literal["ml", "principal-axis"]

LEAST_UNIQUENESS = 0.005


class Extraction(NamedTuple):
    loadings: Floats  # variables by factors
    misfit: float
    uniquenesses: Floats  # where the search ended
    converged: bool

    @property
    def at_limit(self) -> Mask:
        """The uniquenesses that ran to their lower limit: Heywood cases."""
        return self.uniquenesses < LEAST_UNIQUENESS * 1.001


def starting_uniquenesses(correlations: Floats, n_factors: int, n_starts: int) -> Floats:
    """The first is the customary one. Others are spread below each variable's unexplained variance."""
    shares = np.random.default_rng(0).uniform(0.02, 1, (n_starts, len(correlations)))
    shares[0] = 1 - n_factors / (2 * len(correlations))
    return np.maximum(shares / np.linalg.inv(correlations).diagonal(), LEAST_UNIQUENESS)


def extract(correlations: Floats, n_factors: int, method: Method, start: Floats) -> Extraction:
    """The local optimum that the search reaches from these uniquenesses."""
    from scipy.optimize import minimize

    profile = _PROFILES[method]
    lowest = np.log(LEAST_UNIQUENESS)
    found = minimize(
        lambda logs: profile(correlations, n_factors, np.exp(logs))[:2],
        np.log(start),
        jac=True,
        method="L-BFGS-B",
        bounds=[(lowest, 0)] * len(start),
        options={"ftol": 1e-15, "gtol": 1e-9, "maxiter": 2_000, "maxcor": 20},
    )
    misfit, gradient, loadings = profile(correlations, n_factors, np.exp(found.x))
    slope = np.abs(np.clip(found.x - gradient, lowest, 0) - found.x).max()
    return Extraction(loadings, misfit, np.exp(found.x), bool(slope < 1e-4))


def _likelihood(correlations: Floats, n_factors: int, uniquenesses: Floats) -> tuple[float, Floats, Floats]:
    roots = np.sqrt(uniquenesses)
    values, vectors = np.linalg.eigh(correlations / np.outer(roots, roots))
    common = np.maximum(values[-n_factors:] - 1, 0)
    values[-n_factors:] -= common
    misfit = float((values - np.log(values) - 1).sum())
    return misfit, vectors**2 @ (1 - values), roots[:, None] * vectors[:, -n_factors:] * np.sqrt(common)


def _squares(correlations: Floats, n_factors: int, uniquenesses: Floats) -> tuple[float, Floats, Floats]:
    """Iterated principal axes come to rest where the squared residuals are least."""
    values, vectors = np.linalg.eigh(correlations - np.diag(uniquenesses))
    common = np.maximum(values[-n_factors:], 0)
    values[-n_factors:] -= common
    gradient = -(vectors**2 @ values) * uniquenesses
    return float(values @ values) / 2, gradient, vectors[:, -n_factors:] * np.sqrt(common)


# Each gives the misfit, its gradient in the log uniquenesses, and the best loadings.
_PROFILES: dict[Method, Callable[[Floats, int, Floats], tuple[float, Floats, Floats]]] = {
    "ml": _likelihood,
    "principal-axis": _squares,
}
