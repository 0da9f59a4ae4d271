"""How often each check fails sound data, and how often it catches the fault that it is for."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np
import polars as pl

from cohorts import (
    Sample,
    Study,
    clustered,
    counts,
    grades,
    levels,
    matched,
    measured,
    mixed,
    proportions,
    risks,
    survival,
    yes_no,
)
from covary import CovaryError

# Two predictors are as many as 50 rows bear by the rule of ten events each.
PREDICTORS = "group + x"

SOUND = {
    "linear": Study(measured(), options={"time": "id"}),
    "linear, IDs repeat": Study(measured(), rows_each=2),
    "logistic": Study(yes_no()),
    "risk ratio": Study(risks(0.33)),
    "proportions": Study(proportions()),
    "Poisson": Study(counts()),
    "negative binomial": Study(counts(theta=1.5)),
    "multinomial": Study(levels()),
    "ordinal": Study(grades()),
    "conditional": Study(matched()),
    "Cox": Study(survival()),
    "linear GEE": clustered(measured()),
    "logistic GEE": clustered(yes_no()),
    "ordinal, robust": clustered(grades()),
    "Cox, robust": clustered(survival()),
    "linear mixed": mixed(measured()),
    "logistic mixed": mixed(yes_no()),
    "Poisson mixed": mixed(counts(), sd=0.5),
}


def _plus(extra: Callable[[Sample], np.ndarray]) -> Callable[[Sample], Sample]:
    return lambda s: replace(s, predictor=s.predictor + extra(s))


def _curved(size: float) -> Callable[[Sample], Sample]:
    return _plus(lambda s: size * (s.columns["x"] ** 2 - 1))


def _drifting(s: Sample) -> np.ndarray:
    return np.convolve(s.noise, 0.5 ** np.arange(20))[: s.n]


def _skewed(s: Sample) -> np.ndarray:
    return s.rng.exponential(size=s.n)


def _spreading(s: Sample) -> np.ndarray:
    return s.noise * np.exp(0.3 * s.columns["x"])


def _mistyped(s: Sample, table: pl.DataFrame) -> pl.DataFrame:
    """In the row with the lowest outcome, or the longest survival, where it goes against the trend."""
    row = table["time"].arg_max() if "time" in table else table["y"].arg_min()
    return table.with_columns(table["x"].clone().scatter(row, 20))


def _near_copy(s: Sample, table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(x=table["group"] + 0.1 * table["x"])


def _uneven_odds(s: Sample, table: pl.DataFrame) -> pl.DataFrame:
    cuts = np.where(s.columns["group"][:, None], [-0.5, 0, 0.5], [-1.5, 0, 1.5])
    return table.with_columns(y=np.sum((s.predictor + s.rng.logistic(size=s.n))[:, None] > cuts, axis=1))


def _no_unexposed_event(s: Sample, table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(y=pl.col("y") * pl.col("group"))


def _lost_cases(s: Sample, table: pl.DataFrame) -> pl.DataFrame:
    return table.filter((pl.col("y") == 0) | (pl.col("set") % 3 > 0))


def _coded(s: Sample, table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(x=s.rng.integers(1, 5, s.n))


_CURVE, _SLIGHT_CURVE = "0.5 x² is left out", "0.25 x² is left out"
_TYPO = "one x is mistyped, 20 SDs out"

# By check, model and fault. Each has 200 rows, unless its fault says otherwise.
FAULTS = {
    ("linearity", "linear", _SLIGHT_CURVE): Study(measured(), 200, distort=_curved(0.25)),
    ("linearity", "logistic", _CURVE): Study(yes_no(), 200, distort=_curved(0.5)),
    ("linearity", "counts", _SLIGHT_CURVE): Study(counts(), 200, distort=_curved(0.25)),
    ("linearity", "multinomial", _CURVE): Study(levels(), 200, distort=_curved(0.5)),
    ("linearity", "ordinal", _CURVE): Study(grades(), 200, distort=_curved(0.5)),
    ("linearity", "conditional", _CURVE): Study(matched(), 200, distort=_curved(0.5)),
    ("linearity", "Cox", _SLIGHT_CURVE): Study(survival(), 200, distort=_curved(0.25)),
    ("linearity", "linear mixed", _CURVE): mixed(measured(), 100, distort=_curved(0.5)),
    ("linearity", "logistic GEE", _CURVE): clustered(yes_no(), 100, distort=_curved(0.5)),
    ("calibration", "logistic", _CURVE): Study(yes_no(), 200, distort=_curved(0.5)),
    ("normality", "linear", "exponential errors"): Study(measured(_skewed), 200),
    ("normality", "linear mixed", "exponential errors"): mixed(measured(_skewed), 50, 4),
    ("constant_variance", "linear", "SD is exp(0.3 x)"): Study(measured(_spreading), 200),
    ("constant_variance", "linear mixed", "SD is exp(0.3 x)"): mixed(measured(_spreading), 50, 4),
    ("transformation", "linear", "log y is linear"): Study(
        measured(), 200, record=lambda s, table: table.with_columns(pl.col("y").exp())
    ),
    ("independence", "linear", "neighbours correlate at 0.5"): Study(
        measured(_drifting), 200, options={"time": "id"}
    ),
    ("independence", "linear", "two eyes correlate at 0.5"): Study(measured(), 100, 2, correlation=0.5),
    ("independence", "logistic", "two eyes correlate at 0.5"): Study(yes_no(), 100, 2, correlation=0.5),
    ("influence", "linear", _TYPO): Study(measured(), 200, record=_mistyped),
    ("influence", "logistic", _TYPO): Study(yes_no(), 200, record=_mistyped),
    ("influence", "ordinal", _TYPO): Study(grades(), 200, record=_mistyped),
    ("influence", "multinomial", _TYPO): Study(levels(), 200, record=_mistyped),
    ("influence", "conditional", _TYPO): Study(matched(), 200, record=_mistyped),
    ("influence", "Cox", _TYPO): Study(survival(), 200, record=_mistyped),
    ("influence", "linear mixed", _TYPO): mixed(measured(), 100, record=_mistyped),
    ("influence", "logistic GEE", _TYPO): clustered(yes_no(), 100, record=_mistyped),
    ("collinearity", "linear", "predictors correlate at 0.98"): Study(measured(), 200, record=_near_copy),
    ("sample_size", "logistic", "about 7 events"): Study(yes_no(0.03), 200),
    ("separation", "logistic", "one group has no event"): Study(yes_no(), 200, record=_no_unexposed_event),
    ("coding", "linear", "x holds the codes 1 to 4"): Study(measured(), 200, record=_coded),
    ("dispersion", "Poisson", "variance × 1.5"): Study(counts(theta=6, model="poisson"), 200),
    ("dispersion", "proportions", "variance × 1.4"): Study(proportions(0.02), 200),
    ("dispersion", "Poisson mixed", "variance × 2"): mixed(counts(theta=3, model="poisson"), 50, 4, 0.5),
    ("excess_zeros", "counts", "20% added zeros"): Study(counts(5, zeros=0.2), 200),
    ("proportional_odds", "ordinal", "log odds ratios of −0.5, 0.5 and 1.5"): Study(
        grades(), 200, record=_uneven_odds
    ),
    ("proportional_hazards", "Cox", "one group's hazard rises with time"): Study(
        survival(shape=lambda s: 1 + s.columns["group"]), 200
    ),
    ("matching", "conditional", "a third of the sets lack a case"): Study(matched(), 200, record=_lost_cases),
    ("random_effects", "linear mixed", "log-normal intercepts"): Study(
        measured(), 50, 4, random="(1 | id)", distort=_plus(lambda s: s.rng.lognormal(size=50).repeat(4))
    ),
    ("clusters", "linear GEE", "5 clusters"): clustered(measured(), 5, 40),
}


def tally(study: Study, generators: Iterable[np.random.Generator]) -> Counter:
    """Runs that were answered, and each check's verdicts, as in "normality fail"."""
    found = Counter()
    for rng in generators:
        try:
            result = study.analysed(rng, PREDICTORS)
        except CovaryError:
            continue
        found["answered"] += 1
        found.update(f"{name} {status}" for name, status in result.checks["name", "status"].iter_rows())
    return found
