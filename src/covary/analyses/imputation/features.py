"""What the imputation models know: every variable of the analysis, as rows of one matrix."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from covary.formula.cases import Cases
from covary.formula.design import Design
from covary.formula.encoding import learn
from covary.formula.outcome import OutcomeKind
from covary.formula.terms import Term, Variable
from covary.numeric.arrays import Array, Floats, Integers


@dataclass(frozen=True)
class Product:
    """A row of the matrix that is the product of other rows."""

    row: int
    factors: tuple[int, ...]
    columns: frozenset[str]  # what it is made from


@dataclass(frozen=True, eq=False)
class Features:
    matrix: Floats  # standardised; features by rows of data
    rows_of: Mapping[str, list[int]]  # each column's own features; the first is the scale to impute it on
    products: Sequence[Product]

    def predictors_without(self, *names: str) -> list[int]:
        own = [row for name, rows in self.rows_of.items() if name not in names for row in rows]
        return own + [one.row for one in self.products if one.columns.isdisjoint(names)]

    def copy_donors(self, name: str, donors: Integers, target: Floats, places: Integers | slice) -> None:
        """Give some rows of a matrix like this one the donors' values of a column."""
        for row in self.rows_of[name]:
            target[row][places] = self.matrix[row][donors]
        for one in self.products:
            if name in one.columns:
                target[one.row] = target[list(one.factors)].prod(axis=0)


def features_of(
    design: Design, cases: Cases, interactions: Sequence[Term], others: Sequence[str]
) -> Features:
    """From any completion of the data. `others` are columns that the design lacks: auxiliaries and strata."""
    rows: list[Floats] = []
    rows_of: dict[str, list[int]] = {}

    def added(name: str, values: Array, n_levels: int = 0) -> list[int]:
        new = [values == code for code in range(1, n_levels)] if n_levels else np.atleast_2d(values)
        places = list(range(len(rows), len(rows) + len(new)))
        rows.extend((row - row.mean()) / (row.std() or 1) for row in new)
        rows_of.setdefault(name, []).extend(places)
        return places

    outcome = design.outcome
    is_categorical = outcome.kind in (OutcomeKind.NOMINAL, OutcomeKind.ORDINAL)
    response = outcome.values if outcome.trials is None else outcome.values / outcome.trials
    added(outcome.column.name, response, len(outcome.levels) * is_categorical)
    if outcome.time is not None:
        added(outcome.column.name, cumulative_hazard(places_in_time(outcome.time), outcome.values))
    variable_rows = {
        variable: added(variable.column, design.values[variable], len(e.source.levels) * e.is_categorical)
        for variable, e in design.encodings.items()
    }
    extra = [*design.formula.offsets, *(Variable(name).then("factor") for name in design.formula.strata)]
    for variable in [*extra, *map(Variable, others)]:
        encoding, values = learn(variable, cases.columns[variable.column], None, cases.row_numbers)
        added(variable.column, values, len(encoding.source.levels) * encoding.is_categorical)

    products: list[Product] = []
    for term in interactions:
        for factors in product(*(variable_rows[variable] for variable in term.variables)):
            products.append(Product(len(rows) + len(products), factors, frozenset(term.columns)))
    matrix = np.zeros((len(rows) + len(products), design.n_rows))
    matrix[: len(rows)] = rows
    for one in products:
        matrix[one.row] = matrix[list(one.factors)].prod(axis=0)
    return Features(matrix, rows_of, products)


def places_in_time(time: Floats) -> Integers:
    return np.unique(time, return_inverse=True)[1]


def cumulative_hazard(place: Integers, events: Floats, risks: Floats | None = None) -> Floats:
    """At each row's place in time: Nelson and Aalen's estimate or, given relative risks, Breslow's."""
    at_risk = np.cumsum(np.bincount(place, risks)[::-1])[::-1]
    hazard: Floats = np.cumsum(np.bincount(place, events) / at_risk)[place]
    return hazard
