"""Symmetric systems and rank."""

import numpy as np
from scipy.linalg import lapack

from covary.numeric.arrays import Floats, Mask

# Cross-products lose about log10 of this many digits.
LARGEST_INFLATION = 1e5


def cholesky(matrix: Floats) -> Floats | None:
    """The lower factor, or None where the matrix is not positive definite."""
    factor, failed = lapack.dpotrf(matrix, lower=True)
    lower: Floats = factor
    return None if failed or not np.isfinite(lower.trace()) else lower


def solve(factor: Floats, right: Floats) -> Floats:
    """Solve a symmetric system from its Cholesky factor."""
    solution: Floats = lapack.dpotrs(factor, right, lower=True)[0] if len(factor) else right
    return solution


def inverse(factor: Floats) -> Floats:
    return solve(factor, np.eye(len(factor)))


def quadratic_form(vector: Floats, covariance: Floats) -> float:
    """v' C⁻¹ v, or NaN where the covariance is singular."""
    factor = cholesky(covariance)
    return np.nan if factor is None else float(vector @ solve(factor, vector))


def row_quadratic_forms(x: Floats, matrix: Floats) -> Floats:
    """x' M x for each of a block's rows, which are the array's columns."""
    forms: Floats = np.einsum("ij,ij->j", matrix @ x, x)
    return forms


def is_well_conditioned(gram: Floats) -> bool:
    factor = cholesky(gram)
    return factor is not None and bool(
        (inverse(factor).diagonal() * gram.diagonal()).max() < LARGEST_INFLATION
    )


def qr_triangle(matrix: Floats) -> Floats:
    return np.asarray(np.linalg.qr(matrix, mode="r"))


def independent_columns(triangle: Floats, noise: Floats) -> tuple[Mask, Floats]:
    """Which columns add more than their `noise` to the earlier ones, and the QR triangle of those."""
    kept = np.ones(triangle.shape[1], bool)
    basis = np.zeros(triangle.shape[::-1])
    rank = 0
    for index, column in enumerate(triangle.T):
        for _ in range(2):  # Gram-Schmidt is accurate when done twice.
            column = column - (basis[:rank] @ column) @ basis[:rank]
        size = np.linalg.norm(column)
        kept[index] = size > noise[index]
        if kept[index]:
            basis[rank] = column / size
            rank += 1
    return kept, qr_triangle(triangle[:, kept])
