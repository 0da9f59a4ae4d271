"""Partitions on a Dask cluster. Workers read and keep their own, and Dask computes again any that is lost."""

import io
import pickle
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import count
from operator import itemgetter
from pkgutil import resolve_name
from time import monotonic
from typing import Any

import cloudpickle
from distributed import Client, KilledWorker
from distributed.client import ClosedClientError, FutureCancelledError

from covary.errors import StreamError
from covary.execute.local_store import pass_title
from covary.execute.pool import Output, one_blas_thread
from covary.execute.progress import tracked
from covary.numeric.arrays import Array
from covary.numeric.partitions import Arrays, Partition, Shelf

SECONDS_TO_CONNECT = 10
SECONDS_WITHOUT_WORKERS = 60
GATHERED_AT_ONCE = 16
_ADDRESS = re.compile(r"(?:(?:tcp|tls)://)?(?:[\w.-]+|\[[\da-fA-F:]+\]):\d{1,5}")


class DaskStore:
    def __init__(self, scheduler: object) -> None:
        self._client = _client_of(scheduler)
        self._passes, self._keys = count(1), count()
        self._first: list[Shelf] = []
        with _faults_refused():
            _require_same_version(self._client)

    def map(
        self, work: Callable[[Partition], Output], places: Sequence[int], task: str | None = None
    ) -> Iterator[Output]:
        return self._results(self._submitted(work, places), task)

    def keep(
        self,
        work: Callable[[Partition], tuple[Arrays, Output]],
        places: Sequence[int],
        task: str | None = None,
    ) -> tuple[Shelf, list[Output]]:
        futures = self._submitted(work, places)
        shelf = Shelf(next(self._keys), dict(zip(places, futures, strict=True)))
        self._first = self._first or [shelf]
        return shelf, list(self._results(self._client.map(itemgetter(1), futures), task))

    def _submitted(self, work: Callable[[Partition], Any], places: Sequence[int]) -> list[Any]:
        packer = _Packer()
        packed = packer.packed(work)
        # Work that needs no shelf is still drawn to the worker that has its partition.
        shelves = packer.shelves or self._first
        held = [
            {shelf.key: shelf.contents[place] for shelf in shelves if place in shelf.contents}
            for place in places
        ]
        with _faults_refused():
            # Not as a keyword: Dask files a large one under its name, which the next pass would then share.
            return list(self._client.map(partial(_run, packed), list(places), held, pure=False))

    def _results(self, futures: Sequence[Any], task: str | None) -> Iterator[Any]:
        batch: list[Any] = []
        for done in tracked(range(len(futures)), task or pass_title(next(self._passes))):
            if done % GATHERED_AT_ONCE == 0:
                with _faults_refused():
                    batch = self._gathered(futures[done : done + GATHERED_AT_ONCE])
            yield batch[done % GATHERED_AT_ONCE]

    def _gathered(self, futures: Sequence[Any]) -> list[Any]:
        staffed = monotonic()
        while monotonic() - staffed < SECONDS_WITHOUT_WORKERS:
            with suppress(TimeoutError):
                for future in futures:
                    if not future.done():
                        future.exception(timeout=1)
                return list(self._client.gather(futures))
            if self._client.nthreads():
                staffed = monotonic()
        raise StreamError(
            f"The Dask cluster has had no workers for {SECONDS_WITHOUT_WORKERS} seconds. Start some, or "
            "leave out --scheduler."
        )


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    """It also finds the shelves that some work refers to."""

    def __init__(self) -> None:
        self._content = io.BytesIO()
        self.shelves: list[Shelf] = []
        super().__init__(self._content)

    def reducer_override(self, value: object) -> Any:
        if isinstance(value, Shelf):
            self.shelves.append(value)
        return super().reducer_override(value)

    def packed(self, work: object) -> bytes:
        self.dump(work)
        return self._content.getvalue()


def _run(packed: bytes, place: int, held: Mapping[int, tuple[Arrays, object]]) -> Any:
    def fetched(shelf: Shelf, name: str) -> Array:
        return held[shelf.key][0][name]

    with one_blas_thread():
        return pickle.loads(packed)(Partition(place, fetched))


def _client_of(scheduler: object) -> Any:
    if isinstance(scheduler, Client):
        if scheduler.asynchronous:
            raise StreamError("scheduler must be an ordinary Dask client, not an asynchronous one.")
        return scheduler
    if scheduler == "local":
        from covary.execute.local_cluster import shared_cluster

        return shared_cluster().client
    if not isinstance(scheduler, str) or not _ADDRESS.fullmatch(scheduler):
        raise StreamError(
            f"--scheduler is {scheduler!r}, but must be local or an address such as tcp://127.0.0.1:8786."
        )
    try:
        return Client(scheduler, timeout=SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError, TypeError):
        raise StreamError(
            f"No Dask scheduler answers at {scheduler}. Check its address and that it runs, or use "
            "--scheduler local."
        ) from None


def _require_same_version(client: Any) -> None:
    version = partial(resolve_name, "covary.version:__version__")  # A worker without covary can run this.
    own = version()
    for worker, found in client.run(version, on_error="return").items():
        if found != own and not isinstance(found, OSError):  # A worker that is gone will do no work.
            raise StreamError(f"The worker at {worker} lacks covary {own}. Install it on every worker.")


@contextmanager
def _faults_refused() -> Iterator[None]:
    try:
        yield
    except KilledWorker:
        raise StreamError(
            "Dask workers died several times on one partition, most likely for lack of memory. Give each "
            "more."
        ) from None
    except (OSError, ClosedClientError, FutureCancelledError):
        raise StreamError(
            "The connection to the Dask cluster was lost or closed. Run the analysis again, and read its "
            "results while the cluster is open."
        ) from None
