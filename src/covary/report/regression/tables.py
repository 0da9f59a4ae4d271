"""The tables of estimates."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from covary.analyses.regression.analysis import Regression
from covary.analyses.regression.arms import unit_of
from covary.analyses.regression.collapsing import Tables
from covary.analyses.regression.estimates import Estimates, interacting, stands_alone
from covary.analyses.regression.sampling import is_case_control
from covary.analyses.regression.tallies import is_indicator, level_codes, level_tallies
from covary.document.blocks import Cell, Row, Table
from covary.document.values import (
    Bracketed,
    Count,
    Number,
    Percent,
    PValue,
    interval_name,
    p_title,
    shared_places,
)
from covary.errors import all_listed
from covary.formula.design import Design
from covary.formula.encoding import Encoding
from covary.formula.layout import MatrixColumn
from covary.formula.outcome import OutcomeKind
from covary.formula.terms import Term
from covary.models.fit import Coefficient
from covary.models.inference import Variance
from covary.models.traits import Trait
from covary.numeric.arrays import Floats
from covary.numeric.weights import Weights
from covary.report.cases import joined
from covary.report.casing import capitalised
from covary.report.naming import level_heading, named
from covary.report.regression.arms import size_titles
from covary.report.regression.losses import is_observed
from covary.report.regression.names import (
    category,
    coefficient_title,
    df_value,
    effect_name,
    modelled_thing,
    outcome_named,
    shown,
    term_named,
    term_title,
    variable_named,
    with_levels,
)
from covary.report.regression.scale import Scale
from covary.report.regression.telling import Telling
from covary.report.summaries import abbreviations

SELECTED = "Variables were selected from the data, so intervals and p-values are optimistic."
WHOLE_TEST = "A p-value beside a variable's name tests the variable as a whole."


class TableLine(NamedTuple):
    """A row of the main table or the forest plot: a term's heading, a reference level or an estimate."""

    label: str
    term: Term
    column: MatrixColumn | None = None
    code: int | None = None  # of a main effect's level
    indent: bool = False

    @property
    def is_reference(self) -> bool:
        return self.column is None and self.indent


def lines_of(scale: Scale, terms: Sequence[Term] | None = None) -> Iterator[TableLine]:
    """Levels keep their column's order, as in every other table and figure of a paper."""
    design = scale.regression.design
    for term in terms or scale.regression.shown_terms:
        columns = [design.columns[index] for index in design.term_columns[term]]
        encodings = [design.encodings[variable] for variable in term.variables]
        title, first = scale.title(term), encodings[0]
        if any(encoding.is_spline for encoding in encodings):
            yield TableLine(f"{title}, as a spline", term)
        elif len(encodings) == 1 and (first.is_categorical or is_indicator(first)):
            yield TableLine(title, term)
            source = with_levels(first.source, () if first.is_categorical else first.range)
            by_code = {
                1 if column.parts[0].code is None else column.parts[0].code: column for column in columns
            }
            for code, level in enumerate(source.levels):
                if code in by_code or code == (first.reference or 0):
                    yield TableLine(level_heading(source, level), term, by_code.get(code), code, indent=True)
        elif not any(encoding.is_categorical for encoding in encodings):
            yield TableLine(title, term, columns[0])
        else:
            yield TableLine(title, term)
            for column in columns:
                yield TableLine(
                    capitalised(column.level(design.encodings, " × ") or ""), term, column, indent=True
                )


def is_adjusted(design: Design) -> bool:
    """Predictors that interact get their crude estimates together, so adjustment does not change them."""
    return len(interacting(design)) > 1


def leading_terms(regression: Regression) -> list[Term]:
    """A declared study's main table has its exposure alone, since the rest is only adjusted for."""
    design, exposure = regression.design, regression.request.exposure
    own = [term for term in regression.shown_terms if exposure in term.columns]
    encoding = design.encodings[own[0].variables[0]] if design.study and len(own) == 1 else None
    has_groups = encoding and (encoding.is_categorical or is_indicator(encoding))
    return own if has_groups else regression.shown_terms


