"""A table whose columns are typed when they are first used."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from covary.data.column import Column
from covary.data.source import IN_MEMORY, Source
from covary.errors import CovaryError, suggestion
from covary.numeric.arrays import Integers


@dataclass(frozen=True, eq=False)
class Dataset:
    readers: Mapping[str, Callable[[], Column]]
    row_numbers: Integers
    source: Source = IN_MEMORY
    notes: tuple[str, ...] = ()
    where: str | None = None
    where_columns: tuple[str, ...] = ()
    n_excluded: int = 0
    _cache: dict[str, Column] = field(default_factory=dict, init=False)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.readers)

    @property
    def n_rows(self) -> int:
        return len(self.row_numbers)

    def resolve(self, name: str) -> str:
        if name in self.readers:
            return name
        alike = [known for known in self.readers if known.casefold() == name.casefold()]
        if len(alike) != 1:
            raise CovaryError(f"There is no column '{name}'. {suggestion(name, self.readers)}")
        return alike[0]

    def column(self, name: str) -> Column:
        name = self.resolve(name)
        if name not in self._cache:
            self._cache[name] = self.readers[name]()
        return self._cache[name]

    def columns(self, names: Iterable[str]) -> list[Column]:
        return [self.column(name) for name in names]

    def take(self, rows: Integers) -> Self:
        readers = {name: lambda name=name: self.column(name).take(rows) for name in self.readers}
        return replace(self, readers=readers, row_numbers=self.row_numbers[rows])

    def with_columns(self, columns: Iterable[Column]) -> Self:
        return replace(self, readers={**self.readers, **{c.name: lambda c=c: c for c in columns}})

    @classmethod
    def from_columns(cls, columns: Sequence[Column]) -> Self:
        return cls({}, np.arange(1, len(columns[0].values) + 1)).with_columns(columns)
