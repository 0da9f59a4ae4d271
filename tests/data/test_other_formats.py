import gzip
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest
import xlsxwriter

from covary import CovaryError
from covary.data import Kind, Source, load
from covary.data.levels import event_level
from data.reading import contents, kinds, values

FILES = Path(__file__).with_name("files")
LAST_OF_JANUARY = 19_753  # of 2024, in days since 1970


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for place, row in enumerate(rows):
                sheet.write_row(place, 0, row)
    return path


def test_several_sheets_of_data_need_a_choice(tmp_path):
    path = workbook(tmp_path / "a.xlsx", Old=[["a", "b"], [1, 2]], New=[["a", "b"], [3, 4]])
    with pytest.raises(CovaryError, match=r"'Old' and 'New'.*--sheet"):
        load(path)
    assert contents(load(path, sheet="new")) == contents(load(path, sheet=2)) == {"a": [3], "b": [4]}
    with pytest.raises(CovaryError, match="Did you mean 'New'"):
        load(path, sheet="Neww")


def test_a_sheet_of_remarks_is_passed_over(tmp_path):
    path = workbook(tmp_path / "a.xlsx", About=[["Simulated"], ["data"]], Data=[["a", "b"], [3, 4]], Blank=[])
    assert load(path).notes == ("The data came from the sheet 'Data'.",)


def test_late_text_in_a_sheet_is_seen(tmp_path):
    rows = [["crp", "gravity", "code"], *[[7, 1.025, "007"]] * 1500, ["<5", 150, "008"]]
    dataset = load(workbook(tmp_path / "a.xlsx", Data=rows), decimal=",")
    assert "'<5' in row 1502" in dataset.inspect("crp").problem
    assert values(dataset.column("gravity"))[-2:] == [1.025, 150]
    assert dataset.column("code").levels == ("007", "008")


def test_a_point_in_a_text_cell_may_separate_thousands(tmp_path):
    path = workbook(tmp_path / "a.xlsx", Data=[["chol", "bili"], [261, "1,5"], ["1.128", "0,8"]])
    with pytest.raises(CovaryError, match="decimal or thousands"):
        load(path).column("chol")
    assert values(load(path, decimal=",").column("chol")) == [261, 1128]


def test_a_stray_cell_far_away_is_refused(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "x")
        sheet.write("XFD1048576", 1)
    with pytest.raises(CovaryError, match="stray cells"):
        load(tmp_path / "a.xlsx")


@pytest.fixture
def spss(tmp_path):
    frame = pl.DataFrame(
        {
            "ill": [1.0, 2, 2, 1, 2, 9],
            "age": [30.0, 999, -8, 40, 50, 60],
            "pain": [0.0, 3, 5, 10, 7, 3],
            "drinks": [0.0, 3, 5, 8, 7, 3],
            "stage": [3.0, 1, 2, 1, 2, 3],
            "sex": ["m", "f", "x", "f", "m", "m"],
        }
    )
    pyreadstat.write_sav(
        frame,
        tmp_path / "a.sav",
        column_labels={"age": "Age (years)"},
        missing_ranges={"age": [999, {"lo": -9, "hi": -1}], "ill": [9], "sex": ["x"]},
        variable_measure={"stage": "ordinal"},
        variable_value_labels={
            "ill": {0: "Unused", 1: "Yes", 2: "No", 9: "Refused"},
            "pain": {0: "None", 10: "Worst"},
            "drinks": {8: "Don't know"},
            "stage": {1: "Local", 2: "Regional", 3: "Distant"},
            "sex": {"m": "Male", "f": "Female"},
        },
    )
    return tmp_path / "a.sav"


def test_labels_and_declared_codes(spss):
    dataset = load(spss)
    ill, age, pain, stage, sex = dataset.columns(["ill", "age", "pain", "stage", "sex"])
    assert values(ill) == ["Yes", "No", "No", "Yes", "No", None]
    assert ill.levels[event_level(ill, None)] == "Yes"
    assert (age.title, values(age)) == ("Age (years)", [30, None, None, 40, 50, 60])
    assert (pain.kind, stage.kind) == (Kind.NUMERIC, Kind.ORDINAL)
    assert stage.levels == ("Local", "Regional", "Distant")
    assert values(sex) == ["Male", "Female", None, "Female", "Male", "Male"]
    assert "8 in row 4, which is labelled 'Don't know'" in dataset.inspect("drinks").problem


def test_options_take_a_label_or_its_code(spss):
    dataset = load(spss, missing={"drinks": 8, "ill": "yes"}, numeric="stage", categorical="pain")
    assert values(dataset.column("drinks"))[3] is None
    assert dataset.column("ill").levels == ("No",)
    assert values(dataset.column("stage")) == [3, 1, 2, 1, 2, 3]
    assert dataset.column("pain").levels == ("None", "3", "5", "7", "Worst")
    assert load(spss, reference="stage=2").column("stage").chosen_reference == "Regional"
    assert values(load(spss, missing="drinks=Don't know").column("drinks"))[3] is None


