"""Who had the event, with weights that make up for those whose follow-up ended too soon to tell."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from covary.formula.design import Design
from covary.numeric.arrays import Floats, Integers, Mask
from covary.numeric.discrimination import RiskTable
from covary.numeric.ranks import places_among


class StatusFigure(NamedTuple):
    value: float
    influences: Floats  # each row's part in its error

    def minus(self, other: "StatusFigure") -> "StatusFigure":
        return StatusFigure(self.value - other.value, self.influences - other.influences)


class _Censoring(NamedTuple):
    """The distinct times before the horizon at which follow-up ended without the event."""

    passed: Integers  # for each row, how many of them it stayed at risk of
    is_lost: Mask
    at_risk: Floats
    hazards: Floats


@dataclass(frozen=True, eq=False)
class Status:
    events: Floats  # of each row: 0 or 1, or the share of its people
    people: Floats
    weights: Floats  # people over their chance of not being censored by then; 0 where they were
    censoring: _Censoring | None = None

    @classmethod
    def of(cls, rows: Design, horizon: float | None = None) -> Self:
        outcome = rows.outcome
        people = rows.weights.times(np.ones(rows.n_rows) if outcome.trials is None else outcome.trials)
        if horizon is None or outcome.time is None:
            return cls(outcome.observed, people, people)
        time, died = outcome.time, outcome.values > 0
        is_lost = ~died & (time < horizon)
        times = np.unique(time[is_lost])
        # At a tied time, events come first.
        passed = places_among(times, np.where(died, time, np.nextafter(time, np.inf)))
        at_risk = _beyond(passed, people, len(times))
        hazards = np.bincount(passed[is_lost] - 1, people[is_lost], len(times)) / at_risk
        staying = np.cumprod(np.append(1, 1 - hazards))[passed]
        weights = np.divide(people, staying, out=np.zeros(len(time)), where=~is_lost)
        return cls(
            (died & (time <= horizon)).astype(float),
            people,
            weights,
            _Censoring(passed, is_lost, at_risk, hazards),
        )

    def influences(self, departures: Floats) -> Floats:
        """On the weighted sum of these, which is zero, allowing for the weights having been estimated."""
        parts = self.weights * departures
        if self.censoring is None:
            return parts
        passed, is_lost, at_risk, hazards = self.censoring
        means = _beyond(passed, parts, len(at_risk)) / at_risk
        own = is_lost * np.append(0, means)[passed] - np.cumsum(np.append(0, means * hazards))[passed]
        influences: Floats = parts + self.people * own
        return influences

    def mean(self, values: Floats) -> StatusFigure:
        total = self.weights.sum()
        value = float(self.weights @ values / total)
        return StatusFigure(value, self.influences((values - value) / total))

    def brier(self, risks: Floats) -> StatusFigure:
        return self.mean(self.events * (1 - 2 * risks) + risks**2)

    def _table(self, risks: Floats) -> RiskTable:
        return RiskTable.of(
            risks, self.weights * self.events, None if (self.weights == 1).all() else self.weights
        )

    def area(self, risks: Floats) -> float:
        """The value of `auc` alone, at a fraction of the work."""
        return self._table(risks).auc()[0]

    def auc(self, risks: Floats) -> StatusFigure:
        """Without censoring, the influences give DeLong's variance."""
        table = self._table(risks)
        ranks, sides = places_among(table.risks, risks.round(12)), (self.events, 1 - self.events)
        both = table.placements()
        area = float(table.events @ both[0] / table.events.sum())
        departures = np.zeros(len(risks))
        for shares, placements in zip(sides, both, strict=True):
            count = self.people @ (shares * (self.weights > 0))
            scale = np.sqrt(count / (count - 1)) / (self.weights @ shares) if count > 1 else np.nan
            departures += shares * (placements[ranks] - area) * scale
        return StatusFigure(area, self.influences(departures))

    def net_benefit(self, risks: Floats, threshold: float) -> StatusFigure:
        """Of treating those at or above the threshold (Vickers and Elkin, 2006)."""
        return self.mean((risks >= threshold) * (self.events - threshold) / (1 - threshold))

    def net_benefits(self, risks: Floats, thresholds: Floats) -> Floats:
        """The same values for many rising thresholds, in one pass."""
        reached = np.searchsorted(thresholds, risks, "right")
        events, treated = (
            _beyond(reached, w, len(thresholds)) for w in (self.weights * self.events, self.weights)
        )
        benefits: Floats = (events - thresholds * treated) / (1 - thresholds) / self.weights.sum()
        return benefits


def _beyond(places: Integers, values: Floats, count: int) -> Floats:
    """For each place from 0, the sum of the values at later ones."""
    return np.cumsum(np.bincount(places, values, count + 1)[:0:-1], dtype=float)[::-1]
