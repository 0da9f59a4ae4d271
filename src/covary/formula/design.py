"""A formula bound to its rows. It gives the model matrix in blocks, and never holds the whole of it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np
from propcache.api import cached_property
from scipy.linalg import solve_triangular

from covary.execute.blocks import join_blocks, map_blocks, sum_blocks
from covary.execute.pool import Output, Sums, map_parallel, spans
from covary.formula.block import Block as Block
from covary.formula.block import WideFactor
from covary.formula.encoding import Encoding
from covary.formula.layout import MatrixColumn, fill
from covary.formula.outcome import Outcome
from covary.formula.sharing import shared_sum
from covary.formula.terms import Formula, Term, Variable
from covary.numeric import linalg
from covary.numeric.arrays import Array, Floats, Integers
from covary.numeric.coded import CodedMatrix, concatenated
from covary.numeric.rows import is_streamed, sampled_together
from covary.numeric.weights import UNWEIGHTED, Weights

SAMPLE_ROWS = 32_768
SAMPLE_SHARE = 16

StudyDesign = Literal["trial", "cohort", "case-control", "cross-sectional"]


@dataclass(frozen=True, eq=False)
class Basis:
    """The working columns that models see: each less its shift, and whitened where they nearly coincide.

    The first working column is still constant, and the others are still free of the intercept's coefficient,
    so a model with no intercept of its own uses them from the second on.
    """

    shifts: Floats
    scales: Floats  # about the largest size of each working column
    whitening: Floats | None = None  # lower triangular: shifted = whitening @ working

    @cached_property
    def to_original(self) -> Floats:
        """The matrix that turns coefficients of the working columns into the user's."""
        matrix = np.eye(len(self.shifts))
        matrix[0] -= self.shifts
        return matrix if self.whitening is None else solve_triangular(self.whitening, matrix.T, lower=True).T

    @cached_property
    def to_working(self) -> Floats:
        matrix = np.eye(len(self.shifts))
        matrix[0] += self.shifts
        return matrix if self.whitening is None else self.whitening.T @ matrix

    def scatter(self, gram: Floats, sums: Floats, n: int) -> Floats:
        """The user's columns' products about their means, from the working columns' products and sums."""
        return linalg.sandwich(self.to_working.T, gram - np.outer(sums, sums / n))


