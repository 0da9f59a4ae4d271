"""Rotations of factor loadings toward simple structure.

Each is a matrix T of unit columns: the loadings become L (T')⁻¹, and the factors' correlations T'T.
"""

from collections.abc import Callable
from itertools import combinations
from typing import Literal

import numpy as np

from covary.numeric.arrays import Floats
from covary.numeric.starts import FIRST_STARTS, agree

Rotation = Literal["oblimin", "varimax", "promax", "none"]

N_STARTS = 30  # both criteria have local optima
MAX_SWEEPS = 1_000
PROMAX_POWER = 4


def rotate(loadings: Floats, rotation: Rotation) -> tuple[Floats, Floats]:
    """Loadings and factor correlations, by falling sum of squared loadings, each with a positive sum."""
    n_factors = loadings.shape[1]
    turn = np.eye(n_factors) if rotation == "none" or n_factors == 1 else _TURNS[rotation](loadings)
    pattern = np.asarray(np.linalg.solve(turn, loadings.T).T, float)
    order = np.argsort(-np.square(pattern).sum(axis=0), kind="stable")
    signs = column_signs(pattern[:, order])
    turn = turn[:, order] * signs
    correlations = turn.T @ turn if rotation in ("oblimin", "promax") else np.eye(n_factors)
    np.fill_diagonal(correlations, 1)
    return pattern[:, order] * signs, correlations


def column_signs(loadings: Floats) -> Floats:
    """What makes each column's sum positive or, where that is zero, its first loading."""
    sums = loadings.sum(axis=0)
    return np.where(np.where(np.abs(sums) > 1e-10, sums, loadings[0]) < 0, -1.0, 1.0)


def _starts(n_factors: int) -> Floats:
    starts: Floats = np.linalg.qr(np.random.default_rng(0).standard_normal((N_STARTS, n_factors, n_factors)))[
        0
    ]
    starts[0] = np.eye(n_factors)
    return starts


def _varimax(loadings: Floats) -> Floats:
    """With Kaiser's normalisation. Each pair of factors in turn takes its best angle, from all starts."""
    n_variables, n_factors = loadings.shape
    rows = loadings / np.maximum(np.linalg.norm(loadings, axis=1, keepdims=True), 1e-12)
    # The rotation rides along below the loadings.
    factors = (np.vstack([rows, np.eye(n_factors)]) @ _starts(n_factors)).transpose(2, 0, 1).copy()
    for _ in range(MAX_SWEEPS):
        largest = 0.0
        for first, second in combinations(range(n_factors), 2):
            plane = factors[first] + 1j * factors[second]
            squares = np.square(plane[:, :n_variables])
            spread = np.square(squares).sum(axis=1) - np.square(squares.sum(axis=1)) / n_variables
            angles = np.angle(spread) / 4
            plane *= np.exp(-1j * angles)[:, None]
            factors[first], factors[second] = plane.real, plane.imag
            largest = max(largest, np.abs(angles * spread).max())
        if largest < 1e-9:
            break
    best = np.square(factors[:, :, :n_variables]).var(axis=2).sum(axis=0).argmax()
    turn: Floats = factors[:, best, n_variables:].T
    return turn


def _promax(loadings: Floats) -> Floats:
    """The least-squares approach to a power of the varimax loadings."""
    orthogonal = _varimax(loadings)
    simple = loadings @ orthogonal
    toward = np.linalg.lstsq(simple, np.sign(simple) * np.abs(simple) ** PROMAX_POWER)[0]
    turn = orthogonal @ np.linalg.inv(toward).T
    return np.asarray(turn / np.linalg.norm(turn, axis=0))


def _oblimin(loadings: Floats) -> Floats:
    """Direct oblimin with gamma 0 (quartimin), without normalisation."""
    from scipy.optimize import minimize

    n_factors = loadings.shape[1]
    loadings = loadings / np.abs(loadings).max()

    def criterion(flat: Floats) -> tuple[float, Floats]:
        free = flat.reshape(n_factors, n_factors)
        lengths = np.linalg.norm(free, axis=0)
        turn = free / lengths
        inverse = np.linalg.inv(turn)
        pattern = loadings @ inverse.T
        squares = np.square(pattern)
        others = squares.sum(axis=1, keepdims=True) - squares
        slope = -(pattern.T @ (pattern * others) @ inverse).T
        return float((squares * others).sum()) / 4, (
            (slope - turn * (turn * slope).sum(axis=0)) / lengths
        ).ravel()

    def descend(start: Floats, slope: float, steps: int) -> tuple[float, Floats]:
        options = {"ftol": 1e-16, "gtol": slope, "maxiter": steps}
        found = minimize(criterion, start.ravel(), jac=True, method="L-BFGS-B", options=options)
        return float(found.fun), found.x

    starts = _starts(n_factors)
    found = [descend(start, 1e-5, 400) for start in starts[:FIRST_STARTS]]
    if not agree([value for value, _ in found]):
        found += [descend(start, 1e-5, 400) for start in starts[FIRST_STARTS:]]
    _, best = min(found, key=lambda each: each[0])
    free = descend(best, 1e-10, 10_000)[1].reshape(n_factors, n_factors)
    return np.asarray(free / np.linalg.norm(free, axis=0))


_TURNS: dict[Rotation, Callable[[Floats], Floats]] = {
    "varimax": _varimax,
    "promax": _promax,
    "oblimin": _oblimin,
}
