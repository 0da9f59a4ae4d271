"""What a level's words mean: their order, which is the reference, and which is the event."""

import re
from collections.abc import Sequence

from covary.data.cells import as_number, folded, tidy
from covary.data.column import Column
from covary.errors import CovaryError, listed, suggestion

_ABSENT = {"no", "none", "never", "false", "control", "controls", "placebo", "absent", "negative", "neg", "-"}
_AFFIRMATIVE = {
    "yes",
    "true",
    "case",
    "cases",
    "died",
    "dead",
    "death",
    "deceased",
    "present",
    "positive",
    "pos",
}
_PAIRS = ({"0": 0, "1": 1}, {"n": 0, "y": 1}, {"f": 0, "t": 1}, {"-": 0, "+": 1})
_NEGATION = re.compile(
    r"(?:no|not|non|never|without)[\s_-]+\S|un(?:exposed|affected|treated|infected)$|censored$"
)
_NO_VALUE = re.compile(r"\b(?:answer|data|known|stated|recorded|reported|applicable|available|sure|done)")
_BOUNDS = {"<": -1, "<=": -1, "≤": -1, None: 0, "≥": 1, ">=": 1, ">": 1}
_LEADING_NUMBER = re.compile(r"([<>]=?|[≤≥])? ?(-?[0-9]+(?:\.[0-9]+)?)")
_NUMBERS = re.compile(r"([0-9]+(?:\.[0-9]+)?)")


def natural_key(text: str) -> tuple[list[str | float], str]:
    """Sorts "stage 2" before "Stage 10", and "<25" before "25-29" before ">29"."""
    key: list[str | float] = []
    rest = text.casefold()
    if leading := _LEADING_NUMBER.match(rest):
        key, rest = ["", float(leading[2]), "", _BOUNDS[leading[1]]], rest[leading.end() :]
    return key + [float(part) if place % 2 else part for place, part in enumerate(_NUMBERS.split(rest))], text


def match_level(column: Column, text: str | float) -> int | None:
    """The level with this text, in any letter case if that is unambiguous, or with this code."""
    wanted = tidy(str(text))
    if wanted in column.levels:
        return column.levels.index(wanted)
    number = as_number(wanted)
    if number is not None and number in column.level_numbers:
        return column.level_numbers.index(number)
    key = folded(wanted)
    alike = [code for code, level in enumerate(column.levels) if folded(level) == key]
    return alike[0] if len(alike) == 1 else None


def find_level(column: Column, text: str | float) -> int:
    code = match_level(column, text)
    if code is None:
        raise CovaryError(f"'{column.name}' has no level '{text}'. {suggestion(str(text), column.levels)}")
    return code


def reference_level(column: Column) -> int:
    """The chosen level, or else one that means absence, or else the first."""
    if column.chosen_reference is not None:
        if column.chosen_reference not in column.levels:
            raise CovaryError(
                f"No row that this analysis uses has '{column.chosen_reference}' in '{column.name}'. "
                f"Give --reference one of {listed(column.levels, 'or')}."
            )
        return column.levels.index(column.chosen_reference)
    words = [level.casefold() for level in column.levels]
    absent = [code for code, word in enumerate(words) if word in _ABSENT] or _negations(words)
    return absent[0] if absent else 0


def event_level(column: Column, requested: str | None) -> int:
    """The level whose occurrence is modelled. Where the words leave doubt, it must be requested."""
    if requested is not None:
        return find_level(column, requested)
    words = [level.casefold() for level in column.levels]
    if len(words) == 1 and (words[0] == "1" or words[0] in _AFFIRMATIVE):
        return 0
    if len(words) == 2:
        for pair in _PAIRS:
            if pair.keys() == set(words):
                return pair[words[1]]
        events = {code for code, word in enumerate(words) if word in _AFFIRMATIVE}
        events |= {1 - code for code, word in enumerate(words) if word in _ABSENT}
        events |= {1 - code for code in _negations(words)}
        if not events and sorted(column.level_numbers) == [0, 1]:
            events = {column.level_numbers.index(1)}
        if len(events) == 1:
            return events.pop()
    raise CovaryError(
        f"'{column.name}' has the values {listed(column.levels)}, which do not say which is the event. "
        "Name it with --event LEVEL."
    )


def _negations(words: Sequence[str]) -> list[int]:
    """Levels such as "no complication" and "nonsmoker", but not "not recorded".

    Among several, "non-Hispanic white" negates nothing: it takes "no", "never" or the level that is negated.
    """
    known = set(words)
    return [
        code
        for code, word in enumerate(words)
        if (word.startswith("non") and word[3:].lstrip(" _-") in known)
        or (
            _NEGATION.match(word)
            and not _NO_VALUE.search(word)
            and (len(words) == 2 or not word.startswith(("non", "not")))
        )
    ]
