from covary.checks.proportional_hazards import Constancy
from covary.document.values import Number, PValue
from covary.errors import listed
from covary.formula.terms import quoted
from covary.models.divergence import levels_of
from covary.models.fit import Fit
from covary.report.regression.findings import p_stated, passed
from covary.report.regression.names import term_title

TITLE = "Proportional hazards"


def word(finding: Constancy, fit: Fit) -> tuple[str, str]:
    if finding.status == "not-applicable":
        return TITLE, "The test needs a predictor, and events at more than one time."
    number = f"Schoenfeld residuals χ²({finding.df:g}) = {Number(finding.statistic, 2)}, {p_stated(finding)}."
    if finding.status == "pass":
        return TITLE, f"{number} {passed(finding, 'No hazard ratio clearly changes over time.')}"
    groups = [term.variables[0].column for term in finding.culprits if levels_of(fit.design, term)]
    stratify = (
        f"if {groups[0]} is only adjusted for, write strata({quoted(groups[0])}); otherwise "
        if groups
        else ""
    )
    return TITLE, (
        f"{number} The hazard ratio changes over time{for_culprits(finding, fit)}, so the one shown is an "
        f"average over follow-up: {stratify}report it as such, with the plot by period."
    )


def for_culprits(finding: Constancy, fit: Fit) -> str:
    tests = dict(finding.tests)
    names = [
        f"{term_title(fit.design, term)} ({PValue(tests[term].p_value).stated})" for term in finding.culprits
    ]
    return f" for {listed(names, most=5)}" if names else ""
