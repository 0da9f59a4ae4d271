"""Limits on what is read, all well above real use."""

from covary.errors import CovaryError

MAX_COLUMNS = 50_000
MAX_CELLS = 2_000_000_000
MAX_SHEET_CELLS = 200_000_000
MAX_LEVELS = 10_000
MAX_FILE_BYTES = 16 * 10**9
MAX_UNPACKED_BYTES = 2 * 10**9
MAX_CONDITION_LENGTH = 100_000
MAX_CONDITION_DEPTH = 50


def require_size(name: str, n_rows: int, n_columns: int) -> None:
    if n_columns > MAX_COLUMNS:
        raise CovaryError(
            f"{name} has {n_columns:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Save a copy with only the columns that you need."
        )
    if n_rows * n_columns > MAX_CELLS:
        raise CovaryError(
            f"{name} has {n_rows:,} rows of {n_columns:,} columns, and the limit is {MAX_CELLS:,} values. "
            "Save a copy with only the rows and columns that you need."
        )
