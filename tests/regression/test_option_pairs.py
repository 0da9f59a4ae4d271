"""Every pair of options is refused by name, or gives a whole result in which each of the two has a say."""

from itertools import combinations

import numpy as np
import polars as pl
import pytest

import covary
from studies import study

DATA = study(160).with_columns(
    dose=pl.when(pl.Series(np.arange(160) % 9 > 0)).then("dose"), order=pl.int_range(160).shuffle(seed=0)
)
# For each: what it adds to the formula, its options, and the words by which a refusal may name it.
OPTIONS = {
    "weights": ("", {"weights": "copies"}, "--weights"),
    "cluster": ("", {"cluster": "patient"}, "--cluster"),
    "average": ("", {"average_by": "patient"}, "--average-by"),
    "mixed": (" + (1 | patient)", {}, r"\( ?1? ?\| ?\w* ?\)|mixed|clustered"),
    "strata": (" + strata(site)", {}, "strata|matched|conditional"),
    "offset": (" + offset(log(trials))", {}, "offset"),
    "hc3": ("", {"se": "hc3"}, "--se"),
    "time": ("", {"time": "order"}, "--time"),
    "select": ("", {"select": "backward"}, "--select"),
    "subgroup": ("", {"exposure": "age", "subgroup": "arm"}, "--subgroup|arm"),
    "dag": ("", {"exposure": "age", "dag": "age -> score; age -> ill; age -> died; dose -> age"}, "--dag"),
    "predict": ("", {"predict": DATA.drop_nulls().head(3)}, "--predict"),
    "validate": ("", {"validate": 10}, "--validate"),
    "impute": ("", {"impute": 2}, "--impute"),
    "where": ("", {"where": "age > 48"}, "--where"),
    "confidence": ("", {"confidence": 0.9}, "--confidence"),
}
OUTCOMES = {
    "linear": ("score", {"model": "linear"}),
    "logistic": ("ill", {"model": "logistic"}),
    "cox": ("surv(days, died)", {}),
}


@pytest.fixture(scope="module", params=OUTCOMES)
def run(request):
    outcome, base = OUTCOMES[request.param]
    done = {}

    def numbers(*names):
        if names not in done:
            formula = f"{outcome} ~ age + dose" + "".join(OPTIONS[name][0] for name in names)
            options = {key: value for name in names for key, value in OPTIONS[name][1].items()}
            try:
                result = covary.regress(DATA, formula, **base | options)
                assert "Can it be trusted?" in str(result)
                done[names] = result.to_dict()
            except covary.CovaryError as refusal:
                done[names] = refusal
        return done[names]

    return numbers


@pytest.mark.parametrize(("one", "other"), list(combinations(OPTIONS, 2)))
def test_pair(run, one, other):
    both = run(one, other)
    if isinstance(both, covary.CovaryError):
        with pytest.raises(covary.CovaryError, match=f"{OPTIONS[one][2]}|{OPTIONS[other][2]}"):
            raise both
    else:
        assert both != run(one)
        assert both != run(other)
