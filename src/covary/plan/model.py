"""A plan, once it has been read and checked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

FORMAT = 1
# The only options through which a plan may name a file. Any other could write one.
INPUT_FILES = ("predict", "dag", "graph")
DIAGRAMS = ("dag", "graph")  # either a diagram's text or its file

Level = str | float
PaperPart = Literal["text", "tables", "figures"]


@dataclass(frozen=True)
class Cut:
    cut: str
    at: Sequence[float] = ()
    quantiles: int | None = None
    closed: Literal["left", "right"] = "left"
    names: Sequence[str] = ()


@dataclass(frozen=True)
class Recode:
    recode: str
    levels: Mapping[str, Sequence[Level]]
    others: Literal["keep", "missing"] | None = None
    ordered: bool = False


@dataclass(frozen=True)
class Flag:
    condition: str


@dataclass(frozen=True)
class Arithmetic:
    compute: str


Rule = Cut | Recode | Flag | Arithmetic


@dataclass(frozen=True)
class Derivation:
    place: str  # in the plan, for messages
    rule: Rule
    name: str
    label: str | None = None
    unit: str | None = None
    reference: Level | None = None


@dataclass(frozen=True)
class Exclusion:
    place: str
    when: str
    reason: str
    unknown: Literal["exclude", "keep"] | None = None


@dataclass(frozen=True)
class Analysis:
    place: str
    options: Mapping[str, Any]  # the command's own
    command: str
    name: str
    title: str | None = None
    paper: Sequence[PaperPart] | None = None


@dataclass(frozen=True)
class DataFile:
    reading: Mapping[str, Any] = field(default_factory=dict)
    path: str | None = None
    sha256: str | None = None


@dataclass(frozen=True)
class Plan:
    data: DataFile
    derivations: Sequence[Derivation]
    exclusions: Sequence[Exclusion]
    analyses: Sequence[Analysis]
    title: str | None = None
    subtitle: str | None = None
    rows_are: str | None = None
