"""Arrays whose rows lie in partitions, on disk or on a cluster, and are never all in memory.

A Streamed array stands in for a NumPy array with rows along its last axis. Work row by row is only noted. A
total makes one pass over the partitions, and runs the noted work on each. All else raises NeedsAllRowsError,
so code that is written for arrays in memory either gives the answer for all the rows, or none.
"""

import math
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial, reduce
from itertools import accumulate
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from propcache.api import cached_property

from covary.numeric.arrays import Array, Integers
from covary.numeric.partitions import Arrays, NeedsAllRowsError, Output, Partition, Shelf, Store

MOST_GATHERED = 1_000_000  # values that may be brought together in memory


@dataclass(eq=False, slots=True)  # A frozen one takes four times as long to make.
class Visit:
    """The partition at hand, or None while one made-up row shows what kind of array some work gives."""

    rows: "Rows"
    partition: Partition | None
    known: "dict[int, tuple[Streamed, Array]]" = field(default_factory=dict)  # by id
    within: "tuple[Visit, slice | Integers] | None" = None  # of which these are only some rows

    def part(self, rows: slice | Integers) -> "Visit":
        return Visit(self.rows, self.partition, within=(self, rows))

    @property
    def place(self) -> int:
        return self.partition.place if self.partition else 0

    @property
    def n_rows(self) -> int:
        return self.rows.counts[self.place] if self.partition else 1


_visit: ContextVar[Visit | None] = ContextVar("visit", default=None)


@contextmanager
def _visiting(visit: Visit) -> Iterator[Visit]:
    token = _visit.set(visit)
    try:
        # Work that was noted runs outside the error state that it was written under.
        with np.errstate(all="ignore"):
            yield visit
    finally:
        _visit.reset(token)


def _visited(rows: "Rows", work: Callable[[Visit], Output], partition: Partition) -> Output:
    with _visiting(Visit(rows, partition)) as visit:
        return work(visit)


@dataclass(frozen=True, eq=False)
class Rows:
    """Some rows of a table: how many of them each partition has."""

    store: Store
    counts: Sequence[int]

    def __reduce__(self) -> tuple[Any, ...]:
        return Rows, (None, self.counts)

    @cached_property
    def starts(self) -> list[int]:
        return [0, *accumulate(self.counts)]

    @cached_property
    def filled(self) -> list[int]:
        return [place for place, count in enumerate(self.counts) if count]

    def map(self, work: Callable[[Visit], Output], places: Sequence[int] | None = None) -> Iterator[Output]:
        assert _visit.get() is None, "a total cannot be taken within a pass"
        return self.store.map(partial(_visited, self, work), self.filled if places is None else places)

    def keep(self, work: Callable[[Visit], tuple[Arrays, Output]]) -> tuple[Shelf, list[Output]]:
        return self.store.keep(partial(_visited, self, work), self.filled)

    def computed(self, work: Callable[[Visit], Array], in_parts: bool = False) -> Any:
        """The array that the work gives, partition by partition or, `in_parts`, for any rows of one."""
        with _visiting(Visit(self, None)) as visit:
            return Streamed(self, work, np.asarray(work(visit)), in_parts)

    def shelved(self, shelf: Shelf, name: str, dtype: Any) -> Any:
        def fetched(visit: Visit) -> Array:
            return visit.partition.fetch(shelf, name) if visit.partition else np.zeros(1, dtype)

        return self.computed(fetched)


