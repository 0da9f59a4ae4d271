"""A streamed analysis gives what the same analysis gives in memory."""

import numpy as np
import polars as pl
import pytest

import covary
from covary.document.blocks import Figure
from covary.errors import CovaryError
from covary.execute.progress import listening
from covary.numeric import rows
from data.large.cohorts import assert_alike, assert_same_regression, cohort

TERMS = "age + bmi + smoking + treated"
CASES = {
    "linear": (f"sbp ~ {TERMS}", {}),
    "unequal variance": (f"cost ~ {TERMS}", {}),
    "logistic": (f"stroke ~ {TERMS}", {"exposure": "treated", "subgroup": "smoking", "means": "smoking"}),
    "poisson": (f"visits ~ {TERMS} + offset(log(years))", {}),
    "negbin": (f"falls ~ {TERMS}", {"model": "count"}),
    "ordinal": (f"grade ~ {TERMS}", {"model": "ordinal"}),
    "multinomial": (f"ward ~ {TERMS}", {}),
    "quasi-binomial": ("proportion(decayed, teeth) ~ age + smoking", {}),
    "splines": ("log(sbp) ~ spline(age, 4) + scale(bmi) * smoking + factor(times)", {"weights": "teeth"}),
    "wide factor": ("stroke ~ site + center(age)", {"weights": "times", "where": "age > 50 and ward != c"}),
    "one predictor": ("sbp ~ age", {"se": "hc3"}),
    "collinear": ("sbp ~ age + pow(age, 2) + pow(age, 3) + per(age, 10)", {}),
    "selection": (f"stroke ~ {TERMS} + years", {"select": "backward"}),
}
CHOSEN = {
    "linear": "model",
    "unequal variance": "hc3",
    **{name: name for name in ("poisson", "negbin")},
    "quasi-binomial": "williams",
}


@pytest.fixture(scope="module")
def table():
    return cohort()


@pytest.fixture
def path(table, tmp_path):
    table.write_parquet(tmp_path / "cohort.parquet")
    return tmp_path / "cohort.parquet"


def draw(result):
    figures = [block for block in result.document.blocks if isinstance(block, Figure)]
    assert figures and all(figure.charts() for figure in figures)


@pytest.mark.parametrize("case", CASES)
def test_a_regression_is_the_same(case, table, path, lower_limits):
    formula, options = CASES[case]
    lower_limits()
    streamed = covary.regress(path, formula, predict=table.head(3), **options)
    assert_same_regression(streamed, covary.regress(table, formula, predict=table.head(3), **options))
    assert CHOSEN.get(case) in (None, streamed.fit["se"], streamed.model)
    draw(streamed)
    assert "A seeded sample of" in " ".join(repr(streamed).split())


@pytest.mark.parametrize("form", ["csv", "folder"])
def test_other_forms_of_file(form, table, tmp_path, lower_limits):
    path = tmp_path / "cohort.csv" if form == "csv" else tmp_path
    if form == "csv":
        table.write_csv(path)
    else:
        for place, (start, length) in enumerate([(0, 1_000), (1_000, 0), (1_000, 1), (1_001, None)]):
            table.slice(start, length).write_parquet(path / f"part{place}.parquet")
    in_memory = covary.regress(path, f"stroke ~ {TERMS}")
    lower_limits()
    streamed = covary.regress(path, f"stroke ~ {TERMS}")
    assert_same_regression(streamed, in_memory)
    found, expected = (
        [row.number for finding in result.analysis.findings for row in getattr(finding, "rows", ())]
        for result in (streamed, in_memory)
    )
    assert found == expected and expected


def test_firth_takes_over_under_separation(table, tmp_path, lower_limits):
    table = table.head(900).with_columns(rare=(pl.col("stroke") == "yes") & (pl.col("age") > 75))
    table.write_parquet(tmp_path / "rare.parquet")
    lower_limits()
    streamed = covary.regress(tmp_path / "rare.parquet", "stroke ~ rare")
    assert streamed.model == "firth"
    assert_alike(
        streamed.to_dict()["coefficients"],
        covary.regress(table, "stroke ~ rare").to_dict()["coefficients"],
        1e-6,
    )


