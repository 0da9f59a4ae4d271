"""What the report of Firth's logistic regression says of its own."""

from dataclasses import replace

from covary.analyses.regression.analysis import Regression
from covary.document.blocks import Paragraph
from covary.errors import listed
from covary.models.firth import FirthFit
from covary.report.regression.models import Telling, logistic
from covary.report.regression.names import term_title

INFERENCE = (
    "Intervals come from the penalised profile likelihood, and p-values from penalised likelihood-ratio "
    "tests."
)


def tell(regression: Regression) -> Telling:
    fit = regression.fit
    assert isinstance(fit, FirthFit)
    telling = replace(logistic.tell(regression), inference=INFERENCE)
    if not fit.separating:
        return telling
    names = listed(term_title(fit.design, term) for term in fit.separating)
    cause = f"for some values of {names} the event always or never occurred (separation)"
    note = (
        f"Firth's method took over from ordinary logistic regression, because {cause}, which would make an "
        "odds ratio infinite. Crude estimates use it too."
    )
    return replace(
        telling,
        method=f"The penalty was needed because {cause}.",
        modelled=[] if regression.chosen is fit.model else [Paragraph(note, "note")],
    )
