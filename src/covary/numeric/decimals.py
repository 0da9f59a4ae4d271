"""Measurements are typed with a few decimals, so they are whole numbers of some small step."""

import numpy as np

from covary.numeric.arrays import Array, Floats

MOST_DECIMALS = 4
_WHOLE_TYPES = (np.int8, np.int16, np.int32)  # whose lowest value stands for a missing one


def decimal_scale(some: Floats) -> float:
    """The power of ten that makes these whole numbers, or 0."""
    some = some[~np.isnan(some)]
    scales = (10.0**decimals for decimals in range(MOST_DECIMALS + 1) if np.abs(some).max(initial=0) < 1e9)
    return next((scale for scale in scales if (np.rint(some * scale) / scale == some).all()), 0)


def packed(values: Floats, scale: float, largest: float, is_complete: bool) -> Array:
    """As small whole numbers, where `unpacked` would give back the very same values. Else as they are."""
    whole = next(
        (kind for kind in _WHOLE_TYPES if scale and largest < (np.iinfo(kind).max - 1) / scale), None
    )
    if whole is None:
        return values
    steps = values * scale
    np.rint(steps, out=steps)
    if not is_complete:
        np.fmax(steps, np.iinfo(whole).min, out=steps)
    small = steps.astype(whole)
    is_same = np.divide(steps, scale, out=steps) == values
    return small if (is_same if is_complete else is_same | np.isnan(values)).all() else values


def unpacked(scale: float, is_complete: bool, stored: Array) -> Floats:
    if stored.dtype.kind == "f":
        return stored
    values: Floats = stored.astype(float) if scale == 1 else stored / scale
    if not is_complete:
        values[stored == np.iinfo(stored.dtype).min] = np.nan
    return values
