"""Work on rows for which NumPy has no one call that serves arrays in memory and Streamed ones alike."""

import math
from collections.abc import Sequence
from functools import lru_cache, partial, reduce
from typing import Any, TypeVar

import numpy as np

from covary.numeric.arrays import Array, Floats, Integers, Mask
from covary.numeric.partitions import Arrays
from covary.numeric.streamed import Streamed, Visit, applied, by_partition, by_row, picked, rows_of

Values = TypeVar("Values", bound=Array | None)

SAMPLED_ROWS = 250_000
MOST_RANKED = 1_000
FEWEST_SAMPLED_GROUPS = 100


def is_streamed(values: object) -> bool:
    return isinstance(values, Streamed)


def looked_up(table: Array, codes: Integers) -> Array:
    """Each row's entry in the table. A code of -1 gets the last."""
    entries: Array = by_row(partial(_entries, table), codes)
    return entries


def _entries(table: Array, codes: Integers) -> Array:
    if codes.dtype != np.int8 or table.itemsize > 1 or codes.size < 4096:
        return table.take(codes)
    # NumPy would first widen each code to eight bytes.
    by_byte = table.take(np.arange(256).astype(np.int8), mode="wrap").tobytes()
    return np.frombuffer(bytearray(codes.data).translate(by_byte), table.dtype).reshape(codes.shape)


def level_counts(codes: Integers, n_levels: int) -> Integers:
    """The number of rows with each code from 0."""

    def counted(part: Integers) -> Integers:
        if n_levels > 12 or len(part) < 4096:
            return np.bincount(part + 1, minlength=n_levels + 1)[1:]
        return np.array([np.count_nonzero(part == code) for code in range(n_levels)], np.intp)

    return reduce(np.add, by_partition(counted, codes))


def places_of(values: Array) -> Integers:
    """0, 1, 2 and so on, for the array's rows."""
    rows = rows_of(values)
    if rows is None:
        return np.arange(values.shape[-1])
    places: Integers = rows.computed(lambda visit: np.arange(visit.n_rows) + rows.starts[visit.place])
    return places


def kept(*arrays: Array) -> tuple[Array, ...]:
    """The same values. Streamed ones are stored, so that later passes need not compute them again."""
    rows = rows_of(*arrays)
    if rows is None:
        return arrays

    def computed(visit: Visit) -> tuple[Arrays, None]:
        return applied(
            lambda *parts: {str(place): part for place, part in enumerate(parts)}, arrays, visit
        ), None

    shelf, _ = rows.keep(computed)
    return tuple(rows.shelved(shelf, str(place), array.dtype) for place, array in enumerate(arrays))


@lru_cache(maxsize=4)
def sample_places(n_rows: int, most: int) -> Integers:
    """One row, drawn with a fixed seed, from each of up to `most` runs of rows."""
    starts = np.arange(0, n_rows, max(math.ceil(n_rows / most), 1))
    places: Integers = starts + np.random.default_rng(0).integers(np.diff(starts, append=n_rows))
    return places


def sample_size(values: Array) -> int:
    n_rows = int(values.shape[-1])
    return len(sample_places(n_rows, SAMPLED_ROWS)) if is_streamed(values) else n_rows


def sampled(values: Values, most: int | None = None) -> Values:
    """An array in memory as it is. Of a streamed one, a seeded sample: the same rows of each column."""
    sample: Values = sampled_together([values], most)[0] if is_streamed(values) else values
    return sample


def sampled_together(arrays: Sequence[Array | None], most: int | None = None) -> list[Any]:
    """Each as `sampled` gives it, in one pass."""
    most = most or SAMPLED_ROWS
    key, each = f"sample of {most}", list[Any](arrays)
    if wanted := [array for array in each if is_streamed(array) and key not in array.found]:
        samples = picked(wanted, partial(sample_places, wanted[0].shape[-1], most))
        for array, sample in zip(wanted, samples, strict=True):
            array.found[key] = sample
    return [array.found[key] if is_streamed(array) else array for array in each]


def ranked(values: Floats, among: Mask | bool = True, most: int | None = None) -> Integers:
    """The places of some rows, by falling value. Of streamed rows, MOST_RANKED by default."""
    most = most or (MOST_RANKED if is_streamed(values) else None)

    def first(part: Floats, chosen: Mask | bool) -> Integers:
        rows = np.flatnonzero(np.broadcast_to(chosen, part.shape))
        if most and len(rows) > most:
            rows = rows[part[rows] >= np.partition(part[rows], -most)[-most]]
        return rows[np.argsort(-part[rows], kind="stable")[:most]]

    def best_of(part: Floats, chosen: Mask, places: Integers) -> tuple[Floats, Integers]:
        return part[rows := first(part, chosen)], places[rows]

    if not is_streamed(values):
        return first(values, among)
    parts = by_partition(best_of, values, among, places_of(values))
    found, places = map(np.concatenate, zip(*parts, strict=True))
    return places.take(first(found, True))


def sample_with_largest(values: Floats) -> Integers | slice:
    """The rows to plot: all those in memory, and of streamed ones the sample with the largest values."""
    if not is_streamed(values):
        return slice(None)
    return np.union1d(sample_places(len(values), SAMPLED_ROWS), ranked(values))


def whole_groups(ids: Array, known: Mask) -> Integers:
    """The places of the rows that have an ID. Of many streamed rows, all those of some of the IDs."""
    if not is_streamed(ids):
        return np.flatnonzero(known)
    share = SAMPLED_ROWS / len(ids)

    def chosen(part: Array, usable: Mask, places: Integers) -> Integers:
        bits = part.astype(float).view(np.uint64)
        for _ in range(3):
            bits = (bits ^ bits >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15)
        return places[np.flatnonzero(usable & (bits / 2.0**64 < share))]

    if share >= 1 or len(np.unique(sampled(ids))) > min(FEWEST_SAMPLED_GROUPS / share, sample_size(ids) / 2):
        places = np.concatenate(list(by_partition(chosen, ids, known, places_of(ids))))
        if len(places) <= 3 * SAMPLED_ROWS:
            return places
    # A few large groups, such as hospitals, recur in any sample of rows.
    return sampled(places_of(ids))[sampled(known)]
