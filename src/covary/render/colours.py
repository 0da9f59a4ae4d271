"""Colours that readers with colour blindness can tell apart."""

from functools import cache

# Okabe and Ito's palette, darkest first.
SERIES = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#7f7f7f")
INK = "#1c2430"
MUTED = "#5b6675"
NEGATIVE, POSITIVE = "#2166ac", "#b2182b"
SHADES = 10  # steps on each side of zero


def series_colour(series: int) -> str:
    return SERIES[series % len(SERIES)]


def shade_step(value: float | None) -> int:
    """From -SHADES to SHADES, for a value from -1 to 1. What is undefined is unshaded."""
    return round(SHADES * value) if value is not None and abs(value) < 1.01 else 0


@cache
def shade(step: int) -> str:
    """A cell's background, always light enough for black text."""
    return tinted(POSITIVE if step > 0 else NEGATIVE, 0.6 * abs(step) / SHADES)


def tinted(colour: str, strength: float) -> str:
    """The colour mixed with white: 0 is white, and 1 the colour itself."""
    return "#" + bytes(round(255 + strength * (part - 255)) for part in bytes.fromhex(colour[1:])).hex()
