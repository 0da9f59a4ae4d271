"""What every result of `regress` can do as a prediction model."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import polars as pl
from propcache.api import cached_property

from covary.analyses.regression.request import Request
from covary.api import prediction_tables as tables
from covary.api.result import Result
from covary.data import Data, Dataset, Source
from covary.data.source import IN_MEMORY
from covary.document.blocks import Document
from covary.errors import CovaryError, Remedy, clash
from covary.formula.cases import Cases
from covary.formula.design import Design
from covary.numeric.partitions import NeedsAllRowsError
from covary.prepare.steps import further_sources

if TYPE_CHECKING:
    from covary.analyses.prediction.external import External
    from covary.analyses.prediction.predictor import Predictor
    from covary.analyses.regression.prediction import Predictions, Wanted
    from covary.analyses.regression.validation import Validation

Reading = Sequence[str] | Mapping[str, Any]
Target = str | PathLike[str]


class Files(NamedTuple):
    """The options of `regress` that read or write a further file."""

    predict: Data | None
    predict_reading: Reading
    save_predictions: Target | None
    validate_on: Data | None
    validate_on_reading: Reading
    save_calculator: Target | None

    @property
    def given(self) -> dict[str, Any]:
        return {
            name: bool(value) if name.endswith("reading") else value is not None
            for name, value in self._asdict().items()
        }


class PredictingResult(Result):
    PREDICTION = (
        *("validation", "external", "external_cohort", "calibration", "net_benefit", "improvement"),
        *("equation", "points", "predictions"),
    )

    def __init__(
        self,
        request: Request,
        cases: Cases,
        design: Design,
        reading: Mapping[str, Any],
        inputs: Sequence[Path] = (),
    ) -> None:
        self._request, self._cases, self._design, self._reading = request, cases, design, reading
        self.source, self._other_inputs = cases.dataset.source, list(inputs)
        self._other_sources: list[Source] = []
        self._predicted: tuple[Dataset, Predictions] | None = None

    @abstractmethod
    def _as_predictor(self) -> "Predictor": ...

    @abstractmethod
    def _predictions_for(self, wanted: "Wanted") -> "Predictions": ...

    @property
    @abstractmethod
    def _validation(self) -> "Validation | None": ...

    @property
    def formula(self) -> str:
        return str(self._design.formula)

    @property
    def n(self) -> int:
        """Observations used: with weights, their sum."""
        return self._design.n

    @property
    def n_dropped(self) -> int:
        """Rows left out for a missing value or a weight of zero."""
        return self._cases.n_dropped

    @property
    def n_clusters(self) -> int | None:
        return next((int(codes.max()) + 1 for codes in self._design.groups.values()), None)

    @property
    def event(self) -> str | None:
        return self._design.outcome.event

    @cached_property
    def predictor(self) -> "Predictor | None":
        """None where no one equation gives each patient's prediction."""
        from covary.analyses.prediction.limits import obstacle

        is_unfit = self._design.is_streamed or obstacle(self._design)
        return None if is_unfit else self._as_predictor()

    @property
    def _asked(self) -> "Predictor | None":
        """Only where the analysis is of a prediction model, so that others pay nothing for it."""
        request = self._request
        return self.predictor if request.uses.of_equation or request.validate or request.penalty else None

    def _required(self, option: str) -> "Predictor":
        from covary.analyses.prediction.limits import require_equation

        require_equation(self._design, self._request, option)
        if self.predictor is None:
            raise NeedsAllRowsError
        return self.predictor

    @cached_property
    def validation(self) -> pl.DataFrame:
        """Each measure of performance: as it appears, its optimism, and corrected for that."""
        return tables.validation_table(self._validation)

    @property
    def _external(self) -> "External | None":
        return self._asked.external if self._asked else None

    @cached_property
    def external(self) -> pl.DataFrame:
        """Each measure of performance in the other cohort."""
        return tables.external_table(self._external)

    @cached_property
    def external_cohort(self) -> dict[str, Any] | None:
        return tables.cohort_section(self._external) if self._external else None

    @cached_property
    def calibration(self) -> pl.DataFrame:
        """The smooth calibration curve in the other cohort."""
        return tables.calibration_table(self._external)

    @cached_property
    def net_benefit(self) -> pl.DataFrame:
        """The decision curve: in the other cohort if there is one, and otherwise apparent."""
        return tables.benefit_table(self._asked.decision_curves if self._asked else [])

    @cached_property
    def improvement(self) -> pl.DataFrame:
        """What the `added` terms change in the AUC and in net benefit."""
        return tables.improvement_table(self._asked.improvement if self._asked else None)

    @cached_property
    def equation(self) -> dict[str, Any] | None:
        if not self._asked or not self._asked.equation.times:
            return None
        from covary.report.prediction.equation import equation_section

        return equation_section(self._asked.equation)

    @cached_property
    def points(self) -> dict[str, Any] | None:
        score = self._asked.score if self._asked else None
        return tables.points_section(score) if score else None

    @cached_property
    def predictions(self) -> pl.DataFrame:
        """For the rows that were given as `predict`."""
        return tables.predictions_table(self._predicted[1]) if self._predicted else pl.DataFrame()

    @cached_property
    def predicted(self) -> pl.DataFrame:
        """The table that was given as `predict`, every row in its place, with the predictions as columns."""
        from covary.data.export import to_frame

        return to_frame(self._with_predictions)

    def predict(self, data: Data, extrapolate: bool = False, **reading: Any) -> pl.DataFrame:
        """Predictions for new rows. One that gets none names its cause: `outside`, `unseen` or `missing`."""
        return tables.predictions_table(self._predict(data, extrapolate, reading)[1])

    def save_predictions(self, path: Target) -> list[Path]:
        """Write `predicted` as .csv, .xlsx, .sav or .parquet."""
        from covary.render.data_file import save_data

        save_data(self._with_predictions, target := Path(path).expanduser(), self._inputs())
        return [target]

    def save_calculator(self, path: Target) -> list[Path]:
        """Write a web page that works the prediction out for one patient, and holds no patient's data."""
        from covary.analyses.prediction.inputs import require_shareable
        from covary.render.calculator import save_calculator
        from covary.report.prediction.calculator import calculator_of

        predictor = self._required("save_calculator")
        require_shareable(predictor.equation, "save_calculator")
        return save_calculator(calculator_of(predictor), Path(path).expanduser(), self._inputs())

    @property
    def downloads(self) -> list[str]:
        """What it can save beside its report."""
        has_equation = self._asked and self._asked.equation.times and not self._request.uses.coefficient
        return [name for name, has in (("predictions", self._predicted), ("calculator", has_equation)) if has]

    def using(self, files: Files) -> Self:
        """Do at once all that can be refused, and only then write any file."""
        uses = self._request.uses
        for option in uses.of_equation[:1]:
            self._required(option)
        if files.validate_on is not None:
            self._validate_on(files.validate_on, files.validate_on_reading)
        if files.predict is not None:
            self._predicted = self._predict(files.predict, uses.extrapolate, files.predict_reading)
            self._other_sources.append(self._predicted[0].source)
        if uses.points:
            _ = self.points
        if files.save_calculator is not None:
            self.saved = [*self.saved, *self.save_calculator(files.save_calculator)]
        if files.save_predictions is not None:
            self.saved = [*self.saved, *self.save_predictions(files.save_predictions)]
        return self

    def _validate_on(self, data: Data, reading: Reading) -> None:
        from covary.analyses.prediction.cohort import cohort_of
        from covary.analyses.prediction.external import validated
        from covary.prepare.second_file import faults_named, read_second

        request, predictor = self._request, self._required("validate_on")
        if request.average_by:
            raise clash("The other cohort's rows would not be averaged.", "average_by", "validate_on")
        dataset = read_second(
            data, reading, "validate_on", self._reading, self._cases.dataset.preparation
        ).alike
        with faults_named(data, "validate_on"):
            cluster = request.cluster or next(iter(self._design.formula.groups), None)
            cohort = cohort_of(predictor.equation.design, predictor.cases, dataset, cluster)
            external = validated(predictor.equation, cohort, request.confidence)
        vars(self)["predictor"] = replace(predictor, external=external)
        self._other_sources.append(dataset.source)

    def _predict(self, data: Data, extrapolate: bool, reading: Reading) -> "tuple[Dataset, Predictions]":
        from covary.analyses.regression.prediction import Wanted
        from covary.prepare.second_file import faults_named, read_second

        own, alike = read_second(data, reading, "predict", self._reading, self._cases.dataset.preparation)
        with faults_named(data, "predict"):
            return own, self._predictions_for(Wanted(alike, extrapolate, self._request.at))

    @property
    def _with_predictions(self) -> Dataset:
        if self._predicted is None:
            raise CovaryError("There are no predictions.", Remedy("Give the patients as", "predict"))
        return tables.with_predictions(*self._predicted)

    @property
    def _sources(self) -> list[Source]:
        others = (source for source in self._other_sources if source != IN_MEMORY)
        return list(dict.fromkeys([*super()._sources, *further_sources(self._cases.dataset), *others]))

    def _inputs(self) -> list[Path]:
        return [*super()._inputs(), *self._other_inputs]

    @property
    def _new_rows(self) -> "Predictions | None":
        return self._predicted[1] if self._predicted else None

    def _with_uses(self, document: Document) -> Document:
        if not (self._asked or self._predicted or self._request.validate):
            return document
        from covary.report.prediction.document import with_uses

        predictions = self._predicted[1] if self._predicted else None
        return with_uses(document, self._design, self._request, self._asked, self._validation, predictions)
