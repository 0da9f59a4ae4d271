from covary.checks.finding import Finding
from covary.document.values import Number
from covary.models.fit import Fit
from covary.report.regression.findings import p_stated, passed

TITLE = "Calibration"


def word(finding: Finding, fit: Fit) -> tuple[str, str]:
    if finding.status == "not-applicable":
        return TITLE, "The model gives too few different risks for the Hosmer-Lemeshow test."
    number = f"Hosmer-Lemeshow χ²({finding.df:g}) = {Number(finding.statistic, 2)}, {p_stated(finding)}."
    if finding.status == "pass":
        return TITLE, f"{number} {passed(finding, 'Predicted risks agree with the observed ones.')}"
    return TITLE, f"{number} Predicted risks miss the observed ones: look for a missing curve or interaction."
