"""`covary regress`."""

from typing import Literal, Unpack

from covary.analyses.regression.analysis import analyse
from covary.analyses.regression.request import Request, StandardErrors, WorkingCorrelation
from covary.api.command import command
from covary.api.regression_result import RegressionResult
from covary.data import Data, ReadOptions, load

ModelName = Literal[
    "linear", "logistic", "firth", "risk-ratio", "poisson", "negbin", "count", "multinomial", "ordinal"
]


@command
def regress(
    data: Data,
    formula: str,
    *,
    model: ModelName | None = None,
    event: str | float | None = None,
    se: StandardErrors = "auto",
    time: str | None = None,
    cluster: str | None = None,
    correlation: WorkingCorrelation | None = None,
    average_by: str | None = None,
    weights: str | None = None,
    confidence: float = 0.95,
    **reading: Unpack[ReadOptions],
) -> RegressionResult:
    """Relate an outcome to its predictors, with the model that suits it.

    Parameters
    ----------
    data
        The data file.
    formula
        The outcome and its predictors: "diabetes ~ age + bmi + smoking".
    model
        The kind of regression. By default it follows from the outcome.
    event
        The outcome's level that counts as the event.
    se
        A linear model's standard errors: textbook (model), robust to unequal variance (hc3), or robust where
        that matters (auto).
    time
        The column that gives the rows' real order, for the Durbin-Watson check.
    cluster
        The column that says which rows share a patient or group. The model is then population-averaged.
    correlation
        With --cluster: how a cluster's rows are taken to be related. Exchangeable by default.
    average_by
        Analyse one row for each value of this column, such as the mean of a patient's two eyes.
    weights
        A column that says how many patients each row stands for.
    confidence
        The level of the intervals.
    """
    dataset = load(data, **reading)

    def column(name: str | None) -> str | None:
        return None if name is None else dataset.resolve(name)

    request = Request(
        formula=formula,
        model=model,
        event=None if event is None else str(event),
        se=se,
        time=column(time),
        cluster=column(cluster),
        correlation=correlation,
        average_by=column(average_by),
        weights=column(weights),
        confidence=confidence,
    )
    return RegressionResult(analyse(dataset, request))
