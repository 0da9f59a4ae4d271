"""What a report says of the complete, independent rows that an analysis used."""

from collections.abc import Iterable

from covary.analyses.repeats import repeated_id
from covary.data import Column
from covary.document.blocks import Block, Paragraph
from covary.document.values import Percent
from covary.errors import counted, listed
from covary.formula.cases import Cases
from covary.report.reading import reading_notes, where_sentence

MOST_NAMED = 6


def joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def rows_sentence(cases: Cases) -> str:
    if not cases.n_dropped:
        return f"The analysis included {counted(cases.n_rows, 'row')}."
    counts, opening = list(cases.missing.items()), ""
    if len(counts) > MOST_NAMED:
        counts, opening = sorted(counts, key=lambda each: -each[1])[:3], "most often "
    reasons = opening + listed(f"{cases.columns[name].title} in {n:,}" for name, n in counts)
    return (
        f"The analysis included {cases.n_rows:,} of {counted(cases.dataset.n_rows, 'row')}; "
        f"{Percent(cases.n_dropped / cases.dataset.n_rows)} lacked a value ({reasons})."
    )


def rows_method(cases: Cases) -> str:
    complete = "Rows with a missing value in any variable were left out." if cases.n_dropped else ""
    return joined(where_sentence(cases.dataset), complete)


def scored_sentence(columns: Iterable[Column]) -> str:
    """Of columns with levels that count as numbers."""
    titles = [column.title for column in columns if column.has_levels]
    which = listed(titles) if len(titles) <= MOST_NAMED else counted(len(titles), "variable")
    return f"The levels of {which} were taken as numeric scores." if titles else ""


def rows_blocks(cases: Cases) -> list[Block]:
    blocks: list[Block] = [Paragraph(rows_sentence(cases))]
    if column := repeated_id(cases.dataset if cases.kept is None else cases.dataset.take(cases.kept)):
        text = (
            f"Some values of {column.title} occur in several rows, but this analysis takes every row as a "
            "different patient, so its intervals and tests may be too confident. Keep one row for each "
            "patient, such as the first visit, with --where."
        )
        blocks.append(Paragraph(text, "warning"))
    return blocks + reading_notes(cases.dataset, cases.columns.values())
