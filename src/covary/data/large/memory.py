"""How much memory there is, and how much an analysis would take."""

from contextlib import suppress
from pathlib import Path

from covary.errors import CovaryError, counted

# An analysis in memory holds about four copies of its columns, and some thirty numbers for each row.
BYTES_A_VALUE, BYTES_A_ROW = 32, 250
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def free_memory() -> int:
    import psutil

    free = int(psutil.virtual_memory().available)
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            free = min(free, int(Path(path).read_text()))
    return free


def memory_needed(n_rows: int, n_columns: int) -> int:
    return n_rows * (BYTES_A_VALUE * n_columns + BYTES_A_ROW)


def require_room(n_rows: int, n_columns: int, free: int, cause: str = "This analysis") -> None:
    if (needed := memory_needed(n_rows, n_columns)) > free:
        raise CovaryError(
            f"{cause} needs its columns in memory: about {needed / 1e9:,.1f} GB for {counted(n_rows, 'row')} "
            f"of {counted(n_columns, 'column')}, where {free / 1e9:,.1f} GB is free. Use fewer columns, a "
            "file with fewer rows, or a larger machine."
        )
