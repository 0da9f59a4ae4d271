"""The functions that a formula may apply to a column."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from covary.errors import CovaryError
from covary.formula.terms import Variable
from covary.numeric import weighted
from covary.numeric.arrays import Floats
from covary.numeric.splines import OUTER_QUANTILE, knot_quantiles, spline_basis

Learner = Callable[[Floats, Floats | None, float], Floats]


@dataclass(frozen=True)
class Function:
    """`apply(x, constants)` takes what `learn(x, weights, argument)` found in the fitted rows."""

    apply: Callable[[Floats, Floats], Floats]
    undo: Callable[[Floats, Floats], Floats] | None = None
    learn: Learner = lambda x, weights, argument: np.array([argument])
    example: str = ""  # given where the function takes a second argument
    needs: str = "values for which it is defined"
    linear: bool = False


def _moments(x: Floats, weights: Floats | None, _: float) -> Floats:
    return np.array([weighted.mean(x, weights), weighted.standard_deviation(x, weights)])


def _knots(x: Floats, weights: Floats | None, count: float) -> Floats:
    return weighted.quantiles(x, weights, knot_quantiles(int(count)))


_UNCHANGED = Function(lambda x, _: x, lambda x, _: x, linear=True)
_POSITIVE = "values above zero"
FUNCTIONS = {
    "factor": _UNCHANGED,
    "numeric": _UNCHANGED,
    "log": Function(lambda x, _: np.log(x), lambda x, _: np.exp(x), needs=_POSITIVE),
    "log2": Function(lambda x, _: np.log2(x), lambda x, _: np.exp2(x), needs=_POSITIVE),
    "log10": Function(lambda x, _: np.log10(x), lambda x, _: np.power(10, x), needs=_POSITIVE),
    "sqrt": Function(lambda x, _: np.sqrt(x), lambda x, _: np.maximum(x, 0) ** 2, needs="no negative values"),
    "inverse": Function(lambda x, _: 1 / x, lambda x, _: 1 / x, needs="values other than zero"),
    "pow": Function(lambda x, k: np.power(x, k[0]), example="pow(x, 2)"),
    "center": Function(lambda x, k: x - k[0], lambda x, k: x + k[0], _moments, linear=True),
    "scale": Function(lambda x, k: (x - k[0]) / k[1], lambda x, k: x * k[1] + k[0], _moments, linear=True),
    "per": Function(lambda x, k: x / k[0], lambda x, k: x * k[0], example="per(x, 10)", linear=True),
    "spline": Function(spline_basis, learn=_knots, example="spline(x, 4)"),
}


def check_step(variable: Variable) -> None:
    """Refuse a variable whose outermost function is wrongly used."""
    *inner, (name, argument) = variable.steps
    example = FUNCTIONS[name].example
    if (argument is None) == bool(example):
        raise CovaryError(f"'{variable.name}' is not how {name}() is used. Write {example or name + '(x)'}.")
    if name == "spline" and argument not in OUTER_QUANTILE:
        raise CovaryError(f"'{variable.name}' needs from 3 to 7 knots. 4 suits most data.")
    if name == "pow" and argument == 0:
        raise CovaryError(f"The number in '{variable.name}' must not be zero, as in {example}.")
    if name == "per" and not 1e-12 <= (argument or 0) <= 1e12:
        raise CovaryError(f"The number in '{variable.name}' must be from 1e-12 to 1e12, as in {example}.")
    if inner and (inner[-1].function in ("factor", "spline") or name in ("factor", "numeric")):
        raise CovaryError(f"'{variable.name}' cannot be computed. Use only one of its functions.")
