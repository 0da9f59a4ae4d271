"""What a format must offer to be read in partitions."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from covary.data.raw import RawColumn
from covary.data.source import Source
from covary.errors import CovaryError, StreamError
from covary.numeric.arrays import Integers

# Gives a function's result for 0, 1, 2 and so on below a count, wherever the partitions are read.
Runner = Callable[[Callable[[int], Any], int], Sequence[Any]]


class WholeOnlyError(CovaryError):
    """A fault of reading in partitions, which reading the whole file may not have."""

    @classmethod
    def of(cls, refusal: CovaryError) -> "WholeOnlyError":
        return cls(refusal.cause, *refusal.remedies, file=refusal.file, column=refusal.column)


@dataclass(frozen=True)
class Extent:
    """A partition's rows of data, and those that it left out. Rows go by their numbers in the file."""

    n_rows: int
    first: int
    last: int
    repeats: Sequence[int] = ()  # of the column names
    notes: Sequence[str] = ()

    @classmethod
    def of(cls, numbers: Integers, repeats: Sequence[int] = (), notes: Sequence[str] = ()) -> "Extent":
        first, last = numbers[[0, -1]].tolist() if len(numbers) else (0, 0)
        return cls(len(numbers), first, last, repeats, notes)

    @property
    def is_unbroken(self) -> bool:
        return self.last - self.first == self.n_rows - 1


@dataclass(frozen=True, eq=False)
class PieceTable:
    columns: Mapping[str, Callable[[], RawColumn]]
    row_numbers: Integers
    extent: Extent


class Piece(Protocol):
    """A small description of one partition, from which any worker can read it."""

    def read(self, wanted: Sequence[str] = ()) -> PieceTable:
        """The `wanted` columns will be asked for in this order."""


class LargeFile(Protocol):
    @property
    def source(self) -> Source: ...

    @property
    def n_rows(self) -> int:
        """For a text file, an estimate."""

    @property
    def head(self) -> Mapping[str, Callable[[], RawColumn]]:
        """The first rows of every column."""

    def split(self, run: Runner) -> Sequence[Piece]: ...

    def notes(self, extents: Sequence[Extent]) -> tuple[str, ...]: ...


@dataclass(frozen=True)
class Stamp:
    """A file as it was when the analysis began."""

    path: Path
    size: int

    @contextmanager
    def unchanged(self) -> Iterator[Path]:
        try:
            if self.path.stat().st_size != self.size:
                raise StreamError(
                    f"{self.path} changed while it was read. Run this again once it is complete."
                )
            yield self.path
        except OSError as error:
            raise StreamError(
                f"{self.path} cannot be read ({error.strerror or error}). With --scheduler, every worker "
                "must see the file under that path."
            ) from None
