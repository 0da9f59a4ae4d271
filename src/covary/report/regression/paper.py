"""The Methods and Results paragraphs, written from what was done."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from covary.analyses.regression.analysis import Regression
from covary.document.blocks import Verdict
from covary.document.values import Number, PValue, interval_name
from covary.errors import listed
from covary.formula.encoding import Encoding
from covary.models.fit import Coefficient
from covary.report.regression import sentences
from covary.report.regression.curves import shape_sentences
from covary.report.regression.models import Telling
from covary.report.regression.names import (
    column_title,
    effect_name,
    modelled_thing,
    outcome_title,
    term_title,
    test_stated,
)
from covary.report.regression.setting import dropped_sentences, predictors_listed, rows_sentence
from covary.report.regression.tables import is_adjusted

MOST_REPORTED = 8
_ADVICE_ONLY = ("coding", "transformation")


def methods(regression: Regression, telling: Telling, verdicts: Sequence[Verdict]) -> str:
    design, fit, cases = regression.design, regression.fit, regression.cases
    thing = (
        f"the {effect_name(fit).quantity} of {modelled_thing(design)}"
        if fit.is_ratio
        else outcome_title(design)
    )
    use = f"relate {thing} to {predictors_listed(regression)}" if design.formula.terms else f"model {thing}"
    parts = [f"We used {fit.model.title} to {use}.", telling.method, *_coding(regression)]
    if cases.dataset.where:
        parts.append(f"The analysis was restricted to rows with {cases.dataset.where}.")
    if cases.weights_name:
        parts.append(f"Rows were weighted by their frequency ({cases.columns[cases.weights_name].title}).")
    parts.append(
        "Rows with a missing value in any of these variables were excluded."
        if cases.missing
        else "No values were missing."
    )
    which = "crude and adjusted " if is_adjusted(design) else ""
    parts.append(
        f"We report {which}{effect_name(fit).full}s with {100 * regression.confidence:g}% confidence "
        "intervals (CI) and two-sided p-values."
    )
    checked = [
        v.title[0].lower() + v.title[1:]
        for v in _of_assumptions(regression, verdicts)
        if v.status != "not-applicable"
    ]
    parts += [telling.inference, f"We checked {listed(checked)}." if checked else ""]
    return " ".join(filter(None, parts))


def _of_assumptions(regression: Regression, verdicts: Sequence[Verdict]) -> list[Verdict]:
    return [
        v
        for v, finding in zip(verdicts, regression.findings, strict=True)
        if finding.name not in _ADVICE_ONLY
    ]


def _coding(regression: Regression) -> Iterator[str]:
    design = regression.design
    encodings: list[Encoding] = [design.encodings[variable] for variable in design.formula.variables]
    if references := [
        f"{e.source.levels[e.reference or 0]} for {e.source.title}" for e in encodings if e.is_categorical
    ]:
        yield f"The reference {'levels were' if len(references) > 1 else 'level was'} {listed(references)}."
    for encoding in encodings:
        title = encoding.source.title
        if encoding.is_spline:
            knots = listed(Number(knot) for knot in encoding.constants[-1].tolist())
            yield f"We modelled {title} as a restricted cubic spline with knots at {knots}."
        elif not encoding.is_categorical and encoding.source.has_levels:
            column = replace(encoding.source, values=np.arange(len(encoding.source.levels)))
            scores = (
                f"{score:g} for {level}" for level, score in zip(column.levels, column.scores(), strict=True)
            )
            yield f"We scored {title} as {listed(scores)}."
        elif not encoding.is_categorical and not encoding.is_linear:
            yield f"We entered {title} as {encoding.variable.written(title)}."
    if products := [term_title(design, term) for term in design.term_columns if len(term.variables) > 1]:
        yield f"The model included the interaction{'s' * (len(products) > 1)} {listed(products)}."
    if design.formula.offsets:
        yield (
            "The offset was "
            f"{listed(v.written(regression.cases.columns[v.column].title) for v in design.formula.offsets)}."
        )
    if design.redundant:
        yield (
            f"We left out {listed(column_title(design, c) for c in design.redundant)}, which other terms "
            "determined exactly."
        )


def results(regression: Regression, telling: Telling, verdicts: Sequence[Verdict]) -> str:
    parts = [
        rows_sentence(regression),
        *dropped_sentences(regression),
        *_findings(regression),
        *shape_sentences(regression),
    ]
    if test := regression.fit.overall_test:
        parts.append(f"For the model as a whole, {test_stated(test)}.")
    parts.append(telling.fit_summary)
    if failed := [
        v.title[0].lower() + v.title[1:] for v in _of_assumptions(regression, verdicts) if v.status == "fail"
    ]:
        parts.append(f"The model did not meet the check{'s' * (len(failed) > 1)} of {listed(failed)}.")
    return " ".join(filter(None, parts))


def _findings(regression: Regression) -> Iterator[str]:
    design, level = regression.design, 1 - regression.confidence
    keys = sentences.readable(regression)
    clear: list[Coefficient] = [key for key in keys if regression.estimates[key].p_value < level]
    told = clear[:MOST_REPORTED] if len(keys) > 1 else keys
    for place, key in enumerate(told):
        text = sentences.sentence(regression, key)
        yield f"After adjustment, {text[0].lower()}{text[1:]}" if not place and is_adjusted(design) else text
    if len(clear) > len(told):
        yield (
            f"A further {len(clear) - len(told):,} estimates had a {interval_name(regression.confidence)} "
            "that excluded the null value."
        )
    terms = {key.column.term for key in keys} - {key.column.term for key in [*clear, *told]}
    unclear = [
        f"{term_title(design, term)} ({PValue(test.p_value).stated})"
        for term, test, _ in regression.term_tests
        if term in terms and test.p_value >= level
    ]
    if unclear:
        yield f"There was no clear evidence of an association with {listed(unclear, 'or')}."