@pytest.mark.parametrize(
    ("names", "patient"),
    [(str, np.arange(3_000) % 1_500), (int, np.arange(3_000) // 2), (int, np.arange(3_000) % 9)],
    ids=["far apart", "side by side", "few groups"],
)
def test_repeated_ids_are_found(names, patient, tmp_path, lower_limits, monkeypatch):
    monkeypatch.setattr(rows, "SAMPLED_ROWS", 500)
    rng = np.random.default_rng(1)
    x = rng.normal(size=3_000)
    y = x + rng.normal(size=1_500)[patient] + rng.normal(size=3_000)
    ids = [f"P{k}" for k in patient] if names is str else patient
    pl.DataFrame({"patient_id": ids, "x": x, "y": y}).write_parquet(tmp_path / "eyes.parquet")
    lower_limits(most_texts=100)
    check = (
        covary.regress(tmp_path / "eyes.parquet", "y ~ x")
        .checks.filter(name="independence")
        .row(0, named=True)
    )
    assert check["status"] == "fail" and "In a sample" in check["message"]
    assert "repeated-rows" in covary.correlate(tmp_path / "eyes.parquet").remarks["kind"]


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("sbp ~ log(visits)", {}),
        ("sbp ~ age", {"weights": "years"}),
        ("sbp ~ age", {"model": "poisson"}),
        ("sbp ~ age + treated", {"where": "treated = 1"}),
        ("sbp ~ age", {"where": "age > 200"}),
        ("sbp ~ age", {"where": "smoking = cigar"}),
        ("sbp ~ smoking * factor(visits)", {}),
        ("sbp ~ spline(treated, 4)", {}),
        ("ward ~ factor(visits)", {}),
        ("visits ~ age + offset(sbp)", {}),
        ("proportion(teeth, decayed) ~ age", {}),
        ("sbp ~ weight", {}),
    ],
)
def test_refusals_are_the_same(formula, options, table, path, lower_limits):
    with pytest.raises(CovaryError) as expected:
        covary.regress(table, formula, **options)
    lower_limits()
    with pytest.raises(CovaryError) as found:
        covary.regress(path, formula, **options)
    assert str(found.value) == str(expected.value)


@pytest.mark.parametrize(
    ("columns", "method"),
    [(["age", "sbp"], "auto"), (["age", "bmi", "stroke", "sbp"], "auto"), ([], "pearson")],
)
def test_pearson_is_the_same(columns, method, table, tmp_path, lower_limits):
    typo = pl.when(pl.int_range(pl.len()) == 2_500).then(13_000).otherwise("sbp")
    table = table.select(
        "age",
        "bmi",
        "stroke",
        "sbp",
        "site",
        "falls",
        typo=typo,
        constant=pl.lit(1.5),
        empty=pl.lit(None, pl.Float64),
    )
    table.write_parquet(tmp_path / "cohort.parquet")
    lower_limits()
    streamed = covary.correlate(tmp_path / "cohort.parquet", columns, method=method)
    assert streamed._analysis.study.is_streamed
    assert_alike(streamed.to_dict(), covary.correlate(table, columns, method=method).to_dict(), 1e-8)
    draw(streamed)


def test_data_that_needs_ranks_gets_them_in_memory(table, path, lower_limits):
    lower_limits()
    found = covary.correlate(path, ["age", "falls"])
    assert found.method == "spearman"
    assert found.to_dict() == covary.correlate(table, ["age", "falls"]).to_dict()


def test_what_needs_every_row_is_refused_and_never_given_the_sample(path, lower_limits):
    lower_limits()
    smaller, larger = (covary.regress(path, formula) for formula in ("sbp ~ age", "sbp ~ age + years"))
    for use in (
        lambda: larger.rows,
        lambda: covary.compare(smaller, larger),
        lambda: np.sort(larger.analysis.fit.residuals),
    ):
        with pytest.raises(CovaryError, match="all the rows in memory"):
            use()


def test_a_report_takes_no_further_pass_for_each_number(tmp_path, lower_limits):
    rng = np.random.default_rng(1)
    numbers = {f"x{place}": rng.normal(50, 10, 4_000).round() for place in range(12)}
    pl.DataFrame({**numbers, "ill": rng.random(4_000) < 0.3}).write_parquet(path := tmp_path / "a.parquet")
    lower_limits()

    def n_passes(count):
        result, begun = covary.regress(path, f"ill ~ {' + '.join(list(numbers)[:count])}"), []
        # A look at the first rows touches one partition.
        with listening(lambda task, done, total: begun.append(task.startswith("Pass") and done == total > 1)):
            str(result)
        return sum(begun)

    assert 0 < n_passes(12) == n_passes(2)
