"""A table with unrounded numbers, for spreadsheets. An interval becomes three columns."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from covary.document.blocks import Cell, Table
from covary.document.values import Interval, Percent
from covary.render.grid import columns_of, full_title
from covary.render.text import printable

_CONFIDENCE = re.compile(r"\s*\(?([\d.]+% CI)\)?")


@dataclass(frozen=True)
class Raw:
    value: str | float | None
    printed: str = ""
    percent: bool = False  # the value is a share


@dataclass(frozen=True)
class RawColumn:
    title: str
    cells: Sequence[Raw]


def raw_columns(table: Table) -> list[RawColumn]:
    columns = []
    for i, column in enumerate(columns_of(table)):
        cells = [_parts(row.cells[i] if i < len(row.cells) else None) for row in table.rows]
        titles = [full_title(table, column)]
        if any(len(parts) == 3 for parts in cells):
            confidence = _CONFIDENCE.search(titles[0])
            name = _CONFIDENCE.sub("", titles[0]).strip(" :,") or "Estimate"
            limit = f"{confidence[1]} " if confidence else ""
            titles = [name, f"{name} ({limit}lower)", f"{name} ({limit}upper)"]
        for k, title in enumerate(titles):
            columns.append(RawColumn(title, [parts[k] if k < len(parts) else Raw(None) for parts in cells]))
    return columns


def _parts(cell: Cell) -> list[Raw]:
    if cell is None or isinstance(cell, str):
        return [Raw(printable(cell) if cell else None)]
    if isinstance(cell, Interval):
        values = zip((cell.value, cell.low, cell.high), cell.texts, strict=True)
        return [_number(value, text, cell.percent) for value, text in values]
    return [_number(cell.value, str(cell), isinstance(cell, Percent))]


def _number(value: float | None, printed: str, percent: bool) -> Raw:
    return Raw(None) if value is None or math.isnan(value) else Raw(float(value), printed, percent)