def test_stata_letters_are_missing_and_single_precision_is_as_typed(tmp_path):
    tagged = pd.DataFrame({"x": pd.Series([1.0, "a", 3.0], dtype=object)})
    pyreadstat.write_dta(tagged, tmp_path / "a.dta", missing_user_values={"x": ["a"]})
    assert contents(load(tmp_path / "a.dta")) == {"x": [1, None, 3]}
    pd.DataFrame({"x": np.float32([0.7, 0.1])}).to_stata(tmp_path / "b.dta", write_index=False)
    assert contents(load(tmp_path / "b.dta")) == {"x": [0.7, 0.1]}


@pytest.mark.parametrize("ending", ["xlsx", "parquet", "sav", "zsav", "dta", "xpt"])
@pytest.mark.parametrize("share", [0.02, 0.5, 0.95])
def test_a_truncated_file_is_refused(tmp_path, ending, share):
    frame = pl.DataFrame(np.random.default_rng(0).normal(size=(600, 7)), list("abcdefg"))
    path = tmp_path / f"a.{ending}"
    writers = {"xlsx": pl.DataFrame.write_excel, "parquet": pl.DataFrame.write_parquet}
    writers |= {"sav": pyreadstat.write_sav, "dta": pyreadstat.write_dta, "xpt": pyreadstat.write_xport}
    writers["zsav"] = lambda *args: pyreadstat.write_sav(*args, compress=True)
    writers[ending](frame, path)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    with pytest.raises(CovaryError, match="cut short"):
        load(path)


@pytest.mark.parametrize("ending", ["xls", "ods"])
def test_other_workbooks(ending):
    dataset = load(FILES / f"simulated.{ending}", decimal=",")
    assert dataset.row_numbers.tolist() == [3, 4, 5, 6, 7, 8]
    assert dataset.column("code").levels[0] == "000"
    assert values(dataset.column("gravity"))[:2] == [150, 1.025]
    assert values(dataset.column("dose"))[0] == 1.25e-11
    assert values(dataset.column("seen"))[0] == LAST_OF_JANUARY - 11
    assert "'09:00:00' in row 3" in dataset.inspect("start").problem


@pytest.mark.parametrize("ending", ["xls", "ods"])
def test_a_damaged_workbook_is_read_or_refused_and_nothing_is_printed(ending, capfd):
    whole, random = np.fromfile(FILES / f"simulated.{ending}", np.uint8), np.random.default_rng(0)
    n_refused = 0
    for _ in range(100):
        content = whole[: random.choice([len(whole), random.integers(8, len(whole))])].copy()
        content[random.integers(8, len(content) + 1, 5) - 1] = random.integers(256, size=5)
        try:
            load(Source(f"a.{ending}", content=content.tobytes()))
        except CovaryError:
            n_refused += 1
    assert n_refused > 40
    assert capfd.readouterr() == ("", "")


