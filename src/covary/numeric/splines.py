"""Restricted cubic splines."""

import numpy as np

from covary.numeric.arrays import Floats

# Harrell's choice: the outer knots at these quantiles, and the rest evenly between.
OUTER_QUANTILE = {3: 0.1, 4: 0.05, 5: 0.05, 6: 0.05, 7: 0.025}


def knot_quantiles(n_knots: int) -> Floats:
    return np.linspace(OUTER_QUANTILE[n_knots], 1 - OUTER_QUANTILE[n_knots], n_knots)


def spline_basis(x: Floats, knots: Floats) -> Floats:
    """One row for x itself and one for each non-linear part, which is linear beyond the outer knots.

    All are zero where x is, so that an intercept or a main effect beside them applies there.
    """
    rows = _truncated_cubes(x, knots)
    rows -= _truncated_cubes(np.zeros(1), knots)
    return rows


def _truncated_cubes(x: Floats, knots: Floats) -> Floats:
    def cubed(knot: float) -> Floats:
        beyond: Floats = np.maximum(x - knot, 0)
        return np.multiply(beyond * beyond, beyond, out=beyond)

    before_last, last = knots[-2:]
    tail, end = cubed(before_last), cubed(last)
    curves = [
        cubed(knot) - (tail * (last - knot) - end * (before_last - knot)) / (last - before_last)
        for knot in knots[:-2]
    ]
    return np.array([x, *(curve / (last - knots[0]) ** 2 for curve in curves)])
