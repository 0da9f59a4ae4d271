"""The section on what was modelled, and on whom."""

from collections.abc import Iterator

from covary.analyses.regression.analysis import Regression
from covary.analyses.regression.choice import Reason
from covary.document.blocks import Block, Paragraph
from covary.document.values import Percent
from covary.errors import counted, listed
from covary.formula.outcome import OutcomeKind
from covary.models.logistic import event_counts
from covary.report.reading import reading_notes
from covary.report.regression.names import event_title, outcome_title

MANY_DROPPED = 0.05
_WHY: dict[Reason, str] = {
    "requested": "as requested",
    "surv": "because the outcome is the time to an event",
    "strata": "because the rows are in matched sets",
    "proportion": "because the outcome counts events out of a total",
    "offset": "because the outcome is a count with an offset",
    "two values": "because the outcome has two values",
    "ordered": "because the outcome's levels are ordered",
    "text": "because the outcome has several levels in no stated order",
    "number": "because the outcome is a number",
}


def predictors_listed(regression: Regression) -> str:
    return listed(
        (regression.cases.columns[name].title for name in regression.design.formula.predictors), most=25
    )


def setting_blocks(regression: Regression) -> Iterator[Block]:
    design, cases = regression.design, regression.unaveraged or regression.cases
    related = (
        f"was related to {predictors_listed(regression)}"
        if design.formula.terms
        else "was modelled with no predictors"
    )
    yield Paragraph(
        f"The outcome, {outcome_title(design)}, {related} by {regression.fit.model.title}, "
        f"{_WHY[regression.reason]}."
    )
    yield Paragraph(" ".join([rows_sentence(regression), *dropped_sentences(regression)]))
    if cases.missing and cases.n_dropped > MANY_DROPPED * cases.dataset.n_rows:
        advice = (
            "Leaving out so many rows can bias the result. --impute 20 keeps them, by multiple imputation."
        )
        yield Paragraph(advice, "note")
    yield from reading_notes(cases.dataset, cases.columns.values())


def rows_sentence(regression: Regression) -> str:
    design, cases = regression.design, regression.cases
    rows = counted(design.n_rows, "row")
    if cases.weights_name:
        rows = (
            f"{counted(design.n, 'observation')} ({rows}, each counted as often as {cases.weights_name} says)"
        )
    if regression.unaveraged:
        rows = (
            f"{counted(design.n_rows, 'value')} of {regression.request.average_by}, averaged from "
            f"{counted(regression.unaveraged.n_rows, 'row')}"
        )
    if design.groups:
        units = (
            f"{counted(int(codes.max()) + 1, 'value')} of {name}" for name, codes in design.groups.items()
        )
        rows += f" from {listed(units)}"
    if design.outcome.kind not in (OutcomeKind.BINARY, OutcomeKind.SURVIVAL):
        return f"The analysis included {rows}."
    events, at_risk = event_counts(design)
    if design.outcome.trials is not None:
        return (
            f"The analysis included {rows}, with {counted(events, 'event')} out of {at_risk:,.0f} "
            f"({Percent(events / at_risk)})."
        )
    return (
        f"The analysis included {rows}; {events:,.0f} ({Percent(events / at_risk)}) had the event, "
        f"{event_title(design)}."
    )


def dropped_sentences(regression: Regression) -> Iterator[str]:
    cases = regression.unaveraged or regression.cases
    if not cases.n_dropped:
        return
    reasons = [
        f"{cases.columns[name].title} was missing in {count:,}" for name, count in cases.missing.items()
    ]
    if cases.weights_name and (zeros := int((cases.dataset.column(cases.weights_name).values == 0).sum())):
        reasons.append(f"the weight was zero in {zeros:,}")
    share = Percent(cases.n_dropped / cases.dataset.n_rows)
    were = "was" if cases.n_dropped == 1 else "were"
    yield (
        f"Of {counted(cases.dataset.n_rows, 'row')}, {cases.n_dropped:,} ({share}) {were} left out: "
        f"{listed(reasons)}."
    )
