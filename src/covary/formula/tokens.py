"""Formula text to tokens."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Literal, NamedTuple

from covary.errors import CovaryError, listed
from covary.formula.terms import is_bare, quoted

MAX_LENGTH = 200_000

_QUOTED = r"`(?:[^`]|``)+`"
_NUMBER = re.compile(r"(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_WORD = rf"(?:{_NUMBER.pattern}(?![\w.])|[\w.]+)"
_WORDS = re.compile(r"[\w.]+(?: [\w.]+)+")
_TOKEN = re.compile(rf"({_QUOTED})|({_WORD}(?:\s+{_WORD})*)|(\S)")


class Token(NamedTuple):
    kind: Literal["quoted", "number", "name", "symbol", "end"]
    text: str


def tokenize(text: str, column_names: Iterable[str]) -> list[Token]:
    if len(text) > MAX_LENGTH:
        raise CovaryError(
            f"The formula is longer than {MAX_LENGTH:,} characters. Use . for all other columns."
        )
    text = unicodedata.normalize("NFC", text)
    unusual = [name for name in column_names if not is_bare(name)]
    spaced = {name.casefold() for name in unusual if _WORDS.fullmatch(name)}
    _refuse_unquoted_names(text, [name for name in unusual if re.search(r"[^\w. ]", name)])
    tokens = []
    for in_backticks, words, symbol in _TOKEN.findall(text):
        if in_backticks:
            tokens.append(Token("quoted", in_backticks[1:-1].replace("``", "`")))
        elif symbol:
            tokens.append(Token("symbol", symbol))
        elif (name := " ".join(words.split())).casefold() in spaced:
            tokens.append(Token("quoted", name))  # Words side by side have no other reading.
        else:
            tokens += map(_word, words.split())
    return [*tokens, Token("end", "")]


def _word(text: str) -> Token:
    return Token("symbol" if text == "." else "number" if _NUMBER.fullmatch(text) else "name", text)


def _refuse_unquoted_names(text: str, awkward: list[str]) -> None:
    """`post-pre` could be a column or an expression, and only backticks can tell."""
    outside, found = re.sub(_QUOTED, "`", text).casefold() if awkward else "", []
    for name in sorted(awkward, key=len, reverse=True):
        if name.casefold() in outside and any(map(str.isalpha, name)):
            outside, count = re.subn(rf"(?<![\w.]){re.escape(name.casefold())}(?![\w.])", "`", outside)
            found += [quoted(name)] if count else []
    if found:
        raise CovaryError(
            f"A formula could read the symbols in a column's name as its own. Write {listed(found)} in "
            "backticks, as here (in a shell, inside single quotes). If you mean no column, put spaces "
            "around the symbols."
        )
