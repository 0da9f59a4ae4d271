"""Partitions on this machine: kept on disk, and worked on by a few threads."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count, islice

from covary.execute.pool import WORKERS, Output, one_blas_thread, reuse_freed_memory
from covary.execute.progress import tracked
from covary.execute.spool import Spool
from covary.numeric.arrays import Array
from covary.numeric.partitions import Arrays, Partition, Shelf

# Each thread holds a partition, so their number bounds the memory.
MOST_THREADS = 4


class LocalStore:
    def __init__(self) -> None:
        self._passes = count(1)

    def map(
        self, work: Callable[[Partition], Output], places: Sequence[int], task: str | None = None
    ) -> Iterator[Output]:
        reuse_freed_memory()
        pool = ThreadPoolExecutor(n_threads := min(WORKERS, MOST_THREADS), "covary")
        submitted = (pool.submit(work, Partition(place, partial(_fetched, place))) for place in places)
        try:
            with one_blas_thread():
                begun = deque(islice(submitted, 2 * n_threads))  # More would let large results pile up.
                for _ in tracked(places, task or pass_title(next(self._passes))):
                    begun.extend(islice(submitted, 1))
                    yield begun.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)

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


def pass_title(number: int) -> str:
    return f"Pass {number:,} over the rows"


def _fetched(place: int, shelf: Shelf, name: str) -> Array:
    spool: Spool = shelf.contents
    return spool.get(place, name)
