"""Root finding without scipy.optimize, whose import takes longer than a small analysis."""

from collections.abc import Callable


def bisect(is_below_root: Callable[[float], bool], low: float, high: float) -> float:
    for _ in range(50):
        middle = (low + high) / 2
        low, high = (middle, high) if is_below_root(middle) else (low, middle)
    return (low + high) / 2
