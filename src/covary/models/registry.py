"""The models by name. Each is imported when it is first used."""

from importlib import import_module

from covary.errors import CovaryError, suggestion
from covary.models.model import Model

# Each of these modules has a MODEL.
MODULES = {
    "linear": "linear",
    "logistic": "logistic",
    "firth": "firth",
    "quasi-binomial": "quasi_binomial",
    "risk-ratio": "risk_ratio",
    "poisson": "poisson",
    "negbin": "negbin",
    "count": "count",
    "multinomial": "multinomial",
    "ordinal": "ordinal",
    "conditional": "conditional",
    "cox": "cox",
}


def model_named(name: str) -> Model:
    if name not in MODULES:
        raise CovaryError(f"There is no model '{name}'. {suggestion(name, MODULES)}")
    model: Model = import_module(f"covary.models.{MODULES[name]}").MODEL
    return model
