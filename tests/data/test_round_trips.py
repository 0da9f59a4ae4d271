"""One table, saved in random forms, reads back the same."""

import csv
import io
from datetime import date

import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from covary.data import load
from data.reading import contents

EPOCH = date(1970, 1, 1)
WORDS = ["None", "mild", "très sévère", "a, b", "x;y", 'said "no"', "Zürich"]
CELLS = {
    "age": st.integers(100, 170).map(float),
    "weight": st.integers(-40_000, 40_000).map(lambda n: (2 * n + 1) / 16),
    "dose": st.floats(1e-12, 1e-3).map(lambda x: float(f"{x:.14e}")),
    "grade": st.sampled_from(WORDS),
    "seen": st.dates(date(1930, 1, 1), date(2020, 1, 1)),
}


@st.composite
def tables(draw):
    n = draw(st.integers(6, 25))
    table = {"code": [f"P{row:03}" for row in range(n)]}
    for name in draw(st.permutations(list(CELLS)))[: draw(st.integers(2, 5))]:
        table[name] = draw(st.lists(CELLS[name], min_size=n, max_size=n))
        for row in draw(st.sets(st.integers(0, n - 1), max_size=2)):
            table[name][row] = None
    return {name: table[name] for name in draw(st.permutations(list(table)))}


def expected(table):
    return {
        name: [float((v - EPOCH).days) if isinstance(v, date) else v for v in cells]
        for name, cells in table.items()
    }


@st.composite
def layouts(draw, table):
    """The rows of a sheet, and the row numbers that the data has among them."""
    titles = [["Simulated study"], ["Exported by", "Data office"], []]
    rows = [*titles[draw(st.integers(0, 3)) :], list(table)]
    if "weight" in table and draw(st.booleans()):
        rows.append([{"weight": "kg", "age": "(years)"}.get(name, "") for name in table])
    numbers, gap = [], draw(st.integers(1, 40))
    for place, cells in enumerate(zip(*table.values(), strict=True)):
        rows += [[]] * (place == gap) + [list(cells)]
        numbers.append(len(rows))
    if "age" in table and draw(st.booleans()):
        totals = {"code": "Total", "age": sum(filter(None, table["age"]))}
        rows.append([totals.get(name, "") for name in table])
    return rows + [[], ["* Simulated values"]] * draw(st.booleans()), numbers


@settings(max_examples=150)
@given(st.data())
def test_text_in_any_dialect(tmp_path_factory, data):
    table = data.draw(tables())
    rows, numbers = data.draw(layouts(table))
    separator = data.draw(st.sampled_from(",;\t|"))
    comma, thousands, padded = (data.draw(st.booleans()) for _ in range(3))
    marker = data.draw(st.sampled_from(["", "NA", "N/A", ".", "#NULL!"]))
    dates = data.draw(st.sampled_from(["%Y-%m-%d", "%d.%m.%Y", "%d %b %Y", "%Y/%m/%d"]))

    def written(cell):
        if isinstance(cell, float):
            text = f"{cell:,}" if thousands else repr(cell)
            return text.translate(str.maketrans(",.", ".,")) if comma else text
        return cell.strftime(dates) if isinstance(cell, date) else marker if cell is None else cell

    text = io.StringIO()
    csv.writer(
        text,
        delimiter=separator,
        lineterminator=data.draw(st.sampled_from(["\n", "\r\n", "\r"])),
        quoting=data.draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
    ).writerows([*map(written, row), *[""] * padded * (len(table) - len(row))] for row in rows)
    path = tmp_path_factory.getbasetemp() / "dialect.csv"
    path.write_bytes(text.getvalue().encode(data.draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))))
    dataset = load(path)
    assert contents(dataset) == expected(table)
    assert dataset.row_numbers.tolist() == numbers


@given(st.data())
def test_a_sheet_in_any_layout(tmp_path_factory, data):
    table = data.draw(tables())
    rows, numbers = data.draw(layouts(table))
    top, left = data.draw(st.integers(0, 3)), data.draw(st.integers(0, 3))
    path = tmp_path_factory.getbasetemp() / "layout.xlsx"
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yy"}) as book:
        sheet = book.add_worksheet()
        for place, row in enumerate(rows):
            sheet.write_row(top + place, left, row)
    dataset = load(path)
    assert contents(dataset) == expected(table)
    assert dataset.row_numbers.tolist() == [top + number for number in numbers]


@given(tables(), st.sampled_from(["sav", "zsav", "dta", "xpt", "parquet"]))
def test_typed_files(tmp_path_factory, table, ending):
    path = tmp_path_factory.getbasetemp() / f"typed.{ending}"
    frame = pl.DataFrame(table)
    {
        "sav": pyreadstat.write_sav,
        "zsav": lambda *args: pyreadstat.write_sav(*args, compress=True),
        "dta": pyreadstat.write_dta,
        "xpt": pyreadstat.write_xport,
        "parquet": pl.DataFrame.write_parquet,
    }[ending](frame, path)
    assert contents(load(path)) == expected(table)


@given(tables(), st.sampled_from([pl.DataFrame, pl.LazyFrame, pd.DataFrame, pa.table]))
def test_tables_in_memory(table, make):
    assert contents(load(make(table))) == expected(table)


@given(st.lists(st.floats(allow_nan=False, min_value=-1e15, max_value=1e15), min_size=1, max_size=4))
def test_text_parses_to_the_nearest_double(numbers):
    frame = pl.DataFrame({"point": [f"{x:.25e}" for x in numbers]})
    frame = frame.with_columns(comma=pl.col("point").str.replace(".", ",", literal=True))
    assert contents(load(frame)) == {"point": numbers, "comma": numbers}
