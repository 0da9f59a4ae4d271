"""What a level's words mean: their order, which is the reference, and which is the event."""

import re
from collections.abc import Sequence

from covary.data.column import Column
from covary.errors import CovaryError, listed, suggestion

_ABSENT = {
    "no",
    "none",
    "never",
    "false",
    "control",
    "controls",
    "placebo",
    "absent",
    "negative",
    "neg",
    "nil",
}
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
_NEGATION = re.compile(r"(?:no|not|non|never|without)[\s_-]+(?=\S)")
_PREFIXES = ("no", "non", "not", "un")


def natural_key(text: str) -> tuple[object, ...]:
    """Sorts "stage 2" before "Stage 10", and numbers by their value."""
    if re.fullmatch(r"[-+]?\d+(\.\d+)?", text):
        return (["", float(text)], text)
    parts = re.split(r"(\d+(?:\.\d+)?)", text.casefold())
    return ([float(part) if index % 2 else part for index, part in enumerate(parts)], text)


def match_level(column: Column, text: str | float) -> int | None:
    """The level with this text, in any letter case if that is unambiguous, or with this code."""
    wanted = " ".join(str(text).split())
    if wanted in column.levels:
        return column.levels.index(wanted)
    alike = [code for code, level in enumerate(column.levels) if level.casefold() == wanted.casefold()]
    if len(alike) == 1:
        return alike[0]
    try:
        return list(column.level_numbers).index(float(wanted))
    except ValueError:
        return None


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
        for pair in (["0", "1"], ["n", "y"]):
            if sorted(words) == pair:
                return words.index(pair[1])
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
    """Levels such as "no complication", or "unexposed" beside "exposed"."""
    known = set(words)
    return [
        code
        for code, word in enumerate(words)
        if _NEGATION.match(word) or any(word.startswith(p) and word[len(p) :] in known for p in _PREFIXES)
    ]
