"""Which columns of the model matrix each term gives, and how to fill them."""

import math
import operator
from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import groupby, product
from typing import NamedTuple

import numpy as np

from covary.errors import CovaryError
from covary.formula.encoding import Encoding
from covary.formula.terms import INTERCEPT, Term, Variable
from covary.numeric.arrays import Array, Floats, Integers

MAX_COLUMNS = 5_000
_ONE = np.ones(1)


class Part(NamedTuple):
    """One factor of a column: a number, the indicator of a level, or one piece of a spline."""

    variable: Variable
    code: int | None = None
    piece: int | None = None
    contrast: bool = False  # the level is compared with the reference


class MatrixColumn(NamedTuple):
    term: Term
    parts: tuple[Part, ...]

    def level(self, encodings: Mapping[Variable, Encoding], joint: str = ":") -> str | None:
        names = []
        for variable, code, piece, _ in self.parts:
            if piece is not None:
                names.append(f"piece {piece + 1}")
            elif code is not None:
                names.append(encodings[variable].source.levels[code])
        return joint.join(names) or None

    def reference(self, encodings: Mapping[Variable, Encoding]) -> str | None:
        compared = [encodings[part.variable] for part in self.parts if part.contrast]
        return ":".join([e.source.levels[e.reference or 0] for e in compared]) if compared else None


def lay_out(
    terms: Sequence[Term], intercept: bool, encodings: Mapping[Variable, Encoding]
) -> tuple[MatrixColumn, ...]:
    """As in R, a level is compared with its reference where the term without it is in the model."""
    columns = [MatrixColumn(INTERCEPT, ())] if intercept else []
    spanned: set[frozenset[Variable]] = {frozenset()} if intercept else set()
    for term in terms:
        whole = frozenset(term.variables)
        choices = [_parts(encodings[variable], whole - {variable} in spanned) for variable in term.variables]
        if len(columns) + math.prod(map(len, choices)) > MAX_COLUMNS:
            raise CovaryError(
                f"With '{term.name}' the model has more than {MAX_COLUMNS:,} coefficients. Merge rare "
                "levels, or write a grouping column as (1 | column)."
            )
        # The first variable changes fastest.
        cells = [parts[::-1] for parts in product(*choices[::-1])] if choices[1:] else list(zip(choices[0]))
        if all(part.code is not None and not part.contrast for part in cells[0]):
            if frozenset() in spanned:
                cells = [c for c in cells if any(p.code != encodings[p.variable].reference for p in c)]
                cells = [tuple(part._replace(contrast=True) for part in cell) for cell in cells]
            spanned.add(frozenset())
        columns += [MatrixColumn(term, parts) for parts in cells]
        spanned.add(whole)
    return tuple(columns)


def _parts(encoding: Encoding, contrast: bool) -> list[Part]:
    variable = encoding.variable
    if encoding.is_categorical:
        codes = range(len(encoding.source.levels))
        return [
            Part(variable, code, None, contrast)
            for code in codes
            if not contrast or code != encoding.reference
        ]
    if encoding.is_spline:
        return [Part(variable, piece=piece) for piece in range(len(encoding.constants[-1]) - 1)]
    return [Part(variable)]


def fill(
    matrix: Floats,
    columns: Sequence[MatrixColumn],
    values: Mapping[Variable, Array],
    rows: slice | Integers,
    shifts: Sequence[float],
) -> None:
    """Write each column, less its shift, into a row of the matrix. A level's own column has no shift."""
    place, in_products = 0, dict[Part, Array]()  # Streamed values are computed whenever they are taken.
    for factor, run in groupby(columns, _lone_factor):
        if factor is not None:
            codes = values[factor][rows]
            levels = np.array([column.parts[0].code for column in run], codes.dtype)[:, None]
            matrix[place : place + len(levels)] = (codes == levels).view(np.int8)  # cast sooner than a bool
            place += len(levels)
            continue
        for _, parts in run:
            if len(parts) > 1:
                in_products |= {part: _factor(part, values, rows) for part in {*parts} - in_products.keys()}
                column = reduce(operator.mul, map(in_products.__getitem__, parts))
            else:
                column = _factor(parts[0], values, rows) if parts else _ONE
            if shifts[place]:
                np.subtract(column, shifts[place], out=matrix[place])
            else:
                matrix[place] = column
            place += 1


def _lone_factor(column: MatrixColumn) -> Variable | None:
    return column.parts[0].variable if len(column.parts) == 1 and column.parts[0].code is not None else None


def _factor(part: Part, values: Mapping[Variable, Array], rows: slice | Integers) -> Array:
    variable, code, piece, _ = part
    taken = values[variable][rows] if piece is None else values[variable][piece, rows]
    factor: Array = taken if code is None else taken == code
    return factor
