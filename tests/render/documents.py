"""Documents for the tests of every format."""

import numpy as np

from covary.document.blocks import (
    Bullets,
    Document,
    Figure,
    Heading,
    Paragraph,
    Row,
    Table,
    Verdict,
    Verdicts,
)
from covary.document.charts import Arrow, Diagram, Forest, ForestRow, HeatMap, Line, Node, Plot, Points
from covary.document.values import Count, Interval, Number, Percent, PValue

MARKUP = r"=1+1 <b>é&amp;</b> [red]*a*[/] _b_ $\frac{x$ 50% #1 a|b `c` ~^ \input{x} [l](u) {{ 7*7 }} -- β≥2"
CONTROLS = "a\x1b[31m\x00\x07\x9b\u202e\ud800\uffffb"

ODDS = Table(
    "Odds of low birth weight",
    ["Predictor", "n", "Risk", "OR (95% CI)", "p"],
    [
        Row(["Âge", Count(1890), Percent(0.3125), Interval(0.951234, 0.9, 1.25, ratio=True), PValue(1e-9)]),
        Row(["Race"]),
        Row(["White", Count(96), Percent(0.25), "Reference"], indent=True),
        Row(["Black", Count(26), None, Interval(12.5, 1.5, np.inf, ratio=True), PValue(0.02)], indent=True),
    ],
    ["OR, odds ratio."],
    [("", 3), ("Adjusted", 2)],
    paper=True,
)
SCATTER = Plot([Points(np.arange(9.0), np.arange(9.0) ** 2)], "Age", "Weight")
REPORT = Document(
    "Birth weight",
    [
        Heading("Fit"),
        Table("Measures of fit", ["Measure", "Value"], [Row(["AIC", Number(-214.577)])]),
        Figure("residuals", "Residuals", lambda: [SCATTER, SCATTER]),
        Heading("Predictors"),
        ODDS,
        Figure("scatter", "Weight by age", lambda: [SCATTER], paper=True),
        Heading("Checks"),
        Verdicts([Verdict("Linearity", "warn", "Try a spline.")]),
    ],
    methods=["We fitted a model."],
    results=["Age mattered."],
    provenance="seed: 1",
)


def wide_table(columns, rows=3):
    values = np.random.default_rng(columns).normal(size=(rows, columns)) * 1000
    return Table(
        "Wide",
        ["Variable", *(f"Measure number {i}" for i in range(columns))],
        [Row([f"row{r}", *(Interval(v, v - 9, v + 9) for v in row)]) for r, row in enumerate(values)],
    )


def charts_saying(text):
    return [
        Plot([Line(np.arange(2.0), np.arange(2.0), label=text)], text, text, text, x_ticks=[(0, text)]),
        Forest([ForestRow(text, [Interval(1, 0, 2)] * 2)], text, False, [text, text]),
        HeatMap(np.eye(1), [text], [text], text),
        Diagram([Node("a", text, text), Node("b", text)], [Arrow("a", "b", text)]),
    ]


def saying(text, figures=True):
    """A document with this text in every place that holds text."""
    rows = [Row([text, Number(1)]), Row([text, text], indent=True, strong=True)]
    blocks = [
        Heading(text),
        *(Paragraph(text, tone) for tone in ("plain", "lead", "note", "warning", "code")),
        Bullets([text]),
        Verdicts([Verdict(text, "pass", text)]),
        Table(text, [text, text], rows, [text], [("", 1), (text, 1)], paper=True),
        *[Figure("all", text, lambda: charts_saying(text))] * figures,
    ]
    return Document(text, blocks, text, [text], [text], text)
