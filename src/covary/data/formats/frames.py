"""Polars, pandas and Arrow tables. Neither pandas nor PyArrow is imported here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from propcache.api import cached_property

from covary.data.limits import require_size
from covary.data.raw import RawColumn, RawTable, unique_names
from covary.errors import CovaryError
from covary.numeric.arrays import Integers

_CATEGORY_CODES = (pl.selectors.categorical() | pl.selectors.enum()).to_physical()


def read_frame(table: Any) -> RawTable:
    if isinstance(table, pl.LazyFrame):
        table = table.collect()
    if isinstance(table, pl.DataFrame):
        return _table(table.columns, table.get_columns(), _PolarsColumns(table.clone()), table.height)
    if hasattr(table, "iloc") and hasattr(table, "columns"):
        if any(name is not None and name not in table.columns for name in table.index.names):
            table = table.reset_index(allow_duplicates=True)
        names = [" ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in table.columns]
        return _table(names, [column for _, column in table.items()], _from_pandas, len(table))
    if hasattr(table, "column_names") and hasattr(table, "num_rows"):
        return _table(table.column_names, table.columns, _from_arrow, table.num_rows)
    if hasattr(table, "__arrow_c_stream__") and not hasattr(table, "dtype"):
        return read_frame(pl.DataFrame(table))
    raise CovaryError(
        f"The data must be a file's path, or a Polars, pandas or Arrow table, not {type(table).__name__}."
    )


def _table(
    given: Sequence[str], columns: Sequence[Any], convert: Callable[[Any], RawColumn], n_rows: int
) -> RawTable:
    require_size("The table", n_rows, len(given))
    names, notes = unique_names(given)
    readers = {name: partial(convert, column) for name, column in zip(names, columns, strict=True)}
    return RawTable(readers, range(1, n_rows + 1), notes)


@dataclass(frozen=True, eq=False)
class _PolarsColumns:
    """Each Polars query has a fixed cost, so one query takes the codes of all categorical columns."""

    frame: pl.DataFrame

    @cached_property
    def codes(self) -> pl.DataFrame:
        return self.frame.select_seq(_CATEGORY_CODES)

    def __call__(self, series: pl.Series) -> RawColumn:
        is_categorical = isinstance(series.dtype, (pl.Categorical, pl.Enum))
        return RawColumn(series, codes=self.codes.get_column(series.name) if is_categorical else None)


def _from_pandas(column: Any) -> RawColumn:
    dtype = column.dtype
    if dtype.name == "category":
        return _categories(column.cat.codes.to_numpy(), dtype.categories.tolist(), bool(dtype.ordered))
    if hasattr(dtype, "pyarrow_dtype") or getattr(dtype, "storage", None) == "pyarrow":
        return _from_arrow(column.array.__arrow_array__())
    if dtype.kind in "mM":
        local = column.dt.tz_localize(None) if dtype.kind == "M" else column
        return RawColumn(pl.Series(local.dt.as_unit("ms").to_numpy()))
    if isinstance(dtype, np.dtype) and dtype.kind in "fiub":
        return RawColumn(pl.Series(column.to_numpy()))
    values = column.to_numpy(object, na_value=None).tolist()
    if dtype.kind in "fiub":
        return RawColumn(pl.Series(values))
    return RawColumn(pl.Series([None if value is None else str(value) for value in values], dtype=pl.String))


def _from_arrow(column: Any) -> RawColumn:
    if not hasattr(column.type, "ordered"):
        return RawColumn(pl.Series(column))
    whole = column.unify_dictionaries().combine_chunks() if hasattr(column, "chunks") else column
    codes = pl.Series(whole.indices).cast(pl.Int64).fill_null(-1).to_numpy()
    return _categories(codes, whole.dictionary.to_pylist(), column.type.ordered)


def _categories(codes: Integers, categories: list[Any], ordered: bool) -> RawColumn:
    texts = ["" if c is None else f"{c:.15g}" if isinstance(c, float) else str(c) for c in categories]
    levels = pl.Series([*texts, None], dtype=pl.Enum(list(dict.fromkeys(texts))))
    return RawColumn(levels.gather(codes), ordered=ordered)