def test_dates_and_times_in_a_workbook_that_counts_from_1904(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx", {"date_1904": True}) as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["seen", "start"])
        sheet.write_column("A2", [43_860] * 6, book.add_format({"num_format": "mmm-yy"}))
        sheet.write_column("B2", [n / 8 for n in range(1, 7)], book.add_format({"num_format": "hh:mm"}))
    dataset = load(tmp_path / "a.xlsx")
    assert values(dataset.column("seen"))[0] == LAST_OF_JANUARY
    assert "Convert times" in dataset.inspect("start").problem


@pytest.mark.parametrize(
    ("ending", "display", "stored"),
    [
        ("dta", "%td", 23_406),
        ("dta", "%tdDD/NN/CCYY", 23_406),
        ("dta", "%tcnn/dd/CCYY_hh:MM", 23_406 * 86_400_000),
        ("sav", "EDATE10", 161_181 * 86_400),
        ("sav", "MOYR8", 161_181 * 86_400),
        ("sas7bdat", "WORDDATE18.", 23_406),
        ("sas7bdat", "E8601DN.", 23_406 * 86_400),
        ("xpt", "DDMMYYS10.", 23_406),
    ],
)
def test_a_display_format_makes_a_number_a_date(tmp_path, ending, display, stored):
    write = getattr(pyreadstat, "write_" + ending.replace("xpt", "xport"))
    write(
        pl.DataFrame({"x": [float(stored), None]}), tmp_path / f"a.{ending}", variable_format={"x": display}
    )
    column = load(tmp_path / f"a.{ending}").column("x")
    assert (column.kind, values(column)) == (Kind.DATE, [LAST_OF_JANUARY, None])


def test_times_are_hours_and_a_date_may_be_declared_missing(tmp_path):
    pyreadstat.write_sav(
        pl.DataFrame({"stay": [1800.0, 93_600], "seen": [161_181 * 86_400.0, 86_400]}),
        tmp_path / "a.sav",
        variable_format={"stay": "TIME8", "seen": "DATE11"},
        missing_ranges={"seen": [86_400]},
    )
    dataset = load(tmp_path / "a.sav")
    assert contents(dataset) == {"stay": [0.5, 26], "seen": [LAST_OF_JANUARY, None]}
    assert dataset.column("stay").unit == "hours"


def test_a_sas_catalogue_gives_labels_in_the_order_of_their_codes(tmp_path):
    frame = pl.DataFrame(
        {"stage": [3.0, 1, 2, 1], "pain": [0.0, 3, 5, 10], "sex": ["m", "f", "x", "f"], "kg": [7.0, 8, 9, 6]}
    )
    formats = {"stage": "STAGEF8.", "pain": "painf.", "sex": "$SEXF.", "kg": "BEST12."}
    pyreadstat.write_sas7bdat(frame, tmp_path / "a.sas7bdat", variable_format=formats)
    assert "value labels of stage and pain." in load(tmp_path / "a.sas7bdat").notes[0]
    (tmp_path / "formats.sas7bcat").write_bytes(gzip.decompress((FILES / "formats.sas7bcat.gz").read_bytes()))
    dataset = load(tmp_path / "a.sas7bdat")
    assert dataset.column("stage").levels == ("Local", "Regional", "Distant")
    assert values(dataset.column("pain")) == [0, 3, 5, 10]
    assert values(dataset.column("sex")) == ["Male", "Female", "x", "Female"]
    assert dataset.notes == ()
    (tmp_path / "a.sas7bcat").write_bytes(b"damaged")
    with pytest.raises(CovaryError, match=r"labels in .*a\.sas7bcat cannot be read"):
        load(tmp_path / "a.sas7bdat")


def test_a_folder_of_parquet_files(tmp_path):
    for part in (1, 2):
        pl.DataFrame({"x": [part]}).write_parquet(tmp_path / f"part[{part}].parquet")
    assert contents(load(tmp_path)) == {"x": [1, 2]}


@pytest.mark.parametrize(
    "convert", [lambda frame: frame, pa.table, lambda frame: Source("a.parquet", content=frame.to_parquet())]
)
def test_categories_keep_their_order(convert):
    order = ["low", "unused", "high"]
    cells = ["high", None, "low"]
    frame = pd.DataFrame({"a": pd.Categorical(cells, order, ordered=True), "b": pd.Categorical(cells, order)})
    dataset = load(convert(frame))
    assert kinds(dataset) == [Kind.ORDINAL, Kind.CATEGORICAL]
    assert dataset.column("a").levels == dataset.column("b").levels == ("low", "high")
    assert values(dataset.column("a")) == cells
    assert dataset.column("a").scores()[[0, 2]].tolist() == [3, 1]


def test_parquet_declares_no_order_for_polars_categories_or_for_parts_that_differ(tmp_path):
    pl.DataFrame({"a": pl.Series(["y", "x"], dtype=pl.Categorical)}).write_parquet(tmp_path / "a.parquet")
    assert load(tmp_path / "a.parquet").column("a").levels == ("x", "y")
    for name, levels in {"a": ["z", "y"], "b": ["z", "x"]}.items():
        part = pd.DataFrame({"a": pd.Categorical(levels, levels, ordered=True)})
        part.to_parquet(tmp_path / f"{name}.parquet")
    column = load(tmp_path).column("a")
    assert (column.kind, values(column)) == (Kind.CATEGORICAL, ["z", "y", "z", "x"])


def test_polars_types():
    frame = pl.DataFrame(
        {
            "enum": pl.Series(["b", "a"], dtype=pl.Enum(["b", "a"])),
            "plain": pl.Series(["b", "a"], dtype=pl.Categorical),
            "flag": [True, None],
            "long": [2**60, 2**60 + 1],
            "list": [[1], [2]],
        }
    )
    dataset = pickle.loads(pickle.dumps(load(frame)))
    assert [column.levels for column in dataset.columns(["enum", "plain", "flag", "long"])] == [
        ("b", "a"),
        ("a", "b"),
        ("true",),
        (str(2**60), str(2**60 + 1)),
    ]
    assert "List" in dataset.inspect("list").problem


def test_a_named_pandas_index_is_a_column():
    frame = pd.DataFrame({"n": pd.array([1, None], "Int64")}, pd.Index(["a", "b"], name="ward"))
    assert contents(load(frame)) == {"ward": ["a", "b"], "n": [1, None]}


def test_files_are_read_without_pandas_or_pyarrow(tmp_path, spss):
    sheet = workbook(tmp_path / "a.xlsx", Data=[["age", "b"], [1, 2]])
    script = (
        "import sys; sys.modules.update(pandas=None, pyarrow=None); from covary.data import load\n"
        "for path in sys.argv[1:]: print(load(path).column('age').values[0])"
    )
    done = subprocess.run([sys.executable, "-c", script, sheet, spss], capture_output=True, text=True)
    assert done.stdout.split() == ["1.0", "30.0"], done.stderr
