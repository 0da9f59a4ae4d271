"""How a design becomes a fit: the model, then any selection, then the kind of standard errors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from covary.analyses.regression.request import StandardErrors
from covary.analyses.regression.standard_errors import RobustReason, with_errors
from covary.formula.cases import Cases
from covary.formula.design import Design
from covary.models.fit import Fit
from covary.models.model import Model

if TYPE_CHECKING:
    from covary.analyses.regression.selection import Rule, Selection


class Fitted(NamedTuple):
    fit: Fit
    robust_reason: RobustReason | None = None
    selection: "Selection | None" = None


@dataclass(frozen=True, eq=False)
class Procedure:
    model: Model
    cases: Cases
    se: StandardErrors
    rule: "Rule | None"

    def fitted(self, design: Design) -> Fitted:
        fit, selection = self.selected(design, None)
        return Fitted(*with_errors(fit, self.cases, self.se), selection)

    def selected(self, design: Design, related: Fit | None) -> tuple[Fit, "Selection | None"]:
        fit = self.model.fit(design, related)
        if self.rule is None:
            return fit, None
        from covary.analyses.regression.selection import select

        # A choice of errors that changed from step to step would make the steps incomparable.
        selection = select(with_errors(fit, self.cases, "hc3" if self.se == "hc3" else "model")[0], self.rule)
        # The cause of a takeover, such as separation, may have left with its term.
        return self.model.fit(selection.fit.design, selection.fit), selection

    def pooled(self, designs: Sequence[Design]) -> Fitted:
        from covary.models.pooled import fit_each, pool

        fits = fit_each(self.model, designs)
        reasons = [reason for fit in fits if (reason := with_errors(fit, self.cases, self.se)[1])]
        if 2 * len(reasons) < len(fits):
            return Fitted(pool(fits, self.model))
        robust = [with_errors(fit, self.cases, "hc3")[0] for fit in fits]
        return Fitted(pool(robust, self.model), max(reasons, key=reasons.count))
