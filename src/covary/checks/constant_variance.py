"""Is the residuals' variance the same everywhere? Koenker's form of the Breusch-Pagan test."""

from dataclasses import replace

import numpy as np

from covary.checks.finding import Finding, Subject, judged
from covary.models.linear import LinearFit
from covary.numeric.distributions import chi_square_p

# The SD of the variance from row to row, as a share of its mean.
NOTICEABLE, SERIOUS = 0.1, 0.2


def check(subject: Subject[LinearFit]) -> Finding:
    found, variance = breusch_pagan(subject.fit), subject.fit.variance
    # Errors that differ enough to take over are a sign of unequal variance, whatever the test says.
    if found.status == "pass" and variance.method.parameters.get("cause"):
        found = replace(found, status="warn")
    return replace(found, is_remedied=variance.is_robust)


def breusch_pagan(fit: LinearFit) -> Finding:
    design = fit.design
    if fit.is_exact or not fit.df_model:
        return Finding("constant_variance", "not-applicable")
    total, cross, sums = fit.squared_residual_sums
    slopes, spanned = fit.inverse_gram @ cross, fit.inverse_gram @ sums
    explained, df = float(cross @ slopes), len(cross) - 1
    constant_left = design.n - float(sums @ spanned)
    if constant_left > 1e-8 * design.n:  # The test has an intercept, also where the model has none.
        explained, df = explained + float(sums @ slopes) ** 2 / constant_left, df + 1
    if total < 1e-12 * design.n or not df:
        return Finding("constant_variance", "not-applicable")
    statistic = design.n * explained / total
    p_value = float(chi_square_p(statistic, df))
    size = np.sqrt(max(explained - df * total / design.n, 0) / design.n)
    status = judged(p_value, size, NOTICEABLE, SERIOUS)
    return Finding("constant_variance", status, statistic, df, p_value)
