"""One predictor against an outcome of levels or counts is a table, whose cells can serve as weights."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from propcache.api import cached_property

from covary.execute.blocks import sum_parts
from covary.formula.design import Design
from covary.formula.outcome import OutcomeKind
from covary.formula.terms import Variable
from covary.numeric.arrays import Array, Floats
from covary.numeric.decimals import decimal_scale
from covary.numeric.rows import sampled
from covary.numeric.weights import Weights

MOST_CELLS = 1 << 21  # of one table
CELLS_A_PASS = 1 << 20
_GLANCE = 200
_TABULATED = (OutcomeKind.BINARY, OutcomeKind.NOMINAL, OutcomeKind.ORDINAL, OutcomeKind.COUNT)


class _Steps(NamedTuple):
    """A variable's values, times the scale, are `n_steps` whole numbers from `low`."""

    variable: Variable
    scale: float
    low: float
    n_steps: int


@dataclass(frozen=True, eq=False)
class Tables:
    """Those of all a design's predictors are counted together, when the first is needed."""

    design: Design

    def collapsed(self, design: Design, variable: Variable) -> Design:
        """With one row for each pair of the variable and the outcome that occurs, where that saves work.

        The design has the same data. Any count or fit of that variable alone is the same.
        """
        if variable not in self._tables:
            return design
        (_, scale, low, _), counts = self._tables[variable]
        places, levels = np.divmod(cells := np.flatnonzero(counts), self._n_levels)
        return replace(
            design,
            outcome=replace(design.outcome, values=levels.astype(design.outcome.values.dtype)),
            values={variable: ((places + low) / scale).astype(design.values[variable].dtype)},
            weights=Weights(counts[cells].astype(float)),
        )

    @cached_property
    def _n_levels(self) -> int:
        outcome = self.design.outcome
        return max(
            int(outcome.values.max()) + 1 if outcome.kind is OutcomeKind.COUNT else len(outcome.levels), 2
        )

    @cached_property
    def _tables(self) -> dict[Variable, tuple[_Steps, Array]]:
        design, tables = self.design, {}
        for batch in self._batches():
            arrays = (design.values[steps.variable] for steps in batch)
            count = partial(_counts, batch, self._n_levels)
            found = sum_parts(count, design.outcome.values, design.weights.values, *arrays)
            for steps, (counts, n_between) in zip(batch, found, strict=True):
                if not n_between:
                    small = counts.dtype if design.weights else np.min_scalar_type(counts.max())
                    tables[steps.variable] = steps, counts.astype(small)
        return tables

    def _batches(self) -> Iterator[list[_Steps]]:
        variables = self.design.formula.variables if _may_collapse(self.design) else ()
        batch: list[_Steps] = []
        for steps in filter(None, map(self._steps_of, variables)):
            if batch and sum(one.n_steps for one in (*batch, steps)) * self._n_levels > CELLS_A_PASS:
                yield batch
                batch = []
            batch.append(steps)
        if batch:
            yield batch

    def _steps_of(self, variable: Variable) -> _Steps | None:
        values, encoding = self.design.values[variable], self.design.encodings[variable]
        if encoding.is_categorical:
            n_steps = len(encoding.source.levels)
            return _Steps(variable, 1.0, 0.0, n_steps) if n_steps * self._n_levels <= MOST_CELLS else None
        if variable.steps or not (scale := decimal_scale(sampled(values)[:_GLANCE])):
            return None
        ends = encoding.range if values is encoding.source.values else (values.min(), values.max())
        low, high = np.rint(np.multiply(ends, scale))
        is_worthwhile = (high - low + 1) * self._n_levels <= min(MOST_CELLS, self.design.n_rows / 2)
        return _Steps(variable, scale, low, int(high - low + 1)) if is_worthwhile else None


def _may_collapse(design: Design) -> bool:
    return (
        design.weights.may_collapse
        and design.outcome.kind in _TABULATED
        and all(part is None for part in (design.outcome.trials, design.offset, design.strata))
        and not design.groups
    )


def _counts(
    batch: Sequence[_Steps], n_levels: int, y: Array, weights: Floats | None, *arrays: Array
) -> tuple[tuple[Array, int], ...]:
    """For each variable: of each cell, and of the values that lie between steps."""
    found, levels = [], y.astype(np.int32)
    n_fractions = int(np.count_nonzero(levels != y))
    for (_, scale, low, n_steps), x in zip(batch, arrays, strict=True):
        n_between = n_fractions
        if x.dtype.kind == "f":
            steps = x * scale
            n_between += int(np.count_nonzero(np.rint(steps, out=steps) / scale != x))
            x = np.subtract(steps, low, out=steps)
        cells = x.astype(np.int32)
        cells *= n_levels
        cells += levels
        found.append((np.bincount(cells, weights, n_steps * n_levels), n_between))
    return tuple(found)
