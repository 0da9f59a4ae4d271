"""A Parquet file, or a folder of them with the same columns."""

import io

import polars as pl

from covary.data.formats.frames import read_frame
from covary.data.limits import require_size
from covary.data.raw import RawTable
from covary.data.source import Source
from covary.errors import CovaryError


def read_parquet(content: bytes, source: Source) -> RawTable:
    if content or source.path is None:
        scan = pl.scan_parquet(io.BytesIO(content))
    elif parts := sorted(source.path.glob("*.parquet")):
        scan = pl.scan_parquet(parts, glob=False)
    else:
        raise CovaryError(f"{source.name} is a folder with no Parquet files. Name a data file instead.")
    require_size(source.name, scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
    return read_frame(scan.collect())
