"""A report's line or two on how its data was read."""

from collections.abc import Iterable

from covary.data import Column, Dataset
from covary.document.blocks import Block, Paragraph


def reading_notes(dataset: Dataset, columns: Iterable[Column]) -> list[Block]:
    notes = [*dataset.notes, *(note for column in columns for note in column.notes)]
    return [Paragraph(" ".join(notes), "note")] if notes else []
