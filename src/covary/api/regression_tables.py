"""A regression's numbers as the row lists of the JSON."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from covary.analyses.regression.analysis import Regression
from covary.analyses.regression.arms import has_events
from covary.analyses.regression.estimates import Estimates, TermEstimate
from covary.analyses.regression.grid import source_of
from covary.api.result import frame_of_rows
from covary.models.fit import Coefficient
from covary.numeric.arrays import Floats

_NUMBERS = (
    "estimate",
    "std_error",
    "statistic",
    "df",
    "p_value",
    "ci_low",
    "ci_high",
    "ratio",
    "ratio_low",
    "ratio_high",
)


def _with_numbers(
    regression: Regression,
    texts: dict[str, list[str | None]],
    estimates: Sequence[TermEstimate],
    **more: Floats,
) -> pl.DataFrame:
    numbers = np.fromiter(chain.from_iterable(estimates), float).reshape(-1, 7).T.copy()
    with np.errstate(over="ignore"):
        ratios = (
            np.exp(numbers[[0, 5, 6]]) if regression.fit.is_ratio else np.full((3, len(estimates)), np.nan)
        )
    numbers[3, np.isinf(numbers[3])] = np.nan
    columns = dict(zip(_NUMBERS, (*numbers, *ratios), strict=True)) | more
    # Cutting one series into columns takes a third of the time of making each.
    whole, n_rows = pl.Series(np.array(list(columns.values())).ravel(), nan_to_null=True), len(estimates)
    return pl.DataFrame(
        [pl.Series(name, values, pl.String) for name, values in texts.items()]
        + [whole.slice(place * n_rows, n_rows).alias(name) for place, name in enumerate(columns)]
    )


def _keys(regression: Regression, keys: Sequence[Coefficient]) -> dict[str, list[str | None]]:
    encodings = regression.design.encodings
    return {
        "term": [key.column.term.name for key in keys],
        "level": [key.column.level(encodings) for key in keys],
        "reference": [key.column.reference(encodings) for key in keys],
        "outcome_level": [key.outcome_level for key in keys],
    }


def estimates_table(regression: Regression, estimates: Estimates, **more: Floats) -> pl.DataFrame:
    more = {"std_beta": np.full(len(estimates), np.nan)} | more
    return _with_numbers(regression, _keys(regression, list(estimates)), list(estimates.values()), **more)


def subgroups_table(regression: Regression) -> pl.DataFrame:
    rows = [(one, effect) for one in regression.subgroups for effect in one.effects]
    counts_events = has_events(regression.design)
    by_arm = {
        f"{name}_{arm}": np.array(
            [getattr(e.arms[i], field) if e.arms and known else np.nan for _, e in rows], float
        )
        for i, arm in enumerate(("level", "reference"))
        for name, field, known in (("n", "n", True), ("events", "total", counts_events))
    }
    return _with_numbers(
        regression,
        {
            "variable": [one.variable.column for one, _ in rows],
            "subgroup": [effect.subgroup for _, effect in rows],
            **_keys(regression, [effect.coefficient for _, effect in rows]),
        },
        [effect.estimate for _, effect in rows],
        n=np.array([effect.n for _, effect in rows], float),
        p_interaction=np.array([one.interaction.p_value for one, _ in rows], float),
        **by_arm,
        **_subgroup_risk_ratios(regression),
    )


def _subgroup_risk_ratios(regression: Regression) -> dict[str, Floats]:
    rows = [(one, effect.estimate) for one in regression.subgroup_risk_ratios for effect in one.effects]
    if not rows:
        return {}
    ratio, low, high = np.exp([(found.estimate, found.low, found.high) for _, found in rows]).T
    p_values = np.array([one.interaction.p_value for one, _ in rows])
    return {
        "risk_ratio": ratio,
        "risk_ratio_low": low,
        "risk_ratio_high": high,
        "risk_ratio_p_interaction": p_values,
    }


def contrasts_table(regression: Regression) -> pl.DataFrame:
    def written(name: str, value: float) -> str:
        column = source_of(regression.design, name).source
        return column.levels[int(value)] if column.has_levels else f"{value:.15g}"

    contrasts = [
        contrast for name in regression.effects.entangled for contrast in regression.effects.contrasts(name)
    ]
    texts: dict[str, list[str | None]] = {
        "term": [c.column for c in contrasts],
        "level": [written(c.column, c.end) for c in contrasts],
        "reference": [written(c.column, c.start) for c in contrasts],
        "at": [
            ", ".join(f"{name} = {written(name, value)}" for name, value in c.at) or None for c in contrasts
        ],
        "outcome_level": [c.outcome_level for c in contrasts],
    }
    return _with_numbers(regression, texts, [contrast.estimate for contrast in contrasts])


def terms_table(regression: Regression) -> pl.DataFrame:
    rows = []
    for term, test, vif in regression.term_tests:
        curved = regression.effects.nonlinearity(term)
        rows.append(
            {"term": term.name, "vif": vif, "p_nonlinear": curved and curved.p_value, **test._asdict()}
        )
    return frame_of_rows(
        rows, ["term", "df", "df_residual", "statistic", "p_value", "method", "vif", "p_nonlinear"]
    )


def risks_table(regression: Regression) -> pl.DataFrame:
    names = [
        f"{name}{end}" for name in ("risk", "risk_ratio", "risk_difference") for end in ("", "_low", "_high")
    ]
    rows = []
    for risk in regression.risks:
        numbers = [*risk.risk, *(risk.ratio or (1.0, None, None)), *(risk.difference or (0.0, None, None))]
        rows.append(
            {"term": risk.column, "level": risk.level, "reference": risk.reference}
            | dict(zip(names, numbers, strict=True))
        )
    return frame_of_rows(rows, ["term", "level", "reference", *names])


def selection_section(regression: Regression) -> dict[str, Any] | None:
    selection = regression.selection
    if selection is None:
        return None
    rows = [
        {"action": step.action, "term": step.term.name, "value": step.value, **step.test._asdict()}
        for step in selection.steps
    ]
    return {
        "method": selection.rule.method,
        "criterion": selection.rule.criterion,
        "selected": [term.name for term in selection.selected],
        "left_out": [term.name for term in selection.candidates if term not in selection.selected],
        "kept": [term.name for term in selection.rule.keep],
        "steps": frame_of_rows(rows, ["action", "term", "statistic", "df", "p_value", "value"]),
    }
