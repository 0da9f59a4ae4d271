"""Numbers that keep their raw value and know how to print. This is the one place that rounds.

A table cell holds one of these; a sentence formats it: f"r = {Number(r, 2)}, {PValue(p).stated}".
"""

import math
from dataclasses import dataclass

UNDEFINED = "undefined"


def _fixed(value: float | None, decimals: int) -> str:
    if value is None or not math.isfinite(value):
        return UNDEFINED
    if decimals > 6 or abs(value) >= 1e9:
        return f"{value:.2e}".replace("-", "−")
    text = f"{abs(value):{',' if abs(value) >= 10_000 else ''}.{decimals}f}"
    return "−" + text if value < 0 and text.strip("0.") else text


def _decimals(value: float | None, significant: int) -> int:
    if not value or not math.isfinite(value):
        return 0
    return max(0, significant - 1 - math.floor(math.log10(abs(value))))


@dataclass(frozen=True)
class Number:
    """Three significant digits, unless `decimals` fixes them."""

    value: float | None
    decimals: int | None = None

    def __str__(self) -> str:
        return _fixed(self.value, _decimals(self.value, 3) if self.decimals is None else self.decimals)


@dataclass(frozen=True)
class Count:
    value: float

    def __str__(self) -> str:
        return f"{self.value:,.0f}"


@dataclass(frozen=True)
class Percent:
    """A share, where 1 is 100%."""

    value: float | None
    decimals: int = 1

    def __str__(self) -> str:
        text = _fixed(None if self.value is None else 100 * self.value, self.decimals)
        return text if text == UNDEFINED else text + "%"


@dataclass(frozen=True)
class PValue:
    value: float | None

    def __str__(self) -> str:
        return "<0.001" if self.value is not None and self.value < 0.001 else _fixed(self.value, 3)

    @property
    def stated(self) -> str:
        """For a sentence: "p = 0.034" or "p < 0.001"."""
        text = str(self)
        return f"p {text[0]} {text[1:]}" if text[0] in "<>" else f"p = {text}"


@dataclass(frozen=True)
class Interval:
    """An estimate with its limits, "2.31 (1.20 to 4.45)", with digits that suit the interval's width."""

    value: float | None
    low: float | None
    high: float | None
    ratio: bool = False
    percent: bool = False
    decimals: int | None = None

    def _shown(self, number: float | None) -> str:
        width = None if self.low is None or self.high is None else self.high - self.low
        if self.percent:
            return str(Percent(number))
        decimals = max(_decimals(width, 2), 2 * self.ratio) if self.decimals is None else self.decimals
        return _fixed(number, decimals)

    @property
    def point(self) -> str:
        return self._shown(self.value)

    @property
    def limits(self) -> str:
        return f"{self._shown(self.low)} to {self._shown(self.high)}"

    def stated(self, confidence: float) -> str:
        """For a sentence: "95% CI 1.20 to 4.45"."""
        return f"{interval_name(confidence)} {self.limits}"

    def __str__(self) -> str:
        return UNDEFINED if self.point == UNDEFINED else f"{self.point} ({self.limits})"


@dataclass(frozen=True)
class Shaded:
    """A value from -1 to 1 whose cell is coloured as in a heat map."""

    value: float | None

    def __str__(self) -> str:
        return _fixed(self.value, 2)


def interval_name(confidence: float) -> str:
    return f"{100 * confidence:g}% CI"
