"""Streamed arrays against NumPy's own answers."""

import time

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from covary.execute import pool
from covary.execute.blocks import join_blocks, sum_blocks
from covary.execute.local_store import LocalStore
from covary.numeric import rows, weighted
from covary.numeric.discrimination import RiskTable
from covary.numeric.partitions import NeedsAllRowsError
from covary.numeric.streamed import Rows


def streamed(counts, *arrays):
    store, starts = LocalStore(), np.cumsum([0, *counts])

    def part(partition):
        own = slice(*starts[partition.place : partition.place + 2])
        return {str(place): array[own] for place, array in enumerate(arrays)}, None

    shelf, whole = store.keep(part, range(len(counts)))[0], Rows(store, counts)
    return [whole.shelved(shelf, str(place), array.dtype) for place, array in enumerate(arrays)]


def block_total(values):
    return sum_blocks(lambda own: (values[own].sum(),), values, 1)


WORK = [
    lambda x, w: [x.sum(), x.min(), x.max(), x.mean(), x.argmax(), np.ptp(x), x @ w, (x > 0).any()],
    lambda x, w: np.bincount(w.astype(int), x, 7),
    lambda x, w: np.unique(x[w > 1]),
    lambda x, w: np.flatnonzero(x > 0)[:],
    lambda x, w: (x * w)[x > 0][w[x > 0] < 3][:],
    lambda x, w: rows.places_of(x)[x > 0][::2],
    lambda x, w: (np.stack([x, w]) - np.stack([x, w]).mean(axis=1, keepdims=True)).max(axis=0)[[-1, 0, 0]],
    lambda x, w: weighted.quantiles(x, w, [0, 0.3, 0.5, 1]),
    lambda x, w: weighted.quantiles(x, None, [0.05, 0.95]),
    lambda x, w: rows.ranked(x, w > 1, most=3),
    lambda x, w: join_blocks(lambda own: np.exp(x)[own] * (w * x)[own], x, 1)[:],
    lambda x, w: join_blocks(lambda own: (x + w)[own], x, 1)[w > 1][x[w > 1] > 0][::2],
    lambda x, w: block_total((x * x)[x == x.max()] + 1),
]


@settings(max_examples=15, deadline=None)
@given(st.lists(st.integers(0, 40), min_size=1, max_size=5).filter(sum), st.integers(0, 1_000))
def test_each_operation_gives_numpys_answer(counts, seed):
    rng = np.random.default_rng(seed)
    x, w = rng.normal(size=sum(counts)).round(1), rng.integers(1, 5, sum(counts)).astype(float)
    arrays = streamed(counts, x, w)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rows, "SAMPLED_ROWS", 10)
        patch.setattr(pool, "BLOCK_ROWS", 7)
        for work in WORK:
            assert_allclose(work(*arrays), work(x, w), atol=1e-12)


@pytest.mark.parametrize(
    "work",
    [
        np.asarray,
        np.sort,
        np.cumsum,
        np.diff,
        bool,
        list,
        lambda x: x + np.ones(6),
        lambda x: x[x > 1] + x,
        lambda x: np.exp(x, out=x),
        lambda x: np.arange(9)[x.astype(int)],
        lambda x: np.sum([x, x], axis=0),
    ],
)
def test_what_needs_all_the_rows_raises(work):
    with pytest.raises(NeedsAllRowsError):
        work(streamed([3, 3], np.arange(6.0))[0])


def test_the_sample_does_not_depend_on_the_partitions(monkeypatch):
    monkeypatch.setattr(rows, "SAMPLED_ROWS", 100)
    one, other = (rows.sampled(streamed(counts, np.arange(1_000))[0]) for counts in ([1_000], [7, 600, 393]))
    assert_array_equal(one, other)
    assert_array_equal(one // 10, np.arange(100))


def test_risks_in_bands_give_the_area_under_the_curve():
    rng = np.random.default_rng(2)
    risks = rng.beta(1, 4, 100_000)
    events = rng.binomial(1, risks).astype(float)
    banded = RiskTable.of(*streamed([40_000, 60_000], risks, events))
    assert_allclose(banded.auc(), RiskTable.of(risks, events).auc(), atol=1e-6)


def test_a_pass_does_not_run_far_ahead_of_its_reader():
    begun = []
    results = LocalStore().map(lambda partition: begun.append(partition.place), range(100))
    next(results)
    time.sleep(0.05)
    assert len(begun) < 10
    assert len(list(results)) == 99