def effects_of(scale: Scale, kind: str = "") -> str:
    """For a caption: "Adjusted odds ratios for stroke", "Differences in mean weight (kg)"."""
    design = scale.regression.design
    if not scale.is_ratio:
        what = f"in {scale.subject()}{f' ({scale.unit})' if scale.unit else ''}"
    elif scale.name.quantity == "geometric mean":
        what = f"of {named(design.outcome.column)}"
    else:
        what = f"for {modelled_thing(design)}"
    return capitalised(f"{kind} {scale.name.plural} {what}".strip())


def estimate_header(scale: Scale) -> str:
    return f"{capitalised(scale.name.short)} ({interval_name(scale.regression.confidence)})"


def main_tables(scale: Scale, telling: Telling) -> list[Table]:
    """Crude beside adjusted. Where the outcome's levels stand side by side, each gets a table."""
    regression = scale.regression
    levels = regression.fit.equations
    kinds: dict[str, list[tuple[str, Estimates, str | None]]]
    if not is_adjusted(regression.design):
        kinds = {"": [(capitalised(level or ""), regression.estimates, level) for level in levels]}
    elif len(levels) == 1:
        kinds = {
            "crude and adjusted": [
                ("Crude", regression.crude, None),
                ("Adjusted", regression.estimates, None),
            ]
        }
    else:
        kinds = {
            kind: [(capitalised(level or ""), estimates, level) for level in levels]
            for kind, estimates in (("adjusted", regression.estimates), ("crude", regression.crude))
        }
    leading = leading_terms(regression)
    first, *others = (_main(scale, telling, kind, sets, leading) for kind, sets in kinds.items())
    if leading != regression.shown_terms:
        others.append(_main(scale, telling, *next(iter(kinds.items())), regression.shown_terms))
    topic = "crude-and-adjusted" if "crude and adjusted" in kinds else "estimates"
    # Where the exposure has no single estimate, its contrasts lead.
    entangled = set(regression.effects.entangled)
    is_main = regression.request.exposure not in entangled and entangled < set(
        regression.design.formula.predictors
    )
    return [replace(first, paper=is_main, name="estimates", topic=topic), *others]


def _main(
    scale: Scale,
    telling: Telling,
    kind: str,
    sets: Sequence[tuple[str, Estimates, str | None]],
    terms: Sequence[Term],
) -> Table:
    regression = scale.regression
    fit, design = regression.fit, regression.design
    tests = {test.term: test.test for test in regression.term_tests}
    counts = _counts(regression, [term for term in terms if is_observed(regression, *term.columns)])
    counts_header = list(next(iter(counts.values()), ()))
    rows, has_term_test = [], False
    for line in lines_of(scale, terms):
        cells: list[Cell] = [line.label]
        cells += [
            counts[line.term][title][line.code] if line.code is not None and line.term in counts else None
            for title in counts_header
        ]
        for _, estimates, level in sets:
            estimate = estimates.get(Coefficient(line.column, level)) if line.column else None
            if estimate:
                cells += [scale.interval(estimate, line.column), PValue(estimate.p_value)]
            elif line.is_reference:
                cells += ["Reference", None]
            elif (
                not line.column
                and tests[line.term].df > 1
                and estimates is regression.estimates
                and len(fit.equations) == 1
            ):
                cells += [None, PValue(tests[line.term].p_value)]
                has_term_test = True
            else:
                cells += [None, None]
        rows.append(Row(cells, indent=line.indent))
    by = "" if terms == regression.shown_terms else f", by {term_named(design, terms[0])}"
    notes = [*_notes(scale, kind, terms, has_term_test), telling.reading, scale.abbreviations]
    patients = regression.survival and regression.survival.patients
    return Table(
        f"{effects_of(scale, kind)}{by} (n = {patients.count if patients else design.n:,})",
        ["Variable", *counts_header, *[estimate_header(scale), p_title()] * len(sets)],
        rows,
        [joined(*notes)],
        [("", 1 + len(counts_header)), *((title, 2) for title, _, _ in sets)] if sets[0][0] else (),
    )


