from covary.checks.finding import Finding
from covary.models.fit import Fit


def word(finding: Finding, fit: Fit) -> tuple[str, str]:
    return "Separation", "No predictor splits events from non-events perfectly, so every estimate is finite."
