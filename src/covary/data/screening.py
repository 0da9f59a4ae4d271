"""Number columns that are not what they seem: IDs, dates, undeclared missing codes and infinite values."""

import math
from dataclasses import replace

import numpy as np

from covary.data.choices import Choices, numbers_among
from covary.data.codes import Tally, labelled_codes, may_hold_codes, suspect_codes
from covary.data.column import Column, Kind
from covary.data.identity import is_contact_name, is_id_name
from covary.data.raw import Inspected, RawColumn, RowNumbers
from covary.data.refusals import as_missing, missing_or_real, place_of
from covary.data.serials import LEAST_SERIAL, are_calendar_numbers, from_serials, is_date_name
from covary.errors import CovaryError
from covary.numeric.arrays import Floats
from covary.numeric.rows import sample_places, sampled

GLANCED_ROWS = 1000
LEAST_CONTACT = 1000  # the shortest postcodes have four digits


def glance_at(values: Floats) -> Floats:
    """The values of some rows from all over the column."""
    values = sampled(values, GLANCED_ROWS)
    return values.take(sample_places(len(values), GLANCED_ROWS)) if len(values) > GLANCED_ROWS else values


def screened(column: Column, raw: RawColumn, choices: Choices, rows: RowNumbers, glance: Floats) -> Inspected:
    values, name = column.values, column.name
    low, high = column.extremes
    if not (complete := not math.isnan(low)):
        low, high, glance = (
            float(np.fmin.reduce(values)),
            float(np.fmax.reduce(values)),
            glance[~np.isnan(glance)],
        )
    refusal = None
    is_id = is_id_name(name) or (low >= LEAST_CONTACT and is_contact_name(name))
    if low == -math.inf or high == math.inf:
        infinite = np.isinf(values)
        refusal = CovaryError(
            f"'{name}' is infinite {place_of(infinite, rows)}.",
            as_missing(name, f"{values[infinite][0]:g}"),
            column=name,
        )
    elif high >= LEAST_SERIAL and not choices.numeric and is_date_name(name):
        return from_serials(column, rows)
    elif high - low > 1 and not choices.numeric and is_id and not (np.floor(values) < values).any():
        column = replace(column, kind=Kind.ID)
    elif not choices.numeric and are_calendar_numbers(glance, low, high):
        return from_serials(column, rows)
    elif low < high and (raw.value_labels or may_hold_codes(values, low, high, glance)):
        refusal = _undeclared_codes(column, Tally.of(values, low, high), raw, choices, rows)
    return Inspected(column.known_complete(low, high) if complete else column, refusal)


def _undeclared_codes(
    column: Column, tally: Tally, raw: RawColumn, choices: Choices, rows: RowNumbers
) -> CovaryError | None:
    declared = numbers_among([*choices.missing_here, *(str(low) for low, _ in raw.missing_codes)])
    suspects = suspect_codes(tally, declared) | labelled_codes(tally, raw.value_labels)
    real = numbers_among(choices.real)
    reasons = {code: why for code, why in suspects.items() if code not in real}
    found = [(f"{code:.15g}", column.values == code, reason) for code, reason in reasons.items()]
    return missing_or_real(column.name, found, rows)
