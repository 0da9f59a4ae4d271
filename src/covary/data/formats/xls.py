"""The Excel format of before 2007. fastexcel reads it too, but a damaged file can crash or hang it."""

import io
import re
from functools import partial

import polars as pl
import xlrd

from covary.data.formats.sheet import THREE_PLACES, Book, Sheet


def open_xls(content: bytes) -> Book:
    book = xlrd.open_workbook(file_contents=content, logfile=io.StringIO())
    return {sheet.name: partial(_sheet, sheet, book.datemode) for sheet in book.sheets()}


def _sheet(sheet: xlrd.sheet.Sheet, date_system: int) -> Sheet:
    return Sheet(
        sheet.name, not sheet.visibility, sheet.nrows, sheet.ncols, partial(_grid, sheet, date_system)
    )


def _grid(sheet: xlrd.sheet.Sheet, date_system: int) -> pl.DataFrame:
    columns = []
    for place in range(sheet.ncols):
        cells = zip(sheet.col_types(place), sheet.col_values(place), strict=True)
        columns.append([_text(kind, value, date_system) for kind, value in cells])
    return pl.DataFrame(columns, {f"column_{place}": pl.String for place in range(sheet.ncols)}, orient="col")


def _text(kind: int, value: str | float, date_system: int) -> str | None:
    if isinstance(value, str):
        return value or None
    if kind == xlrd.XL_CELL_NUMBER:
        text = repr(float(value)).removesuffix(".0")
        return text + "0" if re.match(THREE_PLACES, text) else text
    if kind == xlrd.XL_CELL_DATE:
        moment = xlrd.xldate_as_datetime(value, date_system)
        return str(moment.time() if 0 <= value < 1 else moment)
    return str(bool(value)).lower() if kind == xlrd.XL_CELL_BOOLEAN else None
