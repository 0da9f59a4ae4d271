"""What the user asked of a regression."""

from dataclasses import dataclass
from typing import Literal

StandardErrors = Literal["auto", "model", "hc3"]
WorkingCorrelation = Literal["exchangeable", "independence"]


@dataclass(frozen=True, kw_only=True)
class Request:
    """The options of `covary.regress`, with column names resolved."""

    formula: str
    model: str | None = None
    event: str | None = None
    se: StandardErrors = "auto"
    time: str | None = None
    cluster: str | None = None
    correlation: WorkingCorrelation | None = None
    average_by: str | None = None
    weights: str | None = None
    confidence: float = 0.95

    @property
    def other_columns(self) -> list[str]:
        """Those that have a part in the analysis, outside the formula."""
        return [name for name in (self.weights, self.time, self.cluster, self.average_by) if name]
