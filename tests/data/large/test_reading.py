"""Partitions are read as the whole file is, or else refused."""

import datetime
import errno
import tempfile
from decimal import Decimal

import numpy as np
import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import covary
from covary.api import opening
from covary.data import load
from covary.data.large import columnwise, files, parquet, partition, text
from covary.data.large.dataset import stream
from covary.errors import CovaryError
from covary.execute.local_store import LocalStore
from covary.execute.progress import listening
from data.large.cohorts import cohort

N = 600


@pytest.fixture(autouse=True)
def tiny_pieces(monkeypatch, small_pieces):
    monkeypatch.setattr(parquet, "PIECE_ROWS", 150)
    monkeypatch.setattr(text, "PIECE_BYTES", 2_500)
    monkeypatch.setattr(text, "HEAD_BYTES", 4_000)


def streamed(path, **options):
    file = files.large_file(path, options, any_size=True)
    dataset = stream(file, options, LocalStore(), list(file.head))
    assert len(dataset.row_numbers.rows.counts) > 1
    return dataset


def described(read, *arguments, **options):
    """All that an analysis can learn from a dataset, or the refusal."""
    try:
        dataset = read(*arguments, **options)
    except CovaryError as refusal:
        return str(refusal)
    facts = {"rows": dataset.row_numbers[:].tolist(), "notes": dataset.notes, "excluded": dataset.n_excluded}
    for name in dataset.names:
        found = dataset.inspect(name)
        column = found.column
        facts[name] = found.problem or [
            *(column.kind, column.levels, column.level_numbers, column.level_scores),
            *(column.label, column.unit, column.notes, column.chosen_reference),
            np.nan_to_num(column.values[:], nan=-12345).tolist(),
        ]
    return facts


def written(tmp_path, cells, separator=",", top="", end="", encoding="utf-8", newline="\n"):
    lines = [separator.join([str(row * 7 % 1000), cell, "a"]) for row, cell in enumerate(cells)]
    content = top + "\n".join([separator.join(["n", "value", "arm"]), *lines]) + "\n" + end
    (tmp_path / "data.csv").write_bytes(content.replace("\n", newline).encode(encoding))
    return tmp_path / "data.csv"


def late(usual, *others):
    """The last partition differs from the earlier ones."""
    return [usual[row % len(usual)] for row in range(N)] + list(others) + [usual[0]]


COLUMNS = {
    "late level": (late(["b", "c"], "a"), {}),
    "spellings": (late(["Male", "female", "male"], *["male"] * 9, "FEMALE ", "n/a"), {}),
    "commonest spelling": (late(["Yes", "no"], *["yes"] * 310), {}),
    "markers": (late(["1.5", "2.25", ""], "unknown", "NA"), {}),
    "below detection": (late(["1.5", "2.25"], "<0.5", "<0.5"), {}),
    "late words": (late(["1", "2"], *["high"] * 900), {}),
    "empty at first": (late([""], "3.5", "4.5"), {}),
    "suspect code": (late(["51", "62", "73"], "999", "999"), {}),
    "declared code": (late(["51", "62", "73"], "999"), {"missing": "value=999"}),
    "code that later rows make ordinary": (["999", *late(["51", "62"], "700", "1200")], {}),
    "infinite": (late(["1.5", "2.5"], "inf"), {}),
    "later decimals": (late(["1.5", "2.5"], "0.12345678", "0.25"), {}),
    "later sizes": (late(["1", "2", ""], "-128", "127", "40000", "3000000000"), {"real": "value=-128"}),
    "padded": (late(["120", "345"], "007"), {}),
    "padded beside fractions": (["007", *late(["120", "345"], "1.5")], {}),
    "thousands": (late(["980", "12"], '"1,234"', '"12,345,678"'), {}),
    "two ways": (late(["980", "120"], "1.234"), {}),
    "units": (late(["120", "130"], "125 mmHg"), {"unit": "value=mmHg"}),
    "day first at last": (late(["01/02/2020", "03/04/2020"], "25/12/2020"), {}),
    "unclear dates": (late(["01/02/2020", "03/04/2020"]), {}),
    "ordered": (late(["mild", "severe"], "none"), {"order": "value=none,mild,severe"}),
    "order leaves out": (late(["mild", "severe"], "none"), {"order": "value=mild,severe"}),
    "numbers as levels": (late(["2", "10"], "1", ""), {"categorical": ["value"], "reference": "value=1"}),
    "where": (late(["b", "c"], "a", ""), {"where": "value != c and (n < 900 or value = arm)"}),
    "line ends in quotes": (late(['"one\ntwo"', '"say ""x"",\n\nthen"'], "plain"), {}),
}


