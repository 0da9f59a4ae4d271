"""A Dataset back as a table, each column as it was understood."""

import numpy as np
import polars as pl

from covary.data.column import SECONDS_A_DAY, Column, Kind
from covary.data.dataset import Dataset, Entry
from covary.data.labels import without_declared


def to_frame(dataset: Dataset) -> pl.DataFrame:
    """IDs and columns with an open question stay as they were stored, so nothing is settled unseen."""
    series = []
    for name, inspected in zip(dataset.names, dataset.inspect_all(dataset.names), strict=True):
        keep_stored = inspected.problem or inspected.column.kind is Kind.ID
        stored = _stored(dataset.entries[name]) if keep_stored else None
        series.append((_typed(inspected.column) if stored is None else stored).alias(name))
    return pl.DataFrame(series)


def _stored(entry: Entry) -> pl.Series | None:
    if isinstance(entry.origin, Column):
        return None
    if not isinstance(entry.origin, Entry):
        return without_declared(entry.origin())[0]
    whole = _stored(entry.origin)
    return whole if whole is None or entry.rows is None else whole.gather(entry.rows)


def _typed(column: Column) -> pl.Series:
    if column.has_levels:
        return pl.Series([*column.levels, None], dtype=pl.Enum(column.levels)).gather(column.values)
    numbers = pl.Series(column.values, nan_to_null=True)
    known = column.values[~column.missing]
    is_whole = bool((known == np.floor(known)).all() and (np.abs(known) < 2**53).all())
    if column.kind is not Kind.DATE:
        return numbers.cast(pl.Int64) if is_whole else numbers
    times = (numbers * SECONDS_A_DAY * 1000).round().cast(pl.Int64).cast(pl.Datetime("ms"))
    return times.cast(pl.Date) if is_whole else times
