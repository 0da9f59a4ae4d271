"""The table in a workbook of any kind."""

from dataclasses import replace

from covary.data.formats.sheet import Book, Sheet
from covary.data.layout import table_in_grid
from covary.data.options import ReadOptions
from covary.data.raw import RawTable
from covary.errors import CovaryError, listed, suggestion


def read_workbook(content: bytes, name: str, options: ReadOptions) -> RawTable:
    book, chosen = _opened(content, name), options.get("sheet")
    sheet = _only_sheet(book, name) if chosen is None else book[_sheet_name(book, str(chosen), name)]()
    table = table_in_grid(sheet.grid(), options.get("header_row"), name)
    if len(book) == 1:
        return table
    return replace(table, notes=(f"The data came from the sheet '{sheet.name}'.", *table.notes))


def _opened(content: bytes, name: str) -> Book:
    if content.startswith(b"PK"):
        from covary.data.formats.xlsx import open_xlsx

        return open_xlsx(content, name)
    from covary.data.formats.xls import open_xls

    return open_xls(content)


def _sheet_name(book: Book, chosen: str, name: str) -> str:
    known = {str(number): sheet for number, sheet in enumerate(book, 1)}
    known |= {sheet.strip().casefold(): sheet for sheet in book}
    if chosen.strip().casefold() not in known:
        raise CovaryError(f"{name} has no sheet '{chosen}'. {suggestion(chosen, book)}")
    return known[chosen.strip().casefold()]


def _only_sheet(book: Book, name: str) -> Sheet:
    """The one visible sheet that holds a table. A single column of remarks beside it is not one."""
    sheets = [read() for read in book.values()]
    filled = [sheet for sheet in sheets if sheet.height > 1 and sheet.width and sheet.is_visible]
    tables = [sheet for sheet in filled if sheet.width > 1] or filled or sheets[:1]
    if len(tables) > 1:
        names = listed(f"'{sheet.name}'" for sheet in tables)
        raise CovaryError(
            f'{name} has data in the sheets {names}. Choose one, as in --sheet "{tables[0].name}".'
        )
    return tables[0]
