"""One column of a dataset, typed and ready for analysis."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Self

import numpy as np
from propcache.api import cached_property

from covary.numeric.arrays import Array, Floats, Integers, Mask
from covary.numeric.rows import is_streamed, kept, level_counts, looked_up
from covary.numeric.streamed import by_row

SECONDS_A_DAY = 86_400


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
    level_scores: Sequence[float] = ()  # each level's place from 1, once levels between them have gone
    is_personal: bool = False  # names, record numbers, birth dates, addresses or free text
    own_levels: Sequence[str] = ()  # the real ones, where `levels` only point to rows

    @property
    def title(self) -> str:
        """What a reader calls the column."""
        return self.label or self.name

    @property
    def title_with_unit(self) -> str:
        needs_unit = self.unit and not self.title.endswith(
            (f" {self.unit}", f"({self.unit})", f"[{self.unit}]")
        )
        return f"{self.title} ({self.unit})" if needs_unit else self.title

    @property
    def is_identifying(self) -> bool:
        """No report, figure or plan may show a value of such a column."""
        return self.is_personal or self.kind is Kind.ID

    @property
    def has_levels(self) -> bool:
        return self.values.dtype.kind == "i"

    @cached_property
    def missing(self) -> Mask:
        if vars(self).get("n_missing") == 0 and not is_streamed(self.values):
            return np.zeros(len(self.values), bool)
        return self.values < 0 if self.has_levels else np.isnan(self.values)

    @cached_property
    def n_missing(self) -> int:
        return int(np.count_nonzero(self.missing))

    @cached_property
    def extremes(self) -> tuple[float, float]:
        """The lowest and the highest score. Both are NaN if a value is missing."""
        scores = self.scores()
        low, high = np.minimum.reduce(scores, initial=np.inf), np.maximum.reduce(scores, initial=-np.inf)
        return float(low), float(high)

    def known_complete(self, low: float, high: float) -> Self:
        """Record that nothing is missing, and the extremes, which spares passes over the values."""
        vars(self).update(n_missing=0, extremes=(low, high))
        return self

    def take(self, rows: Integers) -> Self:
        """The given rows, without the levels that they lack."""
        taken = replace(self, values=self.values[rows])
        if not self.has_levels:
            return taken
        present = np.flatnonzero(taken.counts())
        return taken if len(present) == len(self.levels) else taken.with_levels(present.tolist())

    def counts(self) -> Integers:
        """The number of rows at each level."""
        return level_counts(self.values, len(self.levels))

    def with_levels(self, kept: Sequence[int]) -> Self:
        """Only these levels, in this order. Rows at any other become missing."""
        recoded = np.full(len(self.levels) + 1, -1, code_type(len(kept)))
        recoded[list(kept)] = np.arange(len(kept))
        scores = self.level_scores or range(1, len(self.levels) + 1)
        return replace(
            self,
            values=looked_up(recoded, self.values),
            levels=tuple(self.levels[code] for code in kept),
            level_numbers=tuple(self.level_numbers[code] for code in kept) if self.level_numbers else (),
            level_scores=tuple(scores[code] for code in kept),
            own_levels=tuple(self.own_levels[code] for code in kept) if self.own_levels else (),
        )

    def noting(self, *facts: str) -> Self:
        """With further notes, each the end of a sentence that begins with `note_opening`."""
        notes = tuple(f"{self.note_opening}{fact}." for fact in facts)
        return replace(self, notes=self.notes + notes) if notes else self

    @property
    def note_opening(self) -> str:
        return f"In {self.name}, "

    def as_categorical(self) -> Self:
        """Each distinct value as a level."""
        if self.has_levels:
            return replace(self, kind=Kind.CATEGORICAL) if self.kind is Kind.ID else self
        numbers, codes = self._numbered()
        return replace(
            self,
            kind=Kind.CATEGORICAL,
            values=codes,
            levels=tuple(map(date_text, numbers)) if self.kind is Kind.DATE else _number_texts(numbers),
            level_numbers=tuple(numbers.tolist()),
        )

    def codes(self) -> Integers:
        """The values of `as_categorical`, without the cost of naming every level."""
        return self.values if self.has_levels else self._numbered()[1]

    def _numbered(self) -> tuple[Floats, Integers]:
        if is_streamed(self.values):
            return _streamed_distinct(self.values)
        numbers, codes = _distinct(self.values[~self.missing] if self.n_missing else self.values)
        if self.n_missing:
            codes, present = np.full(len(self.values), -1, codes.dtype), codes
            codes[~self.missing] = present
        return numbers, codes

    def scores(self) -> Floats:
        """The values as numbers. Levels score as the file's own codes, or else as 1, 2, 3 in order."""
        if not self.has_levels:
            return self.values
        numbers = self.level_numbers or self.level_scores or range(1, len(self.levels) + 1)
        return looked_up(np.array([*numbers, np.nan]), self.values)


def code_type(n_levels: int) -> type[np.int8 | np.int32]:
    return np.int8 if n_levels < 100 else np.int32


def date_text(days: float) -> str:
    """As 2024-01-31, with the time of day if there is one."""
    return str(np.datetime64(round(days * SECONDS_A_DAY), "s")).removesuffix("T00:00:00").replace("T", " ")


def _distinct(values: Floats) -> tuple[Floats, Integers]:
    """The sorted distinct values, and each value's place among them."""
    if len(values) and abs(low := values.min()) < 2**53 and (high := values.max()) < low + 4 * len(values):
        if high == low + 1 and ((is_high := values == high) | (values == low)).all():  # a yes/no column
            return np.array([low, high]) + 0.0, is_high.view(np.int8)
        steps = (values - low).astype(np.intp)
        if low.is_integer() and (steps + low == values).all():  # whole numbers need no sorting
            present = np.flatnonzero(np.bincount(steps))
            places = np.zeros(present[-1] + 1, code_type(len(present)))
            places[present] = np.arange(len(present))
            return present + low, places[steps]
    numbers, codes = np.unique(values, return_inverse=True)
    return numbers + 0.0, codes.astype(code_type(len(numbers)))


def _streamed_distinct(values: Floats) -> tuple[Floats, Integers]:
    """The same, with -1 for a missing value."""
    numbers = np.unique(values)
    numbers = numbers[~np.isnan(numbers)] + 0.0
    codes = np.where(np.isnan(values), -1, by_row(numbers.searchsorted, values))
    return numbers, kept(codes.astype(code_type(len(numbers))))[0]


def _number_texts(numbers: Floats) -> tuple[str, ...]:
    if (np.abs(numbers) < 2**63).all() and (numbers == np.floor(numbers)).all():
        return tuple(map(str, numbers.astype(np.int64).tolist()))
    texts = tuple(f"{number:.15g}" for number in numbers.tolist())
    return texts if len(set(texts)) == len(texts) else tuple(map(repr, numbers.tolist()))


def told_apart(columns: Sequence[Column]) -> list[Column]:
    """A label that two of these columns share gets each one's name after it."""
    uses = Counter({column.name: column.title_with_unit for column in columns}.values())
    return [
        replace(column, label=f"{column.label} ({column.name})")
        if column.label and uses[column.title_with_unit] > 1
        else column
        for column in columns
    ]
