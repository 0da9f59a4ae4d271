"""One partition's columns as arrays, each with the few facts by which the partitions are then agreed."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np
import polars as pl

from covary.data.cells import MISSING, MISSING_AMOUNT, folded, tidy
from covary.data.choices import Choices
from covary.data.column import Kind, code_type
from covary.data.kinds import inspect_raw, plain_column
from covary.data.large.pieces import Extent, Piece
from covary.data.numbers import plain_numbers
from covary.data.raw import RawColumn
from covary.data.texts import GLANCE, are_codes, read_spellings
from covary.data.words import spellings_of
from covary.errors import CovaryError
from covary.numeric.arrays import Array, Floats
from covary.numeric.decimals import decimal_scale, packed
from covary.numeric.partitions import Arrays, Partition
from covary.numeric.rows import looked_up

MOST_TEXTS = 50_000  # different ones in a column: every date of a century, but not every patient's ID
ROW_NUMBERS = ""  # No column has this name.
_FIRST_ROWS = 5_000  # which mostly show every text
_UNSEEN = -2


class Form(IntEnum):
    """What a partition keeps of a column. Each serves where the one before it will not."""

    NUMBERS = 0
    CODES = 1  # of the partition's own texts
    MOMENTS = 2  # too many dates and times to list, all with the year first
    HASHES = 3  # of texts too many to list, which still show which rows share one


@dataclass(frozen=True)
class Order:
    """How to read one column."""

    choices: Choices
    glance: list[str]  # the column's first values in the whole file
    least: Form = Form.NUMBERS
    scale: float = 0  # which makes those first values whole numbers


@dataclass(frozen=True)
class Facts:
    form: Form
    texts: Sequence[str] = ()  # those that the codes stand for; beside numbers, the markers of missing
    marks: str = ""  # the decimal marks that occur, where a comma is expected
    has_fractions: bool = False
    are_names: bool = False  # whole numbers that are padded with zeros, or too long to be amounts
    extremes: tuple[float, float] = (np.nan, np.nan)  # of the known numbers
    is_complete: bool = False


def read_partition(
    pieces: Sequence[Piece], orders: Mapping[str, Order], with_numbers: bool, partition: Partition
) -> tuple[Arrays, tuple[Extent, dict[str, Facts]]]:
    table = pieces[partition.place].read(list(orders))
    needs_numbers = with_numbers and not table.extent.is_unbroken
    arrays: dict[str, Array] = {ROW_NUMBERS: table.row_numbers} if needs_numbers else {}
    facts = {}
    for name, order in orders.items():
        raw = table.columns[name]()
        found = _as_numbers(raw, order) if order.least is Form.NUMBERS else None
        values, own = found or _as_texts(raw, order)
        arrays[name], facts[name] = (values, own) if own.form is Form.CODES else _packed(values, own, order)
    return arrays, (table.extent, facts)


def _packed(values: Floats, facts: Facts, order: Order) -> tuple[Array, Facts]:
    is_complete = not np.isnan(low := values.min(initial=np.inf))
    if not is_complete:
        low = np.fmin.reduce(values)
    high = values.max(initial=-np.inf) if is_complete else np.fmax.reduce(values)
    stored = packed(values, order.scale, np.maximum(-low, high), is_complete)
    return stored, replace(facts, extremes=(low, high), is_complete=is_complete)


def order_for(head: RawColumn, choices: Choices) -> Order:
    series = head.series.head(GLANCE)
    order = Order(choices, [tidy(str(text)) for text in series.to_list() if text])
    numbers = _as_numbers(replace(head, series=series), order)
    return replace(order, scale=decimal_scale(numbers[0])) if numbers else order


def decimal_mark(raw: RawColumn) -> str | None:
    return "." if raw.series.dtype.is_numeric() else raw.decimal_mark


def is_words(raw: RawColumn, choices: Choices) -> bool:
    """Whether the file itself declares the column to be categories."""
    return isinstance(raw.series.dtype, pl.Categorical | pl.Enum) and not (choices.numeric or raw.is_text)


def _as_numbers(raw: RawColumn, order: Order) -> tuple[Array, Facts] | None:
    series, choices = raw.series.alias(""), order.choices
    if stored := plain_column("", series):
        return stored.column.values, Facts(Form.NUMBERS)
    if is_words(raw, choices):
        return None
    series, mark = series if raw.is_text else series.cast(pl.String), decimal_mark(raw)
    plain = plain_numbers(series, order.glance, mark, choices.decimal, choices.missing_texts(MISSING_AMOUNT))
    if plain is None:
        return None
    (values, markers), series = plain, series.cast(pl.String)
    marks = ""
    if (choices.decimal or mark) == ",":
        marks = "".join(
            mark for mark, sign in {".": r"\.[0-9]", ",": ","}.items() if series.str.contains(sign).any()
        )
    has_fractions = bool((np.floor(values) < values).any())
    return values, Facts(Form.NUMBERS, markers, marks, has_fractions, are_codes(series, order.glance, values))


def _as_texts(raw: RawColumn, order: Order) -> tuple[Array, Facts]:
    if order.least <= Form.CODES and (coded := _as_codes(raw.series.alias(""))):
        return coded
    series, is_declared = raw.series.alias("").cast(pl.String), is_words(raw, order.choices)
    if order.least <= Form.MOMENTS and not is_declared and (moments := _as_moments(series, order.choices)):
        return moments
    keys = series.str.strip_chars().str.to_lowercase()
    hashes = (keys.hash(0).to_numpy() >> 11).astype(float)
    return np.where(keys.is_in(list(MISSING)).fill_null(True).to_numpy(), np.nan, hashes), Facts(Form.HASHES)


def _as_codes(series: pl.Series) -> tuple[Array, Facts] | None:
    """The texts are in the order in which they first occur."""
    if not isinstance(series.dtype, pl.Categorical | pl.Enum):
        series = series.cast(pl.String).cast(pl.Categorical(pl.Categories.random()))
    physical = series.to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
    n_codes = int(physical.max(initial=0)) + 1
    physical = physical.astype(code_type(n_codes))
    for some in (series.head(_FIRST_ROWS), series):
        if len(texts := some.drop_nulls().unique(maintain_order=True)) > MOST_TEXTS:
            return None
        places = np.append(np.full(n_codes, _UNSEEN), -1).astype(code_type(len(texts)))
        places[texts.to_physical().to_numpy()] = np.arange(len(texts))
        if (codes := looked_up(places, physical)).min(initial=0) > _UNSEEN:
            break
    return codes, Facts(Form.CODES, texts.to_list())


def _as_moments(series: pl.Series, choices: Choices) -> tuple[Array, Facts] | None:
    """With the year first, no other row has a say in how one is read."""
    others = series.filter(~series.str.contains(r"^\d{4}-\d\d-\d\d")).unique()
    missing = choices.missing_texts(MISSING_AMOUNT)
    if not all(folded(tidy(text)) in missing for text in others):
        return None
    spellings = spellings_of(series)
    read = read_spellings("", spellings, False, None, choices, range(len(series)))
    markers = [text for text, key in zip(spellings.texts, spellings.keys, strict=True) if key in missing]
    if len(markers) == len(spellings.texts):
        return np.full(len(series), np.nan), Facts(Form.MOMENTS, markers)
    is_read = read.column.kind is Kind.DATE and not read.problem
    return (read.column.values, Facts(Form.MOMENTS, markers)) if is_read else None


def diagnosis(
    pieces: Sequence[Piece], name: str, choices: Choices, partition: Partition
) -> tuple[Kind, CovaryError | None]:
    """What one partition alone makes of a column, and the fault that it finds."""
    table = pieces[partition.place].read()
    found = inspect_raw(name, table.columns[name](), choices, table.row_numbers)
    if not found.refusal:
        return found.column.kind, None
    # The partition's own count of such values would pass for the file's.
    cause = re.sub(r" \(and [\d,]+ other values? like it\)", "", found.refusal.cause)
    return found.column.kind, CovaryError(cause, *found.refusal.remedies, column=name)
