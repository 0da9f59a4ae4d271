"""Cox's partial likelihood with Efron's handling of ties.

The k-th of d tied events faces the risk set less k/d of those d rows. With S and D the sums of r x over the
set and over the tied events, it expects x to be (S - D k/d) / total, so every sum over tied events is a
multiple of S, D or their products.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from covary.errors import CovaryError
from covary.execute.pool import map_parallel, sum_parallel
from covary.formula.design import Design
from covary.models.likelihood import KEPT_CELLS, Likelihood
from covary.numeric.arrays import Floats, Integers
from covary.numeric.newton import Derivatives
from covary.numeric.segments import batches, remaining_sums, running_sums, starts_of
from covary.numeric.survival import Timeline

MAX_EVENTS = 20_000_000


def timeline_of(design: Design) -> Timeline:
    assert design.outcome.time is not None
    return Timeline.of(design.outcome.time, design.outcome.values, design.weights, design.strata)


class PartialLikelihood:
    """It holds the rows in the timeline's order, in batches that never split a step."""

    def __init__(self, design: Design, line: Timeline) -> None:
        if line.deaths.sum() > MAX_EVENTS:
            raise CovaryError(
                f"The weights make over {MAX_EVENTS:,} events, too many for Cox regression. Check them."
            )
        self.line, self.design, self.died = line, design, line.events > 0
        self.offset = 0 if design.offset is None else design.offset[line.order]
        self.batches = batches(line.starts, design.n_rows, design.spans[0].stop)
        # For each event: its step, and the share k/d of the step's events that has left before it.
        deaths = line.deaths.astype(np.intp)
        self.event_steps = np.repeat(np.arange(len(deaths)), deaths)
        first = (np.cumsum(deaths) - deaths)[self.event_steps]
        self.gone = (np.arange(len(first)) - first) / deaths[self.event_steps]
        self._kept: list[Floats] = []
        if design.n_rows * len(design.columns) <= KEPT_CELLS:
            self._kept = map_parallel(self.x, range(len(self.batches)))
        else:
            self.design = design.take(line.order)

    def x(self, batch: int) -> Floats:
        if self._kept:
            return self._kept[batch]
        rows = self.batches[batch][1]
        is_kept = self.design.n_rows * len(self.design.columns) <= KEPT_CELLS
        return self.design.matrix(self.line.order[rows] if is_kept else rows)[1:]

    def at(self, parameters: Floats) -> "Hazards":
        parts = map_parallel(lambda batch: parameters @ self.x(batch), range(len(self.batches)))
        return Hazards(self, np.concatenate(parts) + self.offset)

    def product(self, values: Floats) -> Floats:
        """X' times a value for each ordered row."""
        return sum_parallel(lambda i: (self.x(i) @ values[self.batches[i][1]],), range(len(self.batches)))[0]

    def likelihood(self) -> Likelihood:
        def derivatives(parameters: Floats) -> Derivatives:
            with np.errstate(all="ignore"):  # A step that overflows is rejected by its value.
                hazards = self.at(parameters)
                value = float(self.line.events @ hazards.predictor - np.log(hazards.totals).sum())
                if not np.isfinite(value):
                    return -np.inf, parameters, np.eye(len(parameters))
                return value, self.product(hazards.residuals()), hazards.information()

        def gradient(parameters: Floats) -> Floats:
            with np.errstate(all="ignore"):
                residuals = self.at(parameters).residuals()
            return self.product(np.nan_to_num(residuals, nan=0, posinf=0, neginf=0))

        return Likelihood(derivatives, gradient)


