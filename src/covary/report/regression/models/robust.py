"""What a report says of cluster-robust errors."""

from dataclasses import replace

from covary.analyses.regression.analysis import Regression
from covary.document.blocks import Block, Paragraph
from covary.models.clustered.sandwich import SandwichFit
from covary.report.casing import capitalised
from covary.report.regression import models
from covary.report.regression.models.logistic import WALD
from covary.report.regression.names import effect_name


def tell(regression: Regression) -> models.Telling:
    fit = regression.fit
    assert isinstance(fit, SandwichFit)
    ordinary = models.tell_as(fit.independent.topic, regression)
    return replace(
        ordinary,
        inference=ordinary.inference.replace(WALD, sandwich_inference(regression, fit)),
        modelled=[*ordinary.modelled, *averaged_blocks(regression, fit)],
    )


def sandwich_inference(regression: Regression, fit: SandwichFit) -> str:
    averaged = f" {capitalised(effect_name(fit).full)}s are population-averaged." if fit.is_ratio else ""
    return (
        "Intervals and p-values come from t and F tests on sandwich standard errors, clustered by "
        f"{regression.cases.columns[fit.clusters.name].title}, with Kauermann and Carroll's small-sample "
        f"correction and Bell and McCaffrey's degrees of freedom.{averaged}"
    )


def averaged_blocks(regression: Regression, fit: SandwichFit) -> list[Block]:
    group = regression.cases.columns[fit.clusters.name].title
    return [
        Paragraph(
            f"Rows with the same {group} may resemble each other, and the intervals allow for that. The "
            f"{effect_name(fit).full}s are population-averaged: each compares two groups of rows across the "
            f"whole population, rather than two rows of the same {group}."
        )
    ]
