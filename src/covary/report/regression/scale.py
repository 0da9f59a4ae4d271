"""The scale on which a model's estimates are shown, alike in its sentences, tables and figures."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from propcache.api import cached_property

from covary.analyses.regression.analysis import Regression
from covary.analyses.regression.estimates import TermEstimate, stands_alone
from covary.analyses.regression.means import LOG_BASES, log_base
from covary.analyses.regression.tallies import is_indicator
from covary.document.values import Interval, round_multiple, shared_places
from covary.formula.layout import MatrixColumn
from covary.formula.terms import Term
from covary.report.cases import step_noun
from covary.report.casing import row_title
from covary.report.naming import named, with_unit
from covary.report.regression.names import (
    EffectName,
    amount,
    effect_name,
    measured,
    shown,
    term_title,
    variable_named,
)
from covary.report.summaries import abbreviations


class Increment(NamedTuple):
    times: float = 1  # units of the coefficient
    per: str = ""  # "per 10 years"; nothing for a comparison of groups


@dataclass(frozen=True, eq=False)
class Scale:
    regression: Regression
    beside: Sequence[Regression] = ()  # models in the same table, whose estimates call for a multiple too
    places: int | None = None  # of differences; by default those that most of the coefficients need

    @property
    def name(self) -> EffectName:
        return effect_name(self.regression.fit)

    @property
    def is_ratio(self) -> bool:
        return bool(self.name.quantity)

    @property
    def unit(self) -> str:
        """Of a difference."""
        outcome = self.regression.design.outcome
        return "" if self.is_ratio or outcome.encoding.variable.steps else outcome.column.unit or ""

    @property
    def abbreviations(self) -> str:
        return abbreviations("CI", **({self.name.short: self.name.full} if self.is_ratio else {}))

    def subject(self, outcome_level: str | None = None) -> str:
        return measured(self.regression.design, self.name.quantity, outcome_level)

    def increment(self, term: Term) -> Increment:
        if len(term.variables) > 1:  # A product is per the multiples of its parts.
            return Increment(math.prod(self.increment(Term((one,))).times for one in term.variables))
        return self._increments.get(term, Increment())

    def title(self, term: Term) -> str:
        """For a table's row: "Age, per 10 years"."""
        design, (times, per) = self.regression.design, self.increment(term)
        if len(term.variables) > 1 and times != 1:
            return " × ".join(self.title(Term((one,))) for one in term.variables)
        column = design.encodings[term.variables[0]].source
        if per and (per.startswith("per unit of") or (per == "per unit" and not column.unit)):
            per = ""
        return row_title(f"{column.title}, {per}" if per else term_title(design, term), column)

    def interval(self, estimate: TermEstimate, column: MatrixColumn | None = None) -> Interval:
        """With no column, the estimate is of a whole comparison already."""
        times = self.increment(column.term).times if column else 1
        return replace(self._unrounded(estimate, times), decimals=self._places)

    def quoted(self, estimate: TermEstimate, column: MatrixColumn, kind: str = "") -> str:
        """For a sentence's brackets: "adjusted OR 1.63 per 10 years, 95% CI 1.34 to 1.98; p < 0.001"."""
        name, unit = f"{kind} {self.name.short}".strip(), f"{self.unit} {self.increment(column.term).per}"
        interval = self.interval(estimate, column)
        return interval.quoted(name, self.regression.confidence, estimate.p_value, unit.strip())

    def stated(
        self, estimate: TermEstimate, column: MatrixColumn | None = None, with_step: bool = False
    ) -> str:
        """After "was": "1.63 (95% CI 1.34 to 1.98)"."""
        interval = self.interval(estimate, column)
        per = self.increment(column.term).per if column and with_step else ""
        return " ".join(
            filter(
                None,
                [
                    with_unit(interval.point, self.unit),
                    per,
                    f"({interval.stated(self.regression.confidence)})",
                ],
            )
        )

    def _unrounded(self, estimate: TermEstimate, times: float = 1) -> Interval:
        return shown(estimate, self.is_ratio, times * math.log(log_base(self.regression.design) or math.e))

    @cached_property
    def _places(self) -> int:
        if self.is_ratio:
            return 2
        if self.places is not None:
            return self.places
        return shared_places(
            self._unrounded(estimate, self.increment(key.column.term).times)
            for key, estimate in self.regression.estimates.items()
            if key.column.parts
        )

    @cached_property
    def _increments(self) -> dict[Term, Increment]:
        design, slopes = self.regression.design, dict[Term, list[Interval]]()
        for key, estimate in self.regression.estimates.items():
            if len(key.column.parts) == 1 and key.column.level(design.encodings) is None:
                slopes.setdefault(key.column.term, []).append(self._unrounded(estimate))
        for other in self.beside:
            for key, estimate in other.estimates.items():
                if key.column.term in slopes:
                    slopes[key.column.term].append(Scale(other)._unrounded(estimate))
        return {term: self._increment(term, intervals) for term, intervals in slopes.items()}

    def _increment(self, term: Term, intervals: list[Interval]) -> Increment:
        design = self.regression.design
        encoding = design.encodings[term.variables[0]]
        column, steps, is_alone = encoding.source, encoding.variable.steps, stands_alone(design, term)
        if is_indicator(encoding):
            return Increment()
        if is_alone and len(steps) == 1 and steps[0].function in LOG_BASES:
            return Increment(math.log(2, LOG_BASES[steps[0].function]), "per doubling")
        ends = encoding.decode(np.array([0.0, 1.0])) if encoding.is_linear else None
        if ends is None:
            return Increment(1, f"per unit of {variable_named(encoding)}")
        if steps and steps[-1].function == "scale":
            return Increment(1, "per SD")
        size, times = float(f"{ends[1] - ends[0]:.9g}"), 1
        # The spread may take a pass over the rows, so first ask whether any spread would matter.
        if size == 1 and round_multiple(intervals, 10) > 1:
            squares = design.scatter.diagonal()[design.term_columns[term][0]]
            times = round_multiple(intervals, math.sqrt(max(squares, 0) / (design.n - 1)))
        count = f"{size * times:,.10g}"
        return Increment(
            times, f"per {amount(count, column.unit or f'{step_noun(column)}s')}".replace("per 1 ", "per ", 1)
        )


def slope_named(regression: Regression, term: Term) -> str:
    """What an estimate rises or falls with. A reciprocal falls as its column rises, so it keeps its name."""
    encoding = regression.design.encodings[term.variables[0]]
    is_rising = all(step.function in (*LOG_BASES, "sqrt") for step in encoding.variable.steps)
    return named(encoding.source) if is_rising else variable_named(encoding)
