"""Risk sets, which every estimate and test of survival sums over, and concordance."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from propcache.api import cached_property

from covary.numeric.arrays import Array, Floats, Integers
from covary.numeric.ranks import find_ties, sorting_order
from covary.numeric.segments import remaining_sums, running_sums, starts_of

# Times that were computed, such as 0.1 + 0.2 and 0.3, tie if they differ by less than this share.
SAME_TIME = 1e-10


@dataclass(frozen=True, eq=False)
class Timeline:
    """Rows by stratum, and from the latest time to the earliest. A step is one time in one stratum.

    A row that enters late stands in the order twice: at its end, and at its entry with the opposite weight.
    Every running sum then loses the row again as it passes that entry, and needs no case of its own.
    """

    order: Integers
    starts: Integers  # each step's first place in the order
    strata: Integers  # each stratum's first step
    times: Floats  # of each step
    events: Floats  # at each place: its row's weight if it had the event there, else zero
    weights: Floats
    late: Integers  # the rows that enter late
    sources: Integers  # as `order`, but with the entries numbered on from the last row

    @classmethod
    def of(
        cls,
        time: Floats,
        event: Floats,
        weights: Floats | None,
        strata: Integers | None = None,
        entry: Floats | None = None,
        origin: float | None = None,
    ) -> Self:
        """Rows that enter at the `origin`, by default the first entry, are at risk from the start."""
        n_rows, late = len(time), np.zeros(0, np.intp)
        weights = np.ones(n_rows) if weights is None else weights
        if entry is not None:
            late = np.flatnonzero(entry > (entry.min() if origin is None else origin))
            time, event = np.append(time, entry[late]), np.append(event, np.zeros(len(late)))
            weights = np.append(weights, -weights[late])
            strata = None if strata is None else np.append(strata, strata[late])
        sources = sorting_order(-time)[0]
        is_first = np.arange(len(time)) == 0
        if strata is not None:
            sources = sources[np.argsort(strata[sources], kind="stable")]
            is_first[starts_of(strata[sources])] = True
        time, weights = time.take(sources), weights.take(sources)
        starts = np.flatnonzero(is_first | np.append(True, time[:-1] > time[1:] * (1 + SAME_TIME)))
        order = np.append(np.arange(n_rows), late).take(sources) if len(late) else sources
        firsts = np.flatnonzero(is_first[starts])
        return cls(order, starts, firsts, time[starts], event.take(sources) * weights, weights, late, sources)

    @cached_property
    def steps(self) -> Integers:
        """The step of each ordered row."""
        return np.repeat(np.arange(len(self.starts)), np.diff(self.starts, append=len(self.order)))

    @cached_property
    def stratum_of_step(self) -> Integers:
        return np.repeat(np.arange(len(self.strata)), np.diff(self.strata, append=len(self.starts)))

    @cached_property
    def deaths(self) -> Floats:
        return self.by_step(self.events)

    @cached_property
    def places(self) -> tuple[Integers, Integers]:
        """Where each row ends, and where each of the late ones enters."""
        places = np.empty_like(self.order)
        places[self.sources] = np.arange(len(places))
        n_rows = len(places) - len(self.late)
        return places[:n_rows], places[n_rows:]

    def unordered(self, values: Array) -> Array:
        """The value at each row's end, in the rows' own order."""
        return values.take(self.places[0])

    def ordered(self, values: Floats) -> Floats:
        """Values that belong to the rows' ends, times their weights, at their places."""
        return values[self.order] * np.maximum(self.weights, 0)

    def by_row(self, values: Floats) -> Floats:
        """Each row's sum of the values at its places, in the rows' own order."""
        ends, entries = self.places
        sums = values.take(ends, axis=-1)
        sums[..., self.late] += values.take(entries, axis=-1)
        return sums

    def so_far(self, by_step: Floats) -> Floats:
        """At each place, the sum of the steps' values up to its time."""
        return remaining_sums(by_step, self.strata).take(self.steps, axis=-1)

    def before(self, by_step: Floats) -> Floats:
        """At each step, the sum of the values of earlier ones."""
        sums = np.roll(remaining_sums(by_step, self.strata), -1, axis=-1)
        sums[..., self.strata - 1] = 0
        return sums

    def from_peaks(self, values: Floats) -> tuple[Floats, Floats]:
        """Each stratum's highest value, and the values less that, so that no exponential overflows."""
        firsts = self.starts[self.strata]
        peaks = np.maximum.reduceat(values, firsts)
        return peaks, values - (
            np.repeat(peaks, np.diff(firsts, append=len(values))) if peaks[1:].size else peaks
        )

    def by_step(self, values: Floats) -> Floats:
        if values.ndim == 1 and 8 * len(self.starts) > len(values):  # Twice as fast where steps are short.
            return np.asarray(np.bincount(self.steps, values), float)
        return np.add.reduceat(values, self.starts, axis=-1)

    def at_risk(self, values: Floats) -> Floats:
        """At each step, the sum of the ordered rows' values over those still followed."""
        return running_sums(self.by_step(values), self.strata)


