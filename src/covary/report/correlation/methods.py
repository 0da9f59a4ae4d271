"""The Methods paragraph."""

from covary.analyses.correlation.measure import Test
from covary.numeric.permutation import PERMUTATIONS, SMALL_SAMPLE
from covary.report.cases import joined
from covary.report.correlation.context import Context
from covary.report.correlation.remarks import codings, reasons
from covary.report.correlation.words import scale_sentence
from covary.report.reading import where_sentence

_COEFFICIENTS = {
    "pearson": "Pearson's {}correlation coefficient (r)",
    "spearman": "Spearman's {}rank correlation coefficient (ρ)",
    "kendall": "Kendall's {}tau-b (τ)",
}
_VARIANCES = {
    "pearson": "",
    "spearman": " with the Bonett-Wright standard error",
    "kendall": " with Fieller's standard error, widened for any ties",
}


def methods_paragraph(context: Context) -> str:
    analysis, study = context.analysis, context.study
    coefficient = _COEFFICIENTS[analysis.method].format("partial " * bool(study.adjusted_for))
    chosen = analysis.requested is None and analysis.method == "spearman"
    parts = [
        where_sentence(study.dataset),
        f"Associations were measured by {coefficient}{context.adjustment}"
        + (f". Ranks were used because {reasons(context)}." if chosen else "."),
        *codings(context),
    ]
    if study.n_incomplete or analysis.overall.n.min() < study.dataset.n_rows:
        covariates = " and every covariate" * bool(study.adjusted_for)
        parts.append(f"Each pair of variables used all observations with both values{covariates}.")
    fisher = f"Fisher's z transformation{_VARIANCES[analysis.method]}"
    level = f"{100 * analysis.confidence:g}% confidence intervals"
    if study.cluster:
        unit = context.unit
        parts.append(
            f"Observations were clustered by {study.cluster.title}. The within-{unit} (repeated-measures) "
            f"correlation was that of departures from each {unit}'s own mean, the between-{unit} correlation "
            f"that of the {unit}s' unweighted means, and the overall one that of all observations. "
            f"Within {unit}s and overall, {level} and two-sided p-values used Fisher's z "
            f"with a leave-one-{unit}-out jackknife standard error and a t distribution (df = {unit}s − 1). "
            f"Between {unit}s, intervals used {fisher}, and p-values came from {_tests(context, 'between')}."
        )
    else:
        parts.append(f"The {level} used {fisher}. Two-sided p-values came from {_tests(context, 'overall')}.")
    if context.is_matrix:
        parts.append(
            f"They are also given after Holm's adjustment for the {family_size(context)} pairs tested."
        )
    return joined(*parts, scale_sentence(context.scale))


def family_size(context: Context) -> str:
    return f"{max(found.n_tests for found in context.analysis.levels.values()):,}"


def _tests(context: Context, level: str) -> str:
    used = context.analysis.levels[level].tests_used
    large = "the normal approximation" if context.analysis.method == "kendall" else "the t distribution"
    small = ["the exact permutation distribution"] * (Test.EXACT in used)
    small += [f"{PERMUTATIONS:,} random permutations"] * (Test.PERMUTATION in used)
    if small and used & {Test.T, Test.NORMAL}:
        return f"{large} or, with fewer than {SMALL_SAMPLE} observations, from {' or '.join(small)}"
    return " or ".join(small) or large
