"""Cronbach's alpha for the items that belong to each factor."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from covary.analyses.factors.items import Items
from covary.data import Column
from covary.numeric.arrays import Floats, Integers

SALIENT = 0.3


class Scale(NamedTuple):
    members: Sequence[Column]
    reversed: Sequence[Column]  # those of them that load negatively
    alpha: float
    low: float  # Feldt's interval
    high: float
    standardised: float


def homes(loadings: Floats) -> Integers:
    """The factor on which each item loads most, or the number of factors where no loading is salient."""
    sizes = np.abs(loadings)
    return np.asarray(np.where(sizes.max(axis=1) >= SALIENT, sizes.argmax(axis=1), loadings.shape[1]))


def scales(items: Items, loadings: Floats, confidence: float) -> list[Scale]:
    found = []
    for factor, column in enumerate(loadings.T):
        places = np.flatnonzero(homes(loadings) == factor)
        signs, correlations = np.sign(column[places]), items.correlations[np.ix_(places, places)]
        alpha = _alpha(
            correlations, signs * items.deviations[places] / items.deviations[places].max(initial=0)
        )
        tails = np.array([1 + confidence, 1 - confidence]) / 2
        low, high = 1 - (1 - alpha) * special.fdtri(items.n - 1, (items.n - 1) * (len(places) - 1), tails)
        members, negative = (
            [items.columns[place] for place in some.tolist()] for some in (places, places[signs < 0])
        )
        found.append(Scale(members, negative, alpha, low, high, _alpha(correlations, signs)))
    return found


def _alpha(correlations: Floats, weights: Floats) -> float:
    count, variance = len(weights), float(weights @ correlations @ weights)
    if count < 2 or variance <= 0:
        return np.nan
    return count / (count - 1) * (1 - float(weights @ weights) / variance)
