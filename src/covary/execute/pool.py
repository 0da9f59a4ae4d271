"""The thread pool. NumPy releases the interpreter lock, so blocks that fit the cache run in parallel."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Output = TypeVar("Output")
Sums = TypeVar("Sums", bound=tuple[Any, ...])

BLOCK_CELLS = 1 << 18
WORKERS = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

_thread = threading.local()
_pool_in_use = threading.Lock()


def spans(n_rows: int, width: int) -> list[slice]:
    """Split rows into blocks. The split ignores the number of cores, so that sums do too."""
    size = min(max(BLOCK_CELLS // max(width, 1), 1024), 32_768)
    return [slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size)]


def map_parallel(function: Callable[[Item], Output], items: Sequence[Item]) -> list[Output]:
    """The function's results in the order of the items."""
    with _mapped(function, items) as results:
        return list(results)


def sum_parallel(function: Callable[[Item], Sums], items: Sequence[Item]) -> Sums:
    """The element-wise sum of the tuples that the function returns, added in the order of the items."""
    with _mapped(function, items) as results:
        totals: Any = next(results)
        for parts in results:
            totals = tuple(total + part for total, part in zip(totals, parts, strict=True))
    summed: Sums = totals
    return summed


@contextmanager
def _mapped(function: Callable[[Item], Output], items: Iterable[Item]) -> Iterator[Iterator[Output]]:
    items = list(items)
    # A worker that waited for other workers could starve the pool.
    if len(items) < 2 or getattr(_thread, "is_worker", False):
        yield map(function, items)
        return
    # The BLAS limit is global, so callers take turns.
    with _pool_in_use, _blas().limit(limits=1, user_api="blas"):
        yield _pool().map(function, items)


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(WORKERS, "covary", lambda: setattr(_thread, "is_worker", True))


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)
