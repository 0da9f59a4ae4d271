"""SPSS, Stata and SAS files, with their labels and missing codes."""

import io
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
import pyreadstat

from covary.data.cells import tidy
from covary.data.limits import require_size
from covary.data.raw import RawColumn, RawTable, unique_names
from covary.data.source import Source
from covary.errors import CovaryError

TRANSPORT_RECORD = 80


def read_statistical(content: bytes, source: Source, family: str, encoding: str | None) -> RawTable:
    read = partial(_reader(family, source), encoding=encoding, output_format="polars")
    try:
        _, stated = read(io.BytesIO(content), metadataonly=True)
        require_size(source.name, stated.number_rows or 0, stated.number_columns)
        frame, facts = read(io.BytesIO(content))
    except (UnicodeError, pyreadstat.ReadstatError) as error:
        if not isinstance(error, UnicodeError) and not any(
            word in str(error) for word in ("encoding", "character set")
        ):
            raise
        raise CovaryError(
            f"The text in {source.name} cannot be read as {encoding or 'the file declares'}. "
            "Name its encoding with --encoding, such as cp1252 or utf-8."
        ) from error
    if frame.height < (stated.number_rows or 0) or (
        family == "SAS transport" and _is_cut(content, frame, facts)
    ):
        raise EOFError
    names, notes = unique_names(frame.columns)
    columns = {name: partial(_column, series, facts) for name, series in zip(names, frame, strict=True)}
    return RawTable(columns, range(1, frame.height + 1), notes)


def _reader(family: str, source: Source) -> Callable[..., Any]:
    if family == "SPSS":
        return partial(pyreadstat.read_sav, user_missing=True)
    if family == "SAS":  # its value labels are kept in a catalogue beside it
        beside = (
            [source.path.with_suffix(".sas7bcat"), source.path.with_name("formats.sas7bcat")]
            if source.path
            else []
        )
        return partial(pyreadstat.read_sas7bdat, catalog_file=next(filter(Path.is_file, beside), None))
    return pyreadstat.read_dta if family == "Stata" else pyreadstat.read_xport


def _is_cut(content: bytes, frame: pl.DataFrame, facts: Any) -> bool:
    """A transport file states no row count, but only blanks may follow its last whole row."""
    start = content.find(b"HEADER RECORD*******OBS") + TRANSPORT_RECORD
    rest = content[start + frame.height * sum(facts.variable_storage_width.values()) :]
    return bool(len(content) % TRANSPORT_RECORD or rest.strip(b" \0"))


def _column(series: pl.Series, facts: Any) -> RawColumn:
    name = series.name
    if facts.readstat_variable_types[name] == "float" and series.dtype.is_float():
        # Stata's single precision holds 0.7 as 0.699999988, which would fail "x >= 0.7".
        series = series.cast(pl.Float32).cast(pl.String).cast(pl.Float64)
    return RawColumn(
        series,
        label=tidy(facts.column_names_to_labels.get(name) or "") or None,
        value_labels=facts.variable_value_labels.get(name, {}),
        missing_codes=[(codes["lo"], codes["hi"]) for codes in facts.missing_ranges.get(name, ())],
        ordered=facts.variable_measure.get(name) == "ordinal" and name in facts.variable_value_labels,
    )
