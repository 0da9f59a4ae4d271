"""One column of a dataset, typed and ready for analysis."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Self

import numpy as np

from covary.numeric.arrays import Array, Floats, Integers, Mask


class Kind(StrEnum):
    NUMERIC = "numeric"
    CATEGORICAL = "categorical"
    ORDINAL = "ordinal"
    DATE = "date"
    ID = "id"


@dataclass(frozen=True, eq=False)
class Column:
    """Values are floats with NaN for missing, or, where there are `levels`, codes with -1 for missing.

    Dates are days since 1970. Every level has at least one row, and levels are in their display order.
    """

    name: str
    kind: Kind
    values: Array
    levels: Sequence[str] = ()
    label: str | None = None
    unit: str | None = None
    chosen_reference: str | None = None
    level_numbers: Sequence[float] = ()  # the file's own codes for labelled levels
    notes: tuple[str, ...] = ()  # what was interpreted in reading it

    @property
    def title(self) -> str:
        """What a reader calls the column."""
        return self.label or self.name

    @property
    def has_levels(self) -> bool:
        return self.values.dtype.kind == "i"

    @cached_property
    def missing(self) -> Mask:
        return self.values < 0 if self.has_levels else np.isnan(self.values)

    @cached_property
    def n_missing(self) -> int:
        return int(np.count_nonzero(self.missing))

    def take(self, rows: Integers) -> Self:
        """The given rows, without the levels that they lack."""
        values = self.values[rows]
        if not self.has_levels:
            return replace(self, values=values)
        present = np.flatnonzero(np.bincount(values + 1, minlength=len(self.levels) + 1)[1:])
        if len(present) == len(self.levels):
            return replace(self, values=values)
        recoded = np.full(len(self.levels) + 1, -1, values.dtype)
        recoded[present] = np.arange(len(present))
        return replace(
            self,
            values=recoded[values],
            levels=tuple(self.levels[code] for code in present),
            level_numbers=tuple(self.level_numbers[code] for code in present) if self.level_numbers else (),
        )

    def as_categorical(self) -> Self:
        """Each distinct value as a level."""
        if self.has_levels:
            return self if self.kind is Kind.ORDINAL else replace(self, kind=Kind.CATEGORICAL)
        distinct, codes = np.unique(self.values, return_inverse=True)
        numbers = distinct[~np.isnan(distinct)].tolist()
        return replace(
            self,
            kind=Kind.CATEGORICAL,
            values=np.where(self.missing, -1, codes).astype(np.int32),
            levels=tuple(f"{number:.15g}" for number in numbers),
            level_numbers=tuple(numbers),
        )

    def scores(self) -> Floats:
        """The values as numbers. Levels score as the file's own codes, or else as 1, 2, 3 in order."""
        if not self.has_levels:
            return self.values
        numbers = self.level_numbers or range(1, len(self.levels) + 1)
        scores: Floats = np.array([*numbers, np.nan])[self.values]
        return scores
