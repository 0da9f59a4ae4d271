"""Open an analysis's data: in memory, or in partitions where it is large or a scheduler is named."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

from covary.data import Data, Dataset
from covary.data.large import files
from covary.data.large.memory import memory_needed, require_room
from covary.data.large.pieces import LargeFile, WholeOnlyError
from covary.errors import CovaryError, Remedy
from covary.execute.memory import free_memory
from covary.numeric.partitions import Store
from covary.prepare import DataOptions, load
from covary.prepare.options import require_known

COMFORTABLE_BYTES = 10**9
_NO_SCHEDULER = Remedy("Leave out", "scheduler", removes=True)


class DaskClient(Protocol):
    def scheduler_info(self) -> Any: ...


class NeededColumns(NamedTuple):
    columns: Sequence[str]
    obstacle: str | None  # what keeps the analysis from streaming, as the subject of a sentence


def opened(
    data: Data,
    reading: DataOptions,
    scheduler: str | DaskClient | None,
    needs_of: Callable[[Dataset], NeededColumns],
) -> Dataset:
    """`needs_of` gets a dataset that is good only for its names."""
    require_known(reading)
    fits = False
    try:
        file = files.large_file(data, reading, any_size=scheduler is not None)
        if file is None and scheduler is None:
            return load(data, **reading)
        if file is None:
            load(data, **reading)  # A file that is missing or empty has its own message.
            raise CovaryError(
                "A scheduler's workers read the data themselves, so it must be a Parquet or CSV file, or a "
                "folder of Parquet files.",
                Remedy("Save it as one, or leave out", "scheduler", removes=True),
            )
        from covary.data.large.dataset import outline, stream

        needs = needs_of(outline(file))
        if scheduler is None:
            fits = memory_needed(file.n_rows, len(needs.columns)) <= free_memory()
        if _streams(file, needs, scheduler):
            return stream(file, reading, _store(scheduler), needs.columns)
    except WholeOnlyError:
        if scheduler is not None or not (fits or files.is_best_read_whole(data)):
            raise
    return load(data, **reading)


def _streams(file: LargeFile, needs: NeededColumns, scheduler: object) -> bool:
    if needs.obstacle and scheduler is not None:
        raise CovaryError(f"{needs.obstacle} needs all the rows on one machine.", _NO_SCHEDULER)
    if needs.obstacle:
        require_room(file.n_rows, len(needs.columns), free_memory(), needs.obstacle)
        return False
    needed = memory_needed(file.n_rows, len(needs.columns))
    return scheduler is not None or needed > min(COMFORTABLE_BYTES, free_memory() / 2)


def _store(scheduler: object) -> Store:
    if scheduler is None:
        from covary.execute.local_store import LocalStore

        return LocalStore()
    try:
        from covary.execute.dask_store import DaskStore
    except ImportError:
        raise CovaryError(
            'A scheduler needs Dask. Install it with: pip install "dask[distributed]". Large files stream '
            "without it too.",
            option="scheduler",
        ) from None
    return DaskStore(scheduler)
