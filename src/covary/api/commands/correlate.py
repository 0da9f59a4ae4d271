"""covary correlate: how closely columns go together."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, Unpack

import numpy as np
import polars as pl
from propcache.api import cached_property

from covary.analyses.correlation.analysis import Correlations
from covary.analyses.correlation.measure import TestKind
from covary.analyses.correlation.study import prepare
from covary.api.command import command
from covary.api.opening import DaskClient, NeededColumns, opened
from covary.api.result import Result, frame, frame_of_rows
from covary.data import Data, Dataset
from covary.data.survey import survey_of
from covary.document.blocks import Document
from covary.errors import require_confidence
from covary.numeric.permutation import SEED
from covary.prepare import DataOptions
from covary.report.correlation.words import Scale, directions, strengths

if TYPE_CHECKING:
    from covary.rscript.ledger import Ledger


class CorrelationResult(Result):
    sections = ("method", "correlations", "within", "between", "remarks", "survey")

    def __init__(self, analysis: Correlations, scale: Scale) -> None:
        self._analysis, self._scale = analysis, scale
        self.method, self.survey = analysis.method, analysis.study.survey and analysis.study.survey.sizes
        self.source = analysis.study.dataset.source
        if any(TestKind.PERMUTATION in found.tests_used for found in analysis.levels.values()):
            self.seed = SEED

    @cached_property
    def correlations(self) -> pl.DataFrame:
        """Each pair once, over all its rows."""
        return self._frame("overall")

    @cached_property
    def within(self) -> pl.DataFrame | None:
        return self._frame("within") if self._analysis.study.cluster else None

    @cached_property
    def between(self) -> pl.DataFrame | None:
        return self._frame("between") if self._analysis.study.cluster else None

    @cached_property
    def remarks(self) -> pl.DataFrame:
        """Why the method was chosen, and the pairs that need care."""
        from covary.report.correlation.context import Context
        from covary.report.correlation.remarks import all_remarks

        rows = [vars(remark) for remark in all_remarks(Context(self._analysis, self._scale))]
        return frame_of_rows(rows, ["kind", "x", "y", "message"])

    def _frame(self, level: str) -> pl.DataFrame:
        study, found = self._analysis.study, self._analysis.levels[level]
        names = pl.Series([column.name for column in study.columns])
        tests = pl.Series([*(test.name.lower() for test in TestKind), None])
        return frame(
            {
                "x": names[study.pairs[0]],
                "y": names[study.pairs[1]],
                "method": pl.Series([self.method]).new_from_index(0, len(found.n)),
                "n": found.n,
                **({"n_clusters": found.n_clusters.astype(int)} if study.cluster else {}),
                "estimate": found.estimate,
                "statistic": found.statistic,
                "df": found.df,
                "p_value": found.p_value,
                "p_holm": found.p_holm,
                "ci_low": found.low,
                "ci_high": found.high,
                "r_squared": np.where(self.method == "kendall", np.nan, found.estimate**2),
                "direction": directions(found.estimate),
                "strength": strengths(found.estimate, self._scale),
                "test": tests[np.where(np.isnan(found.p_value), len(TestKind), found.test)],
            }
        )

    def _write_r(self, ledger: "Ledger") -> None:
        from covary.rscript.correlation import write

        write(ledger, self._analysis)

    def _report(self) -> Document:
        from covary.report.correlation.document import correlation_report

        return correlation_report(self._analysis, self._scale)


@command
def correlate(
    data: Data,
    columns: Sequence[str] = (),
    *,
    method: Literal["auto", "pearson", "spearman", "kendall"] = "auto",
    adjust_for: Sequence[str] = (),
    cluster: str | None = None,
    sampling_weights: str | None = None,
    psu: str | None = None,
    stratum: str | None = None,
    strength_scale: Literal["five", "three"] = "five",
    confidence: float = 0.95,
    scheduler: str | DaskClient | None = None,
    **reading: Unpack[DataOptions],
) -> CorrelationResult:
    """Measure how closely two or more columns go together.

    Parameters
    ----------
    data
        The data file.
    columns
        Two columns for one correlation, or more for a matrix. By default, every numeric or ordered column.
    method
        auto takes Pearson for continuous, near-normal data and Spearman for ordinal, skewed or
        outlier-driven data, and says why.
    adjust_for
        A column to hold constant, such as age, which gives partial correlations.
    cluster
        The column that identifies the patient, where a patient has several rows (two eyes, repeated
        visits). Gives correlations within and between patients.
    sampling_weights
        A survey's weights. Estimates are then for its population, with errors that allow for its design.
    psu
        A survey's primary sampling units, or clusters.
    stratum
        A survey's strata.
    strength_scale
        The words for strength. five: very weak to very strong, with steps at 0.2, 0.4, 0.6 and 0.8.
        three: weak, moderate and strong, with steps at 0.3 and 0.5.
    confidence
        The level of the confidence intervals.
    scheduler
        Work on a Dask cluster: local starts one on this machine, and an address such as tcp://10.0.0.5:8786
        uses one that is running. Large files stream without it too.
    """
    require_confidence(confidence)
    obstacles = {
        f"--method {method}": method in ("spearman", "kendall"),
        "--adjust-for": adjust_for,
        "--cluster": cluster,
        "A survey's design": sampling_weights or psu or stratum,
    }

    def analysed(obstacle: str | None) -> Correlations:
        def needs(outline: Dataset) -> NeededColumns:
            used = [
                *(columns or outline.names),
                *adjust_for,
                *filter(None, [cluster, sampling_weights, psu, stratum]),
            ]
            return NeededColumns(list(dict.fromkeys(map(outline.resolve, used))), obstacle)

        dataset = opened(data, reading, scheduler, needs)
        study = prepare(
            dataset, columns, adjust_for, cluster, survey_of(dataset, sampling_weights, psu, stratum)
        )
        return Correlations(study, None if method == "auto" else method, confidence)

    analysis = analysed(next((name for name, given in obstacles.items() if given), None))
    if analysis.study.is_streamed and analysis.method != "pearson":
        analysis = analysed("Spearman's coefficient, which suits this data better than --method pearson,")
    return CorrelationResult(analysis, strength_scale)
