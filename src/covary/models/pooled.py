"""One model fitted to each of several imputed datasets, as one Fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from covary.errors import CovaryError
from covary.execute.progress import tracked
from covary.formula.design import Design
from covary.formula.outcome import OutcomeKind
from covary.models.fit import Fit, Test, wald_test
from covary.models.model import Model, Trait
from covary.numeric.arrays import Floats
from covary.numeric.rubin import Pooled

# These describe a fit and test nothing, so their mean over the imputations has a meaning.
_AVERAGED = (
    "r_squared",
    "adj_r_squared",
    "sigma",
    "cox_snell",
    "nagelkerke",
    "auc",
    "theta",
    "thresholds",
    "concordance",
)

_SHARED_TRAITS = {Trait.PROBABILITY, Trait.OWN_INTERCEPT}


@dataclass(frozen=True, eq=False, kw_only=True)
class PooledFit(Fit):
    """Its `design` is the first member's. All members share their columns and working basis."""

    topic = "pooled"

    members: Sequence[Fit]
    pooled: Pooled

    @property
    def equations(self) -> Sequence[str | None]:
        return self.members[0].equations

    @property
    def model_covariance(self) -> Floats:
        covariance: Floats = np.mean([member.model_covariance for member in self.members], axis=0)
        return covariance

    def contrast_df(self, contrasts: Floats) -> Floats:
        return self.pooled.df(contrasts)

    def test_contrasts(self, contrasts: Floats) -> Test:
        chi_square, df = self.pooled.joint_test(contrasts)
        return wald_test(chi_square, len(contrasts), df)

    def standardised(self) -> Floats:
        betas: Floats = np.mean([member.standardised() for member in self.members], axis=0)
        return betas

    def mean(self, predictor: Floats) -> Floats:
        return self.members[0].mean(predictor)

    def designs_like(self, design: Design) -> list[Design]:
        """The design's terms, with each member's own data."""
        return [
            replace(design, outcome=own.outcome, values=own.values, offset=own.offset, strata=own.strata)
            for own in (member.design for member in self.members)
        ]

    def refit(self, design: Design) -> Fit:
        pairs = zip(self.members, self.designs_like(design), strict=True)
        return pool([member.refit(one) for member, one in pairs], self.members[0].model)

    def statistics(self, confidence: float) -> dict[str, Any]:
        each = [member.statistics(confidence) for member in self.members]
        names = [name for name in _AVERAGED if all(values.get(name) is not None for values in each)]
        errors = {"se": each[0]["se"]} if "se" in each[0] else {}
        return (
            super().statistics(confidence)
            | errors
            | {n: np.mean([values[n] for values in each], axis=0).tolist() for n in names}
        )

    def row_values(self) -> dict[str, Floats]:
        each = [member.row_values() for member in self.members]
        return {name: np.mean([values[name] for values in each], axis=0) for name in each[0]}


def fit_each(model: Model, designs: Sequence[Design]) -> list[Fit]:
    fits: list[Fit] = []
    for design in tracked(designs, "Fitting each imputation"):
        fits.append(model.fit(design, fits[-1] if fits else None))
    return fits


def pool(fits: Sequence[Fit], asked: Model) -> PooledFit:
    # A model that had to take over anywhere (Firth's, the negative binomial) takes over everywhere.
    leader = max(fits, key=lambda fit: (fit.model is not asked, fit.n_parameters, fit.is_widened))
    fits = [
        fit if fit.model is leader.model and fit.is_widened == leader.is_widened else leader.refit(fit.design)
        for fit in fits
    ]
    design = fits[0].design
    if len({len(fit.parameters) for fit in fits}) > 1:
        raise CovaryError(
            "The imputed datasets need different models, which cannot be pooled. Name one with --model."
        )
    n = design.outcome.values.sum() if design.outcome.kind is OutcomeKind.SURVIVAL else design.n
    df_complete = min(min(fit.df_residual for fit in fits), max(n - len(fits[0].parameters), 1))
    pooled = Pooled.of(
        [fit.parameters for fit in fits], [fit.parameter_covariance for fit in fits], df_complete
    )
    return PooledFit(
        model=replace(leader.model, traits=leader.model.traits & _SHARED_TRAITS),
        design=design,
        parameters=pooled.estimate,
        parameter_covariance=pooled.total,
        df_residual=df_complete,
        members=fits,
        pooled=pooled,
    )


def fit_anew(model: Model, design: Design, related: Fit) -> Fit:
    """Unlike `refit`, this lets another model take over. A pooled fit's successor is pooled too."""
    if isinstance(related, PooledFit):
        return pool(fit_each(model, related.designs_like(design)), model)
    return model.fit(design, related)


def members_of(fit: Fit) -> Sequence[Fit]:
    return fit.members if isinstance(fit, PooledFit) else [fit]
