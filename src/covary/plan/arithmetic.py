"""Arithmetic on columns, such as "weight / (height / 100)^2". It is parsed, never run as code."""

import ast
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
import polars as pl

from covary.data import Column, Dataset, Kind
from covary.data.cells import quoted
from covary.data.screening import is_no_answer
from covary.errors import CovaryError, listed
from covary.formula.tokens import tokenize
from covary.numeric.arrays import Floats

MAX_TOKENS = 500
DIGITS = 12  # so that 64 / 1.6^2 is 25, and not the 24.999999999999996 that falls below a cut-point

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}
_OF_ONE = {"log": np.log, "log10": np.log10, "exp": np.exp, "sqrt": np.sqrt, "abs": np.abs}
_OF_SEVERAL = {"min": np.minimum, "max": np.maximum}
_UNREADABLE = (
    "'compute' cannot be read. Write it like \"weight / (height / 100)^2\", with columns, numbers, brackets, "
    f"+ - * / ^ and the functions {listed([*_OF_ONE, *_OF_SEVERAL])}."
)


def compute(dataset: Dataset, expression: str) -> tuple[Floats, list[Column]]:
    """The values, missing wherever a column that they need is; and those columns."""
    tree, operands, columns = _parsed(dataset, expression)
    if not columns:
        raise CovaryError("'compute' names no column. Put `backticks` round a name that looks like a number.")
    with np.errstate(all="ignore"):
        values = _evaluated(tree, operands)
    missing = np.logical_or.reduce([column.missing for column in columns])
    if len(undefined := np.flatnonzero(~missing & ~np.isfinite(values))):
        raise CovaryError(
            f"'compute' has no answer in row {dataset.row_numbers[undefined[0]]}, as after a division by "
            "zero or the log of zero. Correct the value there, or declare it missing under [data]."
        )
    rounded = pl.Series(np.where(missing, np.nan, values), nan_to_null=True).round_sig_figs(DIGITS)
    return rounded.to_numpy(), columns


def _parsed(dataset: Dataset, expression: str) -> tuple[ast.expr, dict[str, Any], list[Column]]:
    """Python's parser sees only placeholders, signs and our own function names."""
    tokens = tokenize(expression.replace("−", "-"), dataset.names)
    if len(tokens) > MAX_TOKENS:
        raise CovaryError(f"'compute' has over {MAX_TOKENS} names, numbers and signs. Make it in steps.")
    words, columns = [], {}
    operands: dict[str, Any] = {}
    for place, token in enumerate(tokens[:-1]):
        if token.kind == "symbol" and token.text in "+-*/^(),":
            words.append("**" if token.text == "^" else token.text)
        elif token.kind == "name" and token.text in _OF_ONE | _OF_SEVERAL and tokens[place + 1].text == "(":
            words.append(token.text)
        elif token.kind == "symbol" or tokens[place + 1] == ("symbol", "("):
            raise CovaryError(_UNREADABLE)
        else:
            words.append(f"x{place}")
            if token.kind == "number":
                operands[words[-1]] = float(token.text)
            else:
                column = amounts_in(dataset, token.text)
                columns[column.name], operands[words[-1]] = column, column.values
    try:
        return ast.parse(" ".join(words), mode="eval").body, operands, list(columns.values())
    except (SyntaxError, MemoryError):
        raise CovaryError(_UNREADABLE) from None


def amounts_in(dataset: Dataset, name: str) -> Column:
    """Levels count as their codes, where they have any: labelled answers, or 0 and 1 for a condition."""
    column = dataset.column(name)
    if not column.has_levels:
        return column
    if not column.level_numbers:
        raise CovaryError(
            f"'{column.name}' holds levels, not amounts. Recode it, or if the levels stand for numbers, "
            "list it in 'numeric' under [data]."
        )
    if no_answer := next(filter(is_no_answer, column.levels), None):
        raise CovaryError(
            f"'{column.name}' has the level {quoted(no_answer)}, whose code is no amount. "
            "List it in 'missing' under [data]."
        )
    return replace(column, kind=Kind.NUMERIC, values=column.scores(), levels=(), level_numbers=())


def _evaluated(node: ast.expr, operands: Mapping[str, Any]) -> Any:
    match node:
        case ast.Name(name):
            return operands[name]
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)](_evaluated(left, operands), _evaluated(right, operands))
        case ast.UnaryOp(sign, operand) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)](_evaluated(operand, operands))
        case ast.Call(ast.Name(name), [argument], []) if name in _OF_ONE:
            return _OF_ONE[name](_evaluated(argument, operands))
        case ast.Call(ast.Name(name), [_, _, *_] as arguments, []) if name in _OF_SEVERAL:
            return reduce(_OF_SEVERAL[name], (_evaluated(each, operands) for each in arguments))
    raise CovaryError(_UNREADABLE)
