"""Standard scores, and what makes a correlation matrix singular."""

from collections.abc import Sequence

import numpy as np

from covary.numeric.arrays import Floats, Mask

SINGULAR = 1e-9  # an eigenvalue of a correlation matrix


def standard_scores(columns: Sequence[Floats]) -> tuple[Floats, Floats]:
    """Each column about its mean, in standard deviations; and those deviations. None may be constant."""
    scores, deviations = np.empty((len(columns), len(columns[0]))), np.empty(len(columns))
    for place, (target, values) in enumerate(zip(scores, columns, strict=True)):
        np.subtract(values, values.mean(), out=target)
        size = max(target.max(), -target.min())  # squares of the values themselves could overflow
        target /= size
        spread = np.sqrt(target @ target / (len(target) - 1))
        target /= spread
        deviations[place] = size * spread
    return scores, deviations


def correlations_of(scores: Floats) -> Floats:
    matrix: Floats = scores @ scores.T / (scores.shape[1] - 1)
    np.fill_diagonal(matrix, 1)
    return matrix


def dependent(matrix: Floats) -> Mask:
    """The rows of a symmetric matrix with unit diagonal that take part in an exact linear relation."""
    values, vectors = np.linalg.eigh(matrix)
    involved: Mask = np.square(vectors[:, values < SINGULAR]).sum(axis=1) > 1e-8
    return involved
