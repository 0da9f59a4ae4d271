from covary.checks.sample_size import ENOUGH, SampleSize
from covary.document.values import Number
from covary.errors import counted
from covary.models.fit import Fit

TITLE = "Sample size"
_THINGS = {
    "rarest": "rows in the outcome's rarest level",
    "others": "rows outside the outcome's commonest level",
    "matched": "cases with a control of their own",
}


def word(finding: SampleSize, fit: Fit) -> tuple[str, str]:
    if finding.status == "not-applicable":
        return TITLE, "The model has no predictors."
    things = _THINGS.get(finding.counts, finding.counts)
    number = (
        f"{finding.count:,} {things} for {counted(finding.n_parameters, 'coefficient')}, or "
        f"{Number(finding.statistic, 1)} each."
    )
    if finding.status == "pass":
        return TITLE, f"{number} That meets the usual minimum of {ENOUGH}."
    most = max((finding.count or 0) // ENOUGH, 1)
    return TITLE, (
        f"{number} With fewer than {ENOUGH}, estimates are unstable and the fit looks better than it is: "
        f"keep to about {counted(most, 'coefficient')}, chosen on clinical grounds."
    )
