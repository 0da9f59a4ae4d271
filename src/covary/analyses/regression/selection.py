"""Variable selection. A term moves whole, an interaction keeps its main effects, and the rows are fixed."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from propcache.api import cached_property

from covary.analyses.regression.estimates import Recipe, recipe_of
from covary.analyses.regression.estimator import Estimator
from covary.analyses.regression.request import Criterion, Request, SelectionMethod
from covary.errors import CovaryError, Remedy
from covary.execute.progress import tracked
from covary.formula.build import with_terms
from covary.formula.outcome import OutcomeKind
from covary.formula.terms import Term, Variable
from covary.models.binomial import event_counts
from covary.models.fit import Fit
from covary.models.inference import Test
from covary.models.traits import Trait
from covary.numeric import linalg
from covary.numeric.arrays import Floats

USUAL_P, SCREENING_P = 0.05, 0.2
# Only a term whose Wald statistic is within this factor of the weakest's is refitted to find its exact one.
# The two statistics differ that much only where both are far too large for the term to leave.
WALD_SLACK = 4


@dataclass(frozen=True)
class Rule:
    method: SelectionMethod
    criterion: Criterion
    enter: float
    leave: float
    keep: tuple[Term, ...]


class SelectionStep(NamedTuple):
    action: Literal["added", "removed", "not added"]
    term: Term
    test: Test
    value: float | None  # the criterion, other than p, after the step
    recipe: Recipe  # of the fit that was tested


@dataclass(frozen=True, eq=False)
class Selection:
    rule: Rule
    candidates: tuple[Term, ...]
    steps: tuple[SelectionStep, ...]
    fit: Fit
    scale: float  # by which likelihoods were divided, for overdispersed proportions (QAIC)

    @property
    def selected(self) -> tuple[Term, ...]:
        return self.fit.design.formula.terms


class _Move(NamedTuple):
    merit: tuple[float, float]  # how much the term deserves to be in; the second number breaks ties
    term: Term
    smaller: Fit
    larger: Fit
    test: Test | None  # where it was needed for the merit


def rule_of(request: Request, keep: Sequence[Term]) -> Rule:
    method, criterion = request.select, request.criterion or "p"
    assert method is not None
    if method == "screen" and criterion != "p":
        raise CovaryError("Screening goes by crude p-values.", Remedy("Leave out", "criterion", removes=True))
    unused = {
        "enter": request.enter is not None and (criterion != "p" or method == "backward"),
        "leave": request.leave is not None and (criterion != "p" or method in ("forward", "screen")),
    }
    for option in (option for option, is_unused in unused.items() if is_unused):
        raise CovaryError(
            f"A p-value to {option} has no part in {method} selection by {criterion}.",
            Remedy("Leave out", option, removes=True),
        )
    enter = request.enter or (SCREENING_P if method == "screen" else min(USUAL_P, request.leave or 1))
    leave = request.leave or max(USUAL_P, enter)
    if enter > leave:
        raise CovaryError(
            "The p-value to enter is above that to leave, so a term could enter and leave for ever.",
            Remedy("Lower", "enter"),
        )
    return Rule(method, criterion, enter, leave, tuple(keep))


def select(full: Fit, estimator: Estimator, rule: Rule) -> Selection:
    """`full` has every candidate term. Each step's model is fitted and tested as it would be alone."""
    _refuse_unfit(full, rule)
    candidates, search = full.design.formula.terms, _Search(full, estimator, rule)
    forced = search.with_margins(rule.keep)
    if rule.method == "screen":
        steps = list(search.screen(forced))
        chosen = search.with_margins([*forced, *(step.term for step in steps if step.action == "added")])
        current = search.fitted(chosen, full)
    else:
        current, steps = search.walk(
            full if rule.method == "backward" else search.fitted(forced, full), forced
        )
    return Selection(rule, candidates, tuple(steps), search.with_errors(current), search.scale)


