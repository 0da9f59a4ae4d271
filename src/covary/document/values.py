"""Numbers that keep their raw value and know how to print. This is the one place that rounds.

A table cell holds one of these; a sentence formats it: f"r = {Number(r, 2)}, {PValue(p).stated}".
Rounding never carries a number onto a landmark that would change its meaning, such as a null value.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from propcache.api import cached_property

UNDEFINED = "undefined"
_NOISE = 1e-12  # a relative difference this small is the arithmetic's, not the data's
_HUGE = 1e9
_MOST_DIGITS = 8
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def _known(value: float | None) -> float:
    return math.nan if value is None else float(value)


def _decimals(value: float, significant: int) -> int:
    """The decimal places that give so many digits; negative if they end before the point."""
    if not value or not math.isfinite(value):
        return 0
    carry = 1 - 0.5 * 10.0**-significant  # 9.996 rounds up to 10.0, which has one place fewer
    return significant - 1 - math.floor(math.log10(abs(value)) - math.log10(carry))


def _natural_decimals(value: float) -> int:
    """As journals print estimates: 0.034, 0.56, 1.23, 12.3, 123."""
    return _decimals(value, 2 if abs(value) < 0.995 else 3)


def _written(value: float, decimals: int, landmarks: Sequence[float] = (), noise: float = _NOISE) -> str:
    """The value to `decimals` places, or to as many more as keep it off the landmarks."""
    if not math.isfinite(value):
        return UNDEFINED if math.isnan(value) else "∞" if value > 0 else "−∞"
    if abs(value) < _HUGE:
        decimals = max(decimals, 0)
    while (rounded := round(value, max(decimals, 0))) in landmarks and abs(value - rounded) > noise:
        decimals += 1
    if abs(value) >= _HUGE or (0 < abs(rounded) < 1e-4 and decimals > 6):
        digits = decimals - _decimals(value, 1)
        mantissa, _, power = f"{abs(value):.{max(1, digits) if digits < _MOST_DIGITS else 2}e}".partition("e")
        text = f"{mantissa}×10{str(int(power)).translate(_RAISED)}"
    elif not rounded and decimals > 6:
        text = "0"
    else:
        text = f"{abs(value):{',' if abs(rounded) >= 10_000 else ''}.{decimals}f}"
    return "−" + text if rounded < 0 else text


def _bounds(value: float, whole: float = 1) -> tuple[float, ...]:
    """A correlation or a share that falls short of the whole must not print as the whole."""
    return (-whole, whole) if abs(value) < whole else ()


@dataclass(frozen=True)
class Number:
    """Three significant digits, or `decimals` places: more only if it would print as 0.00 or 1.00."""

    value: float | None
    decimals: int | None = None

    def __str__(self) -> str:
        value = _known(self.value)
        decimals = _decimals(value, 3) if self.decimals is None else self.decimals
        return _written(value, decimals, (0, *(_bounds(value) if decimals >= 2 else ())))


@dataclass(frozen=True)
class Count:
    value: float

    def __str__(self) -> str:
        return f"{self.value:,.0f}" if math.isfinite(self.value) else UNDEFINED


@dataclass(frozen=True)
class Percent:
    """A share, where 1 is 100%."""

    value: float | None
    decimals: int = 1

    def __str__(self) -> str:
        value = 100 * _known(self.value)
        text = _written(value, self.decimals, (0, *_bounds(value, 100)), 100 * _NOISE)
        return text if text == UNDEFINED else text + "%"


@dataclass(frozen=True)
class Bracketed:
    """Two numbers in one cell, "59 (31.2%)" or "23.2 (5.3)". Spreadsheets give each a column."""

    first: Number | Count
    second: Number | Percent
    name: str  # of the second: "%", "SD"

    def __str__(self) -> str:
        return f"{self.first} ({self.second})"


@dataclass(frozen=True)
class PValue:
    value: float | None

    def __str__(self) -> str:
        p = _known(self.value)
        if p < 0.001:
            return "<0.001"
        return ">0.999" if p > 0.999 else _written(p, 3, (0.01,) if p < 0.01 else (0.05,), noise=0)

    @property
    def stated(self) -> str:
        """For a sentence: "p = 0.034" or "p < 0.001"."""
        text = str(self)
        if text == UNDEFINED:
            return f"p {text}"
        return f"p {text[0]} {text[1:]}" if text[0] in "<>" else f"p = {text}"


@dataclass(frozen=True)
class Interval:
    """An estimate with its limits, "2.31 (1.20 to 4.45)", with digits that suit the interval's width.

    `decimals` fixes the places, unless the limits would then print alike or on the null value.
    """

    value: float | None
    low: float | None
    high: float | None
    ratio: bool = False
    percent: bool = False
    decimals: int | None = None

    @cached_property
    def texts(self) -> list[str]:
        """The estimate and its two limits."""
        scale = 100 if self.percent else 1
        numbers = [scale * _known(number) for number in (self.value, self.low, self.high)]
        largest = max((abs(number) for number in numbers if math.isfinite(number)), default=0)
        width = abs(numbers[2] - numbers[1])
        fixed = 1 if self.percent and self.decimals is None else self.decimals
        shared = _natural_decimals(largest) if fixed is None else fixed
        if _NOISE * largest < width < math.inf:
            resolving = _decimals(width, 2 if fixed is None else 1)
            # All that a ratio near 1 says is in its late digits.
            most = resolving if self.ratio else _decimals(largest, _MOST_DIGITS)
            shared = max(shared, min(resolving, most))

        def text(number: float) -> str:
            if self.ratio:
                decimals = max(shared, _natural_decimals(number)) if fixed is None else shared
                written = _written(number, decimals if number else 0, (0, 1), _NOISE if number > 0.5 else 0)
            else:
                bounds = () if fixed is None else _bounds(number, scale)
                written = _written(number, shared, (0, *bounds), _NOISE * largest)
            return written + "%" if self.percent and written != UNDEFINED else written

        return [text(number) for number in numbers]

    @property
    def point(self) -> str:
        return self.texts[0]

    @property
    def limits(self) -> str:
        _, low, high = self.texts
        return UNDEFINED if low == high == UNDEFINED else f"{low} to {high}"

    def stated(self, confidence: float) -> str:
        """For a sentence: "95% CI 1.20 to 4.45"."""
        return f"{interval_name(confidence)} {self.limits}"

    def __str__(self) -> str:
        return self.point if UNDEFINED in (self.point, self.limits) else f"{self.point} ({self.limits})"


@dataclass(frozen=True)
class Shaded:
    """A value from -1 to 1 whose cell is coloured as in a heat map."""

    value: float | None

    def __str__(self) -> str:
        value = _known(self.value)
        return _written(value, 2, _bounds(value))


def interval_name(confidence: float) -> str:
    return f"{100 * confidence:g}% CI"


def tick_labels(ticks: Sequence[float]) -> list[str]:
    """Round numbers on an axis, all with the fewest places that show each exactly."""
    largest = max(map(abs, ticks), default=0)
    decimals = _decimals(largest, 1)
    while any(abs(round(float(tick), decimals) - tick) > _NOISE * largest for tick in ticks):
        decimals += 1
    labels = [_written(float(tick), decimals) for tick in ticks]
    return [re.sub(r"^(−?\d)(\d{3})", r"\1,\2", label) for label in labels] if largest >= 10_000 else labels
