"""What a report says of multiple imputation."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from covary.analyses.regression.analysis import Regression
from covary.data import Column
from covary.document.blocks import Block, Figure, Paragraph, Row, Table
from covary.document.charts import Bars, Chart, Line, Plot
from covary.document.values import Percent, interval_name
from covary.errors import all_listed, counted
from covary.formula.outcome import has_two_values
from covary.models.pooled import PooledFit
from covary.numeric.arrays import Floats
from covary.report.regression.names import coefficient_title, effect_name, shown

if TYPE_CHECKING:
    from covary.analyses.imputation.impute import Imputation

MOST_PANELS, MOST_CHAINS = 12, 6
_METHODS = {
    "linear": "predictive mean matching",
    "logistic": "logistic regression",
    "multinomial": "multinomial regression",
    "ordinal": "ordinal regression",
}


def imputation_method(regression: Regression, imputation: "Imputation") -> str:
    by_method: dict[str, list[str]] = {}
    for column in imputation.incomplete:
        by_method.setdefault(_METHODS[imputation.methods[column.name]], []).append(column.title)
    methods = "; ".join(f"{method} for {all_listed(titles)}" for method, titles in by_method.items())
    outcome = (
        "the event and the Nelson-Aalen cumulative hazard"
        if regression.design.outcome.time is not None
        else "the outcome"
    )
    used = [outcome, "all other variables of the analysis"]
    used += ["its interactions"] * bool(imputation.interactions)
    used += [f"the auxiliary {imputation.cases.columns[name].title}" for name in imputation.auxiliary]
    weighed = all_listed(
        column.title for column in imputation.incomplete if column.name in imputation.weighed
    )
    compatible = (
        f"For {weighed}, draws were weighted by the outcome's likelihood, to agree with the model's form. "
        if weighed
        else ""
    )
    rounds = len(next(iter(imputation.chains[0].trace.values())))
    return (
        f"Missing values were imputed {len(imputation.chains)} times by chained equations with "
        f"{counted(rounds, 'round')} ({methods}). The imputation models included {all_listed(used)}. "
        f"{compatible}Estimates were pooled by Rubin's rules with Barnard-Rubin degrees of freedom. This "
        "assumes that values were missing at random, given those variables."
    )


def imputed_sentence(imputation: "Imputation") -> str:
    n = imputation.cases.n_rows
    columns = [column for column in imputation.incomplete if column.name not in imputation.auxiliary]
    gaps = all_listed(
        f"{column.title} in {column.n_missing:,} ({Percent(column.n_missing / n)})" for column in columns
    )
    return f"We imputed {gaps}; {len(imputation.complete_rows):,} rows were complete."


def imputation_blocks(regression: Regression) -> Iterator[Block]:
    imputation, fit = regression.imputation, regression.fit
    if imputation is None:
        return
    assert isinstance(fit, PooledFit)
    yield Paragraph(imputation_method(regression, imputation))
    fractions = dict(
        zip(fit.coefficients, fit.pooled.missing_information(fit.to_coefficients).tolist(), strict=True)
    )
    rows = [
        Row(
            [
                coefficient_title(regression.design, key),
                shown(estimate, fit.is_ratio),
                shown(regression.complete_case[key], fit.is_ratio)
                if key in regression.complete_case
                else None,
                Percent(fractions[key], 0),
            ]
        )
        for key, estimate in regression.estimates.items()
        if key.column.parts and all(part.piece is None for part in key.column.parts)
    ]
    effect = f"{effect_name(fit).short} ({interval_name(regression.confidence)})"
    header = [
        "Term",
        f"Imputed, {effect}",
        f"Complete cases (n = {len(imputation.complete_rows):,}), {effect}",
        "Missing information",
    ]
    notes = [] if regression.complete_case else ["The complete rows are too few to fit the same model."]
    if rows:
        yield Table("Estimates with imputation and from complete cases", header, rows, notes, paper=True)
    if (wanted := round(100 * max(fractions.values()))) > 1.5 * len(imputation.chains):
        yield Paragraph(
            f"Up to {wanted}% of the information is missing, so results will vary with the seed. Use "
            f"--impute {wanted} or more.",
            "note",
        )
    columns = imputation.incomplete[:MOST_PANELS]
    traces = Figure(
        "traces",
        f"Mean imputed value after each round, in up to {MOST_CHAINS} imputations. The lines should mingle, "
        "with no trend",
        lambda: [_trace(imputation, column) for column in columns],
    )
    if len(columns) > 1 or imputation.weighed:
        yield traces
    yield Figure(
        "imputed",
        "Observed and imputed values. They may differ where missingness depends on other variables, but "
        "the imputed ones should be plausible",
        lambda: [_distributions(imputation, column) for column in columns],
    )


def _trace(imputation: "Imputation", column: Column) -> Chart:
    traces = [chain.trace[column.name] for chain in imputation.chains[:MOST_CHAINS]]
    lines = [
        Line(np.arange(1.0, len(trace) + 1), trace, series=series) for series, trace in enumerate(traces)
    ]
    return Plot(lines, "Round", "Mean level" if column.has_levels else "Mean", column.title)


def _distributions(imputation: "Imputation", column: Column) -> Chart:
    observed = np.flatnonzero(~column.missing)
    sets = {
        "Observed": observed,
        "Imputed": np.concatenate([chain.donors[column.name] for chain in imputation.chains]),
    }
    if column.has_levels or has_two_values(column.take(observed)):
        column = column.as_categorical()
        places = np.arange(len(column.levels), dtype=float)
        bars = [
            Bars(
                places + 0.4 * series - 0.2,
                np.bincount(column.values[rows], minlength=len(places)) / len(rows),
                0.4,
                label,
                series,
            )
            for series, (label, rows) in enumerate(sets.items())
        ]
        return Plot(
            bars, column.title, "Share", x_ticks=list(zip(places.tolist(), column.levels, strict=True))
        )
    edges = np.linspace(column.values[observed].min(), column.values[observed].max(), 201)
    bandwidth = max(column.values[observed].std() * len(observed) ** -0.2, edges[1] - edges[0])
    lines = [
        Line(*_density(column.values[rows], edges, bandwidth), label=label, series=series)
        for series, (label, rows) in enumerate(sets.items())
    ]
    return Plot(lines, column.title_with_unit, "Density")


def _density(values: Floats, edges: Floats, bandwidth: float) -> tuple[Floats, Floats]:
    centres = (edges[1:] + edges[:-1]) / 2
    kernel = np.exp(-(((centres[:, None] - centres) / bandwidth) ** 2) / 2) / (bandwidth * np.sqrt(2 * np.pi))
    return centres, kernel @ np.histogram(values, edges)[0] / len(values)
