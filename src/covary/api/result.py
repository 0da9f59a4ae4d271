"""What every result can do: print, show in a notebook, save, and give its sections as JSON."""

import json
import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import polars as pl
from propcache.api import cached_property

from covary.data import Source
from covary.document.blocks import Document
from covary.execute.pool import one_blas_thread
from covary.version import __version__


@dataclass(frozen=True)
class Call:
    """The command and the arguments that a caller gave it."""

    command: str
    arguments: Mapping[str, Any]


class Result(ABC):
    """Subclasses name their JSON `sections`, each an attribute that is computed when first read."""

    sections: ClassVar[Sequence[str]]
    call: Call
    source: Source | None = None
    seed: int | None = None

    @abstractmethod
    def _report(self) -> Document: ...

    @cached_property
    def document(self) -> Document:
        """The report, from which every format is rendered."""
        facts = [f"covary {__version__}"]
        if self.source and self.source.sha256:
            facts.append(f"data: {self.source.name}, SHA-256 {self.source.sha256}")
        if self.seed is not None:
            facts.append(f"seed: {self.seed}")
        with one_blas_thread():
            return replace(self._report(), provenance="; ".join(facts))

    def to_dict(self) -> dict[str, Any]:
        """Every section as plain Python values. What is undefined or not finite is None."""
        with one_blas_thread():
            return {name: _plain(getattr(self, name)) for name in self.sections}

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=1, allow_nan=False)

    def save(self, path: str | PathLike[str]) -> list[Path]:
        """Write the report in the format of the path's ending, and return the files written."""
        from covary.render import save

        return save(self.document, Path(path), self._inputs())

    def _inputs(self) -> list[Path]:
        """Files that saving must not overwrite."""
        return [self.source.path] if self.source and self.source.path else []

    def __repr__(self) -> str:
        from covary.render.terminal import to_text

        return to_text(self.document)

    def _repr_html_(self) -> str:
        from covary.render.html import to_fragment

        return to_fragment(self.document)


def frame(columns: Mapping[str, Any]) -> pl.DataFrame:
    """A row list from its columns. NaN becomes null."""
    return pl.DataFrame(
        [pl.Series(name, values, nan_to_null=True, strict=False) for name, values in columns.items()]
    )


def frame_of_rows(rows: Sequence[Mapping[str, Any]], fields: Sequence[str]) -> pl.DataFrame:
    """A row list from its rows. It has every field, also where there are no rows."""
    return frame({field: [_plain(row.get(field)) for row in rows] for field in fields})


def _plain(value: Any) -> Any:
    if isinstance(value, pl.DataFrame):
        value = value.to_dicts()
    elif isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