def _counts(regression: Regression, terms: Sequence[Term]) -> dict[Term, dict[str, list[Cell]]]:
    """Each categorical predictor's columns of counts, by their titles, with a cell for each level."""
    design, unit = regression.design, unit_of(regression.design)
    tallies = weighted = level_tallies(regression.tables, terms)
    if design.weights.is_sampling:
        weighted = level_tallies(
            Tables(replace(design, weights=Weights(design.weights.values))), list(tallies)
        )
    counts = {term: _level_counts(design, tallies[term], weighted[term]) for term in tallies}
    if unit is None:
        return counts
    # Rows that share a patient are not so many patients.
    titles, n_units = size_titles(regression), int(unit[1].max()) + 1
    for term, columns in counts.items():
        cells = np.unique(level_codes(design, term) * n_units + unit[1])
        units: list[Cell] = [Count(n) for n in np.bincount(cells // n_units).tolist()]
        counts[term] = {titles[0]: units} | {titles[1] if k == "n" else k: v for k, v in columns.items()}
    return counts


def _level_counts(
    design: Design, tally: tuple[Floats, Floats], weighted: tuple[Floats, Floats]
) -> dict[str, list[Cell]]:
    def shares(numbers: Floats, parts: Floats, wholes: Floats) -> list[Cell]:
        rows = zip(
            numbers.tolist(), parts.tolist(), np.broadcast_to(wholes, parts.shape).tolist(), strict=True
        )
        return [Bracketed(Count(n), Percent(part / whole if whole else None), "%") for n, part, whole in rows]

    (sizes, events), (wholes, parts) = tally, weighted
    percent = "(weighted %)" if design.weights.is_sampling else "(%)"
    if is_case_control(design):
        groups = {"Cases": (events, parts), "Controls": (sizes - events, wholes - parts)}
        return {
            f"{title} {percent}": shares(n, own, own.sum(keepdims=True)) for title, (n, own) in groups.items()
        }
    has_intervals = design.outcome.entry is not None  # of which a patient may have several
    counts: dict[str, list[Cell]] = {"Intervals" if has_intervals else "n": list(map(Count, sizes.tolist()))}
    if design.outcome.kind is OutcomeKind.COUNT or has_intervals:
        counts["Events"] = [Count(n) for n in events.tolist()]
    elif design.outcome.kind in (OutcomeKind.BINARY, OutcomeKind.SURVIVAL):
        counts[f"Events {percent}"] = shares(events, parts, wholes)
    return counts


def _notes(scale: Scale, kind: str, terms: Sequence[Term], has_term_test: bool) -> Iterator[str]:
    regression = scale.regression
    design = regression.design
    if "adjusted" in kind:
        yield adjustment(regression, terms)
    if "crude" in kind:
        keys = (key for key in regression.estimates if key.column.term in terms)
        if lacking := {key.column.term for key in keys if key not in regression.crude}:
            yield (
                "No crude estimate could be made for "
                f"{all_listed(sorted(term_named(design, t) for t in lacking))}."
            )
    yield from _conditions(design) if terms == regression.shown_terms else ()
    if any(scale.increment(term).per and ", per " not in scale.title(term) for term in terms):
        yield "Estimates for continuous variables are per unit, unless stated."
    if regression.imputation:
        yield f"Estimates are pooled over {len(regression.fit.members)} imputations."
    if regression.selection:
        yield SELECTED
    if has_term_test:
        yield WHOLE_TEST


def adjustment(regression: Regression, terms: Sequence[Term]) -> str:
    """A note under a table of these terms."""
    design = regression.design
    others = [
        term_named(design, term)
        + (
            f" ({len(design.encodings[term.variables[0]].source.levels):,} categories)"
            if term in regression.unshown
            else ""
        )
        for term in design.term_columns
        if term not in terms
    ]
    others = ["all the variables shown", *others] if len(terms) > 1 else others
    return (
        f"Adjusted estimates come from one model with {all_listed(others)}."
        if len(terms) > 1
        else f"Adjusted for {all_listed(others)}."
    )


def _origin(encoding: Encoding) -> str:
    if encoding.reference is not None:
        return category(encoding.source.levels[encoding.reference])
    is_centred = encoding.is_linear and any(
        s.function in ("center", "scale") for s in encoding.variable.steps
    )
    return "at its mean" if is_centred else "0"


def _conditions(design: Design) -> Iterator[str]:
    """A main effect beside an interaction may apply only at a value that no patient has."""
    products = [term for term in design.term_columns if len(term.columns) > 1]
    conditions = []
    for term in (term for term in design.term_columns if len(term.variables) == 1):
        others = dict.fromkeys(
            v for one in products if term.is_within(one) for v in one.variables if v not in term.variables
        )
        values = [f"{variable_named(e)} is {_origin(e)}" for e in map(design.encodings.__getitem__, others)]
        if values and not design.encodings[term.variables[0]].is_spline:
            conditions.append(f"for {term_named(design, term)} where {all_listed(values)}")
    if conditions:
        yield f"Because of the interaction, the model's estimates apply only {all_listed(conditions)}."


def coefficient_table(regression: Regression) -> Table:
    """A trial's supplement has it, since no other table there has the whole model."""
    fit, design = regression.fit, regression.design
    estimates = list(regression.estimates.values())
    places = 1 + (2 if fit.is_ratio else shared_places(shown(one, False) for one in estimates))
    dfs = {estimate.df for estimate in estimates}
    optional: dict[str, list[Cell]] = {}
    indices = [index for index, key in enumerate(fit.coefficients) if key in regression.estimates]
    if fit.variance.is_robust and fit.members[0].has(Trait.LEAST_SQUARES) and not design.weights.is_sampling:
        usual = Variance(fit.model_covariance).of(fit.to_coefficients[indices])
        optional["Model-based SE"] = [Number(error, places) for error in np.sqrt(usual).tolist()]
    optional["z" if np.isinf(fit.variance.df) else "t"] = [
        Number(estimate.statistic, 2) for estimate in estimates
    ]
    if len(dfs) > 1:
        optional["df"] = [df_value(estimate.df) for estimate in estimates]
    optional[p_title()] = [PValue(estimate.p_value) for estimate in estimates]
    betas = fit.standardised()[indices]
    if np.isfinite(betas).any():
        optional["Standardised β"] = [
            Number(beta, 2) if stands_alone(design, key.column.term) else None
            for key, beta in zip(regression.estimates, betas.tolist(), strict=True)
        ]
    rows = [
        Row(
            [
                coefficient_title(design, key),
                replace(shown(estimate, ratio=False), decimals=places),
                Number(estimate.std_error, places),
                *cells,
            ]
        )
        for (key, estimate), *cells in zip(regression.estimates.items(), *optional.values(), strict=True)
        if all(part.piece is None for part in key.column.parts)
    ]
    scale = f"log {effect_name(fit).plural}" if fit.is_ratio else f"in units of {outcome_named(design)}"
    header = ["Term", f"Coefficient ({interval_name(regression.confidence)})", "SE", *optional]
    notes = [abbreviations("CI", "SE")]
    return Table(f"Coefficients of the model ({scale})", header, rows, notes, supplement=regression.is_trial)


def term_table(regression: Regression) -> Table:
    design, tests = regression.design, regression.term_tests
    rows = [
        Row(
            [
                term_title(design, term),
                df_value(test.df),
                Number(test.statistic, 2),
                PValue(test.p_value),
                Number(vif, 2),
            ]
        )
        for term, test, vif in tests
    ]
    first = tests[0].test
    statistic = "F" if first.df_residual is not None else f"{capitalised(first.method)} χ²"
    notes = ["VIF, variance inflation factor, generalised for a term with several coefficients."]
    if any(test.df > 1 for _, test, _ in tests):
        notes.append("The check of collinearity judges its df-th root.")
    if regression.effects.entangled:
        notes.append(
            "Each term is tested beside all that do not contain it. Products and powers have high VIFs by "
            "nature."
        )
    return Table(
        "Each term as a whole", ["Term", "df", statistic, p_title(), "VIF"], rows, notes, supplement=False
    )
