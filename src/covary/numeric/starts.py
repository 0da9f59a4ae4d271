"""Searches that have local optima, and so begin from several points."""

from collections.abc import Sequence

FIRST_STARTS = 5


def agree(minima: Sequence[float]) -> bool:
    """Whether the first searches all found one optimum. Further starts then hardly ever find a better."""
    return max(minima) - min(minima) < 1e-7
