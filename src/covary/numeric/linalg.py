"""Symmetric systems and rank."""

from functools import cache
from typing import Any

import numpy as np
from scipy.linalg import lapack
from threadpoolctl import threadpool_info

from covary.numeric.arrays import Floats, Integers, Mask

_CACHED_CELLS = 1 << 17
_PANEL = 64  # rows
# On these chips OpenBLAS has a quicker way for small matrices, so few columns go in short runs of rows.
_AVX_512 = ("SkylakeX", "Cooperlake", "SapphireRapids")
_FEW_COLUMNS, _RUN = 32, 512
_SMALL_PRODUCT = 1 << 22  # multiplications, which would not repay the cutting into runs

Sparse = Any  # a scipy.sparse array; that module loads only where it is needed. None where there is nothing
CROWDED = 1 / 16  # With this share of non-zero entries, dense products are the quicker.
_SMALL = 200  # and so they are up to this many columns


def cholesky(matrix: Floats) -> Floats | None:
    """The lower factor, or None where the matrix is not positive definite."""
    factor, failed = lapack.dpotrf(matrix, lower=True)
    lower: Floats = factor
    return None if failed or not np.isfinite(lower.trace()) else lower


def cholesky_by_panels(matrix: Floats) -> Floats | None:
    """It may overwrite the matrix. NumPy does the products, since SciPy would keep the interpreter lock."""
    if len(matrix) < 4 * _PANEL:
        return cholesky(matrix)
    for start in range(0, len(matrix), _PANEL):
        own, panel = slice(start, start + _PANEL), matrix[start : start + _PANEL, start:]
        panel -= matrix[:start, own].T @ matrix[:start, start:]
        if (lower := cholesky(panel[:, :_PANEL])) is None:
            return None
        panel[:, :_PANEL], panel[:, _PANEL:] = lower.T, inverse_factor(lower) @ panel[:, _PANEL:]
        matrix[own, :start] = 0
    return matrix.T


def solve(factor: Floats, right: Floats) -> Floats:
    """Solve a symmetric system from its Cholesky factor."""
    solution: Floats = lapack.dpotrs(factor, right, lower=True)[0] if len(factor) else right
    return solution


def inverse(factor: Floats) -> Floats:
    """The matrix's inverse, from its lower Cholesky factor, which is zero above the diagonal."""
    root = inverse_factor(factor)
    return root.T @ root


def inverse_factor(factor: Floats) -> Floats:
    root: Floats = lapack.dtrtri(factor, lower=True)[0] if len(factor) else factor
    return root


def by_units(values: Floats, places: Integers, starts: Integers, width: int) -> Sparse:
    """A sparse matrix from its entries, row by row, their columns, and each row's first entry."""
    from scipy import sparse

    return sparse.csr_array((values, places, starts), (len(starts) - 1, width))


def compressed(matrix: Floats) -> Sparse:
    """Several times as fast as SciPy's own conversion."""
    rows, places = np.divmod(np.flatnonzero(matrix != 0), matrix.shape[1])
    starts = np.searchsorted(rows, np.arange(len(matrix) + 1))
    return by_units(matrix[rows, places], places, starts, matrix.shape[1])


def product(left: Floats, right: Floats) -> Floats:
    """For factors of which one may be mostly zeros, as where a model has a wide factor."""
    if min(*left.shape, *right.shape) <= _SMALL:
        return left @ right
    if _is_sparse(left):
        return np.asarray(compressed(left) @ right)
    return np.asarray(compressed(right.T) @ left.T).T if _is_sparse(right) else left @ right


def _is_sparse(matrix: Floats) -> bool:
    return bool(np.count_nonzero(matrix != 0) < CROWDED * matrix.size)


def products_at_entries(rows: Sparse, matrix: Floats) -> Floats:
    """A sparse matrix times a square one, only at the places where the first has entries."""
    counts = np.diff(rows.indptr).astype(np.intp)
    owners = np.repeat(np.arange(len(counts)), counts)
    if counts @ counts > CROWDED * rows.nnz * len(matrix):
        return np.asarray((rows @ matrix)[owners, rows.indices])
    entries, partners = _pairs(rows.indptr[owners], counts[owners])
    terms = matrix[rows.indices.take(partners), rows.indices.take(entries)] * rows.data.take(partners)
    return np.asarray(np.bincount(entries, terms, rows.nnz), float)


def sparse_gram(rows: Sparse, times: float) -> Floats:
    """A multiple of the cross-products of a sparse matrix's columns, dense."""
    counts, width = np.diff(rows.indptr).astype(np.intp), rows.shape[1]
    if counts @ counts > width**2 / 4:
        return np.asarray((times * rows.T.tocsr() @ rows).toarray())
    entries, partners = _pairs(np.repeat(rows.indptr[:-1], counts), np.repeat(counts, counts))
    cells = (rows.indices * np.intp(width)).take(entries) + rows.indices.take(partners)
    sums = np.bincount(cells, (times * rows.data).take(entries) * rows.data.take(partners), width**2)
    return np.asarray(sums, float).reshape(width, width)


