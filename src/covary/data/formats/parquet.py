"""A Parquet file, or a folder of them with the same columns."""

import io
import json
from dataclasses import replace
from pathlib import Path

import polars as pl

from covary.data.formats.frames import read_frame
from covary.data.limits import require_size
from covary.data.raw import RawTable
from covary.data.source import Source
from covary.errors import CovaryError, listed


def read_parquet(content: bytes, source: Source) -> RawTable:
    if content or source.path is None:
        scan = pl.scan_parquet(io.BytesIO(content))
    else:
        scan = pl.scan_parquet(parquet_files(source), glob=False)
    require_size(source.name, scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
    table = read_frame(scan.collect())
    return replace(table, notes=(*table.notes, *order_notes(io.BytesIO(content)))) if content else table


def parquet_files(folder: Source) -> list[Path]:
    if folder.path and (parts := sorted(folder.path.glob("*.parquet"))):
        return parts
    raise CovaryError(f"{folder.name} is a folder with no Parquet files. Name a data file instead.")


def order_notes(file: Path | io.BytesIO) -> tuple[str, ...]:
    """Polars reads the values of pandas' ordered columns, but not the order of their dictionary."""
    declared = json.loads(pl.read_parquet_metadata(file).get("pandas", "{}"))
    ordered = [
        each["name"] for each in declared.get("columns", ()) if (each["metadata"] or {}).get("ordered")
    ]
    note = (
        f"The order that pandas gave the levels of {listed(ordered)} cannot be read from Parquet; --order "
        "gives one."
    )
    return (note,) if ordered else ()
