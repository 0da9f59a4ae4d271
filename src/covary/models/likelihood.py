"""Maximum likelihood over a design's blocks, for any model that can give its derivatives."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from covary.errors import CovaryError, listed
from covary.formula.design import Block, Design
from covary.models.fit import Fit
from covary.numeric.arrays import Floats
from covary.numeric.newton import Derivatives, NoOptimumError, Optimum, maximise

BlockDerivatives = Callable[[Block, Floats], Derivatives]


def maximise_over_blocks(
    design: Design, derivatives: BlockDerivatives, start: Floats, scales: Floats, is_warm: bool = False
) -> Optimum:
    """Unless `start` is already close, the early steps are taken on a sample of the rows."""

    def over(rows: Design) -> Callable[[Floats], Derivatives]:
        def of_block(block: Block, parameters: Floats) -> Derivatives:
            # A step that overflows is rejected by its value.
            with np.errstate(all="ignore"):
                return derivatives(block, parameters)

        return lambda parameters: rows.sum(lambda block: of_block(block, parameters))

    if not is_warm and design.sample is not design:
        with suppress(NoOptimumError):  # A sample may be separated where the whole is not.
            start = maximise_over_blocks(design.sample, derivatives, start, scales).parameters
    return maximise(over(design), start, scales)


def warm_start(design: Design, related: Fit | None) -> Floats | None:
    """Working coefficients near the optimum, from a fit of nearly the same columns with one equation.

    The related fit's quadratic approximation is maximised with the columns that are now absent held at zero.
    """
    if related is None or related.first_column or len(related.equations) > 1:
        return None
    known = related.design.places
    shared = [column for column in design.columns if column in known]
    if (
        len(shared) < 0.75 * max(len(known), len(design.columns))
        or related.design.basis.whitening is not None
    ):
        return None
    kept = [known[column] for column in shared]
    gone = sorted(set(range(len(known))) - set(kept))
    covariance = related.to_coefficients @ related.model_covariance @ related.to_coefficients.T
    estimate = related.estimate - covariance[:, gone] @ np.linalg.solve(
        covariance[np.ix_(gone, gone)], related.estimate[gone]
    )
    start = np.zeros(len(design.columns))
    start[[design.places[column] for column in shared]] = estimate[kept]
    return design.basis.to_working @ start


def running_terms(design: Design, direction: Floats) -> list[str]:
    """The terms that a direction moves. It is in scaled units, with one row for each equation."""
    working = np.atleast_2d(direction) / design.basis.scales
    moved = np.abs(working @ design.basis.to_original.T).max(axis=0)
    # Whitened columns have other scales than the user's, which the whitening itself records.
    whitening = design.basis.whitening
    moved *= design.basis.scales if whitening is None else np.linalg.norm(whitening, axis=1)
    sizes = {term.name: moved[places].max() for term, places in design.term_columns.items()}
    return [name for name, size in sizes.items() if size > 0.01 * max(sizes.values())]


def no_estimate(design: Design, direction: Floats) -> CovaryError:
    """The refusal of a fit that did not converge."""
    names = running_terms(design, direction)
    cause = f": the estimate for {listed(names)} runs to infinity" if names else ""
    return CovaryError(
        f"The model did not converge{cause}. This happens when a level has no events, or only one kind of "
        "outcome, or when a predictor has extreme values. Merge rare levels, check the values, or leave that "
        "predictor out."
    )
