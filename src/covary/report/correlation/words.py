"""A coefficient in words."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from covary.document.citations import cite
from covary.document.values import Interval, Number, Percent, PValue
from covary.document.wording import house_style
from covary.errors import listed
from covary.numeric.arrays import Floats

Scale = Literal["five", "three"]

SYMBOLS = {"pearson": "r", "spearman": "ρ", "kendall": "τ"}
NAMES = {"pearson": "Pearson", "spearman": "Spearman", "kendall": "Kendall"}
BONETT_WRIGHT = f" with the Bonett-Wright standard error{cite('Bonett and Wright, 2000')}"
_ZERO = 1e-12
_SLIGHT = 0.01
_SCALES = {
    "five": ((0.2, 0.4, 0.6, 0.8), ("very weak", "weak", "moderate", "strong", "very strong")),
    "three": ((0.3, 0.5), ("weak", "moderate", "strong")),
}


@dataclass(frozen=True)
class CoefficientWords:
    method: str
    estimate: float
    low: float
    high: float
    p_value: float
    confidence: float

    @property
    def interval(self) -> Interval:
        return Interval(self.estimate, self.low, self.high, decimals=2)

    @property
    def stated(self) -> str:
        """For a sentence: "r = 0.33, 95% CI 0.17 to 0.48; p < 0.001"."""
        style, shown = house_style(), self.interval
        limits = "" if math.isnan(self.low) else style.after_estimate + shown.stated(self.confidence)
        test = "" if math.isnan(self.p_value) else style.before_p + PValue(self.p_value).stated
        return f"{SYMBOLS[self.method]} = {shown.point}{limits}{test}"

    @property
    def is_unclear(self) -> bool:
        """Whether its direction is uncertain."""
        alpha = 1 - self.confidence
        return self.p_value >= alpha or (self.low < 0 < self.high and not self.p_value < alpha)


def strengths(estimates: Floats, scale: Scale) -> pl.Series:
    """Judged as printed, so that 0.396, shown as 0.40, has the word of 0.40."""
    cuts, words = _SCALES[scale]
    steps = np.searchsorted(cuts, np.abs(estimates).round(2), side="right")
    return pl.Series([*words, None])[np.where(np.isnan(estimates), len(words), steps)]


def directions(estimates: Floats) -> pl.Series:
    return pl.Series([None, "positive", "negative"])[(estimates > _ZERO) + 2 * (estimates < -_ZERO)]


def described(r: float, scale: Scale, joint: str = " ") -> str:
    """Strength and direction: "weak positive"."""
    direction = directions(np.array([r]))[0]
    return f"{strengths(np.array([r]), scale)[0]}{joint}{direction}" if direction else "zero"


def squared(r: float) -> Number | str:
    return f"<{_SLIGHT}" if r * r < _SLIGHT else Number(r * r, 2)


def scale_steps(scale: Scale) -> str:
    cuts, words = _SCALES[scale]
    steps = [
        f"{words[0]} below {cuts[0]}",
        *(f"{word} from {cut}" for word, cut in zip(words[1:], cuts, strict=True)),
    ]
    return listed(steps)


def result_sentence(found: CoefficientWords, subject: str, size: str, scale: Scale) -> str:
    """For a paper, which names no strength or direction that chance could explain."""
    verdict = (
        "not statistically significant" if found.is_unclear else described(found.estimate, scale, " and ")
    )
    return f"{subject} was {verdict} ({found.stated}; {size})."


def sentences(
    found: CoefficientWords, subject: str, size: str, scale: Scale, variance: str = "variance"
) -> str:
    """For a screen. `subject` is such as "The Pearson correlation between a and b", and `size` "n = 30"."""
    text = f"{subject} was {described(found.estimate, scale, ' and ')} ({found.stated}; {size})"
    if found.method != "kendall":
        share = found.estimate**2
        basis = "their ranks" if found.method == "spearman" else "the two variables"
        amount, figure = f"{Percent(share, 0)}", f"= {Number(share, 2)}"
        if share < _SLIGHT:
            amount, figure = "less than 1%", f"< {_SLIGHT}"
        text += f"; {basis} shared {amount} of their {variance} ({SYMBOLS[found.method]}² {figure})"
    if found.low < 0 < found.high and not found.p_value < 1 - found.confidence:
        return (
            f"{text}. The direction is uncertain: the data are compatible with anything from a "
            f"{described(found.low, scale)} to a {described(found.high, scale)} correlation."
        )
    if found.p_value >= 1 - found.confidence:
        return f"{text}. This was not statistically significant, so the direction is uncertain."
    return f"{text}."
