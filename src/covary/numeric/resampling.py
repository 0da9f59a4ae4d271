"""Bootstrap resamples as frequency weights, so that a batch of them is fitted by matrix products."""

from collections.abc import Callable, Iterator
from functools import cache

import numpy as np
from numpy.typing import NDArray

from covary.numeric.arrays import Floats, Integers

Counts = NDArray[np.uint8]  # resamples by rows: how often each row was drawn
Columns = Callable[[slice], Floats]  # gives some rows of a matrix, as columns by rows

BLOCK_CELLS = 1 << 16
PAIRS_AT_ONCE = 128


def draw_counts(rng: np.random.Generator, n_resamples: int, n_rows: int) -> Counts:
    """The draws are first shared among blocks of rows, so that tallying them stays within the cache."""
    counts = np.empty((n_resamples, n_rows), np.uint8)
    blocks = _row_blocks(counts)
    sizes = np.array([rows.stop - rows.start for rows in blocks])
    shares = rng.multinomial(n_rows, sizes / n_rows, n_resamples)
    for rows, size, share in zip(blocks, sizes, shares.T, strict=True):
        cells = rng.integers(size, size=share.sum())
        cells += np.repeat(np.arange(n_resamples) * size, share)
        counts[:, rows] = np.bincount(cells, minlength=n_resamples * size).reshape(n_resamples, size)
    return counts


def every_row_once(n_rows: int) -> Counts:
    return np.ones((1, n_rows), np.uint8)


def weighted_blocks(counts: Counts, columns: Columns) -> Iterator[tuple[Floats, Floats]]:
    """Each block of rows: its weights in every resample, and its columns."""
    for rows in _row_blocks(counts):
        yield counts[:, rows].astype(float), columns(rows)


def pair_sums(weights: Floats, x: Floats) -> Floats:
    """The upper triangle of X'WX for each row of weights."""
    first, second = _pairs(len(x))
    groups = (slice(start, start + PAIRS_AT_ONCE) for start in range(0, len(first), PAIRS_AT_ONCE))
    return np.hstack([weights @ (x[first[group]] * x[second[group]]).T for group in groups])


def symmetric(triangles: Floats) -> Floats:
    """Whole matrices from what `pair_sums` gives."""
    width = int(np.sqrt(2 * triangles.shape[1]))
    first, second = _pairs(width)
    places = np.empty((width, width), np.intp)
    places[first, second] = places[second, first] = np.arange(len(first))
    return triangles.take(places, axis=1)


def cross_products(counts: Counts, columns: Columns) -> Floats:
    """X'X for each resample."""
    return symmetric(np.asarray(sum(pair_sums(*block) for block in weighted_blocks(counts, columns))))


def _row_blocks(counts: Counts) -> list[slice]:
    n_resamples, n_rows = counts.shape
    size = min(max(BLOCK_CELLS // n_resamples, 512), 4096)
    return [slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size)]


@cache
def _pairs(width: int) -> tuple[Integers, Integers]:
    return np.triu_indices(width)
