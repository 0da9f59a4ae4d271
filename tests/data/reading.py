"""Shorthands for the tests of reading."""

import math

import polars as pl

from covary.data import Kind, load


def values(column):
    """Plain values, with None for missing."""
    if column.has_levels:
        return [column.levels[code] if code >= 0 else None for code in column.values]
    return [None if math.isnan(value) else value for value in column.values.tolist()]


def contents(dataset):
    return {column.name: values(column) for column in dataset.columns(dataset.names)}


def typed(cells, name="x", **options):
    """One column, as if its cells had been typed."""
    return load(pl.DataFrame({name: cells}), **options).column(name)


def kinds(dataset) -> list[Kind]:
    return [dataset.inspect(name).column.kind for name in dataset.names]
