"""What the report of modified Poisson regression says of its own."""

from covary.analyses.regression.analysis import Regression
from covary.document.blocks import Block, Paragraph
from covary.errors import counted
from covary.models.risk_ratio import RiskRatioFit
from covary.report.regression import diagnostics
from covary.report.regression.models import Telling
from covary.report.regression.models.logistic import goodness, widened_sentence

PLAIN = "Intervals and p-values use robust (sandwich) standard errors."
SMALL_SAMPLE = (
    "As the people or events were few, intervals and p-values use sandwich standard errors from the binomial "
    "variance of each fitted risk, corrected for leverage."
)


def tell(regression: Regression) -> Telling:
    fit = regression.fit
    assert isinstance(fit, RiskRatioFit)
    table = fit.risk_table
    summary, blocks = goodness(regression, table)
    notes = [
        "Risk ratios do not apply to a case-control sample, where the investigator sets the share of cases."
    ]
    if impossible := table.totals[table.risks > 1 + 1e-9].sum():
        notes.append(
            f"The model predicts a risk above 100% for {counted(impossible, 'observation')}. Its ratios are "
            "still useful averages, but for single patients' risks use logistic regression."
        )
    widening = widened_sentence(fit)
    modelled: list[Block] = [Paragraph(note, "note") for note in [*notes, widening] if note]
    return Telling(
        inference=SMALL_SAMPLE if fit.is_small else PLAIN,
        fit_summary=summary,
        method=widening,
        modelled=modelled,
        goodness=blocks,
        diagnostics=diagnostics.binned_figures(regression, fit.fitted, fit.residuals),
    )
