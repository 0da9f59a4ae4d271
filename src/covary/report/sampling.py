"""What a report says where its rows were streamed, and some of its parts rest on a sample."""

from collections.abc import Sequence

from covary.document.blocks import Block, Paragraph
from covary.errors import listed
from covary.numeric.arrays import Array
from covary.numeric.rows import is_streamed, sample_size


def sampling_notes(values: Array, parts: Sequence[str], more: str = "") -> list[Block]:
    """`values` are any column of the analysis, and `parts` are those that use the sample."""
    if not is_streamed(values):
        return []
    text = "The file was read in partitions, and every estimate uses all the rows analysed."
    if (size := sample_size(values)) < len(values):
        text += f" A seeded sample of {size:,} rows served for {listed(parts)}."
    return [Paragraph(f"{text} {more}".strip(), "note")]
