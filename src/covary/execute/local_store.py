"""Partitions on this machine: kept on disk, and worked on by a few threads."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache, partial
from itertools import count, islice

from covary.execute.pool import WORKERS, Output, one_blas_thread, reuse_freed_memory
from covary.execute.progress import tracked
from covary.execute.spool import Spool
from covary.numeric.arrays import Array
from covary.numeric.partitions import Arrays, Partition, Shelf

# Each thread holds a partition, so their number bounds the memory.
N_THREADS = min(WORKERS, 4)


class LocalStore:
    def __init__(self) -> None:
        self._passes = count(1)

    def map(
        self, work: Callable[[Partition], Output], places: Sequence[int], task: str | None = None
    ) -> Iterator[Output]:
        submitted = (_pool().submit(work, Partition(place, partial(_fetched, place))) for place in places)
        with one_blas_thread():
            begun = deque(islice(submitted, N_THREADS + 1))  # More would let large results pile up.
            try:
                for _ in tracked(places, task or pass_title(next(self._passes))):
                    result = begun[0].result()
                    begun.popleft()
                    begun.extend(islice(submitted, 1))
                    yield result
            finally:
                wait([future for future in begun if not future.cancel()])

    def keep(
        self,
        work: Callable[[Partition], tuple[Arrays, Output]],
        places: Sequence[int],
        task: str | None = None,
    ) -> tuple[Shelf, list[Output]]:
        spool = Spool()

        def spooled(partition: Partition) -> Output:
            arrays, summary = work(partition)
            spool.put(partition.place, arrays)
            return summary

        return Shelf(id(spool), spool), list(self.map(spooled, places, task))


@cache
def _pool() -> ThreadPoolExecutor:
    """Fresh threads for each pass would each keep a further heap of freed memory."""
    reuse_freed_memory()
    return ThreadPoolExecutor(N_THREADS, "covary")


def pass_title(number: int) -> str:
    return f"Pass {number:,} over the rows"


def _fetched(place: int, shelf: Shelf, name: str) -> Array:
    spool: Spool = shelf.contents
    return spool.get(place, name)
