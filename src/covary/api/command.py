"""The mark of a public function."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from covary.api.result import Call, Result

Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer", bound=Result)


def command(function: Callable[Arguments, Answer]) -> Callable[Arguments, Answer]:
    """Record on the result how it was asked for, so that the call can be saved and repeated."""
    names = list(inspect.signature(function).parameters)

    @wraps(function)
    def recorded(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Answer:
        result = function(*args, **kwargs)
        result.call = Call(function.__name__, dict(zip(names, args, strict=False)) | kwargs)
        return result

    return recorded
