"""How well predicted risks match what happened."""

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
    shares: Floats = (counts / -2 + np.cumsum(counts)) / counts.sum()
    return shares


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
        others_below, events_above = self.placements()
        others = self.totals - self.events
        n_events, n_others = self.events.sum(), others.sum()
        area = float(self.events @ others_below / n_events)
        if min(n_events, n_others) < 2:
            return area, np.nan
        variance = self.events @ (others_below - area) ** 2 / (n_events * (n_events - 1))
        variance += others @ (events_above - area) ** 2 / (n_others * (n_others - 1))
        return area, float(np.sqrt(variance))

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
