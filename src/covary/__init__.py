"""Correlation and regression for medical research: from a data file to a checked report."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

from covary.errors import CovaryError

__version__ = "0.1.0"
__all__ = ["CovaryError"]


def __getattr__(name: str) -> Any:
    # A command loads on first use, so that none pays for another's imports.
    module = f"covary.api.commands.{name}"
    if name.startswith("_") or not find_spec(module):
        raise AttributeError(f"module 'covary' has no attribute '{name}'")
    return getattr(import_module(module), name)