@dataclass(frozen=True, eq=False)
class Hazards:
    """The risk sets at some parameters. `emphasis` weighs each step's events."""

    rows: PartialLikelihood
    raw_predictor: Floats  # of each ordered row

    @cached_property
    def peaks(self) -> Floats:
        """Each stratum's highest predictor, which is taken off so that no exponential overflows."""
        line = self.rows.line
        return np.maximum.reduceat(self.raw_predictor, line.starts[line.strata])

    @cached_property
    def predictor(self) -> Floats:
        line = self.rows.line
        return self.raw_predictor - np.repeat(
            self.peaks, np.diff(line.starts[line.strata], append=len(line.order))
        )

    @cached_property
    def risks(self) -> Floats:
        return np.exp(self.predictor) * self.rows.line.weights

    @cached_property
    def totals(self) -> Floats:
        """The risk that each event was drawn from."""
        line, steps = self.rows.line, self.rows.event_steps
        return (
            line.at_risk(self.risks)[steps]
            - self.rows.gone * line.by_step(self.risks * self.rows.died)[steps]
        )

    def tied_sums(self, power: int, n_moments: int) -> Floats:
        """For each step, the sums over its events of (k/d)^m / total^power, for m from 0."""
        terms, sums = (1 / self.totals) ** power, []
        for _ in range(n_moments):
            sums.append(np.bincount(self.rows.event_steps, terms, len(self.rows.line.starts)))
            terms = terms * self.rows.gone
        return np.array(sums)

    def accumulated(self, whole: Floats, spared: Floats) -> Floats:
        """Each row's risk times the steps' values up to its time. An event is spared part of its own."""
        line = self.rows.line
        return self.risks * (
            remaining_sums(whole, line.strata)[..., line.steps] - self.rows.died * spared[..., line.steps]
        )

    @cached_property
    def jumps(self) -> Floats:
        return self.tied_sums(1, 2)

    def expected(self, emphasis: Floats | float = 1) -> Floats:
        return self.accumulated(*(self.jumps * emphasis))

    def residuals(self, emphasis: Floats | None = None) -> Floats:
        """Martingale residuals, whose product with X is the gradient."""
        line = self.rows.line
        if emphasis is None:
            return line.events - self.expected()
        return line.events * emphasis[line.steps] - self.expected(emphasis)

    def information(self, emphasis: Floats | float = 1) -> Floats:
        expected, squares = self.expected(emphasis), self.tied_sums(2, 3) * emphasis

        def of_batch(batch: int) -> tuple[Floats]:
            (steps, rows), x = self.rows.batches[batch], self.rows.x(batch)
            with np.errstate(all="ignore"):
                at_risk, dying = self.step_sums(batch, x, carried[batch])
                both, crossed, own = squares[:, steps]
                used, tied = both > 0, own > 0
                rooted, means = (
                    x * np.sqrt(np.maximum(expected[rows], 0)),
                    at_risk[:, used] * np.sqrt(both[used]),
                )
                at_risk, dying = at_risk[:, tied], dying[:, tied]
                mixed = (at_risk * crossed[tied] - dying * (own[tied] / 2)) @ dying.T
                return (rooted @ rooted.T - means @ means.T + mixed + mixed.T,)

        carried = self.carried
        return sum_parallel(of_batch, range(len(self.rows.batches)))[0]

    def score_residuals(self) -> Floats:
        """Each ordered row's share of the gradient, parameters by rows."""
        line, (at_risk, dying) = self.rows.line, self.all_step_sums()
        (whole, spared), (both, crossed, own) = self.jumps, self.tied_sums(2, 3)
        scores = np.concatenate([self.rows.x(batch) for batch in range(len(self.rows.batches))], axis=1)
        residuals, deaths = self.residuals(), np.maximum(line.deaths, 1)
        for column, s, d in zip(scores, at_risk, dying, strict=True):
            column *= residuals
            column -= line.events * ((s * whole - d * spared) / deaths)[line.steps]
            column += self.accumulated(s * both - d * crossed, s * crossed - d * own)
        return scores

    def all_step_sums(self) -> Floats:
        def of_batch(batch: int) -> Floats:
            return np.array(self.step_sums(batch, self.rows.x(batch), carried[batch]))

        carried = self.carried
        return np.concatenate(map_parallel(of_batch, range(len(carried))), axis=2)

    def step_sums(self, batch: int, x: Floats, carried: Floats) -> tuple[Floats, Floats]:
        """S and D, as columns by the batch's steps."""
        line, (steps, rows) = self.rows.line, self.rows.batches[batch]
        starts, weighted = line.starts[steps] - rows.start, x * self.risks[rows]
        entering = _summed(weighted, starts)
        entering[:, 0] += carried
        weighted *= self.rows.died[rows]
        return running_sums(entering, starts_of(line.stratum_of_step[steps])), _summed(weighted, starts)

    @cached_property
    def carried(self) -> list[Floats]:
        """For each batch, the sum of r x over the earlier rows of the stratum that it begins in."""
        line, all_batches = self.rows.line, self.rows.batches
        # The row at which the stratum of each batch's first step begins.
        begins = [
            int(line.starts[line.strata[line.stratum_of_step[steps.start]]]) for steps, _ in all_batches
        ]

        def tail(batch: int) -> Floats:
            rows = all_batches[batch][1]
            first = max(begins[batch + 1], rows.start)
            return self.rows.x(batch)[:, first - rows.start :] @ self.risks[first : rows.stop]

        carried = [np.zeros(len(self.rows.design.columns) - 1)]
        for batch, own in enumerate(map_parallel(tail, range(len(all_batches) - 1))):
            carried.append(own + carried[-1] if begins[batch + 1] == begins[batch] else own)
        return carried


def _summed(values: Floats, starts: Integers) -> Floats:
    return values.copy() if len(starts) == values.shape[1] else np.add.reduceat(values, starts, axis=1)
