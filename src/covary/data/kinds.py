"""A stored column becomes a typed one: numbers, dates, levels or IDs."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from covary.data.answers import screened_levels
from covary.data.cells import folded, missing_fact, quoted
from covary.data.choices import NO_CHOICES, Choices, numbers_among
from covary.data.column import SECONDS_A_DAY, Column, Kind
from covary.data.dates import dates_among
from covary.data.identity import UNQUOTED_MISSING, is_personal, is_personal_name, is_placeholder
from covary.data.labels import labelled, with_labelled_missing, without_declared
from covary.data.levels import find_level, match_levels
from covary.data.limits import MAX_LEVELS
from covary.data.precision import as_typed
from covary.data.raw import Inspected, RawColumn, RowNumbers
from covary.data.refusals import setting
from covary.data.screening import glance_at, screened
from covary.data.serials import screened_dates
from covary.data.texts import read_texts
from covary.data.words import read_words, spellings_of
from covary.errors import CovaryError, Remedy, listed, suggestion
from covary.numeric.arrays import Floats


def inspect_raw(name: str, raw: RawColumn, choices: Choices, row_numbers: RowNumbers) -> Inspected:
    if choices is NO_CHOICES and raw.is_bare and (found := _bare(name, raw, row_numbers)):
        is_measured = found.column.kind is Kind.NUMERIC and not found.refusal
        return found if is_measured else _marked(found, raw, choices)
    series, facts = without_declared(raw)
    if raw.value_labels:
        choices = with_labelled_missing(choices, raw.value_labels)
    read = _read(name, series, raw, choices, row_numbers)
    return completed(
        replace(read, column=read.column.noting(*facts)) if facts else read, raw, choices, row_numbers
    )


def _bare(name: str, raw: RawColumn, rows: RowNumbers) -> Inspected | None:
    """The short way for the commonest columns: floats or categories, of which nobody has said anything."""
    dtype = raw.series.dtype
    if isinstance(dtype, pl.Categorical) and raw.codes is not None:
        column = read_words(name, spellings_of(raw.series, raw.codes), NO_CHOICES, declared=False)
        return Inspected(column) if column.kind is Kind.ID else screened_levels(column, NO_CHOICES, rows)
    if isinstance(dtype, pl.Float64):
        values = raw.series.to_numpy()
        if as_typed(values, glance := glance_at(values)) is values:
            return screened(Column(name, Kind.NUMERIC, values), raw, NO_CHOICES, rows, glance)
    return None


def completed(read: Inspected, raw: RawColumn, choices: Choices, row_numbers: RowNumbers) -> Inspected:
    """Values as they were read, with all that the file declares and the user chooses."""
    column = replace(read.column, notes=()) if read.refusal else read.column
    if isinstance(raw.series.dtype, pl.Boolean) and not choices.numeric:
        column = labelled(column, {0: "false", 1: "true"}, True)
    if raw.label or raw.unit:
        column = replace(column, label=raw.label, unit=raw.unit or column.unit)
    if refusal := raw.refusal or read.refusal:
        found = Inspected(_titled(column, choices), refusal)
    else:
        found = _interpreted(column, raw, choices, row_numbers)
    return _marked(found, raw, choices)


def _marked(found: Inspected, raw: RawColumn, choices: Choices) -> Inspected:
    """As personal, if it is."""
    # The user's label is for the reader, and changes nothing in the reading.
    judged = replace(found.column, label=raw.label) if choices.label else found.column
    as_groups = choices.categorical or bool(choices.order)
    if is_personal(judged, as_groups) or (found.refusal and is_personal_name(judged.name)):
        # A note on spellings would quote them.
        notes = tuple(note for note in found.column.notes if "read as '" not in note)
        found = replace(found, column=replace(found.column, is_personal=True, notes=notes))
    return _unquoted(found, choices)


def _unquoted(found: Inspected, choices: Choices) -> Inspected:
    """Without a note that quotes a patient's own value as missing."""
    column = found.column
    if not column.is_identifying or all(map(is_placeholder, choices.declared_missing)):
        return found
    notes = tuple(note for note in column.notes if not note.endswith(" read as missing."))
    if notes == column.notes:
        return found
    return replace(found, column=replace(column, notes=notes).noting(UNQUOTED_MISSING))


