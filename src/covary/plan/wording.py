"""What a plan adds to the manuscript's words: how columns were derived, and what the rows are."""

import re
from collections.abc import Sequence
from dataclasses import replace

from covary.document.blocks import Document, Table
from covary.errors import listed
from covary.plan.derive import Derived
from covary.plan.model import Arithmetic, Cut, Flag, Recode
from covary.report.casing import capitalised

_QUANTILES = {2: "at its median", 3: "at its tertiles", 4: "at its quartiles", 5: "at its quintiles"}
# The reports' own phrases, and not a label such as "mean of 3 observations".
_ROWS = re.compile(
    r"((?:included|comprised|complete for|There were|(?:model|Model \w+);) [\d,]+ |over the |used all )"
    r"observations\b(?! \([\d,]+ rows)"
    r"|(\d |the same |different |resamples of the )rows\b|\b[Rr]ows(?= (?:with|where|that) )"
)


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


def calling_rows(document: Document, noun: str) -> Document:
    """The manuscript's text speaks of participants, or whatever the plan says that the rows are."""

    def renamed(found: re.Match[str]) -> str:
        return capitalised(noun) if found[0] == "Rows" else (found[1] or found[2] or "") + noun

    def reworded(texts: Sequence[str]) -> list[str]:
        return [_ROWS.sub(renamed, text) for text in texts]

    blocks = [
        replace(block, notes=reworded(block.notes)) if isinstance(block, Table) and block.paper else block
        for block in document.blocks
    ]
    return replace(
        document, blocks=blocks, methods=reworded(document.methods), results=reworded(document.results)
    )
