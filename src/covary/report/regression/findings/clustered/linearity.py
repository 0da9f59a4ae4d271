from covary.checks.linearity import Linearity
from covary.document.values import Number
from covary.errors import listed
from covary.formula.terms import quoted
from covary.models.fit import Fit
from covary.report.regression.findings import p_stated, passed
from covary.report.regression.names import variable_title

TITLE = "Linearity"


def word(finding: Linearity, fit: Fit) -> tuple[str, str]:
    if finding.status == "not-applicable":
        return (
            TITLE,
            "No predictor enters as a straight line with values and clusters enough to test a curve.",
        )
    number = (
        f"For the predictor whose square and cube add most, {'F' if finding.is_f_test else 'χ²'} = "
        f"{Number(finding.statistic, 2)}, {p_stated(finding)}."
    )
    if finding.status == "pass":
        return TITLE, f"{number} {passed(finding, 'Straight lines describe the data well enough.')}"
    names = listed(variable_title(fit.design.encodings[variable]) for variable, _ in finding.curved)
    spline = f"spline({quoted(finding.curved[0][0].column)}, 4)"
    return TITLE, f"{number} A curve fits better than a line for {names}: try {spline} or a transform."