@pytest.mark.parametrize("case", COLUMNS)
def test_a_column_is_typed_as_in_the_whole_file(case, tmp_path):
    cells, options = COLUMNS[case]
    path = written(tmp_path, cells)
    assert described(streamed, path, **options) == described(load, path, **options)


@pytest.mark.parametrize("case", COLUMNS)
def test_text_in_parquet_is_typed_as_in_the_whole_file(case, tmp_path, monkeypatch):
    monkeypatch.setattr(partition, "_FIRST_ROWS", 2)
    cells, options = COLUMNS[case]
    pl.read_csv(written(tmp_path, cells), infer_schema=False).write_parquet(path := tmp_path / "data.parquet")
    assert described(streamed, path, **options) == described(load, path, **options)


def test_few_of_many_declared_categories_keep_their_names(tmp_path):
    levels = [f"ward {place}" for place in range(300)]
    wards = pl.Series(late(["ward 299", "ward 2", None], "ward 150"), dtype=pl.Enum(levels))
    pl.DataFrame({"ward": wards}).write_parquet(path := tmp_path / "data.parquet")
    assert described(streamed, path) == described(load, path)


LAYOUTS = {
    "title": {"top": "Registry export\n\n"},
    "windows": {"newline": "\r\n", "encoding": "utf-8-sig"},
    "joined files": {"end": "\n\nn,value,arm\n5,1.5,b\n"},
    "footnote": {"end": "\n(601 rows)\n"},
    "short row": {"end": "5,1.5\n6,2.5,a\n"},
    "long row": {"end": "5,1,5,a\n6,2.5,a\n"},
    "open quote": {"end": '5,"1.5,a\n6,2.5,a\n'},
    "no last line end": {"end": "5,1.5,a"},
    "tabs": {"separator": "\t"},
}


@pytest.mark.parametrize("case", LAYOUTS)
def test_a_layout_is_read_as_in_the_whole_file(case, tmp_path):
    path = written(tmp_path, late(["1.5", "2.25"]), **LAYOUTS[case])
    assert described(streamed, path) == described(load, path)


@pytest.mark.parametrize("last", ["3,5", "3.5", "1.234", "1.234,5"])
def test_one_decimal_rule_holds_for_a_column(last, tmp_path):
    path = written(tmp_path, late(["1,5", "2,25"], *["7"] * 300, *[last] * 300), ";")
    assert described(streamed, path) == described(load, path)


CELLS = [
    "",
    "NA",
    "1",
    "2",
    "007",
    "1.5",
    "2,5",
    "1.234",
    "999",
    "-9",
    "<5",
    "yes",
    "Yes",
    "no",
    "2020-01-31",
]


@settings(max_examples=10, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.lists(st.sampled_from(CELLS), min_size=1, max_size=3), min_size=3, max_size=3))
def test_any_mix_of_partitions_reads_as_the_whole(tmp_path, runs):
    path = written(tmp_path, [run[row % len(run)] for run in runs for row in range(400)], ";")
    assert described(streamed, path, separator=";") == described(load, path, separator=";")


def test_times_too_many_to_list_are_read_if_the_year_comes_first(tmp_path, lower_limits):
    times = [f"2020-03-{1 + k % 28:02} {k % 24:02}:{k % 60:02}:00" for k in range(300)]
    path = written(tmp_path, [*[""] * 400, *times, "unknown", *["2021-01-01"] * 300])
    lower_limits(most_texts=50)
    for options in ({}, {"where": "value >= 2020-03-15"}):
        assert described(streamed, path, **options) == described(load, path, **options)


def test_a_file_of_one_partition_may_have_totals(tmp_path):
    path = written(tmp_path, ["1.5", "2.5"] * 10, end="1330,40.0,Total\n(20 rows)\n")
    file = files.large_file(path, {}, any_size=True)
    assert described(stream, file, {}, LocalStore(), list(file.head)) == described(load, path)


