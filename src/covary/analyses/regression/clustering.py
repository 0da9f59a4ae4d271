"""Rows that share a patient or a group."""

from covary.analyses.regression.request import Request
from covary.errors import CovaryError
from covary.formula.terms import Formula
from covary.models.model import Model


def clustered_model(base: Model, formula: Formula, request: Request) -> Model:
    """The model that allows for the formula's random effects or for --cluster."""
    raise CovaryError(f"{base.title} has no form for clustered rows.")