def _interpreted(column: Column, raw: RawColumn, choices: Choices, rows: RowNumbers) -> Inspected:
    glance = glance_at(column.values) if column.kind is Kind.NUMERIC else np.empty(0)
    if (restored := as_typed(column.values, glance)) is not column.values:
        column = replace(column, values=restored)
    if (stated := _without_missing(column, choices)) is not column:
        column, glance = stated, glance_at(stated.values) if stated.kind is Kind.NUMERIC else glance
    if raw.value_labels and not choices.numeric:
        column = labelled(column, raw.value_labels, choices.wants_levels)
    if raw.ordered and column.kind is Kind.CATEGORICAL:
        column = replace(column, kind=Kind.ORDINAL)
    if choices.wants_levels and column.kind is not Kind.ORDINAL:
        column = column.as_categorical()
    if column.kind in (Kind.CATEGORICAL, Kind.ORDINAL):
        levels = screened_levels(column, choices, rows)
        chosen = _chosen(levels.column, choices)
        return chosen if chosen.refusal else replace(chosen, refusal=levels.refusal)
    chosen = _chosen(column, choices)
    if chosen.column.kind is Kind.DATE:
        return screened_dates(chosen.column, choices, rows)
    if chosen.column.kind is not Kind.NUMERIC:
        return chosen
    return screened(chosen.column, raw, choices, rows, glance)


def with_choices(column: Column, choices: Choices) -> Inspected:
    """A ready column, changed as the user asks."""
    if choices.numeric and column.kind is not Kind.NUMERIC:
        column = replace(
            column, kind=Kind.NUMERIC, values=column.scores(), levels=(), level_numbers=(), level_scores=()
        )
    return _unquoted(_chosen(_without_missing(column, choices), choices), choices)


def _read(name: str, series: pl.Series, raw: RawColumn, choices: Choices, rows: RowNumbers) -> Inspected:
    if plain := plain_column(name, series):
        return plain
    dtype = series.dtype
    if isinstance(dtype, (pl.Categorical, pl.Enum)) and not (choices.numeric or raw.is_text):
        return Inspected(
            read_words(name, spellings_of(series, raw.codes), choices, declared=isinstance(dtype, pl.Enum))
        )
    mark = "." if dtype.is_numeric() else raw.decimal_mark
    return read_texts(name, series if raw.is_text else series.cast(pl.String), mark, choices, rows)


def plain_column(name: str, series: pl.Series) -> Inspected | None:
    """A column whose type says what each value is. None for one that must be read as text."""
    dtype = series.dtype
    if isinstance(dtype, pl.Float64):
        return Inspected(Column(name, Kind.NUMERIC, series.to_numpy()))
    if dtype.is_float() or dtype.is_integer() or isinstance(dtype, (pl.Null, pl.Boolean)):
        values = series.cast(pl.Float64).to_numpy()
        # Whole numbers too long for a float are IDs, which must stay apart.
        if not (dtype.is_integer() and len(values) and np.fmax.reduce(values) >= 2**53):
            return Inspected(Column(name, Kind.NUMERIC, values))
    if isinstance(dtype, pl.Date | pl.Datetime):
        local = (
            series.cast(pl.Datetime("ms"))
            if isinstance(dtype, pl.Date)
            else series.dt.replace_time_zone(None)
        )
        return Inspected(Column(name, Kind.DATE, _days(local.dt.epoch("ms"))))
    if isinstance(dtype, pl.Duration):
        return Inspected(Column(name, Kind.NUMERIC, _days(series.dt.total_milliseconds()), unit="days"))
    if dtype.is_nested() or isinstance(dtype, pl.Binary | pl.Object | pl.BaseExtension):
        return Inspected(
            Column(name, Kind.NUMERIC, np.full(len(series), np.nan)),
            CovaryError(
                f"'{name}' holds {dtype.base_type()} values. Convert it to numbers, text or dates.",
                column=name,
            ),
        )
    return None


def _days(milliseconds: pl.Series) -> Floats:
    days: Floats = milliseconds.cast(pl.Float64).to_numpy() / (1000 * SECONDS_A_DAY)
    return days


