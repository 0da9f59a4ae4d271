"""A regression's report: the questions that a reader has, answered in order."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from covary.analyses.regression.analysis import Regression
from covary.checks.finding import Finding
from covary.checks.influence import Influence
from covary.data.identity import is_id_name
from covary.document.blocks import (
    MODEL_CHECKS,
    Block,
    Document,
    Figure,
    Heading,
    Paragraph,
    Row,
    Table,
    Verdict,
    Verdicts,
)
from covary.document.values import Number
from covary.errors import counted, listed
from covary.formula.sharing import run_sharing
from covary.models.traits import Trait
from covary.numeric.discrimination import BANDS
from covary.report.casing import capitalised
from covary.report.regression.absolute import observed_sentence
from covary.report.regression.arms import naming_rows
from covary.report.regression.e_values import explained, scaled_result
from covary.report.regression.effects import effect_blocks
from covary.report.regression.findings import verdict
from covary.report.regression.findings.influence import notable_rows
from covary.report.regression.imputation import imputation_blocks
from covary.report.regression.methods import further_methods, methods, preamble
from covary.report.regression.models import tell
from covary.report.regression.names import event_title, test_stated
from covary.report.regression.results import results
from covary.report.regression.selection import selection_blocks
from covary.report.regression.setting import setting_blocks
from covary.report.regression.tables import is_adjusted
from covary.report.regression.telling import for_screens
from covary.report.regression.trial import model_blocks, trial_blocks
from covary.report.sampling import sampling_notes

MEASURES = {
    "adj_r_squared": "Adjusted R²",
    "r_squared_marginal": "Marginal R²",
    "r_squared": "R²",
    "auc": "Area under the ROC curve",
    "concordance": "Concordance",
    "nagelkerke": "Nagelkerke's R²",
    "r_squared_conditional": "Conditional R²",
    "icc": "Intraclass correlation",
}


_GLOSSES = {
    "How well does it fit?": "the model's fit",
    "What else does the model hold?": "the full model",
    "Can it be trusted?": MODEL_CHECKS,
    "How were missing values filled in?": "details of the imputation",
}


def verdicts_of(regression: Regression) -> list[Verdict]:
    with naming_rows(regression):
        return [verdict(finding, regression.fit) for finding in regression.findings]


def regression_document(regression: Regression) -> Document:
    if regression.survival and regression.survival.is_one_group:
        from covary.report.regression.survival.one_group import one_group_document

        return one_group_document(regression, regression.survival)
    run_sharing(
        lambda: regression.findings,
        lambda: regression.is_trial or regression.risks,
        lambda: len(regression.design.term_columns) < 2 or regression.first_imputed.design.scatter,
    )
    telling, verdicts = tell(regression), verdicts_of(regression)
    is_trial, found = regression.is_trial, results(regression, telling)
    goodness = [*telling.goodness, *_fit_table(regression)]
    if regression.request.is_prediction:  # Its performance has a table and a figure of its own.
        goodness = list(map(for_screens, goodness))
    sections = {
        "What did the trial find?": [*trial_blocks(regression, telling)] if is_trial else [],
        "What was modelled, and on whom?": [
            *setting_blocks(regression),
            *telling.modelled,
            *selection_blocks(regression),
        ],
        "Is the model significant?": [] if is_trial else [*_significance(regression), *telling.significance],
        "How well does it fit?": goodness,
        "What else does the model hold?" if is_trial else "What does each predictor do?": [
            *(model_blocks if is_trial else effect_blocks)(regression, telling)
        ],
        "Can it be trusted?": [*_trust(regression, verdicts), *telling.diagnostics],
        "How were missing values filled in?": [*imputation_blocks(regression)],
    }
    design = regression.design
    return Document(
        f"{capitalised(regression.fit.model.title.removeprefix('a '))}: {event_title(design)}",
        [
            _glossed(block, _GLOSSES.get(title, "further estimates"))
            for title, blocks in sections.items()
            if blocks
            for block in (Heading(title), *blocks)
        ],
        f"{counted(design.n, 'observation')} from {regression.cases.dataset.source.name}",
        methods(regression, telling),
        found.paragraphs,
        finding=found.answer,
        further_methods=further_methods(regression, telling),
        outcome=event_title(design),
        preamble=preamble(regression),
        aim="prediction"
        if regression.request.is_prediction
        else "survey"
        if regression.cases.survey
        else None,
        topics=topics_of(regression),
    )


def _glossed(block: Block, gloss: str) -> Block:
    return replace(block, gloss=block.gloss or gloss) if isinstance(block, Table | Figure) else block


def topics_of(regression: Regression) -> frozenset[str]:
    """What the text answers of a reporting checklist."""
    design = regression.design
    told = {
        "numbers": True,
        "exposed": observed_sentence(regression),
        "missing": True,
        "adjustment": is_adjusted(design),
        "coding": any(not one.is_categorical for one in design.encodings.values()),
        "subgroups": regression.subgroups or any(len(term.columns) > 1 for term in design.term_columns),
        "sampling": regression.cases.survey,
        "matching": regression.fit.members[0].n_matched is not None,
        "sensitivity": regression.e_values or regression.imputation,
        "follow-up": regression.survival,
    }
    return frozenset(topic for topic, is_told in told.items() if is_told)


def _fit_table(regression: Regression) -> Iterator[Block]:
    """For the supplement, which gets no paragraph of a screen."""
    values = regression.statistics
    rows = [
        Row([title, Number(values[name], 2)])
        for name, title in MEASURES.items()
        if math.isfinite(values.get(name) or math.nan)
    ]
    if (test := regression.headline_test) and test.p_value <= 1 and regression.design.formula.intercept:
        rows.insert(0, Row(["Test of all terms", capitalised(test_stated(test))]))
    if len(rows) > 1 and not regression.is_trial:
        yield Table("Fit of the model", ["Statistic", "Value"], rows, name="fit")


def _significance(regression: Regression) -> Iterator[Block]:
    test = regression.headline_test
    if test is None:
        return
    if not regression.design.formula.intercept:
        text = "The model has no intercept, so its overall test is only of whether every coefficient is zero"
        yield Paragraph(f"{text}: {test_stated(test)}. Read the tests of single terms.", "lead")
        return
    several = len(regression.design.formula.predictors) > 1
    subject = "Taken together, the predictors are" if several else "The predictor is"
    if test.p_value < 1 - regression.confidence:
        yield Paragraph(f"Yes. {subject} associated with the outcome: {test_stated(test)}.", "lead")
    elif test.p_value <= 1:
        yield Paragraph(
            f"No. {subject} not clearly associated with the outcome: {test_stated(test)}. That does not show "
            "that there is no association; the intervals say how large it could be.",
            "lead",
        )
    else:
        yield Paragraph("The data are too few to test all the predictors at once.", "lead")


def _trust(regression: Regression, verdicts: Sequence[Verdict]) -> Iterator[Block]:
    statuses = [item.status for item in verdicts]
    tally = [
        f"{statuses.count(status)} {words}"
        for status, words in (("fail", "failed"), ("warn", "gave a warning"), ("pass", "passed"))
        if status in statuses
    ]
    troubled = "fail" in statuses or "warn" in statuses
    yield Paragraph(
        f"Of the checks that apply, {listed(tally)}."
        if troubled
        else "The model passed every check that applies.",
        "lead",
    )
    yield Verdicts(verdicts)
    for finding in regression.findings:
        if isinstance(finding, Influence) and finding.rows:
            yield notable_rows(finding)
    yield from _sampling(regression)
    yield from diagram_blocks(regression, regression.findings)
    yield from explained(scaled_result(regression))
    if not regression.is_trial:
        yield Paragraph(
            "No check can show that an association is causal, or that no confounder is missing.", "note"
        )


def _sampling(regression: Regression) -> list[Block]:
    traits = regression.fit.model.traits
    parts = ["the plots of rows and residuals"]
    parts += (
        (["the check of normality", "the search for a better scale"]) if Trait.LEAST_SQUARES in traits else []
    )
    parts += (["the search for repeated IDs"]) if any(map(is_id_name, regression.cases.dataset.names)) else []
    banded = f"For the ROC curve and calibration, risks were grouped into {BANDS:,} narrow bands."
    return sampling_notes(
        regression.design.outcome.values, parts, ((banded) if Trait.PROBABILITY in traits else "")
    )


def diagram_blocks(regression: Regression, findings: Sequence[Finding]) -> Iterator[Block]:
    if regression.question:
        from covary.checks.causal_diagram import Adjustment
        from covary.report.dag import diagram_figure
        from covary.report.regression.findings.causal_diagram import titles_of

        judgement = next(finding.judgement for finding in findings if isinstance(finding, Adjustment))
        yield diagram_figure(regression.question, judgement, titles_of(regression.fit))
