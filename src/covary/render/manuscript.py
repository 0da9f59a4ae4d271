"""A report rearranged as a manuscript, for Word, LaTeX and Markdown."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count

from covary import __version__
from covary.document.blocks import Block, Bullets, Document, Figure, Heading, Paragraph, Table, Verdicts
from covary.render.text import STATUS_WORDS


@dataclass(frozen=True)
class Numbered:
    label: str  # "Table 1", "Figure A2"
    item: Table | Figure


@dataclass(frozen=True)
class NewPage:
    pass


Part = Heading | Paragraph | Bullets | Numbered | NewPage


def methods_of(document: Document) -> list[str]:
    """The Methods paragraphs, closed by the sentence that names the software."""
    if not document.methods:
        return []
    *first, last = document.methods
    return [*first, f"{last} Analyses were done with covary, version {__version__}."]


def manuscript(document: Document) -> list[Part]:
    """Methods, Results, the paper's tables and its figures; then the rest of the report as an appendix."""
    tables = [block for block in document.blocks if isinstance(block, Table) and block.paper]
    figures = [block for block in document.blocks if isinstance(block, Figure) and block.paper]
    paper = [
        *(Numbered(f"Table {i}", table) for i, table in enumerate(tables, 1)),
        *(Numbered(f"Figure {i}", figure) for i, figure in enumerate(figures, 1)),
    ]
    parts: list[Part] = []
    if document.methods:
        parts += [Heading("Methods"), *map(Paragraph, methods_of(document))]
    if document.results or paper:
        parts += [Heading("Results"), *map(Paragraph, document.results), *paper]
    rest = _rest(document.blocks, paper, appendix=bool(parts))
    if parts and rest:
        parts += [NewPage(), Heading("Appendix: the full report")]
    return parts + rest + ([Paragraph(document.provenance, "note")] if document.provenance else [])


def _rest(blocks: Sequence[Block], paper: Sequence[Numbered], appendix: bool) -> list[Part]:
    shown = {id(numbered.item): numbered.label for numbered in paper}
    numbers = {Table: count(1), Figure: count(1)}
    parts: list[Part] = []
    for block in blocks:
        if id(block) in shown:
            continue
        match block:
            case Heading(_, level):
                parts.append(replace(block, level=min(level + appendix, 4)))
            case Verdicts(items):
                parts.append(
                    Bullets([f"{i.title} ({STATUS_WORDS[i.status].lower()}). {i.text}" for i in items])
                )
            case Table() | Figure():
                label = f"{type(block).__name__} {'A' * appendix}{next(numbers[type(block)])}"
                parts.append(Numbered(label, block))
            case _:
                parts.append(block)
    return _without_empty_sections(parts)


def _without_empty_sections(parts: Sequence[Part]) -> list[Part]:
    """Drop the headings whose only content has moved into the paper."""
    kept: list[Part] = []
    for part in reversed(parts):
        if isinstance(part, Heading) and (
            not kept or (isinstance(kept[-1], Heading) and kept[-1].level <= part.level)
        ):
            continue
        kept.append(part)
    return kept[::-1]
