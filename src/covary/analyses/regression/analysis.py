"""One regression. The model is fitted at once, and the rest is computed when it is first read."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from covary.analyses.regression.choice import Reason, choose_model
from covary.analyses.regression.contrasts import Effects
from covary.analyses.regression.estimates import (
    Estimates,
    TermTest,
    crude_estimates,
    estimates_of,
    term_tests,
)
from covary.analyses.regression.request import Request
from covary.analyses.regression.risks import Risk, standardised_risks
from covary.analyses.regression.standard_errors import RobustReason, with_errors
from covary.checks.finding import Finding, Subject
from covary.checks.registry import run_checks
from covary.data import Dataset
from covary.errors import require_confidence
from covary.formula.build import build_design
from covary.formula.cases import Cases, complete_cases
from covary.formula.design import Design
from covary.formula.outcome import code_outcome
from covary.formula.parse import parse
from covary.models.fit import Fit
from covary.models.model import Model


@dataclass(frozen=True, eq=False)
class Regression:
    request: Request
    cases: Cases
    chosen: Model  # the fit's own model differs where another took over
    reason: Reason
    fit: Fit
    robust_reason: RobustReason | None
    unaveraged: Cases | None = None  # the rows that --average-by made into `cases`

    @property
    def design(self) -> Design:
        return self.fit.design

    @property
    def confidence(self) -> float:
        return self.request.confidence

    @cached_property
    def estimates(self) -> Estimates:
        return estimates_of(self.fit, self.confidence)

    @cached_property
    def crude(self) -> Estimates:
        return crude_estimates(self.fit, self.confidence)

    @cached_property
    def term_tests(self) -> list[TermTest]:
        return term_tests(self.fit)

    @cached_property
    def statistics(self) -> dict[str, Any]:
        return self.fit.statistics(self.confidence)

    @cached_property
    def findings(self) -> list[Finding]:
        return run_checks(Subject(self.fit, self.cases, self.request.time))

    @cached_property
    def risks(self) -> list[Risk]:
        return standardised_risks(self.fit, self.confidence)

    @cached_property
    def effects(self) -> Effects:
        return Effects(self.fit, self.confidence)


def analyse(dataset: Dataset, request: Request) -> Regression:
    require_confidence(request.confidence)
    formula = parse(request.formula, dataset, request.other_columns)
    grouping = [name for name in (request.cluster, request.average_by) if name]
    cases = complete_cases(dataset, [*formula.columns, *grouping], request.weights)
    unaveraged = None
    if request.average_by:
        from covary.analyses.regression.averaging import averaged

        cases, unaveraged = averaged(cases, formula, request), cases
    model, reason = choose_model(formula, cases, request)
    outcome = code_outcome(formula, cases, model.outcome, request.event)
    design = build_design(formula, cases, outcome, request.cluster)
    fit, robust_reason = with_errors(model.fit(design, None), cases, request.se)
    return Regression(request, cases, model, reason, fit, robust_reason, unaveraged)
