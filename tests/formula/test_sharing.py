"""Jobs that share a pass get what each would get alone."""

import numpy as np
import polars as pl
import pytest

import covary
from covary.errors import CovaryError
from covary.formula.design import Design
from covary.formula.sharing import run_sharing, shared_sum


@pytest.fixture
def design():
    table = pl.DataFrame({"x": np.arange(70_000.0), "y": np.random.default_rng(1).normal(size=70_000)})
    return covary.regress(table, "y ~ x").analysis.design


@pytest.fixture
def passes(monkeypatch, design):
    taken, plain = [], Design.sum
    monkeypatch.setattr(Design, "sum", lambda self, function: taken.append(self) or plain(self, function))
    return taken


def count(block):
    return (block.n_rows,)


def squares(block):
    return (np.sum(block.outcome.values**2),)


def test_jobs_on_one_design_take_one_pass(design, passes):
    other, found = design.take(np.arange(10)), {}

    def job(name, rows, function):
        return lambda: found.update({name: shared_sum(rows, function)[0]})

    run_sharing(
        job("n", design, count),
        job("other", other, count),
        lambda: None,
        job("squares", design, squares),
        job("again", design, count),
    )
    expected = pytest.approx(np.sum(design.outcome.values**2))
    assert found == {"n": 70_000, "other": 10, "squares": expected, "again": 70_000}
    assert passes == [design, other]


def test_a_job_that_fails_is_not_hidden(design):
    def refused(_):
        raise CovaryError("No.")

    with pytest.raises(CovaryError, match="No"):
        run_sharing(lambda: shared_sum(design, count), lambda: shared_sum(design, refused))
    assert shared_sum(design, count) == (70_000,)
