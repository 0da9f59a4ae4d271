"""Seeded, simulated studies for the tests of regression."""

import numpy as np
import polars as pl
from scipy.special import expit

RIGHT_SIDE = "age + dose + arm + site"


def study(n=300, seed=0):
    """Two numbers, two factors, and an outcome of every kind. Every four rows share a patient."""
    rng = np.random.default_rng(seed)
    age, dose = rng.normal(60, 10, n), rng.gamma(4, 1, n)
    arm, site = rng.integers(2, size=n), rng.integers(3, size=n)
    patient = np.arange(n) // 4
    signal = 0.04 * (age - 60) + 0.2 * (dose - 4) + 0.5 * arm - 0.3 * (site == 2)
    shared = rng.normal(0, 0.7, n)[patient]
    trials = rng.integers(3, 12, n)
    return pl.DataFrame(
        {
            "age": age,
            "dose": dose,
            "arm": np.array(["placebo", "drug"])[arm],
            "site": np.array(["east", "north", "west"])[site],
            "patient": patient,
            "score": 10 + signal + rng.normal(size=n),
            "reading": signal + shared + rng.normal(size=n),
            "ill": rng.binomial(1, expit(signal - 0.5)),
            "sore": rng.binomial(1, expit(signal + 2 * shared - 0.5)),
            "visits": rng.negative_binomial(3, 3 / (3 + 2 * np.exp(signal / 2))),
            "falls": rng.poisson(2 * np.exp((signal + shared) / 2)),
            "grade": np.digitize(signal + rng.logistic(size=n), [-0.5, 0.7, 1.8]),
            "kind": np.array(list("abc"))[
                (np.outer(signal, [0, 1, -1]) + rng.gumbel(size=(n, 3))).argmax(axis=1)
            ],
            "days": np.ceil(rng.exponential(100 * np.exp(-signal))),
            "died": rng.binomial(1, 0.7, n),
            "trials": trials,
            "cures": rng.binomial(trials, expit(signal - 0.5)),
            "copies": rng.integers(1, 4, n),
        }
    )


def row(table, **where):
    return table.filter(**where).row(0, named=True)