def cluster_squares(line: Timeline, clusters: Integers, final: Floats, risks: Floats, pull: Floats) -> Floats:
    """At each step, the sum over the clusters of the square of their rows' influence on a cumulative hazard.

    An ordered row's influence is -`risks` times the step's `pull` until the row leaves, and then `final`.
    A cluster's two sums change only as its rows leave, so the work is linear.
    """
    keys = line.stratum_of_step[line.steps] * (int(clusters.max()) + 1) + clusters
    order = np.argsort(keys, kind="stable")
    starts, (left, staying) = starts_of(keys[order]), np.empty((2, len(order)))
    left[order], staying[order] = remaining_sums(final[order], starts), running_sums(risks[order], starts)
    left_before, staying_after = left - final, staying - risks
    squares = remaining_sums(line.by_step(left**2 - left_before**2), line.strata)
    products = remaining_sums(line.by_step(left * staying_after - left_before * staying), line.strata)
    growth = line.by_step(staying**2 - staying_after**2)
    at_risk = running_sums(growth, line.strata) - growth
    return np.maximum(squares - 2 * pull * products + pull**2 * at_risk, 0)


class _Pairs:
    """The comparable pairs of a timeline. Its rows are in a new order, in which each stays in its step."""

    def __init__(self, line: Timeline, risk: Floats) -> None:
        # Within a step the censored come first, since they are known to have outlived its events.
        order = np.argsort(2 * line.steps + (line.events > 0), kind="stable")
        self.rows, self.weights, self.events = line.order[order], line.weights[order], line.events[order]
        self.ranks, self.died = find_ties(risk[self.rows].round(10)).places, self.events > 0
        step_edges = np.append(line.starts, len(order))
        self.stratum_edges = step_edges[np.append(line.strata, len(line.starts))]
        self.stratum, self.step_end = line.stratum_of_step[line.steps], step_edges[line.steps + 1]
        self.first_event = self.step_end - line.by_step(self.died.astype(float)).astype(np.intp)[line.steps]

    def outliving(self) -> tuple[Floats, Floats]:
        """For each event, the weight of the rows that outlive it at a lower risk, and of all that do."""
        died = self.died
        starts = self.stratum_edges[self.stratum[died]]
        return _lower_in_range(self.ranks, self.weights, self.ranks[died], starts, self.first_event[died])

    def outlived(self) -> tuple[Floats, Floats]:
        """For each row, the weight of the events at a lower risk that it outlives, and of all those."""
        starts = np.where(self.died, self.step_end, self.first_event)
        return _lower_in_range(
            self.ranks, self.events, self.ranks, starts, self.stratum_edges[self.stratum + 1]
        )


def concordant_share(line: Timeline, risk: Floats) -> float:
    """Harrell's C alone, at a third of the work."""
    found = _Pairs(line, risk)
    right, pairs = np.array(found.outliving()) @ found.events[found.died]
    return float(right / pairs) if pairs else np.nan


def harrell_c(line: Timeline, risk: Floats, clusters: Integers | None = None) -> tuple[float, float]:
    """Concordance within strata, and its infinitesimal-jackknife standard error."""
    found = _Pairs(line, risk)
    weights, (right, pairs) = found.weights, np.zeros((2, len(found.rows)))
    right[found.died], pairs[found.died] = found.outliving()
    wrong, more = found.outlived()
    right, pairs = right + more - wrong, pairs + more
    if not (total := float(weights @ pairs)):
        return np.nan, np.nan
    share = float(weights @ right) / total
    influences = np.bincount(found.rows, weights * 2 * (right - share * pairs) / total)
    if clusters is None:
        return share, float(np.sqrt(np.sum(influences**2 / line.unordered(line.weights))))
    return share, float(np.linalg.norm(np.bincount(clusters, influences)))


def _lower_in_range(
    ranks: Integers, weights: Floats, limits: Integers, starts: Integers, ends: Integers
) -> tuple[Floats, Floats]:
    """For each range of places, the weight ranked below its limit, with ties as half; and all its weight.

    The rows are partitioned by one bit of their rank at a time, and each range follows its limit's side.
    """

    def before(values: Array) -> Array:
        sums = np.zeros(len(values) + 1, np.result_type(values, np.intp))
        np.cumsum(values, out=sums[1:])
        return sums

    totals, is_counted = before(weights), (weights == 1).all()
    whole, lower = totals[ends] - totals[starts], np.zeros(len(limits))
    for bit in reversed(range(int(ranks.max()).bit_length())):
        is_low, goes_high = ranks & (1 << bit) == 0, limits & (1 << bit) != 0
        n_low, order = before(is_low), np.argsort(~is_low, kind="stable")
        low_starts, low_ends = n_low.take(starts), n_low.take(ends)
        if is_counted:
            lower += goes_high * (low_ends - low_starts)
        else:
            totals, weights = before(weights * is_low), weights.take(order)
            lower += goes_high * (totals.take(ends) - totals.take(starts))
        starts, ends = (
            low + goes_high * (n_low[-1] + at - 2 * low)
            for at, low in ((starts, low_starts), (ends, low_ends))
        )
        ranks = ranks.take(order)
    totals = before(weights)
    return lower + (totals[ends] - totals[starts]) / 2, whole


def divided(values: Floats, by: Array) -> Floats:
    """Zero at steps with nobody to divide by, as those before the first entry."""
    return np.asarray(values / np.where(by > 0, by, np.inf))


def successive(units: Integers, entry: Floats) -> tuple[Integers, Integers]:
    """Each row that has a later one of its unit, and that next row."""
    order = sorting_order(entry)[0]
    order = order[sorting_order(units[order].astype(float))[0]]
    is_same = np.flatnonzero(np.diff(units[order]) == 0)
    return order[is_same], order[is_same + 1]


def overlapping(units: Integers, entry: Floats, time: Floats) -> tuple[Integers, Integers]:
    """The pairs of successive rows in which the second begins before the first has ended."""
    first, second = successive(units, entry)
    is_early = entry[second] < time[first] * (1 - SAME_TIME)
    return first[is_early], second[is_early]
