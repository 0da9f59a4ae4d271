from covary.checks.finding import Finding
from covary.document.values import Percent
from covary.errors import counted
from covary.models.fit import Fit

TITLE = "Informative sets"


def word(finding: Finding, fit: Fit) -> tuple[str, str]:
    if not finding.count:
        return TITLE, "Every set has both a case and a control."
    number = (
        f"{counted(finding.count, 'set')} ({Percent(finding.statistic)}) had no case or no control, and so "
        "gave no information."
    )
    if finding.status == "pass":
        return TITLE, number
    return (
        TITLE,
        f"{number} Check that strata() names the matched sets, and whether missing values broke them up.",
    )
