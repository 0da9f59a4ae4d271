import numpy as np
import polars as pl
import pytest

import covary
from studies import row, study


def noise(n, width, seed=0):
    rng = np.random.default_rng(seed)
    return pl.DataFrame({f"x{k}": rng.normal(size=n) for k in range(width)} | {"y": rng.normal(size=n)})


def test_equals_the_bootstrap_by_hand():
    data, rng, gaps = noise(60, 4), np.random.default_rng(7), []
    x, y = np.column_stack([np.ones(60), data.drop("y")]), data["y"].to_numpy()
    for _ in range(30):
        rows = rng.integers(60, size=60)
        fitted = x @ np.linalg.lstsq(x[rows], y[rows])[0]
        own, real = (1 - np.mean((y - fitted)[some] ** 2) / y[some].var() for some in (rows, slice(None)))
        gaps.append([own - real, 1 - np.polyfit(fitted, y, 1)[0]])
    validation = covary.regress(data, "y ~ .", validate=30, seed=7).validation
    assert validation["optimism"].to_list() == pytest.approx(np.mean(gaps, axis=0))


def test_selection_is_repeated_in_each_resample():
    data = noise(100, 15)
    selected = covary.regress(data, "y ~ .", select="backward", criterion="aic", validate=40)
    as_if_chosen_beforehand = covary.regress(data, selected.formula, validate=40)
    honest, naive = (
        row(r.validation, measure="r_squared")["optimism"] for r in (selected, as_if_chosen_beforehand)
    )
    assert honest > 1.5 * naive


def test_whole_clusters_are_resampled():
    """Copies of a row add no information, so they must not lessen the optimism."""
    single = noise(40, 5).with_row_index("patient")
    copies = pl.concat([single] * 4).with_columns(
        y=pl.col("y") + np.random.default_rng(1).normal(0, 0.05, 160)
    )
    alone = covary.regress(single, "y ~ . - patient", validate=40).validation
    clustered = covary.regress(copies, "y ~ .", cluster="patient", validate=40).validation
    assert clustered["optimism"].to_list() == pytest.approx(alone["optimism"].to_list(), rel=0.1)


@pytest.mark.parametrize(
    ("formula", "options", "measures"),
    [
        ("ill ~ age + site", {"weights": "copies"}, ["auc", "brier", "calibration_slope"]),
        ("surv(days, died) ~ age + dose", {}, ["concordance", "calibration_slope"]),
        ("grade ~ age + dose", {"model": "ordinal"}, ["brier", "calibration_slope"]),
        ("kind ~ age", {}, ["brier"]),
        ("visits ~ age + offset(log(trials))", {}, ["r_squared", "calibration_slope"]),
        ("reading ~ age + (1 | patient)", {}, ["r_squared", "calibration_slope"]),
    ],
)
def test_each_outcome_gets_its_measures(formula, options, measures):
    result = covary.regress(study(), formula, validate=20, **options)
    validation = result.validation
    assert validation["measure"].to_list() == measures
    assert validation["optimism"].abs().max() < 0.15
    for name, value in validation["measure", "apparent"].rows():
        assert value == pytest.approx((result.fit | {"calibration_slope": 1}).get(name, value), rel=1e-3)
    assert "20 bootstrap resamples" in " ".join(result.document.methods)


def test_resamples_side_by_side_are_those_taken_in_turn(monkeypatch):
    rng = np.random.default_rng(1)
    x = rng.normal(size=300)
    data = pl.DataFrame({"x": x, "z": rng.normal(size=300), "ill": rng.logistic(x) > 0})
    in_turn = covary.regress(data, "ill ~ x + z", validate=30).analysis.validation
    monkeypatch.setattr("covary.analyses.regression.validation.FEWEST_THREADED_ROWS", 0)
    side_by_side = covary.regress(data, "ill ~ x + z", validate=30).analysis.validation
    assert side_by_side.n_used == 30
    one, other = ([measure.optimism for measure in each.measures] for each in (side_by_side, in_turn))
    assert one == pytest.approx(other, rel=1e-9)
