"""A Dataset whose columns are Streamed arrays."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from covary.data.blocks import MOST_ROWS, key_typed_once
from covary.data.choices import NO_CHOICES, Choices, sort_choices
from covary.data.column import Column, Kind
from covary.data.dataset import Dataset, Entry
from covary.data.formats import FILE_OPTIONS
from covary.data.identity import is_id_name
from covary.data.kinds import completed
from covary.data.large import agreement
from covary.data.large.partition import ROW_NUMBERS, Facts, Form, Order, diagnosis, order_for, read_partition
from covary.data.large.pieces import Extent, LargeFile, WholeOnlyError
from covary.data.loading import load
from covary.data.names import Names
from covary.data.options import ReadOptions
from covary.data.raw import Inspected
from covary.data.screening import GLANCED_ROWS
from covary.data.texts import GLANCE
from covary.errors import CovaryError, Remedy
from covary.numeric.decimals import unpacked
from covary.numeric.partitions import Partition, Shelf, Store
from covary.numeric.rows import kept, sampled_together
from covary.numeric.streamed import Rows, Visit, by_row

MOST_IDS = 5


def outline(file: LargeFile) -> Dataset:
    """The file's first rows, from which to learn its names."""
    numbers = range(1, GLANCE + 1)
    return Dataset(
        {name: Entry(name, read, numbers) for name, read in file.head.items()}, numbers, file.source
    )


def stream(file: LargeFile, options: ReadOptions, store: Store, needed: Collection[str]) -> Dataset:
    """The `needed` columns are read in one pass. Any other costs a pass of its own when it is first used."""
    if (
        options.get("empty_keys") != "missing"
        and (key := key_typed_once(file.head))
        and file.n_rows <= MOST_ROWS
    ):
        raise WholeOnlyError(
            f"'{key[0]}' may be typed once for a block of rows, which cannot be read in partitions.",
            Remedy("Fill it in or, if its empty cells are missing, add", "empty_keys", "missing"),
            column=key[0],
        )
    shared, own = sort_choices(options, Names(file.head))
    condition = (options.get("where") or "").casefold()
    tested = [name for name in file.head if name.casefold() in condition]
    checked = [name for name, given in own.items() if given.reference or given.order or given.missing_here]
    ids = list(filter(is_id_name, file.head))[:MOST_IDS]
    reader = _Reader(file, store)
    reader.read(
        {name: shared.updated(own.get(name, NO_CHOICES)) for name in (*needed, *tested, *checked, *ids)}
    )
    entries = {
        name: _StreamedEntry(name, head, reader.numbers, reader=reader) for name, head in file.head.items()
    }
    rest: Any = {option: value for option, value in options.items() if option not in (*FILE_OPTIONS, "where")}
    whole = load(Dataset(entries, reader.numbers, file.source, reader.notes), **rest)
    for name in needed:
        found = whole.inspect(name)
        # In memory, a column is typed again without the rows that --where leaves out.
        if found.refusal and found.column.kind is not Kind.ID and (condition or name in reader.unlisted):
            raise WholeOnlyError.of(found.refusal)
    try:
        return load(whole, where=options.get("where"))
    except CovaryError as refusal:
        if reader.unlisted.intersection(tested):
            raise WholeOnlyError.of(refusal) from None
        raise


@dataclass(eq=False)
class _StreamedEntry(Entry):
    reader: "_Reader" = field(kw_only=True)

    def _inspect(self) -> Inspected:
        return self.reader.inspected(self.name, self.choices)

    def retyped(self, rows: Any, row_numbers: Any) -> None:
        return None


def _at_place(function: Callable[[int], Any], partition: Partition) -> Any:
    return function(partition.place)


