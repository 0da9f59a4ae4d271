"""A form as the page sends it, turned into the arguments of a command. No text in it becomes a path."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from covary.api.commands.dag import DiagramText
from covary.api.options import Option
from covary.api.result import Call
from covary.data import Dataset, load
from covary.data.formats import FILE_OPTIONS
from covary.errors import CovaryError, suggestion
from covary.web.catalogue import control_of, options_by_command
from covary.web.uploads import Upload


@dataclass(frozen=True)
class Form:
    command: str
    values: Mapping[str, Any]
    uploads: Mapping[str, Upload]

    @property
    def call(self) -> Call:
        """As the user would make it in the folder that holds their files."""
        names = {name: upload.source.name for name, upload in self.uploads.items()}
        return Call(self.command, {**names, **self.values})

    def arguments(self) -> dict[str, Any]:
        arguments = {name: value for name, value in self.values.items() if name not in FILE_OPTIONS}
        for name, upload in self.uploads.items():
            arguments[name] = upload.dataset(self.values if name == "data" else {})
        return arguments

    def dataset(self) -> Dataset:
        """For a form that has only the data and its reading options."""
        return load(**self.arguments())


def read_form(command: str, given: Mapping[str, Any], uploads: Mapping[str, Upload]) -> Form:
    if command not in options_by_command():
        raise CovaryError(f"There is no command '{command}'. {suggestion(command, options_by_command())}")
    options = options_by_command()[command]
    for name in (*given, *uploads):
        if name not in options:
            raise CovaryError(f"{command} has no option '{name}'. {suggestion(name, options)}")
        control = control_of(options[name])
        if control == "download" or (name in given if control == "upload" else name in uploads):
            raise CovaryError(f"{options[name].flag} cannot be given in that way. The page takes no paths.")
    for option in options.values():
        if option.required and option.name not in given and option.name not in uploads:
            raise CovaryError(f"{command} needs {option.flag}. Fill it in.")
    return Form(command, {name: _converted(options[name], value) for name, value in given.items()}, uploads)


def _converted(option: Option, value: Any) -> Any:
    if option.many and isinstance(value, list):
        return [_single(option, item) for item in value]
    return _single(option, value)


def _single(option: Option, value: Any) -> Any:
    if not isinstance(value, bool if option.type is bool else str):
        raise CovaryError(f"{option.flag} cannot be {value!r}. Load the page again.")
    if option.is_file:
        return DiagramText(value)
    if control_of(option) != "number":
        return value
    try:
        number = option.type(str(value).replace("−", "-"))
        if math.isfinite(number):
            return number
    except (ValueError, OverflowError):
        pass
    wanted = (
        "a whole number, in digits alone" if option.type is int else "a number, with a point for decimals"
    )
    raise CovaryError(f"{option.flag} is '{value}', but must be {wanted}.")
