"""The thread pool. NumPy releases the interpreter lock, so blocks that fit the cache run in parallel."""

import math
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, reduce
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from covary.errors import CovaryError
from covary.numeric.stopping import stoppable

Item = TypeVar("Item")
Output = TypeVar("Output")
Sums = TypeVar("Sums", bound=tuple[Any, ...])
# `map`, or `map_parallel` for a costly function that keeps no state.
Mapper = Callable[[Callable[[Any], Any], list[Any]], Iterable[Any]]

# Smaller blocks would spend their time handing the interpreter lock from thread to thread.
BLOCK_CELLS = 1 << 20
BLOCK_ROWS = 32_768
NARROW = 8  # With fewer columns, a block has so many times more rows.
CELLS_WORTH_SHARING = 1 << 18
WORKERS = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

_thread = threading.local()
_blas_lock = threading.Lock()
_blas_limits: list[Any] = []  # one entry for each holder; the first can restore the limit


def spans(n_rows: int, width: int) -> list[slice]:
    """Split rows into blocks. The split ignores the number of cores, so that sums do too."""
    longest = BLOCK_ROWS * max(NARROW // max(width, 2), 1)
    count = math.ceil(n_rows / min(max(BLOCK_CELLS // max(width, 1), 1024), longest))
    if count > 1 or n_rows > BLOCK_ROWS or n_rows * width > CELLS_WORTH_SHARING:
        count += count % 2  # A last block alone would leave a core idle.
    size = max(math.ceil(n_rows / max(count, 1)), 1)
    return [slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size)]


def map_parallel(function: Callable[[Item], Output], items: Sequence[Item]) -> list[Output]:
    """The function's results in the order of the items, or the error of the first that fails.

    Each thread takes the next item by itself: waking the caller after every one would double a quick job.
    """
    function = stoppable(function)
    if _is_serial(items):
        return list(map(function, items))
    results: list[Any] = [None] * len(items)
    errors: dict[int, Exception] = {}
    queue = enumerate(items)

    def work() -> None:
        for place, item in queue:
            try:
                results[place] = function(item)
            except Exception as error:
                errors[place] = error
                deque(queue, 0)

    with one_blas_thread():
        try:
            for worker in [_pool().submit(work) for _ in range(min(WORKERS, len(items)))]:
                worker.result()
        finally:
            deque(queue, 0)  # After an interrupt, nothing more is begun.
    if errors:
        raise errors[min(errors)]
    return results


def sum_parallel(function: Callable[[Item], Sums], items: Sequence[Item]) -> Sums:
    """The element-wise sum of the tuples that the function returns, added in the order of the items."""
    function = stoppable(function)
    if _is_serial(items):
        return added(map(function, items))
    with one_blas_thread():
        return added(_pool().map(function, items))


def added(results: Iterator[Sums]) -> Sums:
    return reduce(_plus, results)


def _plus(total: Any, part: Any) -> Any:
    if isinstance(total, tuple):
        return tuple(_plus(*pair) for pair in zip(total, part, strict=True))
    return total + part


def _is_serial(items: Sized) -> bool:
    # A worker that waited for other workers could starve the pool.
    return len(items) < 2 or getattr(_thread, "is_worker", False)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """BLAS's own threads spin after each call, on the cores that the pool needs. The limit is global."""
    _refuse_forked_child()
    with _blas_lock:
        _blas_limits.append(None if _blas_limits else _blas().limit(limits=1))
    try:
        yield
    finally:
        with _blas_lock:
            if limit := _blas_limits.pop():
                limit.restore_original_limits()


@cache
def reuse_freed_memory() -> None:
    # glibc keeps up to twice its largest freed block for reuse (see M_MMAP_THRESHOLD in mallopt(3)). Without
    # this one, each step of a fit would fetch fresh pages for its temporary arrays, a third of its time.
    np.empty(31 << 20, np.uint8)


@cache
def _pool() -> ThreadPoolExecutor:
    reuse_freed_memory()
    return ThreadPoolExecutor(WORKERS, "covary", lambda: setattr(_thread, "is_worker", True))


@cache
def _blas() -> ThreadpoolController:
    # Only libraries that are loaded by now are found, and SciPy has a BLAS of its own.
    import scipy.linalg  # noqa: F401

    return ThreadpoolController().select(user_api="blas")


@cache
def _first_process() -> int:
    return os.getpid()


def _refuse_forked_child() -> None:
    """A fork copies no threads, and Polars would wait for its own for ever."""
    if _first_process() != os.getpid():
        raise CovaryError(
            "This process was forked from one that had already run an analysis, and would hang. Start "
            'processes with multiprocessing.get_context("spawn"), or use threads.'
        )
