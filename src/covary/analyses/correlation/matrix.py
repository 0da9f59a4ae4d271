"""Every pair's n and coefficient at once, each from the rows that have both values."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from covary.execute.blocks import sum_blocks
from covary.execute.pool import map_parallel
from covary.execute.progress import tracked
from covary.numeric.arrays import Array, Floats, Integers
from covary.numeric.correlation import from_sums
from covary.numeric.ranks import average_ranks, find_ties, shared_ranks

# A sum of squares that keeps less than this share after centring has lost too many digits.
_TRUSTED = 1e-5


def pearson_matrix(columns: Sequence[Floats]) -> tuple[Array, Floats]:
    """A coefficient is NaN where it is undefined, and also where one pass cannot give it accurately."""
    n_rows, width = len(columns[0]), len(columns)
    glimpse = np.array([column[:: max(n_rows // 32, 1)] for column in columns])
    seen = ~np.isnan(glimpse)
    shifts = np.where(seen, glimpse, 0).sum(axis=1, keepdims=True) / np.maximum(seen.sum(axis=1)[:, None], 1)
    # Very wide tables take longer blocks than usual: a block costs a call for each column.
    n, sums, squares, products = sum_blocks(partial(_sums, columns, shifts), columns[0], min(width, 128))
    with np.errstate(all="ignore"):
        spread = squares - sums * sums / n
        spread = np.where((spread > _TRUSTED * squares) & (spread > 1e-200), spread, np.nan)
        r = from_sums(products - sums * sums.T / n, spread, spread.T)
    return np.broadcast_to(n, r.shape), r


def _sums(columns: Sequence[Floats], shifts: Floats, rows: slice) -> tuple[Array, Floats, Floats, Floats]:
    """Entry i, j sums over the rows that have both columns. Without gaps, one column of entries does."""
    block = np.concatenate([column[rows] for column in columns]).reshape(len(columns), -1)
    with np.errstate(all="ignore"):
        block -= shifts
        # With few results, @ holds the interpreter lock, which np.dot releases.
        sums = np.dot(block, np.ones(block.shape[1]))[:, None]
        if not np.isnan(sums).any():
            products = np.dot(block, block.T)
            return np.array(block.shape[1]), sums, products.diagonal()[:, None], products
        missing = np.isnan(block)
        np.putmask(block, missing, 0)
        present = (~missing).astype(float)
        products, sums = np.dot(block, block.T), np.dot(block, present.T)
        return np.dot(present, present.T), sums, np.dot(np.square(block, out=block), present.T), products


def rank_rows(rows: Sequence[Floats]) -> Floats:
    # One large array comes in huge pages, and so is far quicker to fill than many small ones.
    ranks = np.empty((len(rows), len(rows[0])))
    map_parallel(lambda index: average_ranks(rows[index], ranks[index]), range(len(rows)))
    return ranks


def spearman_matrix(columns: Sequence[Floats]) -> tuple[Array, Floats]:
    n, r = pearson_matrix(list(rank_rows(columns)))
    # Ranks must be taken anew for a pair unless its columns have the same gaps.
    own = n.diagonal()
    uneven = np.triu((n < own) | (n < own[:, None]))
    if uneven.any():
        ranked = map_parallel(_Ranked, columns)
        for first in tracked(np.flatnonzero(uneven.any(axis=1)).tolist(), "Ranking each pair"):
            seconds = np.flatnonzero(uneven[first])
            r[first, seconds] = map_parallel(ranked[first].correlation, [ranked[one] for one in seconds])
            r[seconds, first] = r[first, seconds]
    return n, r


class _Ranked:
    """A column that is sorted once, and can then be ranked without any rows in linear time."""

    def __init__(self, values: Floats) -> None:
        ties = find_ties(values)
        self.places, self.counts = ties.places, ties.counts
        self.gaps = np.flatnonzero(np.isnan(values))

    def correlation(self, other: "_Ranked") -> float:
        (x, xx), (y, yy) = self._centred_ranks(other.gaps), other._centred_ranks(self.gaps)
        return float(from_sums(np.dot(x, y), xx, yy))

    def _centred_ranks(self, dropped: Integers) -> tuple[Floats, float]:
        """Its own gaps are zero, so that a product of two columns counts only the rows that both have."""
        counts = self.counts - np.bincount(self.places[dropped], minlength=len(self.counts) + 1)[:-1]
        table = np.zeros(len(counts) + 1)
        ranks = np.subtract(shared_ranks(counts), (counts.sum() + 1) / 2, out=table[:-1])
        return table.take(self.places, mode="clip"), float(np.dot(ranks * counts, ranks))
