"""The one way from a design to a fit that is reported.

Crude, subgroup and selection fits take it too, so each is what the user would get by asking for it alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from covary.analyses.regression.collapsing import Tables
from covary.analyses.regression.request import Errors
from covary.analyses.regression.standard_errors import with_errors
from covary.execute.progress import tracked
from covary.formula.design import Design
from covary.models.fit import Fit, Model
from covary.models.traits import Trait


@dataclass(frozen=True, eq=False)
class Estimator:
    model: Model  # as asked for; a fit's own differs where another took over
    se: Errors
    imputed: Sequence[Design] = ()

    def fit(self, design: Design, related: Fit | None = None, tables: Tables | None = None) -> Fit:
        """`related` may save work, but never changes the answer. With `tables`, rows may be merged."""
        if self.imputed:
            return self._pooled(design, collapse=tables is not None)
        return self.with_errors(self._fitted(design, related, tables))

    def _fitted(self, design: Design, related: Fit | None, tables: Tables | None) -> Fit:
        if tables and Trait.WEIGHTS in self.model.traits and len(design.formula.variables) == 1:
            design = tables.collapsed(design, *design.formula.variables)
        return self.model.fit(design, related)

    def with_errors(self, fit: Fit) -> Fit:
        return with_errors([fit], self.model, self.se)[0]

    def _pooled(self, design: Design, collapse: bool) -> Fit:
        from covary.variance.rubin import pool

        fits: list[Fit] = []
        for own in tracked(self.imputed, "Fitting each imputation"):
            completed = replace(
                design,
                outcome=own.outcome,
                values=own.values,
                offset=own.offset,
                strata=own.strata,
                weights=own.weights,
            )
            fits.append(
                self._fitted(completed, fits[-1] if fits else None, Tables(completed) if collapse else None)
            )
        # A model that had to take over anywhere (Firth's, the negative binomial) takes over everywhere.
        leader = max(
            fits, key=lambda fit: (fit.has(Trait.PENALISED), fit.n_parameters, fit.variance.is_robust)
        )
        fits = [fit if fit.model == leader.model else leader.refit(fit.design) for fit in fits]
        return pool(with_errors(fits, self.model, self.se))
