"""A Dataset back as a table, each column as it was understood."""

from dataclasses import replace

import numpy as np
import polars as pl

from covary.data.column import SECONDS_A_DAY, Column, Kind
from covary.data.dataset import Dataset, Entry
from covary.data.labels import without_declared
from covary.data.levels import event_level, natural_key, reference_level
from covary.errors import CovaryError


def to_frame(dataset: Dataset) -> pl.DataFrame:
    """IDs and columns with an open question stay as they were stored, so nothing is settled unseen."""
    series = []
    for name, inspected in zip(dataset.names, dataset.inspect_all(dataset.names), strict=True):
        keep_stored = inspected.problem or inspected.column.kind is Kind.ID
        stored = _stored(dataset.entries[name]) if keep_stored else None
        series.append((_typed(inspected.column) if stored is None else stored).alias(name))
    return pl.DataFrame(series)


def with_numbered_levels(dataset: Dataset) -> tuple[Dataset, list[str]]:
    """For a format that declares no order, where the alphabet would choose another reference level.

    Such levels become "[1] white", "[2] black". Returns the names of those columns too.
    """
    numbered = []
    for inspected in dataset.inspect_all(dataset.names):
        if not inspected.problem and _needs_numbers(column := inspected.column):
            levels = tuple(f"[{place}] {level}" for place, level in enumerate(column.levels, 1))
            numbered.append(replace(column, levels=levels))
    return dataset.with_columns(numbered), [column.name for column in numbered]


def _needs_numbers(column: Column) -> bool:
    if column.kind is Kind.ID or not column.levels or column.chosen_reference or reference_level(column):
        return False
    by_alphabet = replace(column, levels=sorted(column.levels, key=natural_key))
    if by_alphabet.levels[reference_level(by_alphabet)] == column.levels[0]:
        return False
    try:
        event_level(replace(column, level_numbers=()), None)
    except CovaryError:
        return True
    return False  # Numbers would hide the word that says which level is the event.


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
