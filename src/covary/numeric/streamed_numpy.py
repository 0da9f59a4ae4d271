"""The NumPy functions that work on Streamed arrays. Each gives what it would give for all the rows."""

import operator
from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np

from covary.numeric.arrays import Array
from covary.numeric.streamed import (
    MOST_GATHERED,
    Arrays,
    NeedsAllRowsError,
    Rows,
    Streamed,
    Visit,
    by_partition,
    by_row,
)


def apply_ufunc(ufunc: np.ufunc, method: str, inputs: Sequence[Any], options: Mapping[str, Any]) -> Any:
    if method == "reduce":
        return _reduced(ufunc, inputs[0], **{"axis": 0, **options})
    if method != "__call__" or options:
        raise NeedsAllRowsError
    if ufunc is np.matmul and not isinstance(inputs[0], Streamed) and inputs[1].ndim > 1:
        return by_row(partial(np.matmul, inputs[0]), inputs[1])
    if ufunc is np.vecdot or (ufunc is np.matmul and inputs[1].ndim == 1):
        return sum(by_partition(ufunc, *inputs))
    if ufunc.signature or ufunc.nout > 1:
        raise NeedsAllRowsError
    return by_row(ufunc, *inputs)


def _is_within_rows(values: Streamed, axis: int | None) -> bool:
    return axis is not None and axis % values.ndim < values.ndim - 1


def _reduced(
    ufunc: np.ufunc, values: Streamed, axis: int | None = None, keepdims: bool = False, initial: Any = None
) -> Any:
    of_part = partial(ufunc.reduce, axis=axis, keepdims=keepdims)
    if _is_within_rows(values, axis):
        return by_row(of_part, values)
    if not values.size:
        return of_part(values.example[..., :0], **({} if initial is None else {"initial": initial}))
    key = f"{ufunc.__name__} {axis if values.ndim > 1 else None} {keepdims}"
    if key not in values.found:
        values.found[key] = reduce(ufunc, by_partition(of_part, values))
    return values.found[key].copy() if initial is None else ufunc(values.found[key], initial)


def _mean(values: Streamed, axis: int | None = None, keepdims: bool = False) -> Any:
    return _reduced(np.add, values, axis, keepdims) / (values.size if axis is None else values.shape[axis])


def _argmax(values: Streamed, axis: int | None = None) -> Any:
    if _is_within_rows(values, axis):
        return by_row(lambda part: part.argmax(axis), values)
    places, peaks = zip(*by_partition(lambda part: (part.argmax(), part.max()), _flat(values)), strict=True)
    best = int(np.argmax(peaks))
    return values.rows.starts[values.rows.filled[best]] + places[best]


def _flat(values: Streamed) -> Streamed:
    if values.ndim > 1:
        raise NeedsAllRowsError
    return values


def _flatnonzero(mask: Streamed) -> Any:
    """The places, as an array of the chosen rows."""
    rows = _flat(mask).rows

    def chosen(visit: Visit) -> tuple[Arrays, int]:
        places = np.flatnonzero(mask.at(visit)) + rows.starts[visit.place]
        return {"places": places}, len(places)

    shelf, found = rows.keep(chosen)
    counts = dict(zip(rows.filled, found, strict=True))
    subset = Rows(rows.store, [counts.get(place, 0) for place in range(len(rows.counts))])
    return subset.shelved(shelf, "places", np.intp)


def _padded_sum(one: Array, other: Array) -> Array:
    shorter, longer = sorted((one, other), key=len)
    total: Array = longer + np.pad(shorter, (0, len(longer) - len(shorter)))
    return total


def _bincount(codes: Streamed, weights: Streamed | None = None, minlength: int = 0) -> Array:
    return reduce(_padded_sum, by_partition(np.bincount, codes, weights), np.zeros(minlength, np.intp))


def _histogram(values: Streamed, edges: Array, weights: Streamed | None = None) -> tuple[Any, Array]:
    if not np.ndim(edges):
        raise NeedsAllRowsError
    return sum(by_partition(lambda v, w: np.histogram(v, edges, weights=w)[0], values, weights)), edges


def _unique(values: Streamed, return_inverse: bool = False) -> Any:
    if "unique" not in values.found:
        distinct = _flat(values).example[:0]
        for part in by_partition(np.unique, values):
            distinct = np.union1d(distinct, part)
            if len(distinct) > MOST_GATHERED:
                raise NeedsAllRowsError
        values.found["unique"] = distinct
    distinct = values.found["unique"].copy()
    return (distinct, by_row(distinct.searchsorted, values)) if return_inverse else distinct


def _take(values: Streamed, places: Any, axis: int | None = None) -> Any:
    if values.ndim > 1 and axis not in (-1, values.ndim - 1):
        raise NeedsAllRowsError
    return values[..., places]


def _with_settings(function: Callable[..., Array]) -> Callable[..., Any]:
    """For a function of one array, whose other arguments are not of rows."""

    def noted(values: Any, *settings: Any) -> Any:
        return by_row(lambda part: function(part, *settings), values)

    return noted


FUNCTIONS: dict[Any, Callable[..., Any]] = {
    np.sum: partial(_reduced, np.add),
    np.min: partial(_reduced, np.minimum),
    np.max: partial(_reduced, np.maximum),
    np.any: partial(_reduced, np.logical_or),
    np.all: partial(_reduced, np.logical_and),
    np.mean: _mean,
    np.ptp: lambda values: values.max() - values.min(),
    np.argmax: _argmax,
    np.count_nonzero: lambda values: sum(by_partition(np.count_nonzero, values)),
    np.flatnonzero: _flatnonzero,
    np.bincount: _bincount,
    np.histogram: _histogram,
    np.unique: _unique,
    np.take: _take,
    np.dot: operator.matmul,
    np.stack: lambda arrays: by_row(lambda *parts: np.stack(parts), *arrays),
    np.where: lambda mask, one, other: by_row(np.where, mask, one, other),
    np.clip: partial(by_row, np.clip),
    **{
        function: _with_settings(function)
        for function in (np.astype, np.round, np.isin, np.nan_to_num, np.zeros_like, np.atleast_2d)
    },
}
