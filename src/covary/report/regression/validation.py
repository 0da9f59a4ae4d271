"""What a report says of bootstrap validation."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from covary.analyses.regression.analysis import Regression
from covary.document.blocks import Block, Paragraph, Row, Table
from covary.document.values import Number
from covary.errors import listed
from covary.report.casing import capitalised

if TYPE_CHECKING:
    from covary.analyses.regression.validation import Validation

_MEASURES = {
    "r_squared": "R²",
    "auc": "area under the ROC curve",
    "concordance": "concordance",
    "brier": "Brier score",
    "calibration_slope": "calibration slope",
}


def validation_method(regression: Regression, validation: "Validation") -> str:
    unit = f" of whole values of {validation.unit}" if validation.unit else ""
    repeated = ", repeating the selection in each" if regression.selection else ""
    failed = f"; {validation.n_failed:,} more could not be fitted" if validation.n_failed else ""
    return (
        f"We corrected the model's performance for optimism with {validation.n_used:,} bootstrap "
        f"resamples{unit}{repeated}{failed}."
    )


def validation_result(validation: "Validation") -> str:
    values = (
        f"the {_MEASURES[measure.measure]} was {Number(measure.corrected, 2)}"
        for measure in validation.measures
    )
    return f"After correction for optimism, {listed(values)}."


def validation_blocks(regression: Regression) -> Iterator[Block]:
    validation = regression.validation
    if validation is None:
        return
    yield Paragraph(f"{validation_result(validation)} That is what to expect in new patients like these.")
    rows = [
        Row(
            [
                capitalised(_MEASURES[m.measure]),
                Number(m.apparent, 3),
                Number(m.optimism, 3),
                Number(m.corrected, 3),
            ]
        )
        for m in validation.measures
    ]
    advice = {
        "brier": "A lower Brier score is better.",
        "calibration_slope": "A calibration slope below 1 means that the predictions are too extreme.",
    }
    notes = [
        validation_method(regression, validation),
        *(advice[m.measure] for m in validation.measures if m.measure in advice),
    ]
    yield Table(
        "Bootstrap validation",
        ["Measure", "Apparent", "Optimism", "Corrected"],
        rows,
        [" ".join(notes)],
        paper=True,
    )
