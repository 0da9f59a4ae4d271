"""What SPSS, Stata and SAS files declare about a column's codes: which are missing, and what each means."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from covary.data.cells import as_number, folded, is_figure, missing_fact, tidy
from covary.data.choices import Choices
from covary.data.column import Column, Kind
from covary.data.raw import RawColumn


def without_declared(raw: RawColumn) -> tuple[pl.Series, list[str]]:
    """The values without the file's own missing codes, and a fact for the notes."""
    series = raw.series.alias("")  # Polars would take a name such as ^a$ for a pattern.
    if not raw.missing_codes:
        return series, []
    ranges = [pl.first().is_between(pl.lit(low), pl.lit(high)) for low, high in raw.missing_codes]
    declared = series.to_frame().select(pl.any_horizontal(ranges).fill_null(False)).to_series()
    found = [
        f"{code:g}" if isinstance(code, float) else code for code in series.filter(declared).unique().sort()
    ]
    return series.set(declared, None), [f"{missing_fact(found)}, as the file declares"] if found else []


def with_labelled_missing(choices: Choices, labels: Mapping[float | str, str]) -> Choices:
    """--missing may name a code by its label."""
    codes = {folded(tidy(text)): str(code) for code, text in labels.items() if not is_figure(text)}
    return replace(
        choices,
        missing=tuple(codes.get(folded(value), value) for value in choices.missing),
        missing_here=tuple(codes.get(folded(value), value) for value in choices.missing_here),
    )


def labelled(column: Column, labels: Mapping[float | str, str], wants_levels: bool) -> Column:
    """With labels for levels, unless it is a number column of which only a few values have one."""
    if column.kind is Kind.DATE:
        return column
    by_number = {n: text for code, text in labels.items() if (n := as_number(str(code))) is not None}
    if not (column.has_levels or wants_levels or _names_groups(column, list(by_number))):
        return column
    column = column.as_categorical()
    if column.level_numbers:
        texts = [by_number.get(number, "") for number in column.level_numbers]
    else:
        by_text = {tidy(str(code)): text for code, text in labels.items()}
        texts = [by_text.get(level, "") for level in column.levels]
    texts = [tidy(text) or level for text, level in zip(texts, column.levels, strict=True)]
    uses = Counter(texts)
    pairs = zip(texts, column.levels, strict=True)
    return replace(
        column, levels=tuple(text if uses[text] == 1 else f"{text} ({code})" for text, code in pairs)
    )


def _names_groups(column: Column, codes: list[float]) -> bool:
    """Whether every value has a label, or all but a stray few outside the labelled run.

    A scale with words at its ends, or an age with a label for "refused", is a number.
    """
    values = np.unique(column.values[~column.missing])
    has_label = np.isin(values, codes)
    named, bare = values[has_label], values[~has_label]
    return len(bare) < len(named) and not ((bare > named[0]) & (bare < named[-1])).any()
