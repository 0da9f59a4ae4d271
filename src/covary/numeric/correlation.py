"""Pearson's coefficient, its test and its interval."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from covary.numeric.arrays import Floats

# What is left of a unit vector below this length is rounding error.
NEGLIGIBLE = 1e-8


def unit_vectors(values: Floats) -> Floats:
    """Each row centred and of length 1. A constant row becomes exactly zero."""
    centred = values - values[..., :1]
    if not centred.size:
        return centred
    # Scaling first keeps the squares of huge or tiny values in range.
    largest = np.abs(centred).max(axis=-1, keepdims=True)
    centred /= np.where(largest > 0, largest, 1)
    centred -= centred.mean(axis=-1, keepdims=True)
    length = np.sqrt(np.vecdot(centred, centred))[..., None]
    centred /= np.where(length > 0, length, 1)
    return centred


def without_noise(remainders: Floats) -> Floats:
    """What remains of unit vectors, with zero for a row of which nothing real is left."""
    cleaned: Floats = remainders * (np.vecdot(remainders, remainders) > NEGLIGIBLE**2)[..., None]
    return cleaned


def residuals(rows: Floats, covariates: Floats) -> tuple[Floats, int]:
    """The rows, standardised and freed of the covariates, and the degrees of freedom that this used."""
    rows = unit_vectors(rows)
    if not covariates.size:
        return rows, 0
    basis = unit_vectors(covariates)
    sizes, directions = np.linalg.eigh(basis @ basis.T)
    kept = sizes > 1e-12
    basis = (directions[:, kept] / np.sqrt(sizes[kept])).T @ basis
    # Twice, because cross-products lose digits when covariates are nearly collinear.
    for _ in range(2):
        rows -= (rows @ basis.T) @ basis
    return without_noise(rows), len(basis)


def from_sums(xy: ArrayLike, xx: ArrayLike, yy: ArrayLike) -> Any:
    """The coefficient from centred sums of products. NaN where either variable is constant."""
    with np.errstate(all="ignore"):
        r = np.where(np.minimum(xx, yy) > 0, xy / (np.sqrt(xx) * np.sqrt(yy)), np.nan)
    # Rounding error must not hide a coefficient of exactly 0 or ±1.
    return np.where(np.abs(r - np.rint(r)) < 1e-15, np.rint(r) + 0.0, np.clip(r, -1, 1))


def of_centred(x: Floats, y: Floats) -> float:
    return float(from_sums(x @ y, x @ x, y @ y))


def t_statistic(r: ArrayLike, df: ArrayLike) -> Any:
    with np.errstate(all="ignore"):
        return np.where(np.greater(df, 0), r * np.sqrt(df / (np.subtract(1, r) * np.add(1, r))), np.nan)


def fisher_error(r: ArrayLike, df: ArrayLike, ranked: bool) -> Any:
    """The standard error of atanh(r), with Bonett and Wright's allowance for Spearman's coefficient."""
    spare = np.where(np.greater(df, 1), np.subtract(df, 1), np.nan)
    return np.sqrt((1 + ranked * np.square(r) / 2) / spare)


def fisher_z(r: ArrayLike) -> Any:
    with np.errstate(divide="ignore"):
        return np.arctanh(r)


def fisher_interval(r: ArrayLike, margin: ArrayLike) -> tuple[Any, Any]:
    return np.tanh(fisher_z(r) - margin), np.tanh(fisher_z(r) + margin)


def holm(p_values: Floats) -> Floats:
    """Holm's step-down adjustment. An undefined p-value stays so, and is not counted as a test."""
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted
