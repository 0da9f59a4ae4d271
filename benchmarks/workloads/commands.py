"""The whole `covary regress` command, from a CSV file to a full logistic report."""

import subprocess
import sys
from functools import partial
from pathlib import Path

from harness import Job, Setup, Workload, rscript
from tables import FULL

FORMULA = f"event ~ {FULL}"
# The least that an R user would run: the fit, its intervals, the VIFs and the AUC.
R_SCRIPT = f"""
    d <- read.csv(commandArgs(TRUE), stringsAsFactors = TRUE)
    m <- glm({FORMULA}, binomial, d)
    print(summary(m))
    print(exp(confint.default(m)))
    print(diag(solve(cov2cor(vcov(m)[-1, -1]))))
    print((mean(rank(fitted(m))[d$event == 1]) - (sum(d$event) + 1) / 2) / sum(d$event == 0))
"""
run = partial(subprocess.run, check=True, capture_output=True, text=True)


def command(table: str) -> Setup:
    return lambda folder: partial(
        run, [sys.executable, "-m", "covary", "regress", folder / f"{table}.csv", FORMULA]
    )


def r_script(table: str) -> Setup:
    def setup(folder: Path) -> Job:
        program = rscript()
        if program is None:
            raise ModuleNotFoundError("R")
        return partial(run, [program, "-", folder / f"{table}.csv"], input=R_SCRIPT)

    return setup


WORKLOADS = [
    Workload(f"command-{size}", goal, command(f"cohort_{size}"), {"R script": r_script(f"cohort_{size}")})
    for size, goal in (("1m", 4), ("500", 0.5))
]
