"""The one way in: a path or a table, with the reading options, becomes a Dataset."""

from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, Protocol, Unpack

import numpy as np
import polars as pl

from covary.data.column import Column, Kind
from covary.data.dataset import Dataset
from covary.data.levels import find_level, natural_key
from covary.data.options import ReadOptions
from covary.data.source import IN_MEMORY, Source


class ArrowTable(Protocol):
    """A pandas or Arrow table."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


Data = str | PathLike[str] | pl.DataFrame | pl.LazyFrame | ArrowTable | Dataset


def load(data: Data, **options: Unpack[ReadOptions]) -> Dataset:
    if isinstance(data, Dataset):
        return data
    source = IN_MEMORY
    if isinstance(data, str | PathLike):
        path = Path(data)
        source = Source(path.name, path)
        frame = (
            pl.read_parquet(path)
            if path.suffix == ".parquet"
            else pl.read_csv(path, infer_schema_length=None, null_values=["NA"])
        )
    else:
        frame = pl.DataFrame(data)
    readers = {series.name: partial(_typed, series, options) for series in frame}
    return Dataset(readers, np.arange(1, frame.height + 1), source)


def _typed(series: pl.Series, options: Any) -> Column:
    name = series.name
    if series.dtype.is_numeric():
        column = Column(name, Kind.NUMERIC, series.cast(pl.Float64).to_numpy())
    else:
        text = series.cast(pl.String)
        levels = sorted(text.drop_nulls().unique(), key=natural_key)
        for item in options.get("order", ()):
            if item.split("=")[0] == name:
                levels = item.split("=")[1].split(",")
        codes = text.cast(pl.Enum(levels)).to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
        column = Column(name, Kind.CATEGORICAL, codes, tuple(levels))
    if name in options.get("categorical", ()):
        column = column.as_categorical()
    for item in options.get("order", ()):
        if item.split("=")[0] == name:
            column = replace(column.as_categorical(), kind=Kind.ORDINAL)
    for item in options.get("reference", ()):
        if item.split("=")[0] == name:
            column = column.as_categorical()
            column = replace(column, chosen_reference=column.levels[find_level(column, item.split("=")[1])])
    return column
