import numpy as np
import polars as pl
import pytest

import covary
from covary.analyses.regression.collapsing import Tables
from covary.numeric.discrimination import RiskTable

N = 3_000


def cohort():
    rng = np.random.default_rng(1)
    age, dose = rng.integers(20, 90, N), rng.normal(-1, 1, N).round(1)
    latent = rng.logistic(age / 30 + dose)
    return pl.DataFrame(
        {
            "age": age,
            "dose": dose,
            "late": np.where(np.arange(N) == N - 1, 0.123, rng.integers(9, size=N)),
            "ward": rng.choice(list("abc"), N),
            "count": rng.integers(1, 4, N),
            "ill": latent > 1,
            "visits": rng.poisson(np.exp(dose / 3 + 1)),
            "falls": rng.negative_binomial(2, 1 / (1 + np.exp(dose / 3))),
            "grade": np.searchsorted([0, 1, 2], latent),
        }
    )


@pytest.mark.parametrize(
    ("outcome", "options"),
    [
        ("ill", {}),
        ("ill", {"weights": "count"}),
        ("ill", {"model": "risk-ratio"}),
        ("ill", {"model": "firth"}),
        *(
            (outcome, {"model": model})
            for outcome in ("visits", "falls")
            for model in ("count", "poisson", "negbin")
        ),
        ("falls", {"model": "count", "weights": "count"}),
        ("falls", {"model": "count", "se": "model"}),
        ("grade", {"model": "ordinal"}),
        ("grade", {"model": "multinomial"}),
    ],
)
def test_crude_estimates_are_those_of_each_predictor_alone(outcome, options):
    data, names = cohort(), ["age", "dose", "late", "ward"]
    crude = covary.regress(data, f"{outcome} ~ {' + '.join(names)}", **options).analysis.crude
    for name in names:
        alone = covary.regress(data, f"{outcome} ~ {name}", **options).analysis
        for key in (key for key in alone.estimates if key.column.parts):
            assert crude[key] == pytest.approx(alone.estimates[key], rel=1e-5, abs=1e-12)


def test_one_value_between_the_steps_keeps_the_rows_apart():
    design = covary.regress(cohort(), "ill ~ age + late").analysis.design
    assert [Tables(design).collapsed(design, one).n_rows for one in design.formula.variables] == [140, N]


def test_a_risk_table_is_the_same_with_weights_of_one():
    rng = np.random.default_rng(1)
    for decimals in (1, 3, 15):
        risks, events = rng.random(500).round(decimals), rng.integers(2, size=500).astype(float)
        plain, weighted = RiskTable.of(risks, events), RiskTable.of(risks, events, np.ones(500))
        assert np.array_equal(list(vars(plain).values()), list(vars(weighted).values()))
        assert plain.deciles().totals.sum() == 500
