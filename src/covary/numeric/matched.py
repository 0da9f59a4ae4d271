"""Which rows of a set are its cases, given how many are: the exact likelihood of conditional regression."""

from typing import NamedTuple

import numpy as np
from scipy import special

from covary.numeric.arrays import Array, Floats, Integers

# Terms below exp(-NEGLIGIBLE) of the largest are lost in rounding.
NEGLIGIBLE = 40


class Sets(NamedTuple):
    """Consecutive sets of rows. A row stands for `people` people, of whom `cases` are cases."""

    starts: Integers
    sizes: Integers
    cases: Floats
    people: Floats

    def total(self, values: Array) -> Array:
        return np.add.reduceat(values, self.starts, axis=-1)

    def spread(self, values: Array) -> Array:
        return np.repeat(values, self.sizes, axis=-1)


class Expectation(NamedTuple):
    log_likelihood: float
    cases: Floats  # expected in each row
    information: Floats


def with_one_case(sets: Sets, x: Floats, predictor: Floats) -> Expectation:
    """The predictor is zero for each set's case."""
    expected = np.exp(predictor) * sets.people
    totals = sets.total(expected)
    expected /= sets.spread(totals)
    weighted = x * expected
    means = sets.total(weighted)
    return Expectation(-float(np.log(totals).sum()), expected, weighted @ x.T - means @ means.T)


def with_many_cases(sets: Sets, x: Floats, predictor: Floats) -> Expectation:
    """Let people be cases independently, with an intercept that expects the set's number of cases.

    The chance of just that number is a Fourier sum. Its terms fall off so fast that about 35 of them give it
    to rounding error for a set of any size, where the usual recursion takes rows times cases steps.
    """
    n_cases, n_people = sets.total(sets.cases), sets.total(sets.people)
    predictor = predictor + sets.spread(_intercepts(sets, predictor, n_cases, n_people))
    risk, rest = special.expit(predictor), special.expit(-predictor)
    variance = sets.total(sets.people * risk * rest)
    # Counts a whole period from the true one are impossible, or negligible by Bernstein's inequality.
    reach = np.minimum(np.maximum(n_cases, n_people - n_cases), 28 + 9 * np.sqrt(variance))
    periods = 2 * np.ceil(reach / 2) + 1  # odd, so that no factor is zero
    widest = np.arccos(np.maximum(1 - NEGLIGIBLE / np.maximum(variance, 1), -1))
    last = np.floor(widest * periods / (2 * np.pi))
    chance, expected, own = np.zeros(len(periods)), np.zeros_like(risk), np.zeros_like(risk)
    first_mean, shifts = sets.total(x * (sets.people * risk)), []
    for node in range(int(np.nan_to_num(last).max()) + 1):
        angle = 2 * np.pi * node / periods * (node <= last)
        turned = risk * sets.spread(np.exp(1j * angle))
        factor = rest + turned
        logs = np.log(factor.real**2 + factor.imag**2) / 2 + 1j * np.angle(factor)
        term = (
            np.exp(sets.total(sets.people * logs) - 1j * angle * n_cases)
            * (node <= last)
            * (2 if node else 1)
        )
        tilted = sets.people * turned / factor
        weighted = sets.spread(term) * tilted
        chance, expected, own = (
            chance + term.real,
            expected + weighted.real,
            own + (weighted * rest / factor).real,
        )
        shifts.append((term, sets.total(x * tilted.real) - first_mean + 1j * sets.total(x * tilted.imag)))
    row_chance = sets.spread(chance)
    drift = sum((term * shift).real for term, shift in shifts) / chance
    between = sum(((shift * (term / chance)) @ shift.T).real for term, shift in shifts) - drift @ drift.T
    independent = sets.cases @ special.log_expit(predictor) + (sets.people - sets.cases) @ special.log_expit(
        -predictor
    )
    value = float(independent - np.log(chance / periods).sum())
    return Expectation(value, expected / row_chance, (x * (own / row_chance)) @ x.T + between)


def _intercepts(sets: Sets, predictor: Floats, n_cases: Floats, n_people: Floats) -> Floats:
    """Any intercept gives the same likelihood; one that expects about the right count keeps its digits."""
    middle = special.logit(n_cases / n_people)
    low, high = (middle - extreme.reduceat(predictor, sets.starts) for extreme in (np.maximum, np.minimum))
    intercepts: Floats = middle - sets.total(sets.people * predictor) / n_people
    for _ in range(100):
        risk = special.expit(predictor + sets.spread(intercepts))
        excess = sets.total(sets.people * risk) - n_cases
        if not (is_far := np.abs(excess) > 0.25).any():
            break
        low, high = np.where(excess < 0, intercepts, low), np.where(excess > 0, intercepts, high)
        newton = intercepts - excess / sets.total(sets.people * risk * (1 - risk))
        better = np.where((low < newton) & (newton < high), newton, (low + high) / 2)
        intercepts = np.where(is_far, better, intercepts)
    return intercepts
