from covary.checks.normality import Normality
from covary.document.values import Number
from covary.models.fit import Fit
from covary.numeric.normality import MOST_VALUES
from covary.report.regression.findings import p_stated, passed

TITLE = "Normal residuals"
MANY_ROWS = 200


def word(finding: Normality, fit: Fit) -> tuple[str, str]:
    if finding.status == "not-applicable":
        return TITLE, "The residuals are too few, or do not vary."
    sample = f", on a seeded sample of {MOST_VALUES:,}" if finding.is_sampled else ""
    number = f"Shapiro-Wilk W = {Number(finding.statistic, 3)}, {p_stated(finding)}{sample}."
    if finding.status == "pass":
        return TITLE, f"{number} {passed(finding, 'The residuals look normal.')}"
    harm = (
        "With this many rows the coefficients' intervals still hold, but prediction intervals do not"
        if fit.design.n >= MANY_ROWS
        else "With this few rows that can distort intervals and p-values"
    )
    return (
        TITLE,
        f"{number} The residuals are not normal. {harm}: look for outliers, or transform the outcome.",
    )
