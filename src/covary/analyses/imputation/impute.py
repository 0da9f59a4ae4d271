"""From incomplete rows to several complete designs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np

from covary.analyses.imputation.chains import Chain, Donors, chains_for, random_donors
from covary.analyses.imputation.features import features_of
from covary.analyses.seeded import map_tracked
from covary.data import Column, Dataset, Kind
from covary.data.cells import argument
from covary.errors import CovaryError
from covary.formula.cases import Cases, complete_cases
from covary.formula.design import Design
from covary.formula.outcome import OutcomeKind
from covary.formula.terms import Formula, Term
from covary.models.clustered.levels import is_constant_within
from covary.numeric.arrays import Integers

MOST_STRATA = 30


@dataclass(frozen=True, eq=False)
class Imputation:
    incomplete: Sequence[Column]  # as observed
    methods: Mapping[str, str]  # the name of each one's model
    weighed: Sequence[str]  # drawn in proportion to the outcome's likelihood
    auxiliary: Sequence[str]
    interactions: Sequence[Term]
    chains: Sequence[Chain]
    cases: Cases  # the first completion
    designs: Sequence[Design]

    @property
    def complete_rows(self) -> Integers:
        """Those that have every variable of the analysis."""
        gaps = [column.missing for column in self.incomplete if column.name not in self.auxiliary]
        return np.flatnonzero(~np.any([np.zeros(self.cases.n_rows, bool), *gaps], axis=0))


def imputable_cases(dataset: Dataset, formula: Formula, others: Sequence[str]) -> Cases:
    """The rows to impute, with their gaps. They must have what no model here can impute."""
    if formula.random or (formula.strata and formula.form != "surv"):
        raise CovaryError(
            "--impute cannot go with clustered or matched rows: the imputation would ignore the groups, "
            "and bias the result. Leave out --impute."
        )
    fixed = [*(variable.column for variable in formula.response if formula.form != "plain"), *formula.strata]
    cases = complete_cases(dataset, fixed)
    columns = {name: cases.other_column(name) for name in [*formula.columns, *others]}
    for name, column in columns.items():
        if column.n_missing == cases.n_rows:
            raise CovaryError(f"'{name}' is missing in every row, so it cannot be imputed. Leave it out.")
        if name in formula.strata and len(column.as_categorical().levels) > MOST_STRATA:
            raise CovaryError(
                f"--impute cannot allow for over {MOST_STRATA} strata of '{name}'. Leave out --impute."
            )
    return replace(cases, columns=columns)


def impute(
    cases: Cases,
    design_of: Callable[[Cases], Design],
    interactions: Sequence[Term],
    auxiliary: Sequence[str],
    count: int,
    seed: int,
) -> Imputation:
    """`design_of` builds the analysis's design from a completion of the cases."""
    incomplete = [column for column in cases.columns.values() if column.n_missing]
    start, *seeds = np.random.SeedSequence(seed).spawn(count + 1)
    rough = _completed(cases, random_donors(incomplete, np.random.default_rng(start)))
    for column in incomplete:
        rough.require_variation(column.name, "column")
    design = design_of(rough)
    _refuse_nested(design, cases)
    incomplete = [_as_used(column, design) for column in incomplete]
    observed = np.flatnonzero(~cases.columns[design.outcome.column.name].missing)
    plan = chains_for(
        features_of(design, rough, interactions, auxiliary), design.outcome, incomplete, observed
    )
    chains = map_tracked(plan.run, seeds, "Imputing")
    # Centres, knots and the working basis are learned once, so that all estimate the same thing.
    first = _completed(cases, chains[0].donors)
    design = design_of(first)
    designs = [_with_donors(design, cases, chain.donors, design_of) for chain in chains]
    methods = {imputer.name: imputer.regressor.model.name for imputer in plan.imputers}
    return Imputation(incomplete, methods, plan.weighed, auxiliary, interactions, chains, first, designs)


def _refuse_nested(design: Design, cases: Cases) -> None:
    """A few imputed rows would break the nesting, and those alone would then decide a coefficient."""
    main = [term.variables[0] for term in design.formula.terms if len(term.variables) == 1]
    factors = [v for v in main if design.encodings[v].is_categorical]
    for inner, outer in permutations(factors, 2):
        seen = ~(cases.columns[inner.column].missing | cases.columns[outer.column].missing)
        codes, values = (design.values[variable][seen].astype(np.intp) for variable in (inner, outer))
        n_levels = len(design.encodings[inner].source.levels)
        if seen.any() and not seen.all() and np.ptp(values) and is_constant_within(values, codes, n_levels):
            raise CovaryError(
                f"'{inner.column}' determines '{outer.column}' wherever both are known, so their effects "
                f"cannot be told apart. Take '{outer.column}' out of the formula, and add --auxiliary "
                f"{argument(outer.column)}."
            )


def _as_used(column: Column, design: Design) -> Column:
    """Numbers that the analysis takes as categories are imputed as categories."""
    encodings = [design.outcome.encoding, *design.encodings.values()]
    if not any(e.is_categorical and e.variable.column == column.name for e in encodings):
        return column
    is_graded = design.outcome.kind is OutcomeKind.ORDINAL and column.name == design.outcome.column.name
    return replace(column.as_categorical(), kind=Kind.ORDINAL) if is_graded else column.as_categorical()


def _sources(cases: Cases, donors: Donors) -> dict[str, Integers]:
    """For each incomplete column, the row that each row's value comes from."""
    sources = {name: np.arange(cases.n_rows) for name in donors}
    for name, rows in sources.items():
        rows[cases.columns[name].missing] = donors[name]
    return sources


def _completed(cases: Cases, donors: Donors) -> Cases:
    filled = {name: cases.columns[name].take(rows) for name, rows in _sources(cases, donors).items()}
    return replace(cases, columns={**cases.columns, **filled})


def _with_donors(
    design: Design, cases: Cases, donors: Donors, design_of: Callable[[Cases], Design]
) -> Design:
    """Transforms follow from the donor's value, and the design forms products after that."""
    sources, outcome = _sources(cases, donors), design.outcome
    values = {
        v: array.take(sources[v.column], axis=-1) if v.column in sources else array
        for v, array in design.values.items()
    }
    if outcome.column.name in sources:
        outcome = outcome.take(sources[outcome.column.name])
    has_imputed_offset = any(variable.column in sources for variable in design.formula.offsets)
    offset = design_of(_completed(cases, donors)).offset if has_imputed_offset else design.offset
    return replace(design, values=values, outcome=outcome, offset=offset)