def _refuse_unfit(full: Fit, rule: Rule) -> None:
    title = full.model.title
    if not full.design.formula.intercept:
        raise CovaryError("Selection needs a model with an intercept. Leave out the - 1.", option="select")
    if full.is_exact:
        raise CovaryError(
            "The predictors reproduce the outcome exactly, so there is nothing to test.",
            Remedy("Leave out", "select", removes=True),
        )
    if rule.criterion != "p" and len(full.members) > 1:
        raise CovaryError(
            f"Rubin's rules pool tests, but not the criterion {rule.criterion}.",
            Remedy("Use", "criterion", "p"),
        )
    if rule.criterion == "adj-r2" and not full.has(Trait.LEAST_SQUARES):
        raise CovaryError(
            f"The criterion adj-r2 applies to linear regression, not to {title}.",
            Remedy("Use", "criterion", "p"),
        )
    if rule.criterion != "p" and not full.has(Trait.LIKELIHOOD):
        raise CovaryError(
            f"The criterion {rule.criterion} compares likelihoods, and those of {title} cannot be compared.",
            Remedy("Use", "criterion", "p"),
        )


def _supports(one: Term, other: Term) -> bool:
    """Whether `one` is a main effect or a lower power, without which `other` depends on a scale's origin."""
    if len(other.variables) > 1:
        return one.is_within(other)
    (base, power), (other_base, other_power) = _as_power(one.variables[0]), _as_power(other.variables[0])
    return len(one.variables) == 1 and base == other_base and 1 <= power < other_power


def _as_power(variable: Variable) -> tuple[Variable, float]:
    if variable.steps and variable.steps[-1].function == "pow":
        return Variable(variable.column, variable.steps[:-1]), variable.steps[-1].argument or 1
    return variable, 1


