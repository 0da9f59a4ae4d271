"""Conditions on rows, such as "age >= 18 and sex = female". They are parsed, never run as code."""

import re
from dataclasses import dataclass
from typing import NoReturn

from covary.data.comparisons import Operand, Truth, compare, is_among, is_missing
from covary.data.dataset import Dataset
from covary.data.limits import MAX_CONDITION_DEPTH, MAX_CONDITION_LENGTH
from covary.errors import CovaryError

_TOKEN = re.compile(
    r"""`(?P<name>[^`]*)`|"(?P<double>[^"]*)"|'(?P<single>[^']*)'|[“‘](?P<curly>[^“‘”’]*)[”’]"""
    r"""|(?P<sign>[<>=!~]=|<>|&&|\|\||[<>=≤≥≠&|!(),\[\]])|(?P<word>[^\s<>=≤≥≠&|!(),\[\]`"'“‘][^\s<>=≤≥≠&|!(),\[\]`"]*)"""
    r"|(?P<stray>\S)"
)
_SPELLINGS = {"==": "=", "<>": "!=", "~=": "!=", "≠": "!=", "≤": "<=", "≥": ">=", "[": "(", "]": ")"}
_SPELLINGS |= {"&": "and", "&&": "and", "|": "or", "||": "or", "!": "not"}
_COMPARISONS = ("=", "!=", "<", "<=", ">", ">=")
_AFTER_VALUE = ("and", "or")
_AFTER_NAME = (*_AFTER_VALUE, "is", "in", "not", "between")


@dataclass(frozen=True)
class _Token:
    kind: str
    text: str
    symbol: str  # what it means if it is a sign or a keyword


def evaluate(dataset: Dataset, condition: str) -> Truth:
    """Where the condition is true, and where a missing value leaves it unknown."""
    if not isinstance(condition, str):
        raise CovaryError('A condition must be text, such as "age >= 18 and sex = female".')
    if len(condition) > MAX_CONDITION_LENGTH:
        raise CovaryError(
            f"The condition is longer than {MAX_CONDITION_LENGTH:,} characters. "
            "Mark the rows in a column instead."
        )
    tokens = []
    for found in _TOKEN.finditer(condition):
        kind = str(found.lastgroup)
        text = found[kind]
        tokens.append(
            _Token(kind, text, _SPELLINGS.get(text, text.lower()) if kind in ("sign", "word") else "")
        )
    parser = _Parser(dataset, condition, tokens[::-1])
    truth = parser.either(0)
    if parser.ahead:
        parser.refuse("'and', 'or' or the end")
    return truth


@dataclass(frozen=True)
class _Parser:
    dataset: Dataset
    condition: str
    ahead: list[_Token]  # the next is last

    def accept(self, *symbols: str) -> str | None:
        return self.ahead.pop().symbol if self.ahead and self.ahead[-1].symbol in symbols else None

    def expect(self, symbol: str) -> None:
        if not self.accept(symbol):
            self.refuse(f"'{symbol}'")

    def refuse(self, wanted: str) -> NoReturn:
        shown = self.condition if len(self.condition) <= 80 else self.condition[:79] + "…"
        if self.ahead and self.ahead[-1].kind == "stray":
            raise CovaryError(f'The condition "{shown}" opens a quotation that it never closes. Close it.')
        place = f"has '{self.ahead[-1].text}'" if self.ahead else "ends"
        raise CovaryError(
            f'The condition "{shown}" {place} where it needs {wanted}. '
            'Write it like "age >= 18 and sex = female", '
            "with `backticks` round an unusual column name and 'quotes' round an unusual level."
        )

    def either(self, depth: int) -> Truth:
        truth = self.both(depth)
        while self.accept("or"):
            truth |= self.both(depth)
        return truth

    def both(self, depth: int) -> Truth:
        truth = self.single(depth)
        while self.accept("and"):
            truth &= self.single(depth)
        return truth

    def single(self, depth: int) -> Truth:
        if depth > MAX_CONDITION_DEPTH:
            raise CovaryError(f"The condition is nested more than {MAX_CONDITION_DEPTH} deep. Simplify it.")
        if self.accept("not"):
            return ~self.single(depth + 1)
        if not self.accept("("):
            return self.test(self.operand(_AFTER_NAME, "a column"))
        truth = self.either(depth + 1)
        self.expect(")")
        return truth

    def test(self, left: Operand) -> Truth:
        copula = self.accept("is")
        negated = self.accept("not")
        if self.accept("in"):
            truth = is_among(self.dataset, left, self.values())
        elif self.accept("between"):
            low = compare(self.dataset, left, ">=", self.value())
            self.expect("and")
            truth = low & compare(self.dataset, left, "<=", self.value())
        elif copula and self.accept("missing", "na", "null"):
            truth = is_missing(self.dataset, left)
        elif copula:
            truth = compare(self.dataset, left, "=", self.value())
        elif not negated and (sign := self.accept(*_COMPARISONS)):
            right = self.value()
            truth = compare(self.dataset, left, sign, right)
            if sign[0] in "<>" and (sign := self.accept(sign[0], sign[0] + "=")):  # 18 <= age < 65
                truth &= compare(self.dataset, right, sign, self.value())
        else:
            self.refuse("a comparison (=, !=, <, <=, >, >=, in, between or is missing)")
        return ~truth if negated else truth

    def values(self) -> list[Operand]:
        self.expect("(")
        values = [self.value()]
        while self.accept(","):
            values.append(self.value())
        self.expect(")")
        return values

    def value(self) -> Operand:
        return self.operand(_AFTER_VALUE, "a value")

    def operand(self, ends: tuple[str, ...], wanted: str) -> Operand:
        """Quoted text, or bare words up to the next sign or keyword."""
        if not self.ahead or self.ahead[-1].kind in ("sign", "stray"):
            self.refuse(wanted)
        first = self.ahead.pop()
        if first.kind != "word":
            return Operand(first.text, "name" if first.kind == "name" else "quoted")
        words = [first.text]
        while self.ahead and self.ahead[-1].kind == "word" and self.ahead[-1].symbol not in ends:
            words.append(self.ahead.pop().text)
        return Operand(" ".join(words), "bare")
