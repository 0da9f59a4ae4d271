"""Capital letters at the start of a sentence or a table's row."""

from covary.data import Column


def capitalised(text: str) -> str:
    """A first word with capitals of its own, such as pH or eGFR, stays as it is."""
    return text[:1].upper() + text[1:] if text.partition(" ")[0].islower() else text


def row_title(text: str, column: Column) -> str:
    """Text that starts with the column's title. A label takes a capital, but a name stays as it is typed."""
    return capitalised(text) if column.label else text