def test_parquet_types(tmp_path):
    row = np.arange(N)
    pl.DataFrame(
        {
            "flag": pl.Series([None if k == 3 else k > 500 for k in range(N)]),
            "stage": pl.Series(np.where(row > 500, "I", "III")).cast(pl.Enum(["III", "II", "I"])),
            "group": pl.Series(np.where(row > 500, "a", "B")).cast(pl.Categorical),
            "day": [datetime.date(2020, 1, 1 + k % 28) for k in range(N)],
            "stay": [datetime.timedelta(hours=k) for k in range(N)],
            "price": [Decimal(k) / 8 for k in range(N)],
            "long": row % 3 + (row > 500) * 2**60,
            "single": (row / 4).astype(np.float32),
            "nested": [[k] for k in range(N)],
            "^odd$": row % 2,
        }
    ).write_parquet(tmp_path / "types.parquet")
    for options in ({}, {"numeric": ["flag"], "reference": "group=B"}):
        path = tmp_path / "types.parquet"
        assert described(streamed, path, **options) == described(load, path, **options)


@pytest.mark.parametrize(
    ("cells", "layout", "message"),
    [
        (late(["1.5"]), {"end": "290000,901.5,Total\n"}, "Row 603, the last of data.csv, may hold totals"),
        (late(["cafe"], "café"), {"encoding": "cp1252"}, "Name its encoding with --encoding"),
        (late(["1.5"]), {"encoding": "utf-16"}, "Export it again as CSV UTF-8"),
        ([f'"{k},000.5"' for k in range(1, N)], {}, "'value' has over 50 different numbers"),
        (
            [*(f"{k}.5" for k in range(N)), "<5", "1"],
            {},
            "'value' holds '<5' in row 602, which is not a number",
        ),
    ],
)
def test_what_partitions_cannot_settle_is_read_whole_or_refused(
    cells, layout, message, tmp_path, lower_limits, monkeypatch
):
    path = written(tmp_path, cells, **layout)
    expected = described(load, path)
    lower_limits(most_texts=50)

    def opened():
        return opening.opened(path, {}, None, lambda outline: opening.NeededColumns(outline.names, None))

    assert described(opened) == expected
    for module in (opening, files):
        monkeypatch.setattr(module, "free_memory", lambda: 1_000)
    monkeypatch.setattr(files, "MUCH_MEMORY", 0)
    with pytest.raises(CovaryError, match=message):
        opened()


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_other_analyses_load_only_their_columns(ending, tmp_path, lower_limits, monkeypatch):
    path = tmp_path / f"cohort.{ending}"
    getattr(cohort(N), f"write_{ending}")(path)
    expected = covary.regress(path, "surv(years, stroke) ~ age").to_dict()
    lower_limits()
    monkeypatch.setattr(files, "MUCH_MEMORY", 0)
    for module in (opening, files, columnwise):
        monkeypatch.setattr(module, "free_memory", lambda: N * 420 if ending == "parquet" else N * 480)
    monkeypatch.setattr(files, "TIMES_TEXT", 100)
    assert covary.regress(path, "surv(years, stroke) ~ age").to_dict() == expected
    with pytest.raises(CovaryError, match="Cox regression needs its columns in memory"):
        covary.regress(path, "surv(years, stroke) ~ .")
    with pytest.raises(CovaryError, match="This analysis needs its columns in memory"):
        covary.describe(path).to_dict()


def test_a_folder_of_unlike_files_is_refused(tmp_path, lower_limits):
    cohort(N).write_parquet(tmp_path / "a.parquet")
    cohort(N).cast({"age": pl.String}).write_parquet(tmp_path / "b.parquet")
    lower_limits()
    with pytest.raises(CovaryError, match=r"b\.parquet and a\.parquet differ"):
        covary.regress(tmp_path, "sbp ~ age")


def test_a_full_disk_is_refused(tmp_path, lower_limits, monkeypatch):
    class Full:
        def write(self, _):
            raise OSError(errno.ENOSPC, "No space left on device")

        seek = close = lambda *_: 0

    cohort(N).write_parquet(tmp_path / "a.parquet")
    lower_limits()
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **_: Full())
    with pytest.raises(CovaryError, match=r"No space left on device.*set TMPDIR"):
        covary.regress(tmp_path, "sbp ~ age")


def test_progress_is_shown_and_can_stop_the_work(tmp_path, lower_limits):
    cohort(N).write_parquet(tmp_path / "a.parquet")
    lower_limits()
    seen = []

    def listener(task, done, total):
        seen.append((task, done, total))
        if task.startswith("Pass 3") and done == 1:
            raise KeyboardInterrupt

    with listening(listener), pytest.raises(KeyboardInterrupt):
        covary.regress(tmp_path / "a.parquet", "sbp ~ age")
    assert ("Reading a.parquet", 4, 4) in seen
