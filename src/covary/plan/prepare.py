"""The rows and columns that every analysis of a plan starts from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from covary.data import Data, Dataset, load
from covary.data.conditions import evaluate
from covary.errors import CovaryError, counted
from covary.plan.derive import Derived, derive
from covary.plan.model import Cut, Derivation, Exclusion, Plan
from covary.plan.tables import within
from covary.report.flow import Stage


@dataclass(frozen=True)
class Prepared:
    dataset: Dataset
    derived: Sequence[Derived]
    stages: Sequence[Stage]


def prepare(plan: Plan, data: Data) -> Prepared:
    """Derive, then exclude. Quantiles are those of the included rows, so they and what follows them wait."""
    steps = plan.derivations
    early = next((i for i, s in enumerate(steps) if isinstance(s.rule, Cut) and s.rule.quantiles), len(steps))
    dataset, first = _deriving(_read(plan, data), steps[:early])
    dataset, stages = _excluding(dataset, plan.exclusions, steps[early:])
    dataset, later = _deriving(dataset, steps[early:])
    return Prepared(dataset, first + later, stages)


def _read(plan: Plan, data: Data) -> Dataset:
    with within("the plan's [data]"):
        try:
            return load(data, **plan.data.reading)
        except CovaryError as refusal:
            if name := _not_yet_made(refusal, plan.derivations):
                raise CovaryError(
                    f"'{name}' is not in the file. Give its label, unit and reference in its [[derive]] "
                    "entry."
                ) from None
            raise


def _not_yet_made(refusal: CovaryError, steps: Sequence[Derivation]) -> str | None:
    return next((step.name for step in steps if f"no column '{step.name}'" in str(refusal)), None)


def _deriving(dataset: Dataset, steps: Sequence[Derivation]) -> tuple[Dataset, list[Derived]]:
    done = []
    for step in steps:
        with within(step.place):
            dataset, made = derive(dataset, step)
        done.append(made)
    return dataset, done


def _excluding(
    dataset: Dataset, exclusions: Sequence[Exclusion], waiting: Sequence[Derivation]
) -> tuple[Dataset, list[Stage]]:
    if not exclusions:
        return dataset, []
    kept, stages, tested = np.ones(dataset.n_rows, bool), [], list(dataset.where_columns)
    for exclusion in exclusions:
        with within(exclusion.place):
            try:
                truth = evaluate(dataset, exclusion.when)
                early = next(
                    (step.name for step in waiting if dataset.find(step.name) in truth.columns), None
                )
            except CovaryError as refusal:
                if not (early := _not_yet_made(refusal, waiting)):
                    raise
            if early:
                raise CovaryError(
                    f"'{early}' is made after the exclusions, since quantiles are those of the "
                    "included rows. Derive it before any quantiles, or from fixed cut-points."
                )
            met, unknown = kept & truth.true, kept & truth.unknown
            n_unknown = int(unknown.sum())
            if n_unknown and exclusion.unknown is None:
                raise CovaryError(
                    f"A missing value leaves the condition unknown in {counted(n_unknown, 'row')} (row "
                    f"{dataset.row_numbers[unknown.argmax()]} first). Say what becomes of them: "
                    'unknown = "exclude" or unknown = "keep".'
                )
            keeps_unknown = exclusion.unknown == "keep"
            kept = kept & ~met if keeps_unknown else kept & truth.false
            if not kept.any():
                raise CovaryError("No row is left. 'when' describes the rows to leave out: check it.")
        tested += truth.columns
        lacking = [c.title for c in dataset.columns(truth.columns) if (c.missing & unknown).any()]
        stages.append(
            Stage(
                exclusion.reason,
                exclusion.when,
                int(met.sum()),
                n_unknown,
                keeps_unknown,
                lacking,
                int(kept.sum()),
            )
        )
    # A causal diagram's check must know which columns decided who is in the study.
    return replace(dataset.take(np.flatnonzero(kept)), where_columns=tuple(dict.fromkeys(tested))), stages
