"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from dataclasses import replace

import fastexcel
import polars as pl

from covary.data.layout import table_in_grid
from covary.data.limits import MAX_SHEET_CELLS, MAX_UNPACKED_BYTES
from covary.data.options import ReadOptions
from covary.data.raw import RawTable
from covary.errors import CovaryError, listed, suggestion

_THREE_PLACES = r"^-?[1-9]\d{0,2}\.\d{3}$"


def read_workbook(content: bytes, name: str, options: ReadOptions) -> RawTable:
    if content.startswith(b"PK"):
        _require_modest(content, name)
    elif len(content) % 4:  # an .xls file cut within a word makes fastexcel panic aloud
        raise EOFError
    book = fastexcel.read_excel(content)
    chosen = options.get("sheet")
    sheet = (
        _only_sheet(book, name)
        if chosen is None
        else _load(book, _sheet_name(book, str(chosen), name), "string")
    )
    table = table_in_grid(_grid(book, sheet), options.get("header_row"), name)
    if len(book.sheet_names) == 1:
        return table
    return replace(table, notes=(f"The data came from the sheet '{sheet.name}'.", *table.notes))


def _require_modest(content: bytes, name: str) -> None:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise CovaryError(
                f"{name} unpacks to more than the limit of {MAX_UNPACKED_BYTES // 10**9} GB. "
                "Save the sheet as CSV."
            )
        # A sheet is held as a full rectangle, so one stray cell far from the rest can exhaust memory.
        for part in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", part):
                with archive.open(part) as file:
                    stated = re.findall(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', file.read(4096))
                if _area(stated) > MAX_SHEET_CELLS:  # which may be formatting alone
                    filled = re.findall(rb'<c r="([A-Z]+)(\d+)"[^>/]*><(?!/)', archive.read(part))
                    if _area(filled) > MAX_SHEET_CELLS:
                        raise CovaryError(
                            f"A sheet of {name} spans more than the limit of {MAX_SHEET_CELLS:,} cells. "
                            "Delete any stray cells far from the table, or save it as CSV."
                        )


def _area(cells: list[tuple[bytes, bytes]]) -> int:
    """Of the rectangle from A1 that holds these cells, each given as its letters and its row."""
    letters = max((letters for letters, _ in cells), key=lambda letters: (len(letters), letters), default=b"")
    width = sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
    return width * max((int(row) for _, row in cells), default=0)


def _load(book: fastexcel.ExcelReader, name: str, cells_as: fastexcel.DType) -> fastexcel.ExcelSheet:
    # skip_rows=0 keeps empty rows at the top, so that rows have the numbers that the user sees.
    return book.load_sheet(name, header_row=None, skip_rows=0, dtypes=cells_as)


def _sheet_name(book: fastexcel.ExcelReader, chosen: str, name: str) -> str:
    known = {str(number): sheet for number, sheet in enumerate(book.sheet_names, 1)}
    known |= {sheet.strip().casefold(): sheet for sheet in book.sheet_names}
    if chosen.strip().casefold() not in known:
        raise CovaryError(f"{name} has no sheet '{chosen}'. {suggestion(chosen, book.sheet_names)}")
    return known[chosen.strip().casefold()]


def _only_sheet(book: fastexcel.ExcelReader, name: str) -> fastexcel.ExcelSheet:
    """The one visible sheet that holds a table. A single column of remarks beside it is not one."""
    sheets = [_load(book, sheet, "string") for sheet in book.sheet_names]
    filled = [sheet for sheet in sheets if sheet.height > 1 and sheet.width and sheet.visible == "visible"]
    tables = [sheet for sheet in filled if sheet.width > 1] or filled or sheets[:1]
    if len(tables) > 1:
        names = listed(f"'{sheet.name}'" for sheet in tables)
        raise CovaryError(
            f'{name} has data in the sheets {names}. Choose one, as in --sheet "{tables[0].name}".'
        )
    return tables[0]


def _grid(book: fastexcel.ExcelReader, sheet: fastexcel.ExcelSheet) -> pl.DataFrame:
    """Every cell as text. fastexcel cuts numbers to nine decimals there, so they are read again whole."""
    texts = pl.DataFrame(sheet)
    numbers = pl.DataFrame(_load(book, sheet.name, "float"))
    may_be_thousands = texts.select(pl.all().str.contains(_THREE_PLACES).any())
    # Only cells that hold numbers, not text, can be read as true or false.
    truths = (
        pl.DataFrame(_load(book, sheet.name, "boolean"))
        if any(map(any, may_be_thousands.rows()))
        else numbers
    )
    cells = []
    for column in texts.columns:
        text, number = pl.col(column), pl.lit(numbers[column])
        cut = text.cast(pl.Float64, strict=False) != number
        # A further zero shows that the point in 1.234 is decimal. A time of day comes with a date in 1899.
        plain = (
            pl.when(pl.lit(truths[column].is_not_null()) & text.str.contains(_THREE_PLACES))
            .then(text + "0")
            .otherwise(text.str.strip_prefix("1899-12-31 "))
        )
        cells.append(pl.when(cut).then(number.cast(pl.String)).otherwise(plain).alias(column))
    return texts.select(cells)
