"""Whether the items correlate enough to summarise, and how many components stand out from chance."""

from typing import NamedTuple

import numpy as np

from covary.analyses.factors.items import Items
from covary.analyses.seeded import map_tracked
from covary.numeric.arrays import Floats
from covary.numeric.distributions import chi_square_p

CHANCE_PERCENTILE = 95


class Adequacy(NamedTuple):
    """Undefined where the correlation matrix is singular."""

    kmo: float
    item_kmo: Floats
    bartlett: float
    bartlett_df: int
    bartlett_p: float


def adequacy(items: Items) -> Adequacy:
    correlations, size = items.correlations, len(items.columns)
    df = size * (size - 1) // 2
    if items.dependent:
        return Adequacy(np.nan, np.full(size, np.nan), np.nan, df, np.nan)
    inverse = np.linalg.inv(correlations)
    partial = inverse / np.sqrt(np.outer(inverse.diagonal(), inverse.diagonal()))
    shared, own = (np.square(matrix * (1 - np.eye(size))).sum(axis=0) for matrix in (correlations, partial))
    bartlett = max(-bartlett_rows(items) * float(np.linalg.slogdet(correlations)[1]), 0)
    with np.errstate(invalid="ignore"):  # columns of a balanced design correlate with nothing
        overall, each = shared.sum() / (shared + own).sum(), shared / (shared + own)
    return Adequacy(float(overall), each, bartlett, df, float(chi_square_p(bartlett, df)))


def bartlett_rows(items: Items) -> float:
    """The number of rows, with Bartlett's correction."""
    return items.n - 1 - (2 * len(items.columns) + 5) / 6


def n_simulations(n_items: int) -> int:
    """The eigenvalues of a larger matrix vary less."""
    return 1_000 if n_items <= 40 else 200 if n_items <= 200 else 100


def chance_eigenvalues(n_rows: int, n_items: int, seed: int) -> Floats:
    """Horn's parallel analysis: each eigenvalue's upper percentile among independent normal columns.

    Bartlett's decomposition gives their cross-products directly, so the number of rows costs nothing.
    """
    rank = min(n_items, n_rows - 1)
    diagonal = np.arange(rank)

    def of_batch(start: int) -> Floats:
        rng = np.random.default_rng([seed, start])
        roots = np.tril(rng.standard_normal((size, n_items, rank)))
        roots[:, diagonal, diagonal] = np.sqrt(rng.chisquare(n_rows - 1 - diagonal, (size, rank)))
        roots /= np.linalg.norm(roots, axis=2, keepdims=True)
        return np.asarray(np.linalg.eigvalsh(roots @ roots.mT)[:, ::-1])

    total = n_simulations(n_items)
    size = total // 20
    batches = map_tracked(of_batch, range(0, total, size), "Parallel analysis")
    return np.maximum(np.percentile(np.concatenate(batches), CHANCE_PERCENTILE, axis=0), 0)
