"""Mixed models for counts that vary, within a cluster, more than a Poisson model allows."""

import math
from dataclasses import replace

import numpy as np
from scipy import special

from covary.formula.design import Design
from covary.models import poisson
from covary.models.clustered.conditional import Conditional, Marginal
from covary.models.clustered.generalised import POISSON, GeneralisedMixedFit, fit_at, maximised, prepared
from covary.models.clustered.laplace import Laplace
from covary.models.count import LARGER, MUCH_LARGER
from covary.models.fit import Fit
from covary.numeric.arrays import Floats

# The negative binomial's theta is sought from here up to this many times the mean count.
SMALLEST_SIZE, LARGEST_SIZE = 0.005, 1e3
NO_SIGN = 0.3  # Above this p-value for overdispersion, the search for theta is spared.


def _beyond_poisson(laplace: Laplace, plain: Marginal, start: Floats) -> GeneralisedMixedFit:
    """Theta is profiled. As in the ordinary model, the errors then take it as known."""
    from scipy.optimize import minimize_scalar

    best = laplace, plain

    def loss(log_size: float) -> float:
        nonlocal best
        trial = replace(laplace, conditional=Conditional(laplace.conditional.kind, math.exp(log_size)))
        near = best[1].summit.parameters if best[1].summit.is_reached else start
        marginal = maximised(trial, near)
        if not marginal.summit.is_reached:
            return 1e300
        if not best[1].summit.is_reached or marginal.value > best[1].value + 1e-7:
            best = trial, marginal
        return -marginal.value

    bounds = np.log([SMALLEST_SIZE, LARGEST_SIZE * max(laplace.design.outcome.values.mean(), 1)])
    minimize_scalar(loss, bounds=bounds, options={"xatol": 1e-3})
    return replace(fit_at(NEGBIN, *best), has_size=True)


def fit_negbin(design: Design, related: Fit | None) -> GeneralisedMixedFit:
    laplace, start = prepared(poisson.MODEL, design, related)
    return _beyond_poisson(laplace, maximised(laplace, start), start)


def fit_count(design: Design, related: Fit | None) -> GeneralisedMixedFit:
    laplace, start = prepared(poisson.MODEL, design, related)
    marginal = maximised(laplace, start)
    if not marginal.summit.is_reached:
        return _beyond_poisson(laplace, marginal, start)
    plain = fit_at(POISSON, laplace, marginal)
    if plain.dispersion is None or plain.dispersion.p_value > NO_SIGN:
        return plain
    wider = _beyond_poisson(laplace, marginal, start)
    p_value = float(special.ndtr(-math.sqrt(max(2 * (wider.log_likelihood - plain.log_likelihood), 0))))
    growth = np.sqrt(wider.covariance.diagonal() / plain.covariance.diagonal()).max()
    return wider if growth > (LARGER if p_value < 0.05 else MUCH_LARGER) else plain


NEGBIN = replace(
    POISSON, name="negbin-mixed", title="mixed-effects negative binomial regression", fit=fit_negbin
)
COUNT = replace(POISSON, name="count-mixed", title="mixed-effects regression for counts", fit=fit_count)
