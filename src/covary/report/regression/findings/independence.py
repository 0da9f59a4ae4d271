from covary.checks.independence import SerialOrder
from covary.document.values import Number
from covary.models.fit import Fit
from covary.report.regression.findings import p_stated

TITLE = "Independence"


def word(finding: SerialOrder, fit: Fit) -> tuple[str, str]:
    if finding.statistic is None:
        return TITLE, "The Durbin-Watson statistic needs single rows in order, with residuals that vary."
    number = f"Durbin-Watson = {Number(finding.statistic, 2)}"
    if finding.time is None:
        return TITLE, (
            f"{number} in the file's order. It is not judged, because files often come sorted; if the rows "
            "follow each other in time, name that column with --time."
        )
    number += f" in the order of {finding.time} (1.5 to 2.5 is usual), {p_stated(finding)}."
    if finding.status == "pass":
        return TITLE, f"{number} Neighbouring rows are independent enough."
    kind = (
        "resemble each other, so intervals are too narrow"
        if finding.statistic < 2
        else "alternate, so intervals are wrong"
    )
    return (
        TITLE,
        f"{number} Neighbouring residuals {kind}: add the trend or season, or use a time-series model.",
    )
