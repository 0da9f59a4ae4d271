"""A two-valued variable that is explained by others, as 1 for its event and 0."""

from covary.data.cells import argument
from covary.errors import CovaryError, listed
from covary.formula.cases import Cases
from covary.formula.outcome import Outcome, OutcomeKind, code_outcome
from covary.formula.terms import Formula, Variable


def yes_no(name: str, cases: Cases) -> Outcome:
    """For a variable that --event does not speak of. In doubt, --reference must name the other level."""
    try:
        return code_outcome(Formula((Variable(name),), "plain", ()), cases, OutcomeKind.BINARY, None)
    except CovaryError:
        column = cases.columns[name].as_categorical()
        if column.chosen_reference is not None:
            raise
        raise CovaryError(
            f"'{name}' has the values {listed(column.levels)}, which do not say which is the event. "
            f"Name the one that means no with --reference {argument(name, 'LEVEL')}."
        ) from None
