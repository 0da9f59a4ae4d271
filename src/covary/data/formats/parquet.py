"""A Parquet file, or a folder of them with the same columns."""

import io
import json
from dataclasses import replace

import polars as pl

from covary.data.formats.frames import read_frame
from covary.data.limits import require_size
from covary.data.raw import RawTable
from covary.data.source import Source
from covary.errors import CovaryError, listed


def read_parquet(content: bytes, source: Source) -> RawTable:
    if content or source.path is None:
        scan = pl.scan_parquet(io.BytesIO(content))
    elif parts := sorted(source.path.glob("*.parquet")):
        scan = pl.scan_parquet(parts, glob=False)
    else:
        raise CovaryError(f"{source.name} is a folder with no Parquet files. Name a data file instead.")
    require_size(source.name, scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
    table = read_frame(scan.collect())
    ordered = _ordered_in_pandas(content) if content else []
    if not ordered:
        return table
    note = (
        f"The order that pandas gave the levels of {listed(ordered)} cannot be read from Parquet; --order "
        "gives one."
    )
    return replace(table, notes=(*table.notes, note))


def _ordered_in_pandas(content: bytes) -> list[str]:
    """Polars reads such columns' values, but not the order of their dictionary."""
    declared = json.loads(pl.read_parquet_metadata(io.BytesIO(content)).get("pandas", "{}"))
    return [each["name"] for each in declared.get("columns", ()) if (each["metadata"] or {}).get("ordered")]
