"""Every pair of options is refused by name, or gives a whole result in which each of the two has a say."""

from itertools import combinations

import pytest

import covary
from option_sets import MODELS, OPTIONS


@pytest.fixture(scope="module", params=["linear", "logistic", "cox"])
def run(request):
    done = {}

    def numbers(*names):
        if names not in done:
            try:
                result = MODELS[request.param].having(*names).result()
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
