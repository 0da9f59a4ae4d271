"""A simulated cohort of 20 million rows and 20 predictors: the full report's time, memory and agreement.

    python benchmarks/scale.py FOLDER [--rows N] [--csv] [--scheduler local] [ANALYSIS ...]

The folder needs about 2 GB for Parquet and 4 GB more for CSV. The comparison holds the whole table in memory.
"""

import argparse
import json
import resource
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import polars as pl

import covary
from tables import FULL, cohort

ROWS_AT_ONCE = 1_000_000
MEASURED = ["score", "event", "visits", "grade", "days"]
ANALYSES = {
    "linear": (covary.regress, f"score ~ {FULL}", {}),
    "logistic": (covary.regress, f"event ~ {FULL}", {}),
    "count": (covary.regress, f"visits ~ {FULL}", {"model": "count"}),
    "ordinal": (covary.regress, f"grade ~ {FULL}", {"model": "ordinal"}),
    "multinomial": (covary.regress, f"kind ~ {FULL}", {}),
    "pearson": (covary.correlate, [*(f"x{j}" for j in range(15)), *MEASURED], {"method": "pearson"}),
}


def write_cohort(folder: Path, n_rows: int, as_csv: bool) -> Path:
    parts = folder / f"cohort_{n_rows}"
    if not parts.exists():
        parts.mkdir(parents=True)
        rng = np.random.default_rng(1)
        for start in range(0, n_rows, ROWS_AT_ONCE):
            cohort(rng, min(ROWS_AT_ONCE, n_rows - start)).write_parquet(parts / f"{start:012}.parquet")
    if as_csv and not parts.with_suffix(".csv").exists():
        pl.scan_parquet(parts).sink_csv(parts.with_suffix(".csv"))
    return parts


def estimates(result) -> list[list[float]]:
    """And their standard errors, or for a correlation its test statistics."""
    if hasattr(result, "correlations"):
        return result.correlations.select("estimate", "statistic").to_numpy().T.tolist()
    return result.coefficients.select("estimate", "std_error").to_numpy().T.tolist()


def measure(name: str, parts: Path, mode: str, scheduler: str | None) -> dict:
    function, subject, options = ANALYSES[name]
    if mode == "memory":
        return {"estimates": estimates(function(pl.read_parquet(parts), subject, **options))}
    started = time.perf_counter()
    result = function(
        parts.with_suffix(".csv") if mode == "csv" else parts, subject, scheduler=scheduler, **options
    )
    found = {"estimates": estimates(result), "fit": time.perf_counter() - started}
    result.save(parts.with_name(f"{name}.html"))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return found | {"report": time.perf_counter() - started, "peak": peak, "cpu": time.process_time()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("analyses", nargs="*", help=", ".join(ANALYSES))
    parser.add_argument("--rows", type=int, default=20_000_000)
    parser.add_argument("--csv", action="store_true")
    parser.add_argument("--scheduler")
    parser.add_argument("--step", nargs=2, help=argparse.SUPPRESS)
    given = parser.parse_intermixed_args()
    if given.step:
        parts, (name, mode) = write_cohort(given.folder, given.rows, given.csv), given.step
        print(json.dumps(measure(name, parts, mode, given.scheduler) if name else {}))
        return

    def step(name: str, mode: str) -> dict:
        """In a process of its own, whose peak memory is then the step's."""
        return json.loads(subprocess.check_output([sys.executable, *sys.argv, "--step", name, mode]))

    step("", "write")
    for name in given.analyses or ANALYSES:
        found, expected = step(name, "csv" if given.csv else "parquet"), step(name, "memory")["estimates"]
        values, errors = np.abs(np.subtract(found["estimates"], expected) / expected).max(axis=1)
        print(
            f"{name}: fit {found['fit']:.0f} s, full report {found['report']:.0f} s ({found['cpu']:.0f} s "
            f"of CPU), peak {found['peak'] / 1e9:.2f} GB, largest relative difference from a fit in memory "
            f"{values:.0e} (standard errors {errors:.0e})",
            flush=True,
        )


if __name__ == "__main__":
    main()
