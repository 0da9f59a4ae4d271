"""The result of a plan."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl
from propcache.api import cached_property

from covary.api.result import Result, frame_of_rows
from covary.document.blocks import Document
from covary.errors import CovaryError, suggestion
from covary.plan.model import FORMAT, Plan
from covary.plan.prepare import Prepared
from covary.plan.tables import within


class PlanResult(Result):
    """Each analysis's own result is `result["its name"]`."""

    sections = ("format", "title", "n", "sha256", "data_changed", "seeds", "flow")
    format = FORMAT

    def __init__(
        self, plan: Plan, prepared: Prepared | None, analyses: Mapping[str, Result], file: Path | None
    ) -> None:
        self._plan, self._prepared, self._file = plan, prepared, file
        self.analyses, self.title = analyses, plan.title
        self.source = prepared.dataset.source if prepared else None
        self.n = prepared.dataset.n_rows if prepared else None
        self.sha256 = self.source.sha256 if self.source else None
        self.seeds = {name: result.seed for name, result in analyses.items() if result.seed is not None}

    def __getitem__(self, name: str) -> Any:
        if name not in self.analyses:
            raise CovaryError(f"The plan has no analysis '{name}'. {suggestion(str(name), self.analyses)}")
        return self.analyses[name]

    @property
    def data_changed(self) -> bool | None:
        """Whether the data differs from the file whose hash the plan records; None if it records none."""
        recorded = self._plan.data.sha256
        return None if recorded is None else recorded.lower() != self.sha256

    @cached_property
    def flow(self) -> pl.DataFrame:
        """A row for each exclusion."""
        stages = self._prepared.stages if self._prepared else ()
        rows = [vars(stage) | {"n_excluded": stage.n_excluded} for stage in stages]
        return frame_of_rows(rows, ["reason", "condition", "n_met", "n_unknown", "n_excluded", "n_remaining"])

    def to_dict(self) -> dict[str, Any]:
        """The plan's own sections under "plan", and each analysis's under its name."""
        sections = {"plan": super().to_dict()}
        for analysis in self._plan.analyses:
            with within(analysis.place):
                sections[analysis.name] = self.analyses[analysis.name].to_dict()
        return sections

    @cached_property
    def document(self) -> Document:
        document = super().document
        facts = [document.provenance, *([f"plan: {self._file.name}"] if self._file else [])]
        facts += [f"seed of {name}: {seed}" for name, seed in self.seeds.items()]
        if self.data_changed:
            facts.append(f"the plan was written for other data, SHA-256 {self._plan.data.sha256}")
        return replace(document, provenance="; ".join(facts))

    def _report(self) -> Document:
        from covary.plan.document import plan_document

        documents = []
        for analysis in self._plan.analyses:
            with within(analysis.place):
                documents.append(self.analyses[analysis.name].document)
        return plan_document(self._plan, self._prepared, documents, bool(self.data_changed))

    def _inputs(self) -> list[Path]:
        own = [*super()._inputs(), *([self._file] if self._file else [])]
        return own + [path for result in self.analyses.values() for path in result._inputs()]
