"""What a report says of a model that is pooled over imputations."""

from covary.analyses.regression.analysis import Regression
from covary.document.blocks import Paragraph
from covary.document.values import Number
from covary.errors import listed
from covary.models.risk_ratio import RiskRatioFit
from covary.report.regression import models

_MEASURES = {
    "r_squared": "R²",
    "adj_r_squared": "adjusted R²",
    "auc": "the area under the ROC curve",
    "nagelkerke": "Nagelkerke's R²",
    "concordance": "the concordance",
}


def tell(regression: Regression) -> models.Telling:
    first, values = regression.first_imputed, regression.statistics
    single = models.tell_as(first.fit.topic, first)
    measures = listed(
        f"{title} was {Number(values[name], 2)}" for name, title in _MEASURES.items() if name in values
    )
    summary = f"Averaged over the imputations, {measures}." if measures else ""
    is_robust = regression.robust_reason or isinstance(first.fit, RiskRatioFit)
    errors = f" {single.inference}" if is_robust else ""
    return models.Telling(
        inference=(
            f"Intervals and p-values come from Wald tests, pooled over {regression.request.impute} "
            f"imputations.{errors}"
        ),
        fit_summary=summary,
        method=single.method,
        modelled=single.modelled if regression.robust_reason else (),
        goodness=[Paragraph(summary)] if summary else [],
        diagnostics=[
            Paragraph("The checks and their plots are of the first imputed dataset.", "note"),
            *single.diagnostics,
        ],
    )
