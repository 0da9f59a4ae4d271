"""Maximum likelihood over a design's blocks, for any model that can give its derivatives."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple, TypedDict

import numpy as np

from covary.execute.pool import Sums, map_parallel, sum_parallel
from covary.formula.design import Block, Design
from covary.models.fit import Fit
from covary.numeric import linalg
from covary.numeric.arrays import Floats
from covary.numeric.definite import factored
from covary.numeric.newton import Derivatives, NoOptimumError, Optimum, maximise
from covary.numeric.quasi_newton import approach

# A model matrix up to this size is kept between passes.
KEPT_CELLS = 1 << 22
# From a sample's start the last step may be ten times the usual. That saves a pass, and the standard errors,
# which are those before the step, still have six digits.
LENIENCE = 0.1
# With fewer in a sample, some level of a wide factor would lack events, and the sample have no optimum.
ROWS_PER_LEVEL = 50


class Likelihood(NamedTuple):
    """Functions of the parameters. The gradient alone costs a fraction of all the derivatives."""

    derivatives: Callable[[Floats], Derivatives]
    gradient: Callable[[Floats], Floats]


class Fitted(TypedDict):
    """The fields of a Fit that an optimum gives."""

    design: Design
    parameters: Floats
    model_covariance: Floats
    log_likelihood: float


def fitted_at(design: Design, optimum: Optimum) -> Fitted:
    return Fitted(
        design=design,
        parameters=optimum.parameters,
        model_covariance=optimum.covariance,
        log_likelihood=optimum.value,
    )


def summing(design: Design) -> Callable[[Callable[[Block], Sums]], Sums]:
    """`design.sum` for many passes, by functions that leave their block as it is."""
    if design.is_streamed:
        return design.sum
    is_kept = design.n_rows * design.n_narrow <= KEPT_CELLS
    blocks: Sequence[Block | slice] = map_parallel(design.block, design.spans) if is_kept else design.spans

    def total(function: Callable[[Block], Sums]) -> Sums:
        def quietly(block: Block | slice) -> Sums:
            with np.errstate(all="ignore"):  # A step that overflows is rejected by its value.
                return function(design.block(block) if isinstance(block, slice) else block)

        return quietly(blocks[0]) if len(blocks) == 1 else sum_parallel(quietly, blocks)

    return total


def over_blocks(
    design: Design,
    derivatives: Callable[[Block, Floats], Derivatives],
    gradient: Callable[[Block, Floats], Floats],
) -> Likelihood:
    """The likelihood of independent rows."""
    total: Callable[..., Derivatives] = summing(design)
    return Likelihood(
        lambda parameters: total(lambda block: derivatives(block, parameters)),
        lambda parameters: total(lambda block: (0, gradient(block, parameters), 0))[1],
    )


def maximise_likelihood(
    design: Design, likelihood_of: Callable[[Design], Likelihood], start: Floats, scales: Floats
) -> Optimum:
    """A sample of the rows gives a start and the curvature, so that the whole needs few costly passes."""
    likelihood, sample = likelihood_of(design), design.sample

    def rough() -> tuple[Floats, Floats]:
        if not design.wide or sample.n_rows >= ROWS_PER_LEVEL * len(start):
            found = maximise_likelihood(sample, likelihood_of, start, scales)
            return found.parameters, found.covariance * (sample.n / design.n)
        if (factor := factored(likelihood.derivatives(start)[2])) is None:
            raise NoOptimumError(start)
        return start, factor.inverse()

    if sample is not design and len(start) > 1:  # An intercept alone starts at or near its optimum.
        # A sample may be separated where the whole is not, and its start may overflow in a far row.
        with suppress(NoOptimumError), np.errstate(all="ignore"):
            near = approach(likelihood.gradient, *rough(), scales * LENIENCE)
            return maximise(likelihood.derivatives, near, scales * LENIENCE)
    return maximise(likelihood.derivatives, start, scales)


def warm_start(design: Design, related: Fit | None) -> Floats | None:
    """Working coefficients near the optimum, from a fit of nearly the same columns with one equation.

    The related fit's quadratic approximation is maximised with the columns that are now absent held at zero.
    """
    if related is None or related.first_column or len(related.equations) > 1:
        return None
    known = related.design.indices
    shared = [column for column in design.columns if column in known]
    if (
        len(shared) < 0.75 * max(len(known), len(design.columns))
        or related.design.basis.whitening is not None
    ):
        return None
    kept = [known[column] for column in shared]
    gone = sorted(set(range(len(known))) - set(kept))
    covariance = linalg.sandwich(related.to_coefficients, related.model_covariance)
    estimate = related.estimate - covariance[:, gone] @ np.linalg.solve(
        covariance[np.ix_(gone, gone)], related.estimate[gone]
    )
    start = np.zeros(len(design.columns))
    start[[design.indices[column] for column in shared]] = estimate[kept]
    return design.basis.to_working @ start
