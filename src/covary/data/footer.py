"""Finding the totals and footnotes below a table."""

import re

import numpy as np
import polars as pl

from covary.data.cells import folded, is_figure
from covary.data.header import Cells
from covary.data.numbers import read_numbers
from covary.data.words import is_nearly_unique

FEWEST_SUMMED = 4

_SUMMARY = re.compile(
    r"(?:grand |sub-?|overall )?(?:totals?|totale|totaal|gesamt|summe|sum|mean|average|avg|median|sd|se|sem"
    r"|st(?:andar)?d?\.? ?dev\w*|min(?:imum)?|max(?:imum)?|count|n|overall|all)"
    r"(?: ?\(.*\)| patients| cases)? ?:?"
)
_NOTE_MARK = re.compile(
    r"[*†‡§]|# |```|(?:notes?|sources?|abbreviations?|key|legend|nb) ?:|\(\d+ rows?\b|end of ", re.I
)


def footer_kind(
    cells: Cells, above: pl.DataFrame, figure_columns: frozenset[int], after_gap: bool
) -> str | None:
    """What a last row is, if it is not data. `above` holds the table's rows before it."""
    filled = {place: cell for place, cell in enumerate(cells) if cell}
    figures = {place: cell for place, cell in filled.items() if place in figure_columns and is_figure(cell)}
    words = {place: cell for place, cell in filled.items() if place not in figures}
    if not figures:
        place, text = next(iter(words.items()))
        prose = len(text.split()) >= (2 if after_gap else 3) and len(cells) > 1
        is_note = _NOTE_MARK.match(text) or (prose and (len(filled) == 1 or (after_gap and figure_columns)))
        return "a footnote" if is_note and not _occurs(text, above, place) else None
    if not words:
        sums = (_is_sum(cell, above.to_series(place), labelled=False) for place, cell in figures.items())
        return "totals" if above.height >= FEWEST_SUMMED and all(sums) else None
    place, text = next(((p, t) for p, t in words.items() if _SUMMARY.fullmatch(folded(t))), (0, ""))
    if not text or _occurs(text, above, place):
        return None
    # "Total" and "Average" can be real categories, so something else must mark the row out.
    only_label = all(_SUMMARY.fullmatch(folded(word)) or len(word) == 1 for word in words.values())
    lacks_text = any(not cells[c] and above.to_series(c).null_count() == 0 for c in range(len(cells)))
    marked = (
        place in figure_columns
        or (only_label and (after_gap or lacks_text))
        or (only_label and is_nearly_unique(above.to_series(place).n_unique(), above.height))
        or any(_is_sum(cell, above.to_series(c), labelled=True) for c, cell in figures.items())
    )
    return "totals" if marked else None


def _occurs(text: str, above: pl.DataFrame, place: int) -> bool:
    return bool((above.to_series(place).str.strip_chars().str.to_lowercase() == text.lower()).any())


def _is_sum(cell: str, column: pl.Series, labelled: bool) -> bool:
    """Whether the cell is the column's sum, or, in a row labelled as a summary, its mean."""
    texts = pl.concat([column.drop_nulls().str.strip_chars(), pl.Series([cell])])
    numbers = texts.cast(pl.Float64, strict=False).to_numpy()
    if np.isnan(numbers[-1]) or texts.str.contains(",", literal=True).any():
        numbers = read_numbers(texts, None, None, None).values
    stated, values = numbers[-1], numbers[:-1][np.isfinite(numbers[:-1])]
    if np.count_nonzero(values) < 2:
        return False
    decimals = len(re.sub(r"^[^.,]*[.,]?", "", cell))
    slack = max(0.5 * 10.0**-decimals, 1e-9 * abs(stated))
    is_mean = labelled and decimals > 0 and abs(stated - values.mean()) <= slack
    return bool(is_mean or (abs(stated - values.sum()) <= slack and abs(stated) > np.abs(values).max()))
