"""Print the peak memory that a fit of a million rows adds to its table: python benchmarks/memory.py"""

import tracemalloc

import numpy as np
import polars as pl

import covary
from tables import FULL, cohort

table = cohort(np.random.default_rng(1), 1_000_000).cast({pl.String: pl.Categorical})
for outcome in ("score", "event", "visits"):
    used = table.select(outcome, *FULL.split(" + "))
    options = {"model": "poisson"} if outcome == "visits" else {}
    covary.regress(used.head(1_000), f"{outcome} ~ .", **options)  # Imports are not the fit's.
    tracemalloc.start()
    result = covary.regress(used, f"{outcome} ~ .", **options)
    rows = len(result.coefficients)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print(
        f"{result.model}, {rows} coefficients: {peak / 1e6:.0f} MB beside {used.estimated_size() / 1e6:.0f} "
        "MB of columns"
    )
