"""One regression. The model is fitted at once, and the rest is computed when it is first read."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from propcache.api import cached_property

from covary.analyses.regression.aims import aim_of, over_visits, quantities_of
from covary.analyses.regression.choice import Reason
from covary.analyses.regression.collapsing import Tables
from covary.analyses.regression.contrasts import Effects
from covary.analyses.regression.e_values import EValue, e_values
from covary.analyses.regression.estimates import (
    Crude,
    Estimates,
    TermTest,
    crude_estimates,
    estimates_of,
    term_tests,
    wide_terms,
)
from covary.analyses.regression.estimator import Estimator
from covary.analyses.regression.means import Means, adjusted_means
from covary.analyses.regression.non_inferiority import Margin, judged_margin
from covary.analyses.regression.request import Request
from covary.analyses.regression.risks import Risk, standardised_risks
from covary.analyses.regression.sampling import is_case_control
from covary.analyses.regression.subgroups import Subgroups, subgroups_of
from covary.analyses.regression.weighting import weighted_statistics
from covary.checks.finding import Finding, Subject
from covary.checks.registry import run_checks
from covary.errors import CovaryError
from covary.formula.cases import Cases
from covary.formula.conditioning import conditioned
from covary.formula.design import Design
from covary.formula.layout import MatrixColumn
from covary.formula.terms import Term
from covary.models.fit import Fit
from covary.models.inference import Test
from covary.models.traits import Effect
from covary.numeric.arrays import Mask

if TYPE_CHECKING:
    from covary.analyses.imputation.impute import Imputation
    from covary.analyses.regression.selection import Selection
    from covary.analyses.regression.survival.study import Survival
    from covary.analyses.regression.validation import Validation
    from covary.graph.diagram import Question


@dataclass(frozen=True, eq=False)
class Regression:
    request: Request
    cases: Cases
    estimator: Estimator
    reason: Reason
    fit: Fit
    full_design: Design  # before any selection
    question: "Question | None"  # of the causal diagram
    unaveraged: Cases | None = None  # the rows that --average-by made into `cases`
    selection: "Selection | None" = None
    imputation: "Imputation | None" = None
    unshown: tuple[Term, ...] = ()  # in the model, but with no estimates or tests of their own

    @cached_property
    def reported(self) -> "Regression":
        """As a report gives it: nothing is computed for each level of a wide factor."""
        wide = wide_terms(self.design, (self.request.exposure, self.request.means, self.request.within))
        return replace(self, unshown=wide) if wide else self

    @property
    def shown_terms(self) -> list[Term]:
        return [term for term in self.design.term_columns if term not in self.unshown]

    @property
    def design(self) -> Design:
        return self.fit.design

    @property
    def confidence(self) -> float:
        return self.request.confidence

    @cached_property
    def estimates(self) -> Estimates:
        return estimates_of(self.fit, self.confidence, self.unshown)

    @cached_property
    def tables(self) -> Tables:
        return Tables(self.design)

    @cached_property
    def crude_fits(self) -> Crude:
        return crude_estimates(self.fit, self.estimator, self.tables, self.confidence, self.unshown)

    @property
    def crude(self) -> Estimates:
        return self.crude_fits.estimates

    @property
    def headline_test(self) -> Test | None:
        """Of all the terms. A lone term has one test, its own, which agrees with its interval."""
        if self.unshown:
            return None
        return self.term_tests[0].test if len(self.term_tests) == 1 else self.fit.overall_test

    @property
    def redundant(self) -> tuple[MatrixColumn, ...]:
        """The columns that others determine, also where selection then left them out."""
        columns = dict.fromkeys([*self.design.redundant, *self.full_design.redundant])
        return tuple(column for column in columns if column not in self.design.indices)

    @property
    def is_trial(self) -> bool:
        return self.request.design == "trial"

    @property
    def is_case_control(self) -> bool:
        return is_case_control(self.design)

    @cached_property
    def term_tests(self) -> list[TermTest]:
        return term_tests(self.fit, self.unshown)

    @cached_property
    def statistics(self) -> dict[str, Any]:
        if self.cases.survey:
            return weighted_statistics(self.fit, self.confidence)
        return self.fit.statistics(self.confidence)

    @cached_property
    def e_values(self) -> list[EValue]:
        return e_values(self.fit, self.estimates, self.request.exposure)

    @cached_property
    def findings(self) -> list[Finding]:
        findings = run_checks(
            Subject(
                self.first_imputed.fit,
                self.cases,
                self.first_imputed.estimator.fit,
                self.request.time,
                self.request.command(),
                self.redundant,
                self.request.exposure,
            )
        )
        if self.question:
            from covary.checks.causal_diagram import judged_by

            findings.insert(0, judged_by(self.question, self.design.formula, self.cases.dataset))
        return findings

    @cached_property
    def first_imputed(self) -> "Regression":
        """The analysis of one complete dataset, for what cannot be pooled. Without imputation, this one."""
        if self.imputation is None:
            return self
        return replace(
            self, fit=self.fit.members[0], estimator=replace(self.estimator, imputed=()), imputation=None
        )

    @cached_property
    def complete_case(self) -> Estimates:
        """Beside an imputation; empty where the complete rows cannot bear the same model."""
        if self.imputation is None or len(rows := self.imputation.complete_rows) <= len(self.design.columns):
            return {}
        try:
            design = conditioned(self.design.take(rows))
            return (
                {}
                if design.redundant != self.design.redundant
                else estimates_of(self.first_imputed.estimator.fit(design), self.confidence, self.unshown)
            )
        except CovaryError:
            return {}

    @cached_property
    def known_outcomes(self) -> Mask | None:
        """The rows whose outcome was observed, where some were imputed."""
        columns = self.imputation.incomplete if self.imputation else []
        return next((~one.missing for one in columns if one.name == self.design.outcome.column.name), None)

    @cached_property
    def means(self) -> list[Means]:
        """One, unless a trial has the model's own ratio too."""
        aim, with_mix = aim_of(self.design, self.request), self.request.se != "model"
        quantities = quantities_of(self.design, self.estimator.model)
        return (
            [adjusted_means(self.fit, aim, one, with_mix, self.confidence) for one in quantities]
            if aim
            else []
        )

    @cached_property
    def margin(self) -> Margin | None:
        return None if self.request.margin is None else judged_margin(self.means[0], self.request)

    @cached_property
    def subgroups(self) -> list[Subgroups]:
        if not self.request.subgroup:
            return []
        aim = over_visits(self.design, self.request.exposure or "")
        return [
            subgroups_of(
                self.fit, self.estimator, self.cases, name, aim, self.known_outcomes, self.confidence
            )
            for name in self.request.subgroup
        ]

    @cached_property
    def subgroup_risk_ratios(self) -> list[Subgroups]:
        """Where a trial's effect is one of risks, and its model's coefficients are log odds ratios."""
        is_of_odds = self.is_trial and self.fit.model.effect is Effect.ODDS_RATIO
        if not (self.subgroups and is_of_odds and self.means[0].quantity == "risk"):
            return []
        from covary.analyses.regression.subgroup_risks import as_risk_ratios

        aim, with_mix = over_visits(self.design, self.request.exposure or ""), self.request.se != "model"
        return [as_risk_ratios(one, aim, with_mix, self.confidence) for one in self.subgroups]

    @cached_property
    def validation(self) -> "Validation | None":
        if self.request.validate is None:
            return None
        from covary.analyses.regression.validation import validate

        rule = self.selection.rule if self.selection else None
        return validate(self.fit, self.estimator, rule, self.full_design, self.request)

    @cached_property
    def risks(self) -> list[Risk]:
        with_mix = self.request.se != "model"
        return [] if self.is_case_control else standardised_risks(self.fit, with_mix, self.confidence)

    @cached_property
    def survival(self) -> "Survival | None":
        """Its variances and tests do not hold under sampling weights."""
        if self.design.outcome.time is None or self.design.weights.is_sampling:
            return None
        from covary.analyses.regression.survival.study import Survival

        imputed = self.imputation.methods if self.imputation else ()
        return Survival(self.request, self.cases, self.estimator, self.fit, imputed)

    @cached_property
    def subdistribution(self) -> "Regression | None":
        """The same terms in Fine and Gray's model, where events compete."""
        found = self.survival and self.survival.subdistribution
        return replace(self, estimator=found[0], fit=found[1]) if found else None

    @cached_property
    def effects(self) -> Effects:
        return Effects(self.fit, self.confidence)
