"""A function of a block's rows, run over all the rows of an array: in memory, on disk or on a cluster."""

from collections.abc import Callable

import numpy as np

from covary.execute.pool import Output, Sums, added, map_parallel, spans, sum_parallel
from covary.numeric.arrays import Array, Floats
from covary.numeric.streamed import by_partition, by_row, rows_of

PART_ROWS = 1 << 18


def sum_blocks(function: Callable[[slice], Sums], like: Array, width: int) -> Sums:
    """The function may take its slice of any array that has the rows of `like`. `width` sizes the blocks."""
    rows = rows_of(like)
    if rows is None:
        return sum_parallel(function, spans(len(like), width))
    return added(rows.map(lambda visit: added(map(function, spans(visit.n_rows, width)))))


def sum_parts(function: Callable[..., Sums], *arrays: Array | None) -> Sums:
    """For a function of the arrays' own rows whose result is large, so that blocks would be too many."""
    if rows_of(*arrays):
        return added(by_partition(function, *arrays))
    starts = range(0, max(len(array) for array in arrays if array is not None), PART_ROWS)
    parts = [[None if array is None else array[at : at + PART_ROWS] for array in arrays] for at in starts]
    return sum_parallel(lambda part: function(*part), parts)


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
        return _joined(function, spans(len(like), width))
    joined: Floats = rows.computed(
        lambda visit: np.concatenate(list(map(function, spans(visit.n_rows, width))), axis=-1)
    )
    return joined


def map_rows(function: Callable[..., Floats], *arrays: Array) -> Floats:
    """The function of the arrays, which treats each row by itself. Its temporary arrays stay small."""
    if rows_of(*arrays):
        noted: Floats = by_row(function, *arrays)
        return noted
    return join_blocks(lambda rows: function(*(array[rows] for array in arrays)), arrays[0], len(arrays))


def _joined(function: Callable[[slice], Floats], blocks: list[slice]) -> Floats:
    """Each block is written in its place at once, so that the whole is never held twice."""
    if len(blocks) < 8:
        return np.concatenate(map_parallel(function, blocks), axis=-1)
    first = function(blocks[0])
    whole = np.empty((*first.shape[:-1], blocks[-1].stop), first.dtype)
    whole[..., blocks[0]] = first
    map_parallel(lambda rows: np.copyto(whole[..., rows], function(rows)), blocks[1:])
    return whole
