"""Symmetric systems and rank."""

import numpy as np
from scipy.linalg import lapack

from covary.numeric.arrays import Floats, Mask

# Cross-products lose about log10 of this many digits.
LARGEST_INFLATION = 1e5
_CACHED_CELLS = 1 << 17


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
    """The matrix's inverse, from its lower Cholesky factor, which is zero above the diagonal."""
    root: Floats = lapack.dtrtri(factor, lower=True)[0] if len(factor) else factor
    return root.T @ root


def quadratic_form(vector: Floats, covariance: Floats) -> float:
    """v' C⁻¹ v, or NaN where the covariance is singular."""
    factor = cholesky(covariance)
    return np.nan if factor is None else float(vector @ solve(factor, vector))


def gram(x: Floats, weights: Floats | None) -> Floats:
    """X W X' of columns by rows. An array times its own transpose takes half the usual work."""
    if weights is None:
        return x @ x.T
    # BLAS works four columns at a time, and is faster on a few more than on an odd end.
    width = len(x)
    step = max(_CACHED_CELLS // max(width, 1), 2_048)
    padded = np.zeros((width + (-width % 4 if width > 4 and width % 4 > 1 else 0), min(len(weights), step)))
    roots, total = np.sqrt(weights), np.zeros((len(padded), len(padded)))
    for start in range(0, len(roots), step):
        part = padded[:, : len(roots) - start]
        np.multiply(x[:, start : start + step], roots[start : start + step], out=part[:width])
        total += part @ part.T
    return total[:width, :width]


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