@dataclass(frozen=True, eq=False)
class _Search:
    full: Fit
    estimator: Estimator
    rule: Rule

    def with_margins(self, terms: Sequence[Term]) -> list[Term]:
        candidates = self.full.design.formula.terms
        return [one for one in candidates if any(one == term or _supports(one, term) for term in terms)]

    def fitted(self, terms: Sequence[Term], near: Fit) -> Fit:
        wanted = set(terms)
        design = with_terms(
            self.full.design, (term for term in self.full.design.formula.terms if term in wanted)
        )
        return (self.estimator.fit if self.rule.criterion == "p" else self.estimator.model.fit)(design, near)

    def with_errors(self, fit: Fit) -> Fit:
        """Criteria other than p need no errors but those of the steps that are taken."""
        return fit if self.rule.criterion == "p" else self.estimator.with_errors(fit)

    def screen(self, forced: Sequence[Term]) -> Iterator[SelectionStep]:
        for term in tracked(
            [term for term in self.full.design.formula.terms if term not in forced], "Screening"
        ):
            alone = self.fitted(self.with_margins([term]), self.full)
            test = _test(alone, term)
            yield SelectionStep(
                "added" if test.p_value < self.rule.enter else "not added", term, test, None, recipe_of(alone)
            )

    def walk(self, current: Fit, forced: Sequence[Term]) -> tuple[Fit, list[SelectionStep]]:
        method, steps, visited = self.rule.method, [], {current.design.formula.terms}
        most_steps = len(self.full.design.formula.terms) * (10 if method == "stepwise" else 1)
        for _ in tracked(range(most_steps), "Selecting terms"):
            removal = self.removal(current, forced) if method != "forward" else None
            move = removal or (self.addition(current) if method != "backward" else None)
            if (
                move is None
                or (after := move.smaller if removal else move.larger).design.formula.terms in visited
            ):
                break
            current, tested = after, self.with_errors(move.larger)
            visited.add(current.design.formula.terms)
            test = move.test or _test(tested, move.term, move.smaller)
            steps.append(
                SelectionStep(
                    "removed" if removal else "added", move.term, test, self.value(current), recipe_of(tested)
                )
            )
        return current, steps

    def addition(self, current: Fit) -> _Move | None:
        present = current.design.formula.terms
        absent = [term for term in self.full.design.formula.terms if term not in present]
        moves = []
        for term in absent:
            if not any(_supports(other, term) for other in absent):
                larger = self.fitted([*present, term], current)
                moves.append(self._move(current, larger, term, self.rule.enter))
        best = max(moves, key=lambda move: move.merit, default=None)
        return best if best and best.merit[0] > 0 else None

    def removal(self, current: Fit, forced: Sequence[Term]) -> _Move | None:
        present = current.design.formula.terms
        built = [term for term in present if len(term.variables) > 1 or term.variables[0].steps]
        free = [t for t in present if t not in forced and not any(_supports(t, other) for other in built)]
        best: _Move | None = None
        covariance = linalg.sandwich(current.to_coefficients, current.model_covariance)
        for least, term in sorted(
            ((self._least_merit(current, covariance, t), t) for t in reversed(free)), key=lambda pair: pair[0]
        ):
            if least[0] > 0 or (best and least > best.merit):
                break
            smaller = self.fitted([other for other in present if other != term], current)
            move = self._move(smaller, current, term, self.rule.leave)
            best = move if best is None or move.merit < best.merit else best
        return best if best and best.merit[0] <= 0 else None

    def value(self, fit: Fit) -> float | None:
        if self.rule.criterion == "adj-r2":
            return fit.adj_r_squared
        if self.rule.criterion == "p":
            return None
        return self._penalty * fit.n_parameters - 2 * fit.log_likelihood / self.scale

    @cached_property
    def scale(self) -> float:
        full = self.full
        is_quasi = (
            self.rule.criterion != "p" and full.design.outcome.trials is not None and full.variance.is_robust
        )
        return max(full.dispersion.pearson, 1) if is_quasi and full.dispersion else 1

    @property
    def _penalty(self) -> float:
        design = self.full.design
        if self.rule.criterion != "bic":
            return 2
        return math.log(event_counts(design)[0] if design.outcome.kind is OutcomeKind.SURVIVAL else design.n)

    def _move(self, smaller: Fit, larger: Fit, term: Term, threshold: float) -> _Move:
        if self.rule.criterion == "p":
            test = _test(larger, term, smaller)
            return _Move(_merit_by_p(test, threshold), term, smaller, larger, test)
        gain, df = (
            2 * (larger.log_likelihood - smaller.log_likelihood),
            larger.n_parameters - smaller.n_parameters,
        )
        is_redundant = len(larger.coefficients) <= len(smaller.coefficients)
        return _Move(
            (-math.inf, 0) if is_redundant else self._merit(gain, df, larger), term, smaller, larger, None
        )

    def _merit(self, gain: float, df: int, larger: Fit) -> tuple[float, float]:
        """Above zero where the term should be in. `gain` is twice the log likelihood that it adds."""
        if self.rule.criterion == "adj-r2":
            return gain / larger.design.n - math.log1p(df / larger.df_residual), 0
        return gain / self.scale - self._penalty * df, 0

    def _least_merit(self, fit: Fit, covariance: Floats, term: Term) -> tuple[float, float]:
        """A lower bound of a term's merit, from the fit that has it and the model's own covariance."""
        if fit.design.redundant or fit.design.basis.whitening is not None:
            return -math.inf, 0
        if self.rule.criterion == "p" and not fit.has_likelihood_tests:
            return _merit_by_p(fit.term_test(term), self.rule.leave)
        # Without the term another model may take over, whose likelihood no Wald statistic foretells.
        if self.rule.criterion != "p" and fit.design.outcome.kind is OutcomeKind.COUNT:
            return -math.inf, 0
        own = fit.indices([term])
        wald = linalg.quadratic_form(fit.estimate.take(own), covariance.take(own, 0).take(own, 1))
        gain = wald / WALD_SLACK
        if fit.has(Trait.LEAST_SQUARES):
            gain = fit.design.n * math.log1p(wald / fit.df_residual) * (1 - 1e-9)
        if self.rule.criterion == "p":
            return _merit_by_p(fit.likelihood_test(gain, len(own)), self.rule.leave)
        return self._merit(gain, len(own), fit)


def _merit_by_p(test: Test, threshold: float) -> tuple[float, float]:
    """Logs keep small p-values apart."""
    if not test.df:
        return -math.inf, 0
    return math.log(threshold) - math.log(max(test.p_value, 1e-300)), test.statistic


def _test(larger: Fit, term: Term, smaller: Fit | None = None) -> Test:
    """The term within the larger fit's own model. `smaller` lacks the term, and may save a fit."""
    others = (
        with_terms(larger.design, [t for t in larger.design.formula.terms if t != term])
        if smaller is None
        else smaller.design
    )
    if len(others.columns) >= len(larger.design.columns):
        return Test(0, 0, 1)  # The other terms determine this one.
    if not larger.has_likelihood_tests:
        return larger.term_test(term)
    if smaller is None or smaller.model != larger.model:
        smaller = larger.refit(others)
    df = len(larger.coefficients) - len(smaller.coefficients)
    return larger.likelihood_test(2 * (larger.log_likelihood - smaller.log_likelihood), df)
