"""What is particular to each model's report. A Fit's `topic` names its module, which has `tell`."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module

from covary.analyses.regression.analysis import Regression
from covary.document.blocks import Block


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


def tell(regression: Regression) -> Telling:
    telling: Telling = import_module(f"{__name__}.{regression.fit.topic}").tell(regression)
    return telling
