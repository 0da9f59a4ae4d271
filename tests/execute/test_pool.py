import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from covary.execute.pool import WORKERS, map_parallel, spans, sum_parallel


@given(st.integers(0, 300_000), st.integers(1, 6_000))
def test_spans_cover_each_row_once(n_rows, width):
    blocks = spans(n_rows, width)
    assert [0, *(block.stop for block in blocks)] == [*(block.start for block in blocks), n_rows]


@given(st.lists(st.integers(), min_size=1))
def test_results_keep_the_order_of_the_items_also_when_nested(items):
    assert map_parallel(lambda item: map_parallel(abs, [item, -item]), items) == [[abs(i)] * 2 for i in items]
    assert sum_parallel(lambda item: ([item], item), items) == (items, sum(items))


@pytest.mark.skipif(WORKERS < 2, reason="needs two threads")
def test_the_first_failing_item_decides_the_error_and_no_more_are_begun():
    later_failed, begun = threading.Event(), []

    def fail(item):
        begun.append(item)
        later_failed.set() if item else later_failed.wait()
        raise ValueError(item)

    with pytest.raises(ValueError, match=r"^0$"):
        map_parallel(fail, range(10_000))
    assert len(begun) <= WORKERS
