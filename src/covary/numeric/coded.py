"""Matrices of quantities by units, such as scores by rows, in which a wide factor's part stays sparse."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from propcache.api import cached_property

from covary.numeric import linalg
from covary.numeric.arrays import Floats, Integers
from covary.numeric.linalg import CROWDED, Sparse, by_units
from covary.numeric.segments import starts_of

CELLS_AT_ONCE = 1 << 18
LONG_RUN = 8  # From this length, runs are summed faster whole than unit by unit.


@dataclass(frozen=True, eq=False)
class CodedMatrix:
    narrow: Floats  # all quantities but the factor's, by units
    wide: Sparse = None  # units by the factor's levels
    start: int = 0  # the place of the first level among the quantities

    def __len__(self) -> int:
        return len(self.narrow) + (0 if self.wide is None else self.wide.shape[1])

    @property
    def n_units(self) -> int:
        return int(self.narrow.shape[1])

    @property
    def levels(self) -> slice:
        """The places of the factor's quantities."""
        return slice(self.start, self.start + len(self) - len(self.narrow))

    @cached_property
    def others(self) -> Integers:
        return np.delete(np.arange(len(self)), self.levels)

    @cached_property
    def owners(self) -> Integers | slice:
        """The unit of each sparse entry. A slice says that each unit has one."""
        counts = np.diff(self.wide.indptr)
        return slice(None) if (counts == 1).all() else np.repeat(np.arange(self.n_units), counts)

    def dense(self) -> Floats:
        return self.narrow if self.wide is None else self.added_to(np.zeros((len(self), self.n_units)))

    def added_to(self, dense: Floats) -> Floats:
        """The sum, which it writes into `dense`."""
        dense[: self.start] += self.narrow[: self.start]
        dense[self.levels.stop :] += self.narrow[self.start :]
        if self.wide is not None:
            dense[self.levels][self.wide.indices, np.arange(self.n_units)[self.owners]] += self.wide.data
        return dense

    def joined(self, narrow: Floats, wide: Floats) -> Floats:
        """Anything of the narrow quantities and of the levels, in the quantities' order."""
        return np.concatenate([narrow[: self.start], wide, narrow[self.start :]])

    def like(self, dense: Floats) -> "CodedMatrix":
        """Other units of the same quantities."""
        if self.wide is None:
            return CodedMatrix(dense)
        return CodedMatrix(dense[self.others], linalg.compressed(dense[self.levels].T), self.start)

    def with_narrow(self, narrow: Floats, n_dropped: int = 0) -> "CodedMatrix":
        """With other narrow quantities, of which `n_dropped` fewer stand before the levels."""
        return CodedMatrix(narrow, self.wide, max(self.start - n_dropped, 0))

    def with_entries(self, narrow: Floats, entries: Floats) -> "CodedMatrix":
        """Other values in the same places."""
        return CodedMatrix(narrow, self._holding(entries), self.start)

    def take(self, units: slice | Integers) -> "CodedMatrix":
        narrow = self.narrow[:, units] if isinstance(units, slice) else self.narrow.take(units, axis=1)
        return CodedMatrix(narrow, None if self.wide is None else self.wide[units], self.start)

    def times(self, values: Floats) -> "CodedMatrix":
        """Each unit times its value."""
        return CodedMatrix(self.narrow * values, self.wide_times(values), self.start)

    def wide_times(self, values: Floats | None) -> Sparse:
        if self.wide is None or values is None:
            return self.wide
        return self._holding(self.wide.data * values[self.owners])

    def plus(self, other: "CodedMatrix") -> "CodedMatrix":
        """Of a matrix that has its entries in the same places."""
        narrow = self.narrow + other.narrow
        if self.wide is None:
            return CodedMatrix(narrow)
        return self.with_entries(narrow, self.wide.data + other.wide.data)

    def combined(self, coefficients: Floats) -> Floats:
        """Each unit's sum of its quantities times the coefficients, or for each of several sets of them."""
        if self.wide is None:
            return linalg.combinations(coefficients, self.narrow)
        sums: Floats = self.wide @ coefficients[..., self.levels].T
        sums += self.narrow.T @ coefficients[..., self.others].T
        return sums.T

    def cross(self, values: Floats) -> Floats:
        """X'v: quantities by sets, for one or several sets of values by units."""
        products = linalg.inner(self.narrow, values)
        return products if self.wide is None else self.joined(products, self.wide.T @ values.T)

    def gram(self, weights: Floats | None = None) -> Floats:
        """X'WX."""
        narrow = linalg.gram(self.narrow, weights)
        if self.wide is None:
            return narrow
        heavy, gram = self.wide_times(weights), np.zeros((len(self), len(self)))
        own, others = gram[self.levels, self.levels], self.others
        if isinstance(self.owners, slice):
            np.fill_diagonal(own, np.bincount(heavy.indices, heavy.data * self.wide.data, len(own)))
        elif heavy.nnz > CROWDED * np.prod(heavy.shape):
            own[:] = heavy.T.toarray() @ self.wide.toarray()
        else:
            own[:] = (heavy.T @ self.wide).toarray()
        gram[:, others] = border = self.joined(narrow, heavy.T @ self.narrow.T)
        gram[others] = border.T
        return gram

    def through(self, matrix: Floats) -> "CodedMatrix":
        """A symmetric matrix times each unit, at the places where the unit has entries."""
        if self.wide is None:
            return CodedMatrix(matrix @ self.narrow)
        border, own, levels = matrix[self.others], matrix[self.levels, self.levels], self.wide.indices
        shared = border[:, self.levels].take(levels, axis=1)
        entries = np.einsum("ij,ij->j", shared, self.narrow[:, self.owners])
        narrow = border[:, self.others] @ self.narrow
        if isinstance(self.owners, slice):
            shared *= self.wide.data
            narrow += shared
            return self.with_entries(narrow, entries + own.diagonal().take(levels) * self.wide.data)
        narrow += border[:, self.levels] @ self.wide.T
        own, size = np.ascontiguousarray(own), max(CELLS_AT_ONCE // len(own), 1)
        parts = (self.wide[first : first + size] for first in range(0, self.n_units, size))
        entries += np.concatenate([linalg.products_at_entries(part, own) for part in parts])
        return self.with_entries(narrow, entries)

    def quadratic_forms(self, matrix: Floats) -> Floats:
        """x'Mx for each unit, where M is symmetric."""
        if self.wide is None:
            return linalg.row_quadratic_forms(self.narrow, matrix)
        products = self.through(matrix)
        forms: Floats = np.einsum("ij,ij->j", products.narrow, self.narrow)
        return forms + self.by_unit(products.wide.data * self.wide.data)

    def by_unit(self, entries: Floats) -> Floats:
        """Each unit's sum of a value for each sparse entry."""
        if isinstance(self.owners, slice):
            return entries
        return np.asarray(np.bincount(self.owners, entries, self.n_units), float)

    def totals(self, codes: Integers, count: int, times: Floats | None = None) -> "CodedMatrix":
        return GroupedUnits(self, codes, count).totals(times)

    def _holding(self, entries: Floats) -> Sparse:
        return by_units(entries, self.wide.indices, self.wide.indptr, self.wide.shape[1])


def concatenated(parts: Sequence[CodedMatrix]) -> CodedMatrix:
    """The units of each in turn."""
    if len(parts) == 1:
        return parts[0]
    narrow = np.concatenate([part.narrow for part in parts], axis=1)
    if parts[0].wide is None:
        return CodedMatrix(narrow)
    from scipy import sparse

    return CodedMatrix(narrow, sparse.vstack([part.wide for part in parts], "csr"), parts[0].start)


@dataclass(frozen=True, eq=False)
class GroupedUnits:
    """A matrix whose units fall into groups. A cell is a level that occurs in a group."""

    matrix: CodedMatrix
    codes: Integers
    count: int

    @cached_property
    def cells(self) -> tuple[Integers, Integers, Integers]:
        """Each sparse entry's cell, each cell's level, and each group's first cell."""
        groups, levels = self.codes[self.matrix.owners], self.matrix.wide.indices
        one_each = np.zeros(self.count, levels.dtype)
        one_each[groups] = levels
        if (one_each.take(groups) == levels).all():
            return groups, one_each, np.arange(self.count + 1, dtype=levels.dtype)
        n_levels = self.matrix.wide.shape[1]
        keys, cells = np.unique(groups * n_levels + levels, return_inverse=True)
        return cells, keys % n_levels, np.searchsorted(keys, n_levels * np.arange(self.count + 1))

    def totals(self, times: Floats | None = None) -> CodedMatrix:
        """Quantities by groups, with each unit first multiplied by its value of `times`."""
        matrix, codes = self.matrix, self.codes
        narrow = np.zeros((len(matrix.narrow), self.count))
        if len(codes) > LONG_RUN * self.count and (codes[1:] >= codes[:-1]).all():
            starts, rows = starts_of(codes), matrix.narrow if times is None else matrix.narrow * times
            narrow[:, codes[starts]] = np.add.reduceat(rows, starts, axis=1)
        else:
            for sums, row in zip(narrow, matrix.narrow, strict=True):
                sums[:] = np.bincount(codes, row if times is None else row * times, self.count)
        if matrix.wide is None:
            return CodedMatrix(narrow)
        cells, levels, starts = self.cells
        entries = matrix.wide.data if times is None else matrix.wide.data * times[matrix.owners]
        sums = np.bincount(cells, entries, len(levels)).astype(float, copy=False)
        return CodedMatrix(narrow, by_units(sums, levels, starts, matrix.wide.shape[1]), matrix.start)

    def products(self, by_group: CodedMatrix) -> Floats:
        """Each unit's product with its group's values, which have their entries where `totals` has."""
        matrix, sums = self.matrix, np.zeros(self.matrix.n_units)
        for row, own in zip(matrix.narrow, by_group.narrow, strict=True):
            sums += row * own.take(self.codes)
        if matrix.wide is not None:
            sums += matrix.by_unit(matrix.wide.data * by_group.wide.data.take(self.cells[0]))
        return sums

    def less(self, by_group: CodedMatrix) -> CodedMatrix:
        """Each unit less its group's values, as in `products`. It overwrites the narrow ones."""
        matrix = self.matrix
        if matrix.wide is not None and np.diff(self.cells[2]).mean() > CROWDED * matrix.wide.shape[1]:
            matrix, by_group = CodedMatrix(matrix.dense()), CodedMatrix(by_group.dense())
        for row, taken in zip(matrix.narrow, by_group.narrow, strict=True):
            row -= taken.take(self.codes)
        if matrix.wide is None:
            return matrix
        if isinstance(matrix.owners, slice) and isinstance(by_group.owners, slice):
            return matrix.with_entries(matrix.narrow, matrix.wide.data - by_group.wide.data.take(self.codes))
        return CodedMatrix(matrix.narrow, matrix.wide - by_group.wide[self.codes], matrix.start)
