"""Write the simulated study that `covary demo` and the manual use."""

import numpy as np
import polars as pl
from scipy.special import expit

from covary.api.commands.demo import STUDY

N = 600
rng = np.random.default_rng(20)

clinic = rng.integers(24, size=N)
age = rng.normal(56, 11, N).clip(25, 88).round()
male = rng.random(N) < 0.48
smoking = rng.choice(3, N, p=[0.5, 0.3, 0.2])
exercises = rng.random(N) < expit(0.1 - 0.03 * (age - 56))
bmi = (28.5 + 0.04 * (age - 56) - 1.8 * exercises + rng.normal(0, 4, N)).round(1)
sbp = 128 + 0.45 * (age - 56) + 0.9 * (bmi - 27) + 3 * male - 1.5 * exercises
sbp += rng.normal(0, 4, 24)[clinic] + rng.normal(0, 12, N)
risk = 0.045 * (age - 56) + 0.13 * (bmi - 27) + 0.2 * male + np.array([0, 0.25, 0.8])[smoking]
diabetes = rng.random(N) < expit(risk - 1.4)
until_stroke = rng.exponential(22 * np.exp(-0.04 * (age - 56) - 0.6 * diabetes - 0.02 * (sbp - 128)))
until_last_visit = rng.uniform(2, 10, N)
years = np.minimum(until_stroke, until_last_visit).round(2).clip(0.01)
retinopathy = np.digitize(0.02 * (sbp - 128) + 1.3 * diabetes + rng.logistic(size=N), [1, 2.3])
mood, sleep = rng.multivariate_normal([0, 0], [[1, 0.4], [0.4, 1]], N).T


def yes_no(values):
    return np.where(values, "yes", "no")


def item(factor):
    return (3 + 0.9 * factor + rng.normal(0, 0.75, N)).round().clip(1, 5).astype(int)


def with_gaps(values, chance):
    return pl.Series(np.where(rng.random(N) < chance, np.nan, values), nan_to_null=True)


pl.DataFrame(
    {
        "id": np.arange(1, N + 1),
        "clinic": [f"clinic {number + 1}" for number in clinic],
        "age": age.astype(int),
        "sex": np.where(male, "male", "female"),
        "smoking": np.array(["never", "former", "current"])[smoking],
        "exercise": yes_no(exercises),
        "bmi": with_gaps(bmi, 0.02),
        "sbp": sbp.round().astype(int),
        "cholesterol": with_gaps(
            (5.2 + 0.04 * (bmi - 27) + rng.normal(0, 0.9, N)).round(1), expit(-1.6 - 0.05 * (age - 56))
        ),
        "diabetes": yes_no(diabetes),
        "retinopathy": np.array(["none", "mild", "severe"])[retinopathy],
        "years": years,
        "stroke": yes_no(until_stroke < until_last_visit),
        "admissions": rng.poisson(
            0.2 * years * np.exp(0.5 * diabetes + 0.015 * (age - 56)) * rng.gamma(2, 0.5, N)
        ),
    }
    | {f"{name}{k}": item(factor) for name, factor in (("mood", mood), ("sleep", sleep)) for k in (1, 2, 3)}
).write_csv(STUDY)