@dataclass(frozen=True, eq=False)
class Design:
    formula: Formula
    outcome: Outcome
    encodings: Mapping[Variable, Encoding]
    values: Mapping[Variable, Array]
    columns: tuple[MatrixColumn, ...]  # of full rank; the intercept, if any, comes first
    basis: Basis
    weights: Weights = UNWEIGHTED
    offset: Floats | None = None
    offset_encodings: Sequence[Encoding] = ()
    strata: Integers | None = None  # codes from 0
    groups: Mapping[str, Integers] = field(default_factory=dict)  # codes of each grouping or cluster column
    redundant: tuple[MatrixColumn, ...] = ()  # left out, since earlier columns determine them
    study: StudyDesign | None = None  # as the user declared it

    @property
    def n_rows(self) -> int:
        return len(self.outcome.values)

    @property
    def is_streamed(self) -> bool:
        """Whether its arrays lie in partitions, and not in memory."""
        return is_streamed(self.outcome.values)

    @cached_property
    def n(self) -> int:
        """The number of observations."""
        return self.weights.n_observations(self.n_rows)

    @property
    def cluster_codes(self) -> Integers | None:
        """Of the one column that groups the rows, where no random effects do."""
        return None if self.formula.random else next(iter(self.groups.values()), None)

    @cached_property
    def indices(self) -> dict[MatrixColumn, int]:
        return {column: place for place, column in enumerate(self.columns)}

    @cached_property
    def term_columns(self) -> dict[Term, list[int]]:
        """The places of each term's columns. The intercept and wholly redundant terms have no entry."""
        indices: dict[Term, list[int]] = {}
        for place, column in enumerate(self.columns):
            if column.parts:
                indices.setdefault(column.term, []).append(place)
        return indices

    @cached_property
    def sample(self) -> Self:
        """Evenly spread rows, for starting values. A small design is its own sample."""
        if self.n_rows <= SAMPLE_ROWS and not self.is_streamed:
            return self
        used = {part.variable for column in self.columns for part in column.parts}.union(
            self.formula.variables
        )
        lean = replace(self, values={v: a for v, a in self.values.items() if v in used})
        if not self.is_streamed:
            return lean.take(sample_rows(self.n_rows))
        outcome = self.outcome
        y, trials, offset, *values = sampled_together(
            [outcome.values, outcome.trials, self.offset, *lean.values.values()]
        )
        return replace(
            lean,
            outcome=replace(outcome, values=y, trials=trials),
            values=dict(zip(lean.values, values, strict=True)),
            weights=self.weights.sampled(),
            offset=offset,
        )

    def __getstate__(self) -> dict[str, object]:
        """The sample does not travel to a cluster's workers."""
        return {name: value for name, value in vars(self).items() if name != "sample"}

    @cached_property
    def scatter(self) -> Floats:
        """Sums of squares and products of the user's columns about their means."""
        return self.basis.scatter(*shared_sum(self, _products_and_sums), self.n)

    def has_data_of(self, other: "Design") -> bool:
        """Whether both hold the very same rows and values, so that sums over one serve the other."""
        parts = ("values", "outcome", "weights", "offset", "strata", "groups")
        return all(getattr(self, part) is getattr(other, part) for part in parts)

    def matrix(self, rows: slice | Integers = slice(None), spare: int = 0) -> Floats:
        """Working columns by rows, with `spare` unfilled columns after them."""
        return self.encoded(self.values, rows, len(self.outcome.values[rows]), spare)

    def encoded(
        self, values: Mapping[Variable, Array], rows: slice | Integers, n_rows: int, spare: int = 0
    ) -> Floats:
        """The working columns for any encoded values, such as those of new rows."""
        width = len(self.columns)
        matrix = np.empty((width + spare, n_rows))
        fill(matrix, self.columns, values, rows, self.basis.shifts.tolist())
        if self.basis.whitening is not None:
            matrix[:width] = solve_triangular(
                self.basis.whitening, matrix[:width], lower=True, check_finite=False
            )
        return matrix

    def coded(self, rows: slice | Integers = slice(None), spare: int = 0) -> CodedMatrix:
        """As `matrix`, but a wide factor's columns are not written out."""
        if (wide := self.wide) is None:
            return CodedMatrix(self.matrix(rows, spare))
        columns = self.columns[: wide.indices.start] + self.columns[wide.indices.stop :]
        codes = self.values[wide.variable][rows]
        narrow = np.empty((len(columns) + spare, len(codes)))
        fill(narrow, columns, self.values, rows, np.delete(self.basis.shifts, wide.indices).tolist())
        return CodedMatrix(narrow, wide.indicators(codes), wide.indices.start)

    def block(self, rows: slice, spare: int = 0) -> Block:
        offset = None if self.offset is None else self.offset[rows]
        weights = self.weights.take(rows).values
        return Block(self.coded(rows, spare), rows, self.outcome.take(rows), weights, offset)

    @cached_property
    def wide(self) -> WideFactor | None:
        return WideFactor.among(self.columns) if self.basis.whitening is None else None

    @property
    def n_narrow(self) -> int:
        """The columns that a block writes out."""
        return len(self.columns) - (len(self.wide.levels) if self.wide else 0)

    @cached_property
    def _block_width(self) -> int:
        # A wide factor takes little room, but some models still write its columns out.
        return len(self.columns) - (len(self.wide.levels) * 7 // 8 if self.wide else 0)

    @cached_property
    def spans(self) -> Sequence[slice]:
        return spans(self.n_rows, self._block_width)

    def sum(self, function: Callable[[Block], Sums], spare: int = 0) -> Sums:
        return sum_blocks(
            lambda rows: function(self.block(rows, spare)), self.outcome.values, self._block_width
        )

    def map(self, function: Callable[[Block], Output]) -> list[Output]:
        return map_blocks(lambda rows: function(self.block(rows)), self.outcome.values, self._block_width)

    def per_row(self, function: Callable[[Block], Floats]) -> Floats:
        """The function's arrays, joined along their last axis."""
        return join_blocks(lambda rows: function(self.block(rows)), self.outcome.values, self._block_width)

    def coded_per_row(self, function: Callable[[Block], CodedMatrix]) -> CodedMatrix:
        if self.is_streamed:
            return CodedMatrix(self.per_row(lambda block: function(block).dense()))
        return concatenated(self.map(function))

    def take(self, rows: Integers) -> Self:
        """Some rows, or the rows in another order, with the same columns and basis. Rank is not rechecked."""
        variables = list(self.values)
        mapping = map_parallel if len(rows) > 8_192 else map
        taken: Iterable[Array] = mapping(
            lambda variable: self.values[variable].take(rows, axis=-1), variables
        )
        return replace(
            self,
            outcome=self.outcome.take(rows),
            values=dict(zip(variables, taken, strict=True)),
            weights=self.weights.take(rows),
            offset=None if self.offset is None else self.offset[rows],
            strata=None if self.strata is None else self.strata[rows],
            groups={name: codes[rows] for name, codes in self.groups.items()},
        )


def _products_and_sums(block: Block) -> tuple[Floats, Floats]:
    return block.gram(), block.cross(np.ones(block.n_rows))


def sample_rows(n_rows: int) -> Integers:
    # A fixed stride would see only the left eyes of a file that alternates them.
    starts = np.arange(0, n_rows - SAMPLE_SHARE + 1, SAMPLE_SHARE)
    return starts + np.random.default_rng(0).integers(SAMPLE_SHARE, size=len(starts))
