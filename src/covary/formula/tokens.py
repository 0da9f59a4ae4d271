"""Formula text to tokens."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Literal, NamedTuple

from covary.errors import CovaryError
from covary.formula.terms import is_bare, quoted

MAX_LENGTH = 200_000

_QUOTED = r"`(?:[^`]|``)+`"
_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_TOKEN = re.compile(rf"(?P<quoted>{_QUOTED})|(?P<number>{_NUMBER}(?![\w.]))|(?P<name>[\w.]+)|(?P<symbol>\S)")


class Token(NamedTuple):
    kind: Literal["quoted", "number", "name", "symbol", "end"]
    text: str


def tokenize(text: str, column_names: Iterable[str]) -> list[Token]:
    if len(text) > MAX_LENGTH:
        raise CovaryError(
            f"The formula is longer than {MAX_LENGTH:,} characters. Use . for all other columns."
        )
    text = unicodedata.normalize("NFC", text)
    _refuse_unquoted_names(text, column_names)
    tokens = []
    for match in _TOKEN.finditer(text):
        word = match.group()
        if match.lastgroup == "quoted":
            tokens.append(Token("quoted", word[1:-1].replace("``", "`")))
        elif match.lastgroup == "symbol" or word == ".":
            tokens.append(Token("symbol", word))
        else:
            tokens.append(Token("number" if match.lastgroup == "number" else "name", word))
    return [*tokens, Token("end", "")]


def _refuse_unquoted_names(text: str, column_names: Iterable[str]) -> None:
    """`post-pre` could be a column or an expression, and only backticks can tell."""
    awkward = [name for name in column_names if not is_bare(name) and re.search(r"[^\w.]", name)]
    if not awkward:
        return
    outside = re.sub(_QUOTED, "`", text).casefold()
    for name in sorted(awkward, key=len, reverse=True):
        folded = name.casefold()
        if not any(map(str.isalpha, name)) or folded not in outside:
            continue
        if re.search(rf"(?<![\w.]){re.escape(folded)}(?![\w.])", outside):
            raise CovaryError(
                f"'{name}' is the name of a column, but a formula could read it otherwise. Write "
                f"{quoted(name)} in backticks for the column (in a shell, inside single quotes), or put "
                "spaces around the symbols for an expression."
            )
