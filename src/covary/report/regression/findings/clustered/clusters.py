from covary.checks.clustered.clusters import ENOUGH, ClusterCount
from covary.errors import listed
from covary.models.fit import Fit
from covary.report.cases import groups_counted
from covary.report.regression.names import term_title

TITLE = "Number of clusters"


def word(finding: ClusterCount, fit: Fit) -> tuple[str, str]:
    count = finding.count or 0
    parts = [f"{groups_counted(count, finding.group)}."]
    if finding.status == "pass":
        return TITLE, f"{parts[0]} That meets the usual minimum of {ENOUGH}."
    if count < ENOUGH:
        parts.append(f"With fewer than {ENOUGH}, how much they differ is poorly known.")
    if finding.thin:
        parts.append(
            f"Very few clusters bear on {listed(term_title(fit.design, term) for term in finding.thin)}."
        )
    return TITLE, " ".join([*parts, "The intervals are widened for that, but are only approximate."])
