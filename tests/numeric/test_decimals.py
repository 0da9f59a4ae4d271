"""Packed numbers come back bit for bit."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from covary.numeric.decimals import decimal_scale, packed, unpacked

EDGES = [sign * (2**bits + step) for sign in (1, -1) for bits in (7, 15, 31) for step in (-2, -1, 0, 1)]
STEPS = st.one_of(st.sampled_from(EDGES), st.integers(-300, 300), st.floats())


def round_trip(values, scale):
    is_complete = not np.isnan(values).any()
    stored = packed(values, scale, np.fmax.reduce(np.abs(values)), is_complete)
    return stored, unpacked(scale, is_complete, stored)


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.lists(STEPS, min_size=1, max_size=4), st.sampled_from([0, 1, 10, 1e4]))
def test_any_numbers_come_back(steps, scale):
    values = np.array(steps, float) / (scale or 1)
    assert_array_equal(round_trip(values, scale)[1], values, strict=True)


@pytest.mark.parametrize(
    ("values", "n_bytes"),
    [([0, 1, np.nan], 1), ([36.6, 41.2], 2), ([-0.001, 250.125], 4), ([0.1 + 0.2], 8), ([1e10], 8)],
)
def test_typed_measurements_take_less_room(values, n_bytes):
    values = np.array(values)
    assert round_trip(values, decimal_scale(values))[0].itemsize == n_bytes