def _without_missing(column: Column, choices: Choices) -> Column:
    if not (choices.missing or choices.missing_here):
        return column
    codes = choices.declared_missing
    if column.has_levels:
        found = {level for level in match_levels(column, codes) if level is not None}
        if not found:
            return column
        kept = [level for level in range(len(column.levels)) if level not in found]
        return column.with_levels(kept).noting(missing_fact(column.levels[level] for level in sorted(found)))
    numbers = dates_among(codes) if column.kind is Kind.DATE else numbers_among(codes)
    declared = np.isin(column.values, numbers)
    if not declared.any():
        return column
    fact = missing_fact(replace(column, values=column.values[declared]).as_categorical().levels)
    return replace(column, values=np.where(declared, np.nan, column.values)).noting(fact)


def _titled(column: Column, choices: Choices) -> Column:
    if not (choices.label or choices.unit):
        return column
    return replace(column, label=choices.label or column.label, unit=choices.unit or column.unit)


def _chosen(column: Column, choices: Choices) -> Inspected:
    if choices is NO_CHOICES:
        return Inspected(column)
    column = _titled(column, choices)
    if choices.numeric and column.kind is Kind.DATE:
        column = replace(column, kind=Kind.NUMERIC, unit=column.unit or "days")
    if choices.wants_levels:
        column = (
            replace(column.as_categorical(), kind=Kind.CATEGORICAL)
            if choices.categorical
            else column.as_categorical()
        )
        if len(column.levels) > MAX_LEVELS:
            refusal = CovaryError(
                f"'{column.name}' has {len(column.levels):,} different values, and the limit for categories "
                f"is {MAX_LEVELS:,}. Group them, or leave out the option that makes it categorical.",
                column=column.name,
            )
            return Inspected(replace(column, kind=Kind.ID), refusal)
    if choices.order:
        column = _ordered(column, choices.order)
    if choices.reference is not None:
        column = replace(column, chosen_reference=column.levels[find_level(column, choices.reference)])
    _require_spelt_right(column, choices)
    return Inspected(column)


def _ordered(column: Column, order: tuple[str, ...]) -> Column:
    """The order may name levels that no row has, but must name all that some row has."""
    matches = match_levels(column, order)
    kept = [code for code in matches if code is not None]
    if len(set(kept)) < len(kept):
        raise CovaryError(
            f"The order of '{column.name}' names a level twice.",
            Remedy("Give", "order", tail="each level once"),
            column=column.name,
        )
    omitted = [column.levels[code] for code in sorted(set(range(len(column.levels))).difference(kept))]
    if omitted and None in matches:
        unknown = order[matches.index(None)]
        raise CovaryError(
            f"'{column.name}' has no level {quoted(unknown)}. {suggestion(unknown, omitted)}",
            column=column.name,
            option="order",
        )
    if omitted:
        raise CovaryError(
            f"The order of '{column.name}' leaves out {listed(map(quoted, omitted))}.",
            Remedy("List every level in", "order"),
            Remedy("Or drop one with", "missing", setting(column.name, omitted[0])),
            column=column.name,
        )
    places = tuple(place for place, code in enumerate(matches, 1) if code is not None)
    ordered = replace(column.with_levels(kept), kind=Kind.ORDINAL, level_scores=places)
    numbers = list(ordered.level_numbers)
    if numbers == sorted(numbers):
        return ordered
    # Codes that contradict the order must not serve as its scores.
    return replace(ordered, level_numbers=())


def _require_spelt_right(column: Column, choices: Choices) -> None:
    """A word declared missing may be absent from the data, unless it is a near miss for a level or date."""
    noted = folded(" ".join(column.notes))
    for word in (word for word in choices.missing_here if folded(quoted(word)) not in noted):
        if column.kind is Kind.DATE and re.fullmatch(r"\d\d?[-/.]\w+[-/.]\d+", word):
            raise CovaryError(
                f"No date in '{column.name}' is written {quoted(word)}.",
                Remedy("Give it to", "missing", tail="as 2024-01-31"),
                column=column.name,
            )
        if column.has_levels and word[:1].isalpha():
            from difflib import get_close_matches

            if get_close_matches(folded(word), map(folded, column.levels[:MAX_LEVELS]), 1, 0.8):
                find_level(column, word)
