"""Parquet in ranges of rows."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import polars as pl
from propcache.api import cached_property

from covary.data.formats import damage_refused
from covary.data.formats.parquet import FilePart, in_declared_order, parts_of, scan_all
from covary.data.large.pieces import Extent, PieceTable, Runner, Stamp
from covary.data.raw import RawColumn, unique_names
from covary.data.source import Source
from covary.data.texts import GLANCE

PIECE_ROWS = 1 << 18
PIECE_CELLS = 1 << 24
# A whole row group is fetched however few of its rows are wanted, and a file may be one group.
FETCHED_BYTES, FEWEST_COLUMNS = 1 << 26, 4


@dataclass(frozen=True)
class ParquetPiece:
    file: Stamp
    part: FilePart
    start: int
    n_rows: int
    n_before: int  # rows in the folder's earlier files
    worded: frozenset[int]  # the places of the columns that have few texts

    def read(self, wanted: Sequence[str] = ()) -> PieceTable:
        with self.file.unchanged():
            names, _ = unique_names(self.part.scan().collect_schema().names())
        numbers = np.arange(self.n_rows) + (self.n_before + self.start + 1)
        places, fetch = {name: place for place, name in enumerate(names)}, lru_cache(1)(self._columns)
        groups: dict[str, tuple[int, ...]] = {name: (place,) for name, place in places.items()}
        at_once = max(len(names) * FETCHED_BYTES // self.file.size, FEWEST_COLUMNS)
        for start in range(0, len(wanted), at_once):
            own = wanted[start : start + at_once]
            groups |= dict.fromkeys(own, tuple(places[name] for name in own))

        def column(name: str) -> RawColumn:
            series = fetch(groups[name]).to_series(groups[name].index(places[name]))
            return RawColumn(series, is_text=places[name] in self.worded)

        readers = {name: partial(column, name) for name in names}
        return PieceTable(readers, numbers, Extent.of(numbers))

    def _columns(self, places: tuple[int, ...]) -> pl.DataFrame:
        # Within the scan, making categories of a file's dictionary costs next to nothing.
        columns = [
            pl.nth(at).cast(pl.Categorical(pl.Categories.random())) if at in self.worded else pl.nth(at)
            for at in places
        ]
        with self.file.unchanged() as path, damage_refused(path.name, "Parquet"):
            return self.part.scan().select(columns).slice(self.start, self.n_rows).collect()


class LargeParquet:
    def __init__(self, source: Source) -> None:
        self.source = source
        self._parts = parts_of(source)
        with damage_refused(source.name, "Parquet"):
            self._scan = scan_all(self._parts, source.name)
            self._schema = self._scan.collect_schema()
            self.n_rows: int = self._scan.select(pl.len()).collect().item()
        self.names, self._name_notes = unique_names(self._schema.names())

    @cached_property
    def head(self) -> Mapping[str, Callable[[], RawColumn]]:
        return self._readers(GLANCE)

    @cached_property
    def whole(self) -> Mapping[str, Callable[[], RawColumn]]:
        return self._readers(None)

    def _readers(self, n_rows: int | None) -> Mapping[str, Callable[[], RawColumn]]:
        readers = [partial(self._column, place, n_rows) for place in range(len(self.names))]
        with damage_refused(self.source.name, "Parquet"):
            ordered = in_declared_order(readers, self._schema, self._parts[0].file)
        return dict(zip(self.names, ordered, strict=True))

    def _column(self, place: int, n_rows: int | None) -> RawColumn:
        with damage_refused(self.source.name, "Parquet"):
            return RawColumn(self._scan.select(pl.nth(place)).slice(0, n_rows).collect().to_series())

    def split(self, run: Runner) -> Sequence[ParquetPiece]:
        pieces, n_before = [], 0
        size = max(min(PIECE_ROWS, PIECE_CELLS // len(self.names)), min(PIECE_ROWS, 1 << 14))
        with damage_refused(self.source.name, "Parquet"):
            texts = [place for place, dtype in enumerate(self._schema.dtypes()) if dtype == pl.String]
            heads = self._scan.select(pl.nth(texts)).head(GLANCE).collect()
        worded = frozenset(
            at for at, head in zip(texts, heads, strict=True) if head.n_unique() <= GLANCE // 4
        )
        for part in self._parts:
            assert isinstance(part.file, Path)
            file = Stamp(part.file, part.file.stat().st_size)
            with damage_refused(part.name, "Parquet"):
                n_rows = part.scan().select(pl.len()).collect().item()
            # Writers mostly make row groups of equal size, which equal pieces then seldom cut.
            own = math.ceil(n_rows / math.ceil(n_rows / size)) if n_rows else size
            starts = range(0, n_rows, own)
            pieces += [ParquetPiece(file, part, at, min(own, n_rows - at), n_before, worded) for at in starts]
            n_before += n_rows
        return pieces

    def notes(self, extents: Sequence[Extent]) -> tuple[str, ...]:
        return self._name_notes