class Streamed(NDArrayOperatorsMixin):
    def __init__(self, rows: Rows, work: Callable[[Visit], Array], example: Array, in_parts: bool) -> None:
        self.rows, self._work, self.example, self._in_parts = rows, work, example, in_parts
        self.dtype, self.ndim = example.dtype, example.ndim
        self.shape = (*example.shape[:-1], rows.starts[-1])
        self.size = math.prod(self.shape)
        self.found: dict[str, Any] = {}  # totals and the sample, each of which has cost a pass

    def __reduce__(self) -> tuple[Any, ...]:
        return Streamed, (self.rows, self._work, self.example, self._in_parts)

    def at(self, visit: Visit) -> Array:
        if visit.partition is None:
            return self.example
        if id(self) not in visit.known:
            visit.known[id(self)] = self, self._found_at(visit)
        return visit.known[id(self)][1]

    def _found_at(self, visit: Visit) -> Array:
        if visit.within and (not self._in_parts or id(self) in visit.within[0].known):
            whole, rows = self.at(visit.within[0]), visit.within[1]
            return whole[..., rows] if isinstance(rows, slice) else whole.take(rows, axis=-1)
        if self._in_parts or visit is _visit.get():
            return self._work(visit)
        with _visiting(visit):  # Some of its rows are being taken, and its work may ask for its own blocks.
            return self._work(visit)

    def knowing(self, low: float, high: float, is_complete: bool) -> "Streamed":
        """Record the extremes of the known values, which spares the passes that would find them."""
        ends = {np.fmin: low, np.fmax: high}
        ends |= {np.minimum: low if is_complete else np.nan, np.maximum: high if is_complete else np.nan}
        self.found |= {_key(ufunc, None, False): np.float64(end) for ufunc, end in ends.items()}
        return self

    def __len__(self) -> int:
        return int(self.shape[0])

    def __repr__(self) -> str:
        return f"<streamed {self.dtype} array of shape {self.shape}>"

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise NeedsAllRowsError

    __array__ = __bool__ = __setitem__ = tolist = _refuse

    # Nothing is changed in place: `a += b` gives the name a new array.
    __iadd__, __isub__ = NDArrayOperatorsMixin.__add__, NDArrayOperatorsMixin.__sub__
    __imul__, __itruediv__ = NDArrayOperatorsMixin.__mul__, NDArrayOperatorsMixin.__truediv__

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        return apply_ufunc(ufunc, method, inputs, options)

    def __array_function__(self, function: Any, _: Any, args: Any, options: Any) -> Any:
        return FUNCTIONS.get(function, self._refuse)(*args, **options)

    def __getattr__(self, name: str) -> Any:
        if name in ("sum", "min", "max", "any", "all", "mean", "argmax", "round", "astype", "take"):
            return partial(getattr(np, name), self)
        raise AttributeError(name)

    def __iter__(self) -> Iterator[Any]:
        return (self[place] for place in range(len(self))) if self.ndim > 1 else self._refuse()

    def __getitem__(self, index: Any) -> Any:
        index = index if isinstance(index, tuple) else (index,)
        if visit := _visit.get():  # Within a pass, a block's rows count from the start of its partition.
            is_block = isinstance(index[-1], slice) and None not in (index[-1].start, index[-1].stop)
            if not is_block or visit.rows is not self.rows:
                self._refuse()
            # A block's own values stay in the cache. Those of a spline are asked for piece by piece.
            return self.at(visit)[index] if self.ndim > 1 else self.at(visit.part(index[-1]))
        if index[0] is not Ellipsis and sum(part is not None for part in index) < self.ndim:
            return by_row(lambda values: values[index], self)
        *leading, rows = index
        if rows is None or any(part is not Ellipsis and part != slice(None) for part in leading):
            self._refuse()
        if isinstance(rows, Streamed):
            return self._subset(np.flatnonzero(rows) if rows.dtype == bool else rows)
        n_rows = self.shape[-1]
        places = np.arange(*rows.indices(n_rows)) if isinstance(rows, slice) else np.asarray(rows)
        if places.dtype == bool or places.size > MOST_GATHERED:
            self._refuse()
        if places.size and not -n_rows <= places.min() <= places.max() < n_rows:
            raise IndexError("a row is out of range")
        return self._gathered(places % max(n_rows, 1))

    def _subset(self, places: Any) -> Any:
        """`places` are what np.flatnonzero gave, so that each row stays in its partition."""

        def taken(visit: Visit) -> Array:
            if visit.partition is None:
                return self.example
            own: Integers = places.at(visit) - self.rows.starts[visit.place]
            whole = visit.within[0] if visit.within else visit
            return self.at(Visit(self.rows, visit.partition, whole.known).part(own))

        return places.rows.computed(taken, in_parts=True)

    def _gathered(self, places: Integers) -> Any:
        wanted = np.unique(places)
        owners = np.unique(np.searchsorted(self.rows.starts, wanted, side="right") - 1)
        (found,) = picked([self], lambda: wanted, owners.tolist())
        return found.take(wanted.searchsorted(places), axis=-1)


def picked(
    arrays: Sequence[Streamed], places: Callable[[], Integers], owners: Sequence[int] | None = None
) -> list[Array]:
    """The rows of each at some rising places, which a worker can compute for itself."""

    def own(visit: Visit) -> list[Array]:
        wanted, (start, stop) = places(), visit.rows.starts[visit.place : visit.place + 2]
        first, last = np.searchsorted(wanted, [start, stop])
        part = visit.part(wanted[first:last] - start)
        return [array.at(part) for array in arrays]

    parts = [[array.example[..., :0] for array in arrays], *arrays[0].rows.map(own, owners)]
    return [np.concatenate(each, axis=-1) for each in zip(*parts, strict=True)]


def rows_of(*arrays: object) -> Rows | None:
    """The rows of the streamed arrays among these, or None if there is none."""
    streamed = [array for array in arrays if isinstance(array, Streamed)]
    if not streamed:
        return None
    in_memory = (array for array in arrays if isinstance(array, np.ndarray) and array.ndim)
    if any(array.shape[-1] != 1 for array in in_memory) or any(
        array.rows is not streamed[0].rows for array in streamed
    ):
        raise NeedsAllRowsError
    return streamed[0].rows


def applied(function: Callable[..., Output], arrays: Sequence[object], visit: Visit) -> Output:
    return function(*(array.at(visit) if isinstance(array, Streamed) else array for array in arrays))


def by_row(function: Callable[..., Array], *arrays: object) -> Any:
    """The function of the arrays, which must treat each row by itself."""
    rows = rows_of(*arrays)
    return function(*arrays) if rows is None else rows.computed(partial(applied, function, arrays), True)


def by_partition(function: Callable[..., Output], *arrays: object) -> Iterator[Output]:
    """The function of each partition's rows, in order. Arrays in memory are one partition."""
    rows = rows_of(*arrays)
    if rows and rows.filled:
        return rows.map(partial(applied, function, arrays))
    return iter([function(*(a.example[..., :0] if isinstance(a, Streamed) else a for a in arrays))])


# The NumPy functions that work on Streamed arrays. Each gives what it would give for all the rows.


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


def _key(ufunc: np.ufunc, axis: int | None, keepdims: bool) -> str:
    return f"{ufunc.__name__} {axis} {keepdims}"


def _reduced(
    ufunc: np.ufunc, values: Streamed, axis: int | None = None, keepdims: bool = False, initial: Any = None
) -> Any:
    of_part = partial(ufunc.reduce, axis=axis, keepdims=keepdims)
    if _is_within_rows(values, axis):
        return by_row(of_part, values)
    if not values.size:
        return of_part(values.example[..., :0], **({} if initial is None else {"initial": initial}))
    key = _key(ufunc, axis if values.ndim > 1 else None, keepdims)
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
