"""Each quicker way with a matrix gives what the plain one gives."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from covary.numeric import linalg
from covary.numeric.definite import DenseFactor, EliminatedFactor, factored


def arrowhead(seed, n_before, n_levels, n_after):
    rng = np.random.default_rng(seed)
    n = 10 * n_levels
    levels = np.arange(n_levels)[:, None] == np.arange(n) % (n_levels + 1)
    x = np.vstack([rng.normal(1, 1, (n_before, n)), levels, rng.normal(size=(n_after, n))])
    return linalg.gram(x, rng.lognormal(size=n))


@pytest.mark.parametrize(
    ("seed", "shape"), list(enumerate([(3, 70, 2), (0, 64, 5), (9, 130, 0), (0, 80, 0)]))
)
def test_elimination_equals_the_dense_factor(seed, shape):
    matrix = arrowhead(seed, *shape)
    factor, inverse = factored(matrix), np.linalg.inv(matrix)
    assert isinstance(factor, EliminatedFactor)
    right = np.random.default_rng(seed).normal(size=(len(matrix), 3))
    assert_allclose(factor.solve(right), inverse @ right, atol=1e-12)
    assert_allclose(factor.solve(right[:, 0]), inverse @ right[:, 0], atol=1e-12)
    assert_allclose(factor.inverse(), inverse, atol=1e-13)
    assert_allclose(factor.inverse_root.T @ factor.inverse_root, inverse, atol=1e-13)
    assert_allclose(factor.inverse_diagonal(), inverse.diagonal())
    assert_allclose(factor.log_determinant, np.linalg.slogdet(matrix)[1])


def test_one_product_between_distant_levels_is_not_lost():
    matrix = arrowhead(0, 2, 70, 1)
    matrix[10, 40] = matrix[40, 10] = 0.5
    assert isinstance(factored(matrix), DenseFactor)


@pytest.mark.parametrize("place", [0, 30])
@pytest.mark.parametrize("value", [0, -1, np.nan, np.inf])
def test_a_matrix_that_is_not_positive_definite_has_no_factor(place, value):
    matrix = arrowhead(1, 2, 70, 1)
    matrix[place, place] = value
    assert factored(matrix) is None


@pytest.mark.parametrize("seed", range(3))
def test_a_product_with_a_sparse_side_equals_the_dense_one(seed):
    sparse = arrowhead(seed, 2, 250, 1)
    dense = np.random.default_rng(seed).normal(size=(210, len(sparse)))
    assert_allclose(linalg.product(dense, sparse), dense @ sparse, atol=1e-10)
    assert_allclose(linalg.product(sparse, dense.T), sparse @ dense.T, atol=1e-10)


@pytest.mark.parametrize("share", [0, 0.01, 0.5])
def test_products_at_entries_are_those_of_the_whole_product(share):
    rng = np.random.default_rng(0)
    rows, matrix = rng.normal(size=(40, 200)) * (rng.random((40, 200)) < share), rng.normal(size=(200, 200))
    assert_allclose(linalg.products_at_entries(linalg.compressed(rows), matrix), (rows @ matrix)[rows != 0])


@pytest.mark.parametrize("size", [384, 401])
def test_a_factor_by_panels_is_the_usual_one(size):
    x = np.random.default_rng(size).normal(size=(size, 2 * size))
    assert_allclose(linalg.cholesky_by_panels(x @ x.T), np.linalg.cholesky(x @ x.T), atol=1e-11)
    assert linalg.cholesky_by_panels(x @ x.T - 200 * np.eye(size)) is None


@pytest.mark.parametrize("lowest", [0, -1])
@pytest.mark.parametrize("n_rows", [0, 7, 1_024, 9_001])
@pytest.mark.parametrize("width", [0, 1, 16, 17, 31, 40])
@pytest.mark.parametrize("in_runs", [False, True])
def test_a_weighted_gram_is_the_plain_product(width, n_rows, lowest, in_runs, monkeypatch):
    monkeypatch.setattr(linalg, "_favours_small_matrices", lambda: in_runs)
    rng = np.random.default_rng(width + n_rows)
    x, weights = rng.normal(size=(width, n_rows)), rng.uniform(lowest, 2, n_rows)
    assert_allclose(linalg.gram(x, weights), (x * weights) @ x.T, atol=1e-9)


@pytest.mark.parametrize("share", [0, 0.01, 0.5])
def test_a_sparse_gram_is_the_plain_product(share):
    rng = np.random.default_rng(3)
    x = rng.normal(size=(300, 200)) * (rng.random((300, 200)) < share)
    assert_allclose(linalg.sparse_gram(linalg.compressed(x), -2), -2 * x.T @ x, atol=1e-12)


@pytest.mark.parametrize("width", [1, 2, 8, 17, 32, 33])
@pytest.mark.parametrize("n_rows", [0, 5, 1024, 9_001])
def test_products_in_runs_are_the_plain_ones(width, n_rows, monkeypatch):
    monkeypatch.setattr(linalg, "_favours_small_matrices", lambda: True)
    monkeypatch.setattr(linalg, "_SMALL_PRODUCT", 0)
    rng = np.random.default_rng(width)
    x, other = rng.normal(size=(width, n_rows)), rng.normal(size=(3, n_rows))
    matrix = rng.normal(size=(width, width))
    assert_allclose(linalg.gram(x, None), x @ x.T, atol=1e-9)
    assert_allclose(linalg.inner(x, other), x @ other.T, atol=1e-9)
    assert_allclose(linalg.combinations(matrix[:3], x), matrix[:3] @ x, atol=1e-12)
    assert_allclose(linalg.row_quadratic_forms(x, matrix), (matrix @ x * x).sum(axis=0), atol=1e-11)
