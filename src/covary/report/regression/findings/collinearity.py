from covary.checks.collinearity import CLOSE, NOTICEABLE, SERIOUS, Collinearity
from covary.document.values import Number
from covary.errors import listed
from covary.models.fit import Fit
from covary.report.regression.names import column_title

TITLE = "Collinearity"


def word(finding: Collinearity, fit: Fit) -> tuple[str, str]:
    design = fit.design
    if finding.status == "not-applicable":
        return TITLE, "There are no two predictors to overlap."
    per_df = ", per degree of freedom" if len(design.columns) > len(design.formula.predictors) + 1 else ""
    among = " among main effects" if any(len(term.variables) > 1 for term in design.term_columns) else ""
    parts = (
        [] if finding.statistic is None else [f"Largest VIF{among} {Number(finding.statistic, 2)}{per_df}."]
    )
    if finding.status == "pass":
        return (
            TITLE,
            f"{parts[0]} No VIF is over {NOTICEABLE} and no two predictors correlate at {CLOSE} or more.",
        )
    if finding.redundant:
        names = listed(column_title(design, column) for column in finding.redundant)
        parts.append(f"Left out, as the terms before them carry exactly the same information: {names}.")
    for least, most in ((SERIOUS, float("inf")), (NOTICEABLE, SERIOUS)):
        if inflated := [
            f"{name} ({Number(vif, 1)})" for name, vif in finding.inflated if least < vif <= most
        ]:
            parts.append(f"VIF over {least}: {listed(inflated)}.")
    if finding.pairs:
        pairs = (
            f"{column_title(design, a)} with {column_title(design, b)} (r = {Number(r, 2)})"
            for a, b, r in finding.pairs
        )
        parts.append(f"Closely correlated: {listed(pairs, most=5)}.")
    return TITLE, " ".join(
        [*parts, "Overlapping predictors cannot be told apart well: keep one, or combine them."]
    )
