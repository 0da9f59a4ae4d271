"""The result of `regress`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl
from propcache.api import cached_property

from covary.analyses.regression.analysis import Regression
from covary.api import means_tables, survival_tables
from covary.api import regression_tables as tables
from covary.api.predicting import PredictingResult
from covary.api.result import frame, frame_of_rows
from covary.api.weighted_tables import e_values_table, survey_section, weighted_survival_table
from covary.document.blocks import Document
from covary.numeric.partitions import NeedsAllRowsError
from covary.prepare import DataOptions

if TYPE_CHECKING:
    from covary.analyses.prediction.predictor import Predictor
    from covary.analyses.regression.prediction import Predictions, Wanted
    from covary.analyses.regression.validation import Validation
    from covary.rscript.ledger import Ledger


class RegressionResult(PredictingResult):
    """A fitted regression. Each section is computed when it is first read."""

    sections = (
        *("model", "formula", "n", "n_dropped", "n_clusters", "event"),
        *("coefficients", "crude", "terms", "fit", "checks", "risks", "survival", "random", "contrasts"),
        *("adjusted_survival", "survival_differences", "rates", "periods", "subdistribution"),
        *("means", "pairs", "arms", "margin"),
        *("subgroups", "selection", "imputation", "survey", "e_values", *PredictingResult.PREDICTION),
    )

    def __init__(self, regression: Regression, reading: DataOptions, other_inputs: Sequence[Path]) -> None:
        request = regression.request
        super().__init__(request, regression.cases, regression.design, reading, other_inputs)
        self.analysis = regression
        self.seed = request.random_seed if request.impute or request.validate else None

    @property
    def model(self) -> str:
        return self.analysis.fit.model.name

    @property
    def n_dropped(self) -> int:
        """Rows left out for a missing value or a weight of zero."""
        return (self.analysis.unaveraged or self.analysis.cases).n_dropped

    @cached_property
    def coefficients(self) -> pl.DataFrame:
        fit = self.analysis.fit
        more = {"fmi": fit.missing_information()} if self.analysis.imputation else {}
        if self.analysis.cases.survey:
            from covary.variance.linearised import design_effects

            more = {"design_effect": design_effects(fit)}
        return tables.estimates_table(
            self.analysis, self.analysis.estimates, std_beta=fit.standardised(), **more
        )

    @cached_property
    def crude(self) -> pl.DataFrame:
        """Each term without the other predictors, on the same rows."""
        return tables.estimates_table(self.analysis, self.analysis.crude)

    @cached_property
    def terms(self) -> pl.DataFrame:
        return tables.terms_table(self.analysis)

    @property
    def fit(self) -> dict[str, Any]:
        return self.analysis.statistics

    @cached_property
    def checks(self) -> pl.DataFrame:
        from covary.report.regression.document import verdicts_of

        pairs = zip(self.analysis.findings, verdicts_of(self.analysis), strict=True)
        rows = [
            vars(finding) | {"message": f"{verdict.text} {verdict.advice}".strip()}
            for finding, verdict in pairs
        ]
        return frame_of_rows(rows, ["name", "status", "statistic", "df", "p_value", "count", "message"])

    @cached_property
    def risks(self) -> pl.DataFrame:
        """Standardised risks for each level of a categorical or two-valued predictor."""
        return tables.risks_table(self.analysis)

    @cached_property
    def survival(self) -> pl.DataFrame:
        """Unadjusted, overall and by level: medians with their test, and then estimates at chosen times."""
        if self.analysis.cases.survey:
            from covary.analyses.survey.regression import curves_of

            return weighted_survival_table(self.analysis, curves_of(self.analysis))
        return survival_tables.survival_table(self.analysis.survival)

    @cached_property
    def adjusted_survival(self) -> pl.DataFrame:
        """The estimates at chosen times, standardised over the sample."""
        return survival_tables.adjusted_table(self.analysis.survival)

    @cached_property
    def survival_differences(self) -> pl.DataFrame:
        """Each level less its reference at chosen times, with the number needed to treat."""
        return survival_tables.differences_table(self.analysis.survival)

    @cached_property
    def rates(self) -> pl.DataFrame:
        """Events, person-time and their ratio, overall and by level."""
        return survival_tables.rates_table(self.analysis.survival)

    @cached_property
    def periods(self) -> pl.DataFrame:
        """Hazard ratios in each period of follow-up."""
        return survival_tables.periods_table(self.analysis.survival)

    @cached_property
    def subdistribution(self) -> pl.DataFrame:
        """As `coefficients`, from Fine and Gray's model."""
        other = self.analysis.subdistribution
        return tables.estimates_table(other or self.analysis, other.estimates if other else {})

    @property
    def survey(self) -> dict[str, Any] | None:
        return survey_section(self.analysis.cases.survey)

    @cached_property
    def e_values(self) -> pl.DataFrame:
        """For the exposure's ratios, outside a trial."""
        return e_values_table(self.analysis.design, self.analysis.e_values)

    @cached_property
    def contrasts(self) -> pl.DataFrame:
        """Splines, powers and interactions as comparisons between chosen values."""
        return tables.contrasts_table(self.analysis)

    @cached_property
    def means(self) -> pl.DataFrame:
        """Adjusted means, risks or rates. Those with no `within` are the overall ones."""
        return means_tables.means_table(self.analysis)

    @cached_property
    def pairs(self) -> pl.DataFrame:
        """Each level against each earlier one, as a difference and as a ratio."""
        return means_tables.pairs_table(self.analysis)

    @cached_property
    def arms(self) -> pl.DataFrame:
        """What was observed in each arm of a trial."""
        return means_tables.arms_table(self.analysis)

    @cached_property
    def margin(self) -> pl.DataFrame:
        """Each arm against the reference, judged by the margin of non-inferiority or equivalence."""
        return means_tables.margin_table(self.analysis)

    @cached_property
    def subgroups(self) -> pl.DataFrame:
        return tables.subgroups_table(self.analysis)

    @cached_property
    def selection(self) -> dict[str, Any] | None:
        return tables.selection_section(self.analysis)

    @cached_property
    def imputation(self) -> dict[str, Any] | None:
        imputation = self.analysis.imputation
        if imputation is None:
            return None
        columns = [
            {"name": c.name, "n_missing": c.n_missing, "model": imputation.methods[c.name].name}
            for c in imputation.incomplete
        ]
        return {
            "imputations": len(imputation.chains),
            "method": imputation.method.name,
            "rounds": imputation.method.parameters["rounds"],
            "columns": frame_of_rows(columns, ["name", "n_missing", "model"]),
            "n_complete": len(imputation.complete_rows),
            "complete_case": tables.estimates_table(self.analysis, self.analysis.complete_case),
        }

    @cached_property
    def random(self) -> pl.DataFrame:
        """The standard deviation of each random effect."""
        rows = [effect._asdict() for effect in self.analysis.fit.random_effects()]
        return frame_of_rows(rows, ["group", "term", "sd"])

    @cached_property
    def rows(self) -> pl.DataFrame:
        """Each used row's number in the file, with its fitted value, residual, leverage and the like."""
        if self.analysis.design.is_streamed:
            raise NeedsAllRowsError
        return frame({"row": self.analysis.cases.row_numbers, **self.analysis.fit.row_values()})

    @property
    def _validation(self) -> "Validation | None":
        return self.analysis.validation

    def _as_predictor(self) -> "Predictor":
        from covary.analyses.prediction.predictor import Predictor

        return Predictor.of(self.analysis)

    def _predictions_for(self, wanted: "Wanted") -> "Predictions":
        from covary.analyses.regression.prediction import predict

        return predict(self.analysis.fit, self.analysis.cases, wanted, self.analysis.confidence)

    def _write_r(self, ledger: "Ledger") -> None:
        from covary.rscript import prediction
        from covary.rscript.regression.analysis import write

        prediction.write(*write(ledger, self.analysis), self._asked, self._new_rows)

    def _report(self) -> Document:
        from covary.report.regression.document import regression_document

        return self._with_uses(regression_document(self.analysis.reported))
