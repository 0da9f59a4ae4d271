"""What every kind of workbook is read into."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import polars as pl

# A cell that holds the number 1.234 is written 1.2340, which shows that its point is decimal.
THREE_PLACES = r"^-?[1-9]\d{0,2}\.\d{3}$"


class Sheet(NamedTuple):
    name: str
    is_visible: bool
    height: int
    width: int
    grid: Callable[[], pl.DataFrame]  # every cell as text


Book = Mapping[str, Callable[[], Sheet]]
