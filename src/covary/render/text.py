"""Users' text, made safe to put in any format."""

import re

_BREAKS = re.compile(r"\r\n|[\t-\r\x85\u2028\u2029]")
# Control codes, marks that reverse the reading order, and what XML or UTF-8 cannot hold.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")

STATUS_WORDS = {"pass": "Pass", "warn": "Caution", "fail": "Fail", "not-applicable": "Not judged"}


def printable(text: str) -> str:
    """One line, in which each character that is a command and not a sign shows as U+FFFD."""
    if text.isprintable():
        return text
    return _UNPRINTABLE.sub("\ufffd", _BREAKS.sub(" ", text))


def printable_lines(text: str) -> list[str]:
    return [printable(line) for line in text.split("\n")]


def sentence(text: str) -> str:
    """The text, closed with a full stop."""
    return text if not text or text.endswith((".", "?", "!")) else text + "."
