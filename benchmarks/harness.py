"""Time covary beside its peers, in one run. Each module of workloads/ has a list named WORKLOADS."""

import os
import shutil
import subprocess
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from time import perf_counter

Job = Callable[[], object]
# Given the folder of tables, loads what it needs and returns the work to time.
Setup = Callable[[Path], Job]

SECONDS_EACH = 1.5


@dataclass(frozen=True)
class R:
    """A peer in R. `code` is timed, after `table` is read as `d`, with text as factors."""

    table: str
    code: str
    package: str = "stats"


@dataclass(frozen=True)
class Workload:
    name: str
    goal: float | None  # the least ratio of the fastest peer's time to covary's
    covary: Setup
    peers: Mapping[str, Setup | R] = field(default_factory=dict)


def best_time(job: Job) -> float:
    """The shortest of as many runs as fit the time allowed. A quick job's first run is a warm-up."""
    times: list[float] = []
    while sum(times) < SECONDS_EACH or (len(times) < 3 and sum(times) < 4 * SECONDS_EACH):
        start = perf_counter()
        job()
        times.append(perf_counter() - start)
    return min(times)


def rscript() -> str | None:
    return shutil.which(os.environ.get("RSCRIPT", "Rscript"))


def time_peer(peer: Setup | R, folder: Path) -> float | None:
    """None where the peer is not installed."""
    if not isinstance(peer, R):
        try:
            return best_time(peer(folder))
        except ModuleNotFoundError:
            return None
    program = rscript()
    if program is None:
        return None
    script = f"""
        if (!suppressMessages(require({peer.package}))) quit()
        d <- as.data.frame(data.table::fread(commandArgs(TRUE), stringsAsFactors = TRUE))
        times <- c()
        while (sum(times) < {SECONDS_EACH} || (length(times) < 3 && sum(times) < {4 * SECONDS_EACH})) {{
          start <- Sys.time()
          {peer.code}
          times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
        }}
        cat("\\n", min(times))
    """
    command = [program, "-", str(folder / f"{peer.table}.csv")]
    done = subprocess.run(command, input=script, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return float(done.stdout.split()[-1]) if done.stdout.strip() else None
