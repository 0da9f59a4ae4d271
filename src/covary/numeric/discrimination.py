"""How well predicted risks match what happened."""

import math
from dataclasses import dataclass
from functools import reduce
from typing import Self

import numpy as np
from propcache.api import cached_property

from covary.numeric import weighted
from covary.numeric.arrays import Floats
from covary.numeric.distributions import critical_value
from covary.numeric.rows import is_streamed
from covary.numeric.streamed import by_partition

BANDS = 16_384
STEPS = 1e12


def _shares_below(counts: Floats) -> Floats:
    shares: Floats = np.cumsum(counts, dtype=float)
    shares *= 2
    shares -= counts
    shares /= 2 * counts.sum()
    return shares


def _mean_and_variance(values: Floats, counts: Floats) -> tuple[float, float]:
    """The variance is that of the mean. It overwrites the values."""
    n = counts.sum()
    mean = float(counts @ values / n)
    values -= mean
    return mean, float(counts @ np.square(values, out=values) / (n * (n - 1))) if n >= 2 else np.nan


def _logits(risks: Floats) -> Floats:
    risks = np.clip(risks, 1e-12, 1 - 1e-12)
    return np.log(risks / (1 - risks))


def _are_flags(values: Floats) -> bool:
    return bool(((values == 0) | (values == 1)).all())


@dataclass(frozen=True, eq=False)
class RiskTable:
    """Risks in rising order, each with its number of events and of people."""

    risks: Floats
    events: Floats
    totals: Floats

    @classmethod
    def of(cls, risks: Floats, events: Floats, totals: Floats | None = None) -> Self:
        if is_streamed(risks):
            return cls._banded(risks, events, totals)
        # Rows with equal predictors must tie, whatever the rounding of their sums.
        steps = risks * STEPS
        np.rint(steps, out=steps)
        if totals is None and steps.min() >= 0 and steps.max() <= STEPS and _are_flags(events):
            # With an event as half a step, a plain sort does, in a fifth of the time.
            steps += events / 2
            steps.sort()
            events, totals = np.empty_like(steps), np.broadcast_to(1.0, len(steps))
            np.modf(steps, events, steps)
            events *= 2
        else:
            order = np.argsort(steps)
            steps, events = steps[order], events[order]
            totals = np.ones(len(order)) if totals is None else totals[order].astype(float)
        is_first = np.append(True, steps[1:] != steps[:-1])
        if not is_first.all():
            places = np.cumsum(is_first) - 1
            steps = steps[is_first]
            events, totals = (np.asarray(np.bincount(places, each), float) for each in (events, totals))
        return cls(np.divide(steps, STEPS, out=steps), events, totals)

    @classmethod
    def _banded(cls, risks: Floats, events: Floats, totals: Floats | None) -> Self:
        """Streamed rows cannot be sorted, so those of nearly equal log odds share an entry."""
        ends = _logits(np.array(list(by_partition(lambda part: (part.min(), part.max()), risks))))
        low, width = ends.min(), np.ptp(ends) / BANDS or 1

        def tallies(part: Floats, found: Floats, people: Floats | None) -> Floats:
            bands = ((_logits(part) - low) / width).astype(np.intp)
            sums = (people, found, part if people is None else part * people)
            return np.array([np.bincount(bands, values, BANDS + 1) for values in sums], float)

        table = reduce(np.add, by_partition(tallies, risks, events, totals))
        people, found, expected = table[:, table[0] > 0]
        return cls(expected / people, found, people)

    def roc(self) -> tuple[Floats, Floats]:
        """1 - specificity and sensitivity, as the threshold falls."""
        false, true = (np.cumsum(np.append(0, c[::-1])) for c in (self.totals - self.events, self.events))
        return false / false[-1], true / true[-1]

    def placements(self) -> tuple[Floats, Floats]:
        """For each risk, the share of the others below it and of the events above it. A tie counts half."""
        return _shares_below(self.totals - self.events), 1 - _shares_below(self.events)

    def auc(self, confidence: float = 0.95) -> tuple[float, float, float]:
        """The area under the ROC curve, with DeLong's interval."""
        area, error = self._area_and_error
        if np.isnan(error):
            return area, np.nan, np.nan
        margin = float(critical_value(confidence) * error)
        return area, max(area - margin, 0), min(area + margin, 1)

    @cached_property
    def _area_and_error(self) -> tuple[float, float]:
        others = self.totals - self.events
        area, of_events = _mean_and_variance(_shares_below(others), self.events)
        return area, math.sqrt(of_events + _mean_and_variance(_shares_below(self.events), others)[1])

    def deciles(self) -> Self:
        """Up to ten groups at their mean risk. People with equal risk stay in one group."""
        cuts = np.unique(weighted.quantiles(self.risks, self.totals, np.arange(11) / 10))
        starts = np.unique([0, *np.searchsorted(self.risks, cuts[1:-1], side="right")])
        totals, events, expected = (
            np.add.reduceat(values, starts[starts < len(self.risks)]).astype(float)
            for values in (self.totals, self.events, self.risks * self.totals)
        )
        used = totals > 0
        return type(self)(expected[used] / totals[used], events[used], totals[used])
