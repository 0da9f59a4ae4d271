"""New columns from old: cut-points, recodes, yes/no flags and arithmetic."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from covary.data import Column, Dataset, Kind, load
from covary.data.cells import tidy
from covary.data.column import code_type
from covary.data.conditions import evaluate
from covary.data.levels import find_level, match_level
from covary.errors import CovaryError, listed
from covary.numeric.arrays import Integers
from covary.plan.arithmetic import amounts_in, compute
from covary.plan.model import Arithmetic, Cut, Derivation, Flag, Recode


@dataclass(frozen=True)
class Derived:
    """What was done, so that it can be reported, and repeated on new rows."""

    step: Derivation  # with any quantiles fixed as cut-points
    column: Column
    sources: Sequence[Column]
    groups: Sequence[tuple[str, Sequence[str]]] = ()  # each new level, with the old levels or range in it
    dropped: Sequence[str] = ()  # old levels that became missing

    @property
    def replaces(self) -> bool:
        return any(source.name == self.column.name for source in self.sources)


def derive(dataset: Dataset, step: Derivation, new_rows: bool = False) -> tuple[Dataset, Derived]:
    """The dataset with the step's column. New rows need not have every level that the step names."""
    name = dataset.find(step.name) or tidy(step.name)
    match step.rule:
        case Cut() as rule:
            made = _cut(dataset, name, step, rule)
        case Recode() as rule:
            made = _recode(dataset.column(rule.recode), name, step, rule, new_rows)
        case Flag(condition):
            truth = evaluate(dataset, condition)
            codes = np.where(truth.unknown, -1, truth.true)
            column = _with_codes(name, Kind.CATEGORICAL, codes, ["no", "yes"], numbers=[0, 1])
            made = Derived(step, column, dataset.columns(truth.columns))
        case Arithmetic(expression):
            values, sources = compute(dataset, expression)
            made = Derived(step, Column(name, Kind.NUMERIC, values), sources)
    if name in dataset.entries and not made.replaces:
        raise CovaryError(f"The data has a column '{name}' already. Give the new one another name.")
    if step.reference is not None and not made.column.has_levels:
        raise CovaryError("A computed column has no levels. Leave 'reference' out, or cut the column.")
    # After arithmetic, the old label may name the wrong unit.
    inherits = made.replaces and isinstance(step.rule, Cut | Recode)
    column = replace(
        made.column,
        label=step.label or (made.sources[0].label if inherits else None),
        unit=step.unit or made.column.unit,
        notes=tuple(dict.fromkeys(note for source in made.sources for note in source.notes)),
    )
    dataset = dataset.with_columns([column])
    if step.reference is not None and not new_rows:
        dataset = load(dataset, reference={name: step.reference})
    return dataset, replace(made, column=dataset.column(name))


def derive_alike(new_rows: Dataset, done: Sequence[Derived]) -> Dataset:
    """Rows to predict for, with each derived column that they have the makings of."""
    for each in done:
        if new_rows.find(each.column.name):
            is_due = each.replaces  # otherwise the rows bring it ready made
        else:
            is_due = all(new_rows.find(source.name) for source in each.sources)
        if is_due:
            new_rows, _ = derive(new_rows, each.step, new_rows=True)
    return new_rows


def _with_codes(
    name: str, kind: Kind, codes: Integers, levels: Sequence[str], numbers: Sequence[float] = ()
) -> Column:
    column = Column(name, kind, codes.astype(code_type(len(levels))), tuple(levels), level_numbers=numbers)
    return column.with_levels(np.flatnonzero(column.counts()).tolist())


def _cut(dataset: Dataset, name: str, step: Derivation, rule: Cut) -> Derived:
    source = amounts_in(dataset, rule.cut)
    if source.kind is Kind.DATE:
        raise CovaryError(f"'{source.name}' holds dates. Split them by a condition, or compute a duration.")
    if not rule.at:
        rule = replace(rule, at=_quantiles(source, rule))
    points = np.array(rule.at, float)
    codes = np.searchsorted(points, source.values, "right" if rule.closed == "left" else "left")
    ranges = _ranges(rule)
    levels = [tidy(text) for text in rule.names] or ranges
    column = _with_codes(name, Kind.ORDINAL, np.where(source.missing, -1, codes), levels)
    groups = [(level, [span]) for level, span in zip(levels, ranges, strict=True)]
    unit = None if rule.names else source.unit
    return Derived(replace(step, rule=rule), replace(column, unit=unit), [source], groups)


def _quantiles(source: Column, rule: Cut) -> list[float]:
    assert rule.quantiles
    values = source.values[~source.missing]
    if len(values):
        points = np.quantile(values, np.arange(1, rule.quantiles) / rule.quantiles)
        codes = np.searchsorted(points, values, "right" if rule.closed == "left" else "left")
        if np.bincount(codes, minlength=rule.quantiles).all():
            return list(points.tolist())
    raise CovaryError(
        f"'{source.name}' has too few different values, or too many ties, for {rule.quantiles} groups. "
        "Ask for fewer, or give cut-points with 'at'."
    )


def _ranges(rule: Cut) -> list[str]:
    """Labels that show which side is closed: "<25", "25 to <30", "≥30"; or "≤25", ">25 to 30", ">30"."""
    for digits in range(6 if rule.quantiles else 15, 18):
        points = [f"{point:.{digits}g}" for point in rule.at]
        if len(set(points)) == len(points):
            break
    if rule.closed == "left":
        return [f"<{points[0]}", *(f"{a} to <{b}" for a, b in pairwise(points)), f"≥{points[-1]}"]
    return [f"≤{points[0]}", *(f">{a} to {b}" for a, b in pairwise(points)), f">{points[-1]}"]


def _recode(source: Column, name: str, step: Derivation, rule: Recode, new_rows: bool) -> Derived:
    old = source.as_categorical()
    new_of: dict[int, str] = {}
    for level, values in rule.levels.items():
        if not tidy(level) or not values:
            raise CovaryError('Each new level needs a name and its old values: ever = ["former", "current"].')
        for value in values:
            if new_rows and match_level(old, value) is None:
                continue
            if new_of.setdefault(find_level(old, value), tidy(level)) != tidy(level):
                raise CovaryError(f"'{value}' is under two new levels. Put it under one.")
    others = [code for code in range(len(old.levels)) if code not in new_of]
    if others and rule.others is None:
        raise CovaryError(
            f"'levels' does not place {listed(old.levels[code] for code in others)}. "
            'Add them, or write others = "keep" or others = "missing".'
        )
    groups: dict[str, list[str]] = {tidy(level): [] for level in rule.levels}
    if rule.others == "keep":
        if rule.ordered:
            raise CovaryError("An ordered recode needs every level in its place. List them all in 'levels'.")
        new_of |= {code: old.levels[code] for code in others}
    for code, level in new_of.items():
        groups.setdefault(level, []).append(old.levels[code])
    places = {level: place for place, level in enumerate(groups)}
    codes = np.array(
        [places[new_of[code]] if code in new_of else -1 for code in range(len(old.levels))] + [-1]
    )
    column = _with_codes(
        name, Kind.ORDINAL if rule.ordered else Kind.CATEGORICAL, codes[old.values], [*groups]
    )
    dropped = [old.levels[code] for code in others if code not in new_of]
    return Derived(step, column, [source], list(groups.items()), dropped)
