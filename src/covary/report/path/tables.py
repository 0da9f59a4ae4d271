"""The tables and the diagram of a path analysis."""

from itertools import groupby

from covary.analyses.path.analysis import Parameter, PathAnalysis
from covary.analyses.path.study import Observed
from covary.document.blocks import Cell, Figure, Row, Table
from covary.document.charts import Arrow, Diagram, Node
from covary.document.values import Interval, Number, PValue, interval_name
from covary.report.bootstrap import interval
from covary.report.regression.names import shown, variable_title


def title_of(observed: Observed) -> str:
    if observed.level is not None:
        return f"{observed.encoding.source.title} ({observed.level} versus {observed.reference})"
    return (
        variable_title(observed.encoding)
        if observed.variable.steps
        else observed.encoding.source.title_with_unit
    )


def paths_table(analysis: PathAnalysis) -> Table:
    rows = []
    for target, share in analysis.r_squared.items():
        rows.append(Row([title_of(target), None, None, None, None, Number(share, 2)], strong=True))
        rows += [
            Row([title_of(path.source), *_cells(path), None], indent=True)
            for path in analysis.paths
            if path.target is target
        ]
    level = interval_name(analysis.settings.confidence)
    return Table(
        f"Path coefficients (n = {analysis.n:,})",
        ["Outcome and its predictors", f"Coefficient ({level})", "SE", "Standardised", "p", "R²"],
        rows,
        [
            (
                "Maximum likelihood estimates with Wald intervals. Standardised: in standard deviations of "
                "both variables."
            )
        ],
        paper=True,
        cited_in=0,
    )


def covariances_table(analysis: PathAnalysis) -> Table:
    return Table(
        "Residual covariances",
        ["Between", f"Covariance ({interval_name(analysis.settings.confidence)})", "SE", "Correlation", "p"],
        [
            Row([f"{title_of(one.source)} and {title_of(one.target)}", *_cells(one)])
            for one in analysis.covariances
        ],
        ["Between what the model leaves unexplained. Outcomes that predict nothing else always get one."],
    )


def _cells(parameter: Parameter) -> list[Cell]:
    found = parameter.found
    return [
        shown(found, ratio=False),
        Number(found.std_error),
        Number(parameter.standardised, 2),
        PValue(found.p_value),
    ]


def effects_table(analysis: PathAnalysis) -> Table:
    """Only pairs with an indirect route: for the others it would repeat the paths."""
    rows, kinds = [], ("direct", "indirect", "total")
    indirect = [pair for pair in analysis.effects if "indirect" in pair.found]
    for target, pairs in groupby(indirect, lambda pair: pair.target):
        rows.append(Row([title_of(target), None, None, None], strong=True))
        for pair in pairs:
            cells = [interval(pair.found[kind]) if kind in pair.found else None for kind in kinds]
            rows.append(Row([title_of(pair.source), *cells], indent=True))
    level = interval_name(analysis.settings.confidence)
    return Table(
        f"Direct, indirect and total effects in the path model (n = {analysis.n:,})",
        ["Outcome and its sources", *(f"{kind.capitalize()} ({level})" for kind in kinds)],
        rows,
        [
            f"In the variables' own units, with percentile intervals from {analysis.settings.resamples:,} "
            "bootstrap resamples, which differ a little from the path coefficients' Wald intervals. A blank "
            "means that the model has no direct path."
        ],
        paper=True,
    )


def fit_table(analysis: PathAnalysis) -> Table:
    fit = analysis.fit
    rows: list[list[Cell]] = [
        [f"χ² on {fit.df} df", Number(fit.chi_square, 2), None],
        ["p", PValue(fit.p_value), "above 0.05"],
        ["CFI", Number(fit.cfi, 3), "0.95 or more"],
        ["TLI", Number(fit.tli, 3), "0.95 or more"],
        ["RMSEA (90% CI)", Interval(fit.rmsea, fit.rmsea_low, fit.rmsea_high, decimals=3), "0.06 or less"],
        ["SRMR", Number(fit.srmr, 3), "0.08 or less"],
    ]
    note = (
        "These limits are conventions. With few degrees of freedom and few rows, RMSEA and TLI are erratic."
    )
    return Table("Model fit", ["Measure", "Value", "Usually called good"], [Row(row) for row in rows], [note])


def path_diagram(analysis: PathAnalysis) -> Figure:
    shares, alpha = analysis.r_squared, 1 - analysis.settings.confidence
    nodes = [
        Node(one.name, title_of(one), f"R² = {Number(shares[one], 2)}" if one in shares else "")
        for one in analysis.study.variables
    ]
    arrows = [
        Arrow(
            one.source.name,
            one.target.name,
            str(Number(one.standardised, 2)),
            two_way,
            one.found.p_value >= alpha,
        )
        for two_way, parameters in ((False, analysis.paths), (True, analysis.covariances))
        for one in parameters
    ]
    caption = f"Path diagram with standardised coefficients (n = {analysis.n:,})"
    if analysis.covariances:
        caption += ". Two-headed arrows are residual correlations"
    if any(arrow.dashed for arrow in arrows):
        caption += f". Dashed arrows have p ≥ {alpha:.3g}"
    return Figure("paths", caption, lambda: [Diagram(nodes, arrows)], paper=True)
