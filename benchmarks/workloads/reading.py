"""Reading and describing. The peers only parse; covary also checks the layout and types every column."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import polars as pl

import covary
from covary.data import load
from harness import Job, Setup, Workload
from tables import read


def ready(data: Path | pl.DataFrame) -> object:
    dataset = load(data)
    return dataset.columns(dataset.names)


def on_csv(function: Callable[[Path], object], table: str) -> Setup:
    return lambda folder: partial(function, folder / f"{table}.csv")


def in_memory(table: str) -> Setup:
    return lambda folder: partial(ready, read(folder, table))


def by_group(folder: Path) -> Job:
    frame = read(folder, "cohort_1m")
    return lambda: covary.describe(frame, by="c0").groups


def pandas_by_group(folder: Path) -> Job:
    return read(folder, "cohort_1m").to_pandas().groupby("c0").describe


WORKLOADS = [
    Workload("read-1m", 1 / 6, on_csv(ready, "cohort_1m"), {"Polars": on_csv(pl.read_csv, "cohort_1m")}),
    Workload("read-wide", None, on_csv(ready, "wide_100k"), {"Polars": on_csv(pl.read_csv, "wide_100k")}),
    Workload("type-1m", None, in_memory("cohort_1m")),
    Workload("type-500", None, in_memory("cohort_500")),
    Workload("describe-1m", None, by_group, {"pandas": pandas_by_group}),
]
