"""Small-sample p-values of rank correlations: the share of pairings that are at least as extreme."""

from functools import cache, lru_cache

import numpy as np

from covary.numeric.arrays import Array, Floats, Integers
from covary.numeric.ranks import Ties, shared_ranks

SMALL_SAMPLE = 20  # below this, the usual approximations are not used
EXACT_SPEARMAN = 12
EXACT_TIED_KENDALL = 9
PERMUTATIONS = 100_000
SEED = 1


def spearman_p(x: Ties, y: Ties) -> tuple[float, bool]:
    """The two-sided p-value, and whether it is exact."""
    n = len(x.places)
    observed = int(_rank_scores(x.counts)[x.places] @ _rank_scores(y.counts)[y.places])
    exact = n <= EXACT_SPEARMAN
    return _tail(_spearman_null(*_patterns(x, y), exact), observed, exact), exact


def kendall_p(x: Ties, y: Ties, score: int) -> tuple[float, bool]:
    n = len(x.places)
    if len(x.counts) == len(y.counts) == n:
        return _tail(_untied_kendall_null(n), score, True), True
    exact = n <= EXACT_TIED_KENDALL
    return _tail(_tied_kendall_null(*_patterns(x, y), exact), score, exact), exact


def _patterns(x: Ties, y: Ties) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """All that the null distribution depends on, in an order that does not depend on which is x."""
    first, second = sorted(tuple(ties.counts.tolist()) for ties in (x, y))
    return first, second


def _tail(frequencies: Array, observed: int, exact: bool) -> float:
    """`frequencies` counts each absolute value. Among random pairings, the observed one counts too."""
    own = not exact
    return float((frequencies[abs(observed) :].sum() + own) / (frequencies.sum() + own))


def _rank_scores(counts: Integers) -> Integers:
    """Centred ranks, doubled to make them whole."""
    scores: Integers = (2 * shared_ranks(counts) - counts.sum() - 1).astype(np.int64)
    return scores


@lru_cache(maxsize=256)
def _spearman_null(x_counts: tuple[int, ...], y_counts: tuple[int, ...], exact: bool) -> Array:
    x, y = (np.repeat(_rank_scores(np.array(counts)), counts) for counts in (x_counts, y_counts))
    if not exact:
        return np.bincount(np.abs(x.astype(np.float32) @ y.astype(np.float32)[_shuffles(len(x))]).astype(int))
    x_step, y_step = (np.gcd.reduce(scores - scores[0]) for scores in (x, y))
    frequencies = _product_sums((x - x[0]) // x_step, (y - y[0]) // y_step)
    sums = np.arange(len(frequencies)) * x_step * y_step - len(x) * x[0] * y[0]
    return np.bincount(np.abs(sums), frequencies)


def _product_sums(x: Integers, y: Integers) -> Array:
    """How many pairings give each sum of products, for ascending whole numbers from 0.

    The next x is paired with each y not yet taken, so the work follows the 2^n subsets and not n! orders.
    """
    n = len(x)
    subsets = np.arange(1 << n)
    layers = [subsets[np.bitwise_count(subsets) == size] for size in range(n + 1)]
    counts = np.ones((1, 1), np.int32)
    for done in range(n):
        width = int(x[: done + 1] @ y[n - done - 1 :]) + 1
        grown = np.zeros((len(layers[done + 1]), width), np.int32)
        for taken in range(n):
            free = (layers[done] & 1 << taken) == 0
            gain = x[done] * y[taken]
            span = min(counts.shape[1], width - gain)
            targets = np.searchsorted(layers[done + 1], layers[done][free] | 1 << taken)
            grown[targets, gain : gain + span] += counts[free, :span]
        counts = grown
    total: Array = counts[0]
    return total


@cache
def _untied_kendall_null(n: int) -> Array:
    inversions: Floats = np.ones(1)
    for size in range(2, n + 1):
        inversions = np.convolve(inversions, np.ones(size))
    return np.bincount(np.abs(n * (n - 1) // 2 - 2 * np.arange(len(inversions))), inversions)


@lru_cache(maxsize=256)
def _tied_kendall_null(x_counts: tuple[int, ...], y_counts: tuple[int, ...], exact: bool) -> Array:
    n = sum(x_counts)
    y = np.repeat(np.arange(len(y_counts), dtype=np.int8), y_counts)[_orders(n) if exact else _shuffles(n)]
    scores = np.zeros(y.shape[1], np.int16)
    for row, higher in enumerate(np.repeat(np.cumsum(x_counts), x_counts)):
        scores += np.sign(y[higher:] - y[row]).sum(axis=0, dtype=np.int8)
    return np.bincount(np.abs(scores))


@cache
def _orders(n: int) -> Array:
    """Every order of n places, one in each column."""
    if n == 1:
        return np.zeros((1, 1), np.int8)
    return np.hstack([np.insert(_orders(n - 1), place, n - 1, axis=0) for place in range(n)])


@cache
def _shuffles(n: int) -> Array:
    places = np.tile(np.arange(n, dtype=np.int8)[:, None], PERMUTATIONS)
    return np.random.default_rng(SEED).permuted(places, axis=0)
