"""What Methods says of a plan's derived columns."""

import re

from covary.errors import listed
from covary.plan.derive import Derived
from covary.plan.model import Arithmetic, Cut, Flag, Recode

_QUANTILES = {2: "at its median", 3: "at its tertiles", 4: "at its quartiles", 5: "at its quintiles"}


def derivation_sentence(made: Derived) -> str:
    title, source = made.column.title, made.sources[0]
    naming = "" if title == source.title else f" to define {title}"
    match made.step.rule:
        case Cut() as rule:
            spans = [level if level == span else f"{level} ({span})" for level, (span,) in made.groups]
            where = ""
            if rule.quantiles:
                where = " " + _QUANTILES.get(
                    rule.quantiles, f"at {rule.quantiles - 1} equally spaced quantiles"
                )
            return f"We grouped {source.title_with_unit}{where} as {listed(spans, most=len(spans))}{naming}."
        case Recode():
            groups = [
                new if list(old) == [new] else f"{new} ({listed(old, 'or')})" for new, old in made.groups
            ]
            dropped = f", and took {listed(made.dropped)} as missing" if made.dropped else ""
            return f"We recoded {source.title} as {listed(groups, most=20)}{naming}{dropped}."
        case Flag(condition):
            return f"We defined {title} as {_with_titles(condition, made)}."
        case Arithmetic(expression):
            return f"We calculated {made.column.title_with_unit} as {_with_titles(expression, made)}."


def _with_titles(text: str, made: Derived) -> str:
    """A condition or an expression as readers should see it: with labels, and with real signs."""
    words = {">=": "≥", "<=": "≤", "!=": "≠", "==": "=", "*": "×"}
    for source in made.sources:
        words |= {source.name: source.title_with_unit, f"`{source.name}`": source.title_with_unit}
    return re.sub(
        r"""`[^`]*`|"[^"]*"|'[^']*'|[<>!=]=|\*|[\w.]+""",
        lambda found: words.get(found[0], found[0]),
        text.strip(),
    )