def _pairs(starts: Integers, sizes: Integers) -> tuple[Integers, Integers]:
    """Each entry with each of its row, from that row's first entry and their number."""
    entries = np.repeat(np.arange(len(sizes)), sizes)
    return entries, np.arange(len(entries)) + np.repeat(starts - np.cumsum(sizes) + sizes, sizes)


def sandwich(bread: Floats, meat: Floats) -> Floats:
    """B M B', for a symmetric M."""
    return product(bread, product(bread, meat).T)


def quadratic_form(vector: Floats, covariance: Floats) -> float:
    """v' C⁻¹ v, or NaN where the covariance is singular."""
    if len(vector) == 1:
        variance = covariance.item()
        return float(vector[0] ** 2 / variance) if 0 < variance < np.inf else np.nan
    factor = cholesky(covariance)
    return np.nan if factor is None else float(vector @ solve(factor, vector))


def gram(x: Floats, weights: Floats | None) -> Floats:
    """X W X' of columns by rows."""
    if weights is None:
        # NumPy has its own way with an array times itself, which is slow for a handful of columns.
        return (
            _inner_in_runs(x.copy(), x) if len(x) <= _FEW_COLUMNS // 4 and _goes_in_runs(x) else inner(x, x)
        )
    if len(weights) < 2 * _RUN and len(x) <= _FEW_COLUMNS:
        return (x * weights) @ x.T
    in_runs = _goes_in_runs(x) or not weights.min(initial=0) >= 0
    of_part, total = _gram_in_runs if in_runs else _gram_by_roots, np.zeros((len(x), len(x)))
    for start in range(0, len(weights), step := _cached_rows(x)):
        total += of_part(x[:, start : start + step], weights[start : start + step])
    return total


def _cached_rows(x: Floats) -> int:
    return max(_CACHED_CELLS // max(len(x), 1) // _RUN, 4) * _RUN


def _goes_in_runs(x: Floats) -> bool:
    is_slim = x.ndim == 2 and 1 < len(x) <= _FEW_COLUMNS and x.shape[1] >= 2 * _RUN
    return is_slim and x.strides[1] == x.itemsize and _favours_small_matrices()


@cache
def _favours_small_matrices() -> bool:
    return any(library.get("architecture") in _AVX_512 for library in threadpool_info())


def _gram_by_roots(x: Floats, weights: Floats) -> Floats:
    """An array times its own transpose takes half the usual work. BLAS is quickest on columns in fours."""
    width = len(x)
    scaled = np.empty((width + (-width % 4 if width > 4 and width % 4 > 1 else 0), len(weights)))
    scaled[width:] = 0
    np.multiply(x, np.sqrt(weights), out=scaled[:width])
    return inner(scaled, scaled)[:width, :width]


def _gram_in_runs(x: Floats, weights: Floats) -> Floats:
    half = len(x) // 8 * 4 if len(x) > _FEW_COLUMNS // 2 else 0  # One corner mirrors the other.
    heavy, total = x * weights, np.empty((len(x), len(x)))
    total[half:] = _inner_in_runs(heavy[half:], x)
    if half:
        total[:half, :half] = _inner_in_runs(heavy[:half], x[:half])
    total[:half, half:] = total[half:, :half].T
    return total


def _runs(x: Floats) -> tuple[Floats, Floats]:
    """Views of the whole runs of rows, as a stack, and of the rows after them."""
    n_runs = x.shape[1] // _RUN
    return x[:, : n_runs * _RUN].reshape(len(x), n_runs, _RUN).swapaxes(0, 1), x[:, n_runs * _RUN :]


def _inner_in_runs(left: Floats, right: Floats) -> Floats:
    (one, rest), (other, other_rest) = _runs(left), _runs(right)
    products: Floats = (one @ other.mT).sum(axis=0) + rest @ other_rest.T
    return products


def combinations(coefficients: Floats, x: Floats) -> Floats:
    """coefficients @ x, of columns by rows."""
    if coefficients.ndim != 2 or len(coefficients) > _FEW_COLUMNS or not _goes_in_runs(x):
        return coefficients @ x
    product = np.empty((len(coefficients), x.shape[1]))
    for part, target in zip(_runs(x), _runs(product), strict=True):
        np.matmul(coefficients, part, out=target)
    return product


def inner(left: Floats, right: Floats) -> Floats:
    """Sums of products over the rows. With so few results, `@` would keep the interpreter lock."""
    is_large = left.size * len(right) > _SMALL_PRODUCT
    if is_large and left is not right and _goes_in_runs(left) and _goes_in_runs(right):
        return _inner_in_runs(left, right)
    products: Floats = np.dot(left, right.T)
    return products


def row_quadratic_forms(x: Floats, matrix: Floats) -> Floats:
    """x' M x for each of a block's rows, which are the array's columns."""
    forms, step = np.empty(x.shape[1]), _cached_rows(x)
    for start in range(0, len(forms), step):
        part = x[:, start : start + step]
        np.einsum("ij,ij->j", combinations(matrix, part), part, out=forms[start : start + step])
    return forms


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
