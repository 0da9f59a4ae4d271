from covary.checks.transformation import Transformation
from covary.formula.terms import quoted
from covary.models.fit import Fit

_NAMES = {"log": "logarithm", "sqrt": "square root", "inverse": "inverse"}


def word(finding: Transformation, fit: Fit) -> tuple[str, str]:
    gain = "passes" if finding.mends_all else "does better on"
    return "Scale of the outcome", (
        f"The outcome's {_NAMES[finding.function]} {gain} the checks of linearity, normality and constant "
        f"variance. Consider {finding.function}({quoted(fit.design.outcome.column.name)}) as the outcome."
    )