class _Reader:
    def __init__(self, file: LargeFile, store: Store) -> None:
        self._file, self._store, self._task = file, store, f"Reading {file.source.name}"
        self._pieces = file.split(
            lambda function, count: list(store.map(partial(_at_place, function), range(count), self._task))
        )
        self._rows: Rows | None = None
        self._columns: dict[tuple[str, Choices], Callable[[], Inspected]] = {}
        self.unlisted: set[str] = set()  # columns with too many texts

    def inspected(self, name: str, choices: Choices) -> Inspected:
        if (name, choices) not in self._columns:
            self.read({name: choices})
        return self._columns[name, choices]()

    def read(self, wanted: Mapping[str, Choices]) -> None:
        """Where partitions keep a column in different forms, all read it again in the one that serves."""
        orders = {name: order_for(self._file.head[name](), choices) for name, choices in wanted.items()}
        first: dict[str, Sequence[Facts]] = {}
        while orders:
            shelf, found = self._pass(orders)
            pending, numbers = {}, []
            for name, order in orders.items():
                facts = [part[name] for part in found]
                first.setdefault(name, facts)
                form = agreement.agreed_form(facts, order.choices)
                if all(part.form is form for part in facts):
                    values = self._values(shelf, name, order, facts)
                    numbers += [values] if form is Form.NUMBERS else []
                    self._columns[name, order.choices] = partial(
                        self._typed, name, order.choices, values, facts, first[name]
                    )
                else:
                    pending[name] = replace(order, least=form)
            sampled_together(numbers, GLANCED_ROWS)  # One pass serves the screening of them all.
            orders = pending

    def _values(self, shelf: Shelf, name: str, order: Order, facts: Sequence[Facts]) -> Any:
        assert self._rows is not None
        if facts[0].form is Form.CODES:
            return self._rows.shelved(shelf, name, int)
        lows, highs = zip(*(facts[place].extremes for place in self._rows.filled), strict=True)
        is_complete = all(part.is_complete for part in facts)
        values = by_row(partial(unpacked, order.scale, is_complete), self._rows.shelved(shelf, name, float))
        return values.knowing(np.fmin.reduce(lows), np.fmax.reduce(highs), is_complete)

    def _pass(self, orders: Mapping[str, Order]) -> tuple[Shelf, list[dict[str, Facts]]]:
        work = partial(read_partition, self._pieces, orders, self._rows is None)
        shelf, found = self._store.keep(work, range(len(self._pieces)), self._task)
        if self._rows is None:
            self._begin(shelf, [extent for extent, _ in found])
        return shelf, [facts for _, facts in found]

    def _begin(self, shelf: Shelf, extents: Sequence[Extent]) -> None:
        self._rows = Rows(self._store, [extent.n_rows for extent in extents])
        if not self._rows.filled:
            name = self._file.source.name
            raise CovaryError(f"{name} has no rows of data. Check that it was saved or exported in full.")
        stored = self._rows.shelved(shelf, ROW_NUMBERS, int)

        def numbers(visit: Visit) -> Any:
            own = extents[visit.place]
            return np.arange(visit.n_rows) + own.first if own.is_unbroken else stored.at(visit)

        self.numbers, self.notes = self._rows.computed(numbers), self._file.notes(extents)

    def _typed(
        self, name: str, choices: Choices, values: Any, facts: Sequence[Facts], first: Sequence[Facts]
    ) -> Inspected:
        head, form, is_names = self._file.head[name](), facts[0].form, agreement.are_names(first, choices)
        if form is Form.HASHES:
            self.unlisted.add(name)
            kind, problem = Kind.ID, None
            if not (is_names or is_id_name(name)):
                kind, problem = self._diagnosis(name, choices, first)
            return Inspected(Column(name, kind, values), problem or agreement.too_many_texts(name, kind))
        if form is not Form.CODES:
            read = agreement.of_numbers(name, head, values, facts)
        else:
            head = agreement.agreed_head(head, facts)
            read = agreement.of_codes(name, head, values, facts, choices, self.numbers, is_names)
            read = replace(read, column=replace(read.column, values=kept(read.column.values)[0]))
        return completed(read, head, choices, self.numbers)

    def _diagnosis(
        self, name: str, choices: Choices, first: Iterable[Facts]
    ) -> tuple[Kind, CovaryError | None]:
        place = next((place for place, part in enumerate(first) if part.form is not Form.NUMBERS), 0)
        ((kind, problem),) = self._store.map(
            partial(diagnosis, self._pieces, name, choices), [place], self._task
        )
        return (kind, problem) if kind in (Kind.NUMERIC, Kind.DATE) else (Kind.ID, None)
