"""Does the model adjust for what the causal diagram requires, and for nothing harmful?"""

from dataclasses import dataclass

from covary.checks.finding import Finding, Status
from covary.data import Dataset
from covary.formula.terms import Formula
from covary.graph.diagram import Question
from covary.graph.judge import Judgement, judge


@dataclass(frozen=True, eq=False, kw_only=True)
class Adjustment(Finding):
    judgement: Judgement


def judged_by(question: Question, formula: Formula, dataset: Dataset) -> Adjustment:
    strata = [name for name in formula.strata if question.diagram.find(name)]
    judgement = judge(question, [*formula.predictors, *strata], dataset.where_columns)
    status: Status = "fail" if not judgement.valid else "warn" if judgement.unknown else "pass"
    return Adjustment(
        "causal_diagram", status, count=len(judgement.harms) + len(judgement.missed), judgement=judgement
    )
