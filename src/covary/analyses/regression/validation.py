"""Bootstrap correction of a model's performance for optimism."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle
from threading import Lock
from typing import Literal, NamedTuple

import numpy as np

from covary.analyses.prediction.limits import obstacle
from covary.analyses.prediction.measures import Measures, mean_of
from covary.analyses.regression.estimator import Estimator
from covary.analyses.regression.performance import performance
from covary.analyses.regression.request import Request
from covary.analyses.regression.selection import Rule, select
from covary.analyses.seeded import map_tracked
from covary.data.dataset import FEWEST_THREADED_ROWS
from covary.errors import CovaryError, Remedy
from covary.execute.progress import tracked
from covary.formula.build import combined_codes
from covary.formula.conditioning import conditioned
from covary.formula.design import Design
from covary.formula.outcome import OutcomeKind
from covary.models.fit import Fit
from covary.numeric.arrays import Integers

# Fits one resample, and gives the measures on it and on the real rows.
Trial = Callable[[], tuple[Measures, Measures]]


class ValidatedMeasure(NamedTuple):
    measure: str
    time: float | None
    apparent: float
    optimism: float

    @property
    def corrected(self) -> float:
        return self.apparent - self.optimism


@dataclass(frozen=True)
class Validation:
    measures: list[ValidatedMeasure]
    n_used: int
    n_failed: int
    unit: str | None  # the column whose groups were resampled whole
    repeated: Literal["selection", "tuning"] | None
    n_imputations: int = 0


def validate(fit: Fit, estimator: Estimator, rule: Rule | None, full: Design, request: Request) -> Validation:
    """Each resample repeats the whole procedure, and is then judged on itself and on the real rows.

    After imputation, the resamples are drawn from each completed dataset in turn.
    """
    if full.strata is not None and full.outcome.kind is not OutcomeKind.SURVIVAL:
        raise CovaryError(
            "A model of matched sets predicts no risk, so there is nothing to validate.",
            Remedy("Leave out", "validate", removes=True),
        )
    if not full.term_columns:
        raise CovaryError(
            "A model with no predictors has nothing to validate.",
            Remedy("Leave out", "validate", removes=True),
        )
    unit, rng = _outermost_group(full), np.random.default_rng(request.random_seed)
    judged = partial(
        performance, times=() if obstacle(full) else request.at, in_the_large=request.uses.validate_on
    )
    datasets, alone = (
        cycle(zip(estimator.imputed or [full], fit.members, strict=True)),
        replace(estimator, imputed=()),
    )

    def refitted(real: Design, related: Fit, resample: Design) -> tuple[Measures, Measures]:
        trained = alone.model.fit(conditioned(resample), None if rule else related)
        if rule:
            trained = select(alone.with_errors(trained), alone, rule).fit
        return judged(trained, resample), judged(trained, real)

    trials = (partial(refitted, real, related, _resample(real, unit, rng)) for real, related in datasets)
    apparent = mean_of([judged(member, member.design) for member in fit.members])
    found = corrected(apparent, trials, request.validate or 0, full.n_rows >= FEWEST_THREADED_ROWS)
    return Validation(*found, unit, "selection" if rule else None, len(estimator.imputed))


def corrected(
    apparent: Measures, trials: Iterator[Trial], count: int, side_by_side: bool = False
) -> tuple[list[ValidatedMeasure], int, int]:
    """With the numbers of resamples that could be fitted, and that could not."""
    drawn, lock = enumerate(trials), Lock()

    def next_gaps(_: int) -> tuple[int, list[float]]:
        with lock:  # Resamples are drawn in turn, so that a seed gives the same on any number of cores.
            place, trial = next(drawn)
        with suppress(CovaryError):  # A resample may lack all events; the report counts those.
            on_itself, on_real = trial()
            return place, [on_itself[key] - on_real[key] for key in apparent]
        return place, []

    if side_by_side:
        found = map_tracked(next_gaps, range(count), "Validating")
    else:
        found = list(map(next_gaps, tracked(range(count), "Validating")))
    gaps = [own for _, own in sorted(found) if own]
    if len(gaps) < count / 2:
        raise CovaryError(
            f"The model could be fitted in only {len(gaps):,} of {count:,} resamples, too few to validate "
            "it. Merge rare levels, or use fewer predictors."
        )
    # A resample in which selection keeps nothing has no calibration slope.
    optimism = np.ma.masked_invalid(gaps).mean(axis=0).filled(np.nan).tolist()
    measures = [
        ValidatedMeasure(*key, value, gap)
        for (key, value), gap in zip(apparent.items(), optimism, strict=True)
    ]
    return measures, len(gaps), count - len(gaps)


def _outermost_group(design: Design) -> str | None:
    if not design.groups:
        return None
    parts = [part.groups for part in design.formula.random] or [tuple(design.groups)]
    units = [combined_codes([design.groups[name] for name in names]) for names in parts]
    for name, codes in design.groups.items():
        if all(combined_codes([unit, codes]).max() == unit.max() for unit in units):
            return name
    raise CovaryError(
        "Validation resamples whole clusters, and crossed groups have none.",
        Remedy("Leave out", "validate", removes=True),
    )


def _resample(design: Design, unit: str | None, rng: np.random.Generator) -> Design:
    if unit is not None:
        return _of_clusters(design, design.groups[unit], rng)
    rows, weights = design.weights.resampled(design.n_rows, rng)
    return replace(design.take(rows), weights=weights)


def _of_clusters(design: Design, codes: Integers, rng: np.random.Generator) -> Design:
    """A cluster that is drawn twice counts as two."""
    sizes = np.bincount(codes)
    drawn = rng.integers(len(sizes), size=len(sizes))
    copy = np.repeat(np.arange(len(drawn)), sizes[drawn])
    within = np.arange(len(copy)) - (np.cumsum(sizes[drawn]) - sizes[drawn])[copy]
    taken = design.take(np.argsort(codes, kind="stable")[(np.cumsum(sizes) - sizes)[drawn][copy] + within])
    return replace(taken, groups={name: combined_codes([copy, own]) for name, own in taken.groups.items()})
