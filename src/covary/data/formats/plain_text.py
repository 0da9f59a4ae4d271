"""A long text file in which every row is plainly data. Its columns are parsed only when they are needed.

Whatever is in doubt here is left to the ordinary reader, which holds every cell as text.
"""

import threading
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from covary.data.cells import is_figure, tidy
from covary.data.formats.grid import as_grid, field_counts, is_quoted
from covary.data.layout import SPACE, Layout, body_of, ends_in_totals, filled_rows, find_layout
from covary.data.limits import require_size
from covary.data.numbers import shown_mark
from covary.data.raw import OnDemand, RawColumn, RawTable
from covary.data.subtotals import FIRST_ROWS
from covary.data.texts import GLANCE
from covary.errors import CovaryError, StreamError
from covary.execute.pool import reuse_freed_memory
from covary.execute.spool import Spool
from covary.numeric.arrays import Array, Floats

FEWEST_ROWS = 50_000
HEAD_ROWS, TAIL_ROWS = FIRST_ROWS + 200, 200
MOST_SCANS = 6  # after which all the columns that are left are read at once
MOST_WORDS = 200  # among the first rows of a column that waits as categories, in a quarter of the room
PUT_ASIDE_BYTES = 1 << 26  # A longer text waits on disk.
_STRETCH = 1 << 22


def plain_table(text: bytes, separator: bytes, name: str, header_row: int | None) -> RawTable | None:
    """The table that `table_in_grid` would find, or None."""
    reuse_freed_memory()
    quoted = is_quoted(text, separator)
    if separator == b" " or (quoted and (separator + b' "' in text or not _is_well_quoted(text, separator))):
        return None
    n_fields = field_counts(text, separator, quoted)
    if len(n_fields) < FEWEST_ROWS:
        return None
    width, tail_start = int(n_fields.max()), _start_of_last(text, TAIL_ROWS, quoted)
    require_size(name, len(n_fields), width)
    try:
        head, _ = as_grid(
            text[: _end_of_rows(text, 0, HEAD_ROWS, quoted)], separator, name, least_width=width
        )
        layout = find_layout(head, filled_rows(head), header_row, name, n_fields)
        if layout is None or width < 2 or (start := layout.header.first_data_row) + FIRST_ROWS > HEAD_ROWS:
            return None
        head = head[: start + FIRST_ROWS]
        first = body_of(head, filled_rows(head), layout, name, n_fields, is_last=False)
        tail, counts = as_grid(text[tail_start:], separator, name, least_width=width)
        last = body_of(tail, filled_rows(tail), layout, name, counts, len(n_fields) - tail.height)
    except CovaryError:
        return None
    if (
        (len(first.row_numbers), len(last.row_numbers), len(first.columns)) != (FIRST_ROWS, TAIL_ROWS, width)
        or (n_fields[start:] != width).any()
        or ends_in_totals(tail, np.arange(tail.height), layout)
    ):
        return None
    heads = [read() for read in first.columns.values()]
    rows = range(start + 1, len(n_fields) + 1)
    scan = partial(
        pl.scan_csv, has_header=False, separator=separator.decode(), quote_char='"' if quoted else None
    )
    first_byte = _end_of_rows(text, 0, start, quoted)
    body = scan(text, schema=_schema(width), skip_lines=text.count(b"\n", 0, first_byte))
    if _may_hold_other_rows(body, heads, layout):
        return None
    scanner = _Scanner(scan, _cut(text, first_byte, quoted, width), len(rows), heads)
    columns = {name: OnDemand(scanner, place) for place, name in enumerate(first.columns)}
    return RawTable(columns, rows, layout.notes(rows, len(rows), (), ()))


def _is_well_quoted(text: bytes, separator: bytes) -> bool:
    """Whether quotation marks only enclose whole values, since Polars checks none in a column it skips."""
    codes, bounds, n_before = np.frombuffer(text, np.uint8), np.zeros(256, bool), 0
    bounds[list(separator + b'\n"')] = True
    for start in range(0, len(codes), _STRETCH):
        quotes = np.flatnonzero(codes[start : start + _STRETCH] == ord('"')) + start
        opening, closing = quotes[n_before % 2 :: 2], quotes[1 - n_before % 2 :: 2]
        if not bounds[codes.take(np.append(opening - 1, closing + 1), mode="clip")].all():
            return False
        n_before += len(quotes)
    return n_before % 2 == 0


def _end_of_rows(text: bytes, end: int, n_rows: int, quoted: bool, n_quotes: int = 0) -> int:
    """Of those that follow an `end`."""
    while n_rows:
        start, end = end, text.find(b"\n", end) + 1 or len(text)
        n_quotes += quoted and text.count(b'"', start, end)
        n_rows -= n_quotes % 2 == 0
    return end


def _start_of_last(text: bytes, n_rows: int, quoted: bool) -> int:
    start, n_quotes = len(text), 0
    while n_rows:
        start, end = text.rindex(b"\n", 0, start - 1) + 1, start
        n_quotes += quoted and text.count(b'"', start, end)
        n_rows -= n_quotes % 2 == 0
    return start


