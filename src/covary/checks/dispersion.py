"""Do counts or proportions vary as much as the model allows?"""

from dataclasses import dataclass

from covary.checks.finding import SEVERITY, Finding, Subject, judged
from covary.models.dispersion import Dispersion

# The variance beyond the model's, as a share of it. At 0.2, 95% intervals cover about 92.5%.
NOTICEABLE, SERIOUS = 0.1, 0.2
FAR_BELOW = 0.7


@dataclass(frozen=True, eq=False)
class Spread(Finding):
    is_too_small: bool = False

    @property
    def narrows_intervals(self) -> bool:
        return bool(SEVERITY[self.status]) and not self.is_too_small and not self.is_remedied


def check(subject: Subject) -> Finding | None:
    fit = subject.fit
    if fit.design.outcome.event is not None and fit.design.outcome.trials is None:
        return None  # A yes/no outcome has no freedom to vary more.
    found: Dispersion | None = getattr(fit, "dispersion", None)
    if found is None:
        return Spread("dispersion", "not-applicable")
    if max(found.ratio, found.pearson) < FAR_BELOW and found.p_value > 0.99:
        return Spread("dispersion", "warn", found.pearson, found.df, found.p_value, is_too_small=True)
    status = judged(found.p_value, found.ratio - 1, NOTICEABLE, SERIOUS)
    return Spread("dispersion", status, found.pearson, found.df, found.p_value, is_remedied=fit.is_widened)
