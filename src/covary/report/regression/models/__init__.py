"""What is particular to each model's report. A Fit's `topic` names its module, which has `tell`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib import import_module

from covary.analyses.regression.analysis import Regression
from covary.checks.dispersion import Spread
from covary.document.blocks import Block

# It joins `inference`, and so travels with a table or a Methods paragraph that is copied out.
TOO_NARROW = (
    "The outcome varied more than this model allows (overdispersion), so intervals may be too narrow and "
    "p-values too small."
)


@dataclass(frozen=True, kw_only=True)
class Telling:
    inference: str  # how the intervals and p-values were found: a sentence for Methods and under tables
    fit_summary: str = ""  # how well it fits: a sentence for Results and under the main table
    method: str = ""  # whatever else Methods must say of the model
    modelled: Sequence[Block] = ()  # These join the report's five sections, in order.
    significance: Sequence[Block] = ()
    goodness: Sequence[Block] = ()
    effects: Sequence[Block] = ()
    diagnostics: Sequence[Block] = ()


def tell_as(topic: str, regression: Regression) -> Telling:
    telling: Telling = import_module(f"{__name__}.{topic}").tell(regression)
    return telling


def tell(regression: Regression) -> Telling:
    telling = tell_as(regression.fit.topic, regression)
    if any(isinstance(finding, Spread) and finding.narrows_intervals for finding in regression.findings):
        return replace(telling, inference=f"{telling.inference} {TOO_NARROW}")
    return telling