def _may_hold_other_rows(body: pl.LazyFrame, heads: list[RawColumn], layout: Layout) -> bool:
    """After its first cell, a blank row, a heading or a repeat of the names has only blanks or names."""
    places = sorted(range(1, len(heads)), key=lambda place: heads[place].series.null_count())[:2]
    names = ["", *(layout.names[place] for place in places if layout.names)]
    is_other = pl.all_horizontal(pl.nth(places).str.strip_chars(SPACE).fill_null("").is_in(names))
    return bool(body.select(is_other.any()).collect(engine="streaming").item())


def _schema(width: int, numeric: Collection[int] = ()) -> pl.Schema:
    return pl.Schema({str(place): pl.Float64 if place in numeric else pl.String for place in range(width)})


def _has_decimals(head: RawColumn) -> bool:
    """Whether the first cells show decimal points, and so no codes or thousands, to the typing of text."""
    glance = [tidy(text) for text in head.series.head(GLANCE) if text and text != "NA"]
    if head.decimal_mark == "," or not all(map(is_figure, glance)) or not any("." in text for text in glance):
        return False
    unread = head.series.filter(head.series.cast(pl.Float64, strict=False).is_null())
    return "." in (head.decimal_mark, shown_mark(glance)) and bool((unread == "NA").all())


def _cut(text: bytes, start: int, quoted: bool, width: int) -> list[Callable[[], Array]]:
    """Readers of pieces, each of whole rows. Every piece costs some time for each column."""
    pieces, size = [], _STRETCH * min(1 + width // 64, 8)
    while start < len(text):
        end = text.find(b"\n", start + size) + 1 or len(text)
        if quoted and text.count(b'"', start, end) % 2:
            end = _end_of_rows(text, end, 1, quoted, 1)
        pieces.append(np.frombuffer(text, np.uint8, end - start, start))
        start = end
    if len(text) > PUT_ASIDE_BYTES:
        with suppress(StreamError):  # The disk is full.
            spool = Spool()
            for place, piece in enumerate(pieces):
                spool.put(place, {"text": piece})
            return [partial(spool.get, place, "text") for place in range(len(pieces))]
    return [piece.view for piece in pieces]


class _Scanner:
    """Parses columns in as few scans of the text as it can, and keeps them."""

    def __init__(
        self,
        scan: Callable[..., pl.LazyFrame],
        pieces: list[Callable[[], Array]],
        n_rows: int,
        heads: list[RawColumn],
    ) -> None:
        self._scan_text, self._pieces, self._n_rows, self._heads = scan, pieces, n_rows, heads
        self._lock, self._n_scans = threading.RLock(), 0
        self._texts: dict[int, pl.Series] = {}
        self._numbers: dict[int, Floats] = {}

    def column(self, place: int, as_text: bool) -> RawColumn:
        with self._lock:
            self.fetch([place], as_text)
            if not as_text and place in self._numbers:
                return replace(self._heads[place], series=pl.Series(self._numbers[place]))
            # Once typed, text is seldom needed again.
            is_kept = as_text or self._n_scans > MOST_SCANS
            series = self._texts[place] if is_kept else self._texts.pop(place)
        return replace(self._heads[place], series=series.cast(pl.String) if as_text else series, is_text=True)

    def fetch(self, places: Collection[int], as_text: bool = False) -> None:
        with self._lock:
            had = self._texts.keys() | (() if as_text else self._numbers.keys())
            if not (wanted := set(places) - had):
                return
            self._n_scans += 1
            if self._n_scans > MOST_SCANS:
                wanted = set(range(len(self._heads))) - had
            try:
                self._scan(wanted, {at for at in wanted if not as_text and _has_decimals(self._heads[at])})
            except pl.exceptions.ComputeError:  # Some cell further down is no number.
                self._scan(wanted, set())

    def _scan(self, places: set[int], numeric: set[int]) -> None:
        numbers, row = {place: np.empty(self._n_rows) for place in numeric}, 0
        texts: dict[int, list[pl.Series]] = {place: [] for place in places - numeric}
        few = [at for at in texts if self._heads[at].series.n_unique() <= MOST_WORDS]
        coded = {place: pl.Categorical(pl.Categories.random()) for place in few}
        columns = [pl.nth(at).cast(coded[at]) if at in coded else pl.nth(at) for at in sorted(places)]
        schema, markers = _schema(len(self._heads), numeric), dict.fromkeys(map(str, numeric), "NA") or None
        for read in self._pieces:
            scan = self._scan_text(read().tobytes(), schema=schema, null_values=markers)
            piece = scan.select(columns).collect()
            for place, values in numbers.items():
                values[row : row + piece.height] = piece[str(place)].to_numpy()
            for place, parts in texts.items():
                parts.append(piece[str(place)])
            row += piece.height
        assert row == self._n_rows
        self._numbers |= numbers
        self._texts |= {place: pl.concat(parts) for place, parts in texts.items()}
