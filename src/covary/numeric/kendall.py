"""Kendall's tau-b, in n log n time."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from covary.numeric.arrays import Integers
from covary.numeric.ranks import Ties, run_lengths

HEAVY_TIES = 12  # cells of the cross-table for each row
_FIRST_RUN = 64  # within so few values, comparing all pairs is quicker than merging


@dataclass(frozen=True)
class Concordance:
    score: int  # concordant pairs less discordant ones
    tau: float
    null_variance: float  # of tau under independence, given the ties


def concordance(x: Ties, y: Ties) -> Concordance:
    """Neither variable may have missing values."""
    n, levels = len(x.places), len(y.counts)
    if min(len(x.counts), levels) < 2:
        return Concordance(0, math.nan, math.nan)
    joint = np.sort(x.places * levels + y.places)
    pairs = n * (n - 1) // 2
    x_untied, y_untied = pairs - _pairs_within(x.counts), pairs - _pairs_within(y.counts)
    untied = x_untied + y_untied - pairs + _pairs_within(run_lengths(joint))
    score = untied - 2 * _inversions(joint % levels)
    product = x_untied * y_untied
    tau = max(-1.0, min(1.0, score / math.sqrt(product)))
    return Concordance(score, tau, _score_variance(n, x.counts, y.counts) / product)


def table_variance(x: Ties, y: Ties, tau: float) -> float:
    """The delta-method variance of tau, from the cross-table. NaN unless the ties are heavy."""
    n, shape = len(x.places), (len(x.counts), len(y.counts))
    if min(shape) == n or shape[0] * shape[1] > HEAVY_TIES * n:
        return math.nan
    table = np.bincount(x.places * shape[1] + y.places, minlength=math.prod(shape)).reshape(shape) / n
    balance = table  # for each cell, the share of rows concordant with it less the share discordant
    for axis in (0, 1):
        balance = 2 * balance.cumsum(axis) - balance - balance.sum(axis, keepdims=True)
    x_others, y_others = 1 - x.counts / n, 1 - y.counts / n
    x_untied, y_untied = x_others @ x.counts / n, y_others @ y.counts / n
    influence = 2 * balance / math.sqrt(x_untied * y_untied)
    influence -= tau * (x_others[:, None] / x_untied + y_others / y_untied)
    return float(np.vdot(table, influence**2)) / n


def untied_null_variance(n: Any) -> Any:
    return 2 * (2 * n + 5) / (9 * n * (n - 1))


def _pairs_within(counts: Integers) -> int:
    return int(counts @ (counts - 1)) // 2


def _score_variance(n: int, x_counts: Integers, y_counts: Integers) -> float:
    """Kendall's formula, arranged as a sum of products so that heavy ties cancel no digits."""

    def untied(counts: Integers) -> tuple[float, float]:
        sizes = counts.astype(float)
        return sizes @ (n - sizes), sizes @ ((n - sizes) * (n + sizes - 3))

    (x_pairs, x_triples), (y_pairs, y_triples) = untied(x_counts), untied(y_counts)
    variance = x_pairs * y_pairs / (2 * n * (n - 1))
    return float(variance + (x_triples * y_triples / (9 * n * (n - 1) * (n - 2)) if n > 2 else 0))


def _inversions(values: Integers) -> int:
    """Merge sorted runs level by level. Each inversion moves a value of a right-hand run one place left."""
    size = 1 << (len(values) - 1).bit_length()
    # The lowest bit marks the right-hand run, which so stays behind its equals.
    keys = np.full(size, 2 * len(values), np.int32)
    keys[: len(values)] = 2 * values
    run = min(size, _FIRST_RUN)
    across = keys.reshape(-1, run).T.copy()
    moves = sum(int(np.count_nonzero(across[place] > across[place + 1 :])) for place in range(run - 1))
    keys.reshape(-1, run).sort(axis=1)
    while run < size:
        merged = keys.reshape(-1, 2 * run)
        merged[:, :run] &= ~1
        merged[:, run:] |= 1
        merged.sort(axis=1, kind="stable")
        places = np.arange(2 * run)
        moves += int(len(merged) * places[run:].sum() - (merged & 1).sum(axis=0, dtype=np.int32) @ places)
        run *= 2
    return moves
