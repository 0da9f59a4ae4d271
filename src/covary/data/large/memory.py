"""How much memory an analysis would take."""

from covary.errors import CovaryError, counted

# An analysis in memory holds about four copies of its columns, and some thirty numbers for each row.
BYTES_A_VALUE, BYTES_A_ROW = 32, 250


def memory_needed(n_rows: int, n_columns: int) -> int:
    return n_rows * (BYTES_A_VALUE * n_columns + BYTES_A_ROW)


def require_room(n_rows: int, n_columns: int, free: int, cause: str = "This analysis") -> None:
    if (needed := memory_needed(n_rows, n_columns)) > free:
        raise CovaryError(
            f"{cause} needs its columns in memory: about {needed / 1e9:,.1f} GB for {counted(n_rows, 'row')} "
            f"of {counted(n_columns, 'column')}, where {free / 1e9:,.1f} GB is free. Use fewer columns, a "
            "file with fewer rows, or a larger machine."
        )
