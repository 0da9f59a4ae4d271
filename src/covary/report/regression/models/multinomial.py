"""What the report of multinomial regression says of its own."""

import numpy as np

from covary.analyses.regression.analysis import Regression
from covary.document.blocks import Block, Figure, Paragraph
from covary.document.charts import Chart
from covary.document.values import Number, Percent
from covary.errors import all_listed
from covary.models.levels import LevelsFit, level_counts
from covary.numeric import weighted
from covary.numeric.discrimination import RiskTable
from covary.numeric.rows import kept
from covary.report.casing import capitalised
from covary.report.regression.diagnostics import influence_figure
from covary.report.regression.models.logistic import calibration_plot
from covary.report.regression.models.shared import MOST_PANELS
from covary.report.regression.names import category, outcome_named, outcome_title
from covary.report.regression.telling import Telling


def tell(regression: Regression, fit: LevelsFit) -> Telling:
    design = regression.design
    reference = regression.statistics["reference"]
    summary, blocks = goodness(regression, fit)
    reading = (
        f"Each level is compared with {reference}; --reference {design.outcome.column.name}=LEVEL chooses "
        "another. Some software calls these odds ratios relative risk ratios."
    )
    return Telling(
        fit_summary=summary,
        method=f"Each category of the outcome was compared with {category(reference)}.",
        sample=levels_sentence(fit),
        modelled=[Paragraph(f"{levels_sentence(fit)} {reading}")],
        goodness=blocks,
        diagnostics=influence_figure(regression),
    )


def levels_sentence(fit: LevelsFit) -> str:
    design = fit.design
    pairs = zip(design.outcome.levels, level_counts(design).tolist(), strict=True)
    each = all_listed(f"{category(level)} in {n:,.0f} ({Percent(n / design.n)})" for level, n in pairs)
    return f"{capitalised(outcome_named(design))} was {each}."


def goodness(regression: Regression, fit: LevelsFit) -> tuple[str, list[Block]]:
    design, values = fit.design, regression.statistics
    if not design.term_columns:
        return "", []
    codes, weights, counts = design.outcome.values, design.weights.values, level_counts(design)
    summary = f"Nagelkerke's R² was {Number(values['nagelkerke'], 2)}." if "nagelkerke" in values else ""
    right = Percent(weighted.mean(fit.fitted.argmax(axis=0) == codes, weights))
    text = (
        f"{summary} The model's likeliest level was the observed one for {right} of rows, against "
        f"{Percent(counts.max() / design.n)} by always naming the commonest. On new patients it will do "
        "somewhat worse."
    )

    def charts() -> list[Chart]:
        shown = np.sort(np.argsort(-counts)[:MOST_PANELS])
        return [
            calibration_plot(
                RiskTable.of(risks, (codes == code) * (1.0 if weights is None else weights), weights),
                regression.confidence,
                f"{outcome_title(design)}: {design.outcome.levels[code]}",
            )
            for code, risks in zip(shown, kept(*(fit.fitted[code] for code in shown)), strict=True)
        ]

    which = "each category" if len(counts) <= MOST_PANELS else "the commonest categories"
    caption = (
        f"Calibration for {which}: observed against predicted proportion, in up to ten groups. "
        "Well-calibrated points lie on the diagonal"
    )
    return summary, [
        Paragraph(text.strip()),
        Figure("calibration", caption, charts, supplement=not design.study),
    ]
