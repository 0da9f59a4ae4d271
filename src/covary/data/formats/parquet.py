"""A Parquet file, or a folder of them with the same columns."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from covary.data.formats.frames import read_frame
from covary.data.limits import require_size
from covary.data.raw import RawColumn, RawTable
from covary.data.source import Source
from covary.errors import CovaryError

Reader = Callable[[], RawColumn]


@dataclass(frozen=True)
class _Categories:
    """As pandas or R declared them."""

    levels: list[str]
    ordered: bool

    def applied(self, read: Reader) -> RawColumn:
        column = read()
        used = column.series.unique().drop_nulls()
        levels = used.cast(pl.Enum(self.levels), strict=False)
        if used.is_empty() or levels.has_nulls():  # Parts of the data that differ have no one order.
            return column
        # A look-up by code is several times faster than casting every row, which goes by its text.
        codes = used.to_physical().to_numpy()
        places = np.zeros(codes.max() + 1, np.uint32)
        places[codes] = np.arange(len(codes))
        by_code = levels.gather(places)
        return RawColumn(by_code.gather(column.series.to_physical()), ordered=self.ordered)


def read_parquet(content: bytes, source: Source) -> RawTable:
    parts: list[Path] | list[bytes] = [content] if content else parquet_files(source)
    scan = pl.scan_parquet(parts, glob=False)
    schema = scan.collect_schema()
    require_size(source.name, scan.select(pl.len()).collect().item(), len(schema))
    table = read_frame(scan.collect())
    readers = in_declared_order(list(table.columns.values()), schema, parts[0])
    return replace(table, columns=dict(zip(table.columns, readers, strict=True)))


def parquet_files(folder: Source) -> list[Path]:
    if folder.path and (parts := sorted(folder.path.glob("*.parquet"))):
        return parts
    raise CovaryError(f"{folder.name} is a folder with no Parquet files. Name a data file instead.")


def in_declared_order(readers: Sequence[Reader], schema: pl.Schema, file: Path | bytes) -> list[Reader]:
    """The readers of the schema's columns, with categories in the order that the file declares."""
    has_categories = any(isinstance(dtype, pl.Categorical) for dtype in schema.dtypes())
    declared = _declared(file) if has_categories else {}
    return [
        partial(declared[name].applied, read) if name in declared else read
        for name, read in zip(schema, readers, strict=True)
    ]


def _declared(file: Path | bytes) -> dict[str, _Categories]:
    """The order is that of each column's dictionary, which Polars discards and arro3 keeps."""
    from arro3.core import DataType, dictionary_dictionary
    from arro3.io import read_parquet

    batches = read_parquet(file, batch_size=1)
    first = next(batches, None)
    if first is None:
        return {}
    pandas = json.loads(batches.schema.metadata_str.get("pandas", "{}")).get("columns", ())
    ordered = {each["field_name"] for each in pandas if (each["metadata"] or {}).get("ordered")}
    declared = {}
    for name, values in zip(first.column_names, first.columns, strict=True):
        # Polars' own categories are in no order, unless they are an Enum, which it reads back itself.
        is_from_polars = any(key.startswith("_PL_") for key in first.schema.field(name).metadata_str)
        if DataType.is_dictionary(values.type) and not is_from_polars:
            levels = pl.Series(dictionary_dictionary(values))
            if levels.dtype == pl.String:
                declared[name] = _Categories(levels.unique(maintain_order=True).to_list(), name in ordered)
    return declared
