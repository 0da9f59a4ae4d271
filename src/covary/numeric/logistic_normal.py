"""The mean risk where the log odds are normally distributed."""

from functools import cache

import numpy as np
from scipy import special

from covary.numeric.arrays import Floats

MOST_NODES = 400
STEEPEST = 20.0  # beyond this spread the logistic curve is a step, and may be flattened to stay in range
LARGEST_EXPONENT = 300


def mean_risk(log_odds: Floats, spread: Floats) -> Floats:
    """E expit(log_odds + spread × Z) by Gauss-Hermite quadrature. Each row has one spread."""
    flattening = np.maximum(spread / STEEPEST, 1)[:, None]
    # A wider spread needs more nodes: these give about eight digits.
    typical = float(np.median(spread))
    nodes, weights = _rule(int(min(3 + 5 * typical + 8 * typical**2, MOST_NODES)) if typical else 1)
    odds_against = _bounded_exp(log_odds * (-1 / flattening))
    risk, term = np.zeros_like(log_odds), np.empty_like(log_odds)
    for factor, weight in zip(_bounded_exp(spread[:, None] / flattening * nodes).T, weights, strict=True):
        np.add(odds_against, factor[:, None], out=term)
        risk += np.divide(weight * factor[:, None], term, out=term)
    return risk


def _bounded_exp(exponent: Floats) -> Floats:
    """In place."""
    return np.exp(np.clip(exponent, -LARGEST_EXPONENT, LARGEST_EXPONENT, out=exponent), out=exponent)


@cache
def _rule(n_nodes: int) -> tuple[Floats, Floats]:
    nodes, weights = special.roots_hermitenorm(n_nodes)
    matters = weights > 1e-10
    return nodes[matters], weights[matters] / weights[matters].sum()
