"""The result of `regress`."""

from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from covary.analyses.regression.analysis import Regression
from covary.analyses.regression.estimates import Estimates
from covary.api.result import Result, frame, frame_of_rows
from covary.document.blocks import Document
from covary.numeric.arrays import Floats


class RegressionResult(Result):
    """A fitted regression. Each section is computed when it is first read."""

    sections = (
        *("model", "formula", "n", "n_dropped", "n_clusters", "event"),
        *("coefficients", "crude", "terms", "fit", "checks", "risks", "random"),
    )

    def __init__(self, regression: Regression) -> None:
        self.analysis = regression
        self.source = regression.cases.dataset.source

    @property
    def model(self) -> str:
        return self.analysis.fit.model.name

    @property
    def formula(self) -> str:
        return str(self.analysis.design.formula)

    @property
    def n(self) -> int:
        """Observations used: with weights, their sum."""
        return self.analysis.design.n

    @property
    def n_dropped(self) -> int:
        """Rows left out for a missing value or a weight of zero."""
        return (self.analysis.unaveraged or self.analysis.cases).n_dropped

    @property
    def n_clusters(self) -> int | None:
        return next((int(codes.max()) + 1 for codes in self.analysis.design.groups.values()), None)

    @property
    def event(self) -> str | None:
        return self.analysis.design.outcome.event

    @cached_property
    def coefficients(self) -> pl.DataFrame:
        return self._estimates(self.analysis.estimates, self.analysis.fit.standardised())

    @cached_property
    def crude(self) -> pl.DataFrame:
        """Each term without the other predictors, on the same rows."""
        return self._estimates(self.analysis.crude, np.full(len(self.analysis.crude), np.nan))

    @cached_property
    def terms(self) -> pl.DataFrame:
        rows = [
            {"term": term.name, "vif": vif, **test._asdict()} for term, test, vif in self.analysis.term_tests
        ]
        return frame_of_rows(rows, ["term", "df", "df_residual", "statistic", "p_value", "method", "vif"])

    @property
    def fit(self) -> dict[str, Any]:
        return self.analysis.statistics

    @cached_property
    def checks(self) -> pl.DataFrame:
        from covary.report.regression.document import verdicts_of

        pairs = zip(self.analysis.findings, verdicts_of(self.analysis), strict=True)
        rows = [vars(finding) | {"message": verdict.text} for finding, verdict in pairs]
        return frame_of_rows(rows, ["name", "status", "statistic", "df", "p_value", "count", "message"])

    @cached_property
    def risks(self) -> pl.DataFrame:
        """Standardised risks for each level of a categorical or two-valued predictor."""
        names = [
            f"{name}{end}"
            for name in ("risk", "risk_ratio", "risk_difference")
            for end in ("", "_low", "_high")
        ]
        rows = []
        for risk in self.analysis.risks:
            numbers = [
                *risk.risk,
                *(risk.ratio or (1.0, None, None)),
                *(risk.difference or (0.0, None, None)),
            ]
            rows.append(
                {
                    "term": risk.column,
                    "level": risk.level,
                    "reference": risk.reference,
                    **dict(zip(names, numbers, strict=True)),
                }
            )
        return frame_of_rows(rows, ["term", "level", "reference", *names])

    @cached_property
    def random(self) -> pl.DataFrame:
        """The standard deviation of each random effect."""
        rows = [effect._asdict() for effect in self.analysis.fit.random_effects()]
        return frame_of_rows(rows, ["group", "term", "sd"])

    @cached_property
    def rows(self) -> pl.DataFrame:
        """Each used row's number in the file, with its fitted value, residual, leverage and the like."""
        return frame({"row": self.analysis.cases.row_numbers, **self.analysis.fit.row_values()})

    def _estimates(self, estimates: Estimates, standardised: Floats) -> pl.DataFrame:
        encodings = self.analysis.design.encodings
        numbers = np.array(list(estimates.values())).reshape(-1, 7).T.copy()
        with np.errstate(over="ignore"):
            ratios = (
                np.exp(numbers[[0, 5, 6]])
                if self.analysis.fit.is_ratio
                else np.full((3, len(estimates)), np.nan)
            )
        numbers[3, np.isinf(numbers[3])] = np.nan
        texts = {
            "term": [key.column.term.name for key in estimates],
            "level": [key.column.level(encodings) for key in estimates],
            "reference": [key.column.reference(encodings) for key in estimates],
            "outcome_level": [key.outcome_level for key in estimates],
        }
        names = [
            "estimate",
            "std_error",
            "statistic",
            "df",
            "p_value",
            "ci_low",
            "ci_high",
            "ratio",
            "ratio_low",
            "ratio_high",
            "std_beta",
        ]
        return pl.DataFrame(
            [
                *(pl.Series(name, values, pl.String) for name, values in texts.items()),
                *(
                    pl.Series(name, np.asarray(values), nan_to_null=True)
                    for name, values in zip(names, np.vstack([numbers, ratios, standardised]), strict=True)
                ),
            ]
        )

    def _report(self) -> Document:
        from covary.report.regression.document import regression_document

        return regression_document(self.analysis)
