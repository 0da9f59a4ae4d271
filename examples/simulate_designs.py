"""Write the simulated matched and two-eye studies of docs/examples.md."""

from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import softmax

SETS, SET_SIZE, PATIENTS = 80, 3, 60
HERE = Path(__file__).parent
rng = np.random.default_rng(7)

smokes = rng.random((SETS, SET_SIZE)) < rng.beta(2, 4, (SETS, 1))
bmi = rng.normal(27, 4, (SETS, SET_SIZE)).round(1)
is_case = rng.multinomial(1, softmax(1.1 * smokes + 0.06 * bmi, axis=1))
pl.DataFrame(
    {
        "set": np.repeat(np.arange(1, SETS + 1), SET_SIZE),
        "group": np.where(is_case.ravel(), "case", "control"),
        "smoking": np.where(smokes.ravel(), "yes", "no"),
        "bmi": bmi.ravel(),
    }
).write_csv(HERE / "simulated-matched.csv")

age = np.repeat(rng.integers(45, 85, PATIENTS), 2)
steroids = np.repeat(rng.random(PATIENTS) < 0.4, 2)
pressure = 12 + 0.05 * age + 2 * steroids + np.repeat(rng.normal(0, 2.5, PATIENTS), 2)
pl.DataFrame(
    {
        "patient": np.repeat(np.arange(1, PATIENTS + 1), 2),
        "eye": ["right", "left"] * PATIENTS,
        "age": age,
        "steroids": np.where(steroids, "yes", "no"),
        "iop": (pressure + rng.normal(0, 1.3, 2 * PATIENTS)).round().astype(int),
    }
).write_csv(HERE / "simulated-eyes.csv")
