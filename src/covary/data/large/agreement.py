"""One column from its partitions. The code that types a small file decides, from the texts of them all."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from covary.data.choices import Choices
from covary.data.column import Column, Kind, code_type
from covary.data.kinds import plain_column
from covary.data.large import partition
from covary.data.large.partition import Facts, Form, decimal_mark, is_words
from covary.data.numbers import MOST_MARKERS
from covary.data.raw import Inspected, RawColumn, RowNumbers
from covary.data.texts import missing_facts, read_spellings
from covary.data.words import read_words, spellings_of
from covary.errors import CovaryError, Remedy
from covary.numeric.rows import looked_up
from covary.numeric.streamed import Streamed


def are_names(facts: Sequence[Facts], choices: Choices) -> bool:
    """Whether the column is whole numbers that name things and measure nothing."""
    is_whole = all(part.form is Form.NUMBERS and not part.has_fractions for part in facts)
    return is_whole and not choices.numeric and any(part.are_names for part in facts)


def agreed_form(facts: Sequence[Facts], choices: Choices) -> Form:
    form = max(part.form for part in facts)
    texts = {text for part in facts if part.form is form for text in part.texts}
    if form is not Form.NUMBERS:
        return max(form, Form.MOMENTS) if len(texts) > partition.MOST_TEXTS else form
    has_both_marks = len({mark for part in facts for mark in part.marks}) > 1
    return Form.CODES if has_both_marks or len(texts) > MOST_MARKERS or are_names(facts, choices) else form


def agreed_head(head: RawColumn, facts: Sequence[Facts]) -> RawColumn:
    """The order that the first rows declare holds only if it has the levels of every partition."""
    dtype = head.series.dtype
    if isinstance(dtype, pl.Enum) and {text for part in facts for text in part.texts} - {*dtype.categories}:
        return RawColumn(head.series.cast(pl.Categorical))
    return head


def of_numbers(name: str, head: RawColumn, values: Any, facts: Sequence[Facts]) -> Inspected:
    stored = plain_column(name, head.series.clear())
    kind = Kind.DATE if facts[0].form is Form.MOMENTS else Kind.NUMERIC
    if stored is None:
        markers = [text for part in facts for text in part.texts]
        return Inspected(Column(name, kind, values).noting(*missing_facts(markers)))
    return replace(stored, column=replace(stored.column, values=values))


def of_codes(
    name: str,
    head: RawColumn,
    codes: Streamed,
    facts: Sequence[Facts],
    choices: Choices,
    rows: RowNumbers,
    is_names: bool,
) -> Inspected:
    """`codes` are each partition's own, of its own texts."""
    texts = list(dict.fromkeys(chain.from_iterable(part.texts for part in facts)))
    is_declared = is_words(head, choices) and isinstance(head.series.dtype, pl.Enum)
    spellings = spellings_of(pl.Series(texts, dtype=head.series.dtype if is_declared else pl.String))
    shared = dict(zip(texts, spellings.codes.tolist(), strict=True))
    kind = code_type(max(shared.values(), default=0) + 1)
    tables = [np.array([*map(shared.__getitem__, part.texts), -1], kind) for part in facts]
    spellings = replace(
        spellings,
        codes=codes.rows.computed(lambda visit: looked_up(tables[visit.place], codes.at(visit))),
    )
    if is_words(head, choices):
        return Inspected(read_words(name, spellings, choices, is_declared))
    return read_spellings(name, spellings, is_names, decimal_mark(head), choices, rows)


def too_many_texts(name: str, kind: Kind) -> CovaryError:
    opening = f"'{name}' has over {partition.MOST_TEXTS:,} different"
    if kind is Kind.NUMERIC:
        return CovaryError(
            f"{opening} numbers that are not all written plainly, which is too many to read in partitions.",
            Remedy(
                "Export them without units or thousands separators, or name the decimal mark with",
                "decimal",
                ".",
            ),
            column=name,
        )
    if kind is Kind.DATE:
        return CovaryError(
            f"{opening} dates and times, which is too many to read in partitions unless the year comes "
            "first. Write them as 2024-01-31 14:30, or use Parquet.",
            column=name,
        )
    return CovaryError(
        f"{opening} texts, as an ID has, which is too many to analyse. Leave it out.", column=name
    )
