"""Rows that lie in partitions, and what a store of them must offer."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from covary.errors import StreamError
from covary.numeric.arrays import Array

Output = TypeVar("Output")
Arrays = Mapping[str, Array]


class NeedsAllRowsError(StreamError):
    def __init__(self, *_: object) -> None:
        super().__init__(
            "This needs all the rows in memory at once, but they are read in partitions, because of their "
            "number or of --scheduler. Use a smaller file or, in Python, pass the data as a table."
        )


@dataclass(frozen=True)
class Shelf:
    """Named arrays that a Store keeps for each partition, as long as anything refers to them."""

    key: int
    contents: Any  # the Store's own

    def __reduce__(self) -> tuple[Any, ...]:
        return Shelf, (self.key, None)


@dataclass(frozen=True)
class Partition:
    place: int
    fetch: Callable[[Shelf, str], Array]


class Store(Protocol):
    """Where partitions are kept and worked on. Results come in the order of the places."""

    def map(
        self, work: Callable[[Partition], Output], places: Sequence[int], task: str | None = None
    ) -> Iterator[Output]: ...

    def keep(
        self,
        work: Callable[[Partition], tuple[Arrays, Output]],
        places: Sequence[int],
        task: str | None = None,
    ) -> tuple[Shelf, list[Output]]: ...
