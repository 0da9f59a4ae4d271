"""Number columns that are not what they seem: IDs, undeclared missing codes and infinite values."""

import math
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache

import numpy as np

from covary.data.cells import argument, quoted
from covary.data.choices import Choices, numbers_among
from covary.data.column import Column, Kind
from covary.data.names import words_of
from covary.data.raw import Inspected, RowNumbers
from covary.data.serials import LEAST_SERIAL, from_serials, is_date_name
from covary.errors import counted
from covary.numeric.arrays import Floats, Mask

FEWEST_OTHERS = 3  # fewer values have no range to speak of

_NINES = [10**digits - 1 for digits in range(2, 10)]
_CODES = frozenset({-9, 777, 888, 997, 998, 999.9, 999.99, 8888, 9998, *_NINES, *(-code for code in _NINES)})
# These hide a code's distance from the real values, but are too ordinary to raise the alarm themselves.
_COMPANIONS = frozenset({-88, -77, -98, -8, -7, 77, 88, 97, 98, 7777, 9997})

_WHO = "(?:patient|pat|pt|subject|subj|participant|person|study|record|case|sample|hospital|nhs|serial|row)"
_ID_NAME = re.compile(
    rf"(?:.* )?(?:id|identifier|mrn)|id .*|{_WHO} ?(?:id|no|nr|num|number|code)|[pu]id|usubjid|seqn"
    r"|patient|subject|subj|participant|row ?names|unnamed(?:1| 0)"
    r"|match(?:ed|ing)? ?(?:set|pair|no)|(?:set|pair) ?(?:no|number)"
)
_NO_ANSWER = re.compile(
    r"missing|unknown|refused|do(?:n.?t| not) know|no (?:answer|response)|not a(?:pplic|sked|nsw)"
)


@lru_cache(maxsize=4096)
def is_id_name(name: str) -> bool:
    return _ID_NAME.fullmatch(words_of(name)) is not None


def is_no_answer(text: str) -> bool:
    return _NO_ANSWER.search(text.casefold()) is not None


def screened(
    column: Column, labels: Mapping[float | str, str], choices: Choices, rows: RowNumbers
) -> Inspected:
    values = column.values
    low = float(values.min(initial=math.inf))
    complete = not math.isnan(low)
    if not complete:
        low = float(np.fmin.reduce(values))
    high = float(values.max(initial=-math.inf) if complete else np.fmax.reduce(values))
    problem = None
    if low == -math.inf or high == math.inf:
        infinite = np.isinf(values)
        text = f"{values[infinite][0]:g}"
        problem = (
            f"'{column.name}' is infinite {_place(infinite, rows)}. Correct it, or read it as missing "
            f"with --missing {argument(column.name, text)}."
        )
    elif high >= LEAST_SERIAL and not choices.numeric and is_date_name(column.name):
        return from_serials(column, rows)
    elif high - low > 1 and not choices.numeric and is_id_name(column.name) and _are_whole(values):
        column = replace(column, kind=Kind.ID)
    elif low in _CODES or high in _CODES or labels:
        problem = _undeclared_code(column, labels, numbers_among(choices.real), rows)
    return Inspected(column.known_complete(low, high) if complete else column, problem)


def _are_whole(values: Floats) -> bool:
    return not (np.floor(values) < values).any()


def _place(found: Mask, rows: RowNumbers) -> str:
    others = int(np.count_nonzero(found)) - 1
    return f"in row {rows[int(found.argmax())]}" + (f" and {counted(others, 'other row')}" if others else "")


def _undeclared_code(
    column: Column, labels: Mapping[float | str, str], real: list[float], rows: RowNumbers
) -> str | None:
    values = column.values
    suspects = {
        code: f"which is labelled {quoted(text)}"
        for code, text in labels.items()
        if not isinstance(code, str) and is_no_answer(text) and (values == code).any()
    }
    for code, reason in (_far_codes(values[~column.missing]) | suspects).items():
        if code not in real:
            option = argument(column.name, f"{code:.15g}")
            return (
                f"'{column.name}' holds {code:.15g} {_place(values == code, rows)}, {reason}. "
                f"If it means missing, add --missing {option}; if it is a true value, add --real {option}."
            )
    return None


def _far_codes(values: Floats) -> dict[float, str]:
    """The usual missing codes whose gap to the other values exceeds the range of those."""
    is_code = np.isin(values, list(_CODES | _COMPANIONS))
    others = values[~is_code]
    if len(others) < FEWEST_OTHERS:
        return {}
    low, high = float(others.min()), float(others.max())
    far = []
    for code in sorted(np.unique(values[is_code]).tolist(), key=lambda code: max(low - code, code - high)):
        gap = max(low - code, code - high)
        # 99 among saturations of 94 to 96, or -9 among changes around zero, is an ordinary value.
        ordinary = gap <= abs(code) * (0.5 if abs(code) < 100 else 0.1) or (code == -9 and low < 0)
        if gap <= high - low or ordinary:
            low, high = min(low, code), max(high, code)
        elif code in _CODES:
            far.append(code)
    return dict.fromkeys(far, f"far outside its other values ({low:.6g} to {high:.6g})")
