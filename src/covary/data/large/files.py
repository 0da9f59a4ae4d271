"""Which files count as large."""

from contextlib import suppress
from os import PathLike
from pathlib import Path

from covary.data.formats import family_of, require_applicable, subject_of
from covary.data.large.pieces import LargeFile
from covary.data.options import ReadOptions
from covary.data.source import Source
from covary.execute.memory import free_memory

MANY_ROWS = 2_000_000
SMALL_BYTES = 1 << 20  # of a file that is read whole without a second look
MUCH_MEMORY = 2 * 10**9
# The memory that reading a file whole takes.
TIMES_TEXT, BYTES_A_PARQUET_VALUE = 6, 20
_GLIMPSE = 1 << 16


def large_file(data: object, options: ReadOptions, any_size: bool = False) -> LargeFile | None:
    """A Parquet or text file that has many rows, or would fill the memory. None for any other data."""
    found = _glimpse(data, any_size)
    if found is None:
        return None
    source, family, start, size = found
    if family == "Parquet":
        from covary.data.large.parquet import LargeParquet

        require_applicable(options, (), subject_of(source.name, family))
        file = LargeParquet(source)
        is_large = file.n_rows > MANY_ROWS or _is_much(file.n_rows * len(file.names) * BYTES_A_PARQUET_VALUE)
        return file if is_large or any_size else None
    if any_size or start.count(b"\n") * size > MANY_ROWS * len(start) or _is_much(size * TIMES_TEXT):
        from covary.data.large.text import LargeText

        require_applicable(options, ("encoding", "separator", "header_row"), subject_of(source.name, family))
        return LargeText(source, options)
    return None


def is_best_read_whole(data: object) -> bool:
    """Text must be parsed whole for any one column, so it is where the memory allows."""
    found = _glimpse(data, any_size=False)
    return found is None or (found[1] is None and not _is_much(found[3] * TIMES_TEXT))


def _is_much(n_bytes: int) -> bool:
    return n_bytes > MUCH_MEMORY and n_bytes > free_memory() / 2


def _glimpse(data: object, any_size: bool) -> tuple[Source, str | None, bytes, int] | None:
    """The source, its family of formats, its first bytes and its size."""
    if not isinstance(data, str | PathLike) or data == "-":
        return None
    # The ordinary reader says what is wrong with a path.
    with suppress(OSError, ValueError, RuntimeError):
        path = Path(data).expanduser()
        source = Source(path.name or str(path), path.absolute())
        if path.is_dir():
            return source, "Parquet", b"", 0
        if not path.is_file() or (size := path.stat().st_size) <= (0 if any_size else SMALL_BYTES):
            return None
        with path.open("rb") as file:
            start = file.read(_GLIMPSE)
        if (family := family_of(source.name, start)) in (None, "Parquet"):
            return source, family, start, size
    return None
