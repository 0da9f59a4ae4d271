"""Text as levels: spellings of one word merged, missing markers taken out, and the rest put in order."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from covary.data.cells import DASHES, MISSING, as_number, folded, is_figure, missing_fact, quoted, tidy
from covary.data.choices import Choices
from covary.data.column import Column, Kind, code_type
from covary.data.levels import natural_key
from covary.data.limits import MAX_LEVELS
from covary.errors import listed
from covary.numeric.arrays import Integers

FEWEST_IDS = 10
UNIQUE_SHARE = 0.9

_GENOTYPE = re.compile(r"(?:([a-z])/?\1 ?)+")


def coded(series: pl.Series, physical: pl.Series | None = None) -> tuple[Integers, dict[int, str]]:
    """A code for each row, with -1 for null, and the text of each code that occurs."""
    if isinstance(series.dtype, pl.String):
        series = series.cast(pl.Categorical(pl.Categories.random()))
    dtype = series.dtype
    assert isinstance(dtype, pl.Enum | pl.Categorical)
    if physical is None:
        physical = series.to_physical()
    if series.has_nulls():
        physical = physical.cast(pl.Int64).fill_null(-1)
    codes = physical.to_numpy()
    categories = dtype.categories
    return codes, {code: str(categories[code]) for code in _present(codes)}


def _present(codes: Integers) -> list[int]:
    top = int(codes.max(initial=0))
    if top < 255:  # a search for a byte stops at the first one
        narrow = codes.astype(np.uint8).tobytes()
        return [code for code in range(top + 1) if code in narrow]
    present: list[int] = np.flatnonzero(np.bincount(codes[codes >= 0])).tolist()
    return present


def is_nearly_unique(n_distinct: int, n_values: int) -> bool:
    return n_distinct >= max(FEWEST_IDS, UNIQUE_SHARE * n_values)


def read_words(name: str, codes: Integers, texts: dict[int, str], choices: Choices, declared: bool) -> Column:
    """With a `declared` order, levels follow their codes."""
    spellings = {code: tidy(text) for code, text in texts.items()}
    groups, dropped = _grouped(spellings, choices)
    facts = [missing_fact(sorted(dropped))] if dropped else []
    named, merged = _named(groups, spellings, codes)
    if merged:
        facts.append(listed(merged, most=4))
    levels = list(named)
    if not declared:
        levels.sort(key=natural_key if len(levels) <= MAX_LEVELS else None)
    recoded = np.full(max(texts, default=0) + 2, -1, code_type(len(levels)))
    members = [code for level in levels for code in named[level]]
    recoded[members] = [place for place, level in enumerate(levels) for _ in named[level]]
    values = recoded.take(codes)
    many = len(levels) >= FEWEST_IDS and (
        len(levels) > MAX_LEVELS
        or (not declared and is_nearly_unique(len(levels), int(np.count_nonzero(values >= 0))))
    )
    kind = Kind.ID if many else Kind.CATEGORICAL
    scores = tuple(named[level][0] + 1 for level in levels) if declared else ()
    column = Column(name, kind, values, tuple(levels), level_numbers=_numbers(levels), level_scores=scores)
    return column.noting(*facts)


def _grouped(spellings: dict[int, str], choices: Choices) -> tuple[list[list[int]], set[str]]:
    """The codes that spell each level, and the spellings that mean missing."""
    keys = {code: folded(text) for code, text in spellings.items()}
    graded = any(key.startswith("+") for key in keys.values())  # "-" is a result beside "+"
    missing = choices.missing_texts(MISSING if graded else MISSING | DASHES)
    groups: dict[str, list[int]] = {}
    dropped = set()
    for code, key in keys.items():
        # Sodium and the name Nat are spelt like markers in all but their case.
        if key not in missing or (spellings[code] in ("Na", "Nat") and not choices.declared_missing):
            groups.setdefault(key, []).append(code)
        elif spellings[code]:
            dropped.add(spellings[code])
    if len(groups) == len(keys):
        return list(groups.values()), dropped
    only_genotypes = all(_GENOTYPE.fullmatch(key) for key in groups)
    apart: dict[str, list[int]] = {}
    for key, group in groups.items():
        keep_case = (
            len(group) > 1
            and _GENOTYPE.fullmatch(key)
            and (only_genotypes or len({spellings[code] for code in group}) > 2)
        )
        for code in group:
            apart.setdefault(spellings[code] if keep_case else key, []).append(code)
    return list(apart.values()), dropped


def _named(
    groups: list[list[int]], spellings: dict[int, str], codes: Integers
) -> tuple[dict[str, list[int]], list[str]]:
    """Each group under its commonest spelling, and a phrase for each merger."""
    counts = np.bincount(codes[codes >= 0]) if any(len(group) > 1 for group in groups) else None
    named, merged = {}, []
    for group in groups:
        level = spellings[group[0]]
        if counts is not None and len(group) > 1:
            uses = dict.fromkeys(sorted(spellings[code] for code in group), 0)
            for code in group:
                uses[spellings[code]] += counts[code]
            level = max(uses, key=uses.__getitem__)
            if others := [quoted(text) for text in uses if text != level]:
                merged.append(
                    f"{listed(others)} {'was' if len(others) == 1 else 'were'} read as {quoted(level)}"
                )
        named[level.lower() if level in ("TRUE", "True", "FALSE", "False") else level] = group
    return named, merged


def _numbers(levels: Sequence[str]) -> tuple[float, ...]:
    """The levels' values, if each is a different number."""
    numbers = []
    for level in levels:
        number = as_number(level) if is_figure(level) else None
        if number is None:
            return ()
        numbers.append(number)
    return tuple(numbers) if len(set(numbers)) == len(numbers) else ()
