"""The wording of each check. A Finding's `name` names its module, which has `word`."""

from importlib import import_module

from covary.checks.finding import Finding
from covary.document.blocks import Verdict
from covary.document.values import PValue
from covary.models.fit import Fit


def verdict(finding: Finding, fit: Fit) -> Verdict:
    title, text = import_module(f"{__name__}.{finding.topic or finding.name}").word(finding, fit)
    return Verdict(title, finding.status, text)


def passed(finding: Finding, clean: str) -> str:
    """The sentence for a pass, which may be that of a departure too small to matter."""
    if finding.p_value is not None and finding.p_value < 0.05:
        return "The departure is too small or too uncertain to matter, so nothing needs doing."
    return clean


def p_stated(finding: Finding) -> str:
    return PValue(finding.p_value).stated
