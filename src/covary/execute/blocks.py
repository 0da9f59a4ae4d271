"""A function of a block's rows, run over all the rows of an array: in memory, on disk or on a cluster."""

from collections.abc import Callable

import numpy as np

from covary.execute.pool import Output, Sums, added, map_parallel, spans, sum_parallel
from covary.numeric.arrays import Array, Floats
from covary.numeric.streamed import rows_of


def sum_blocks(function: Callable[[slice], Sums], like: Array, width: int) -> Sums:
    """The function may take its slice of any array that has the rows of `like`. `width` sizes the blocks."""
    rows = rows_of(like)
    if rows is None:
        return sum_parallel(function, spans(len(like), width))
    return added(rows.map(lambda visit: added(map(function, spans(visit.n_rows, width)))))


def map_blocks(function: Callable[[slice], Output], like: Array, width: int) -> list[Output]:
    rows = rows_of(like)
    if rows is None:
        return map_parallel(function, spans(len(like), width))
    parts = rows.map(lambda visit: list(map(function, spans(visit.n_rows, width))))
    return [result for part in parts for result in part]


def join_blocks(function: Callable[[slice], Floats], like: Array, width: int) -> Floats:
    """The function's arrays, joined along their last axis."""
    rows = rows_of(like)
    if rows is None:
        return np.concatenate(map_blocks(function, like, width), axis=-1)
    joined: Floats = rows.computed(
        lambda visit: np.concatenate(list(map(function, spans(visit.n_rows, width))), axis=-1)
    )
    return joined
