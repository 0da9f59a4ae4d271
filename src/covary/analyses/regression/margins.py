"""Whatever is derived from a fit's predictions: predict with a gradient, average, contrast, and infer."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np
from scipy import special

from covary.analyses.regression.grid import encoded_as
from covary.formula.design import Block, Design
from covary.formula.layout import fill
from covary.formula.outcome import OutcomeKind
from covary.formula.sharing import shared_sum
from covary.formula.terms import Variable
from covary.models.fit import Fit
from covary.models.inference import Inference, Test, wald_inference, wald_test
from covary.models.traits import Trait
from covary.numeric import linalg
from covary.numeric.arrays import Array, Floats, Integers

if TYPE_CHECKING:
    from covary.models.cox import CoxFit


class Quantities(NamedTuple):
    values: Floats
    gradient: Floats  # quantities by parameters
    # Variance that does not come from the parameters: a matrix, or its diagonal where nothing is contrasted.
    noise: Floats

    def mapped(self, values: Floats, slopes: Floats) -> "Quantities":
        """A function of each, from its values and derivatives."""
        scale = np.outer(slopes, slopes) if self.noise.ndim > 1 else slopes**2
        return Quantities(values, self.gradient * slopes[:, None], self.noise * scale)

    def log(self) -> "Quantities":
        return self.mapped(np.log(self.values), 1 / self.values)

    def logit(self) -> "Quantities":
        shares = np.clip(self.values, 1e-15, 1 - 1e-15)
        return self.mapped(special.logit(shares), 1 / (shares * (1 - shares)))

    def contrasted(self, contrasts: Floats) -> "Quantities":
        return Quantities(
            contrasts @ self.values, contrasts @ self.gradient, contrasts @ self.noise @ contrasts.T
        )


class Levels(NamedTuple):
    """A predictor, and the codes or numbers to set it to. One with no name leaves the rows as they are."""

    name: str
    values: Sequence[float]
    within: "Levels | None" = None  # a second, for each of whose values the first runs through its own

    def settings(self, design: Design) -> list[dict[Variable, Array]]:
        outer = self.within.settings(design) if self.within else [{}]
        own = [encoded_as(design, self.name, np.array([value])) if self.name else {} for value in self.values]
        return [one | other for other in outer for one in own]


def inferred(fit: Fit, each: Sequence[Quantities], confidence: float) -> Inference:
    """By the delta method, from the quantities of each of the fit's members."""
    estimates, variances, dfs = np.zeros((3, len(each), len(each[0].values)))
    for index, (member, (values, gradient, noise)) in enumerate(zip(fit.members, each, strict=True)):
        own = member.variance.of(gradient)
        estimates[index], dfs[index] = values, member.variance.df
        variances[index] = np.maximum(own + (noise.diagonal() if noise.ndim > 1 else noise), 0)
        dfs[index, own > 0] = member.variance.contrast_df(gradient[own > 0])
    if len(each) == 1:
        return wald_inference(estimates[0], variances[0], dfs[0], confidence)
    from covary.numeric.rubin import pooled_each

    return wald_inference(
        *pooled_each(estimates, variances, np.minimum(dfs.mean(axis=0), fit.df_residual)), confidence
    )


def tested(fit: Fit, each: Sequence[Quantities]) -> Test:
    """Wald's test that all the quantities are zero, from those of each of the fit's members."""
    pairs = list(zip(fit.members, each, strict=True))
    covariances = [
        one.gradient @ member.variance.covariance @ one.gradient.T + one.noise for member, one in pairs
    ]
    count = len(each[0].values)
    if len(each) == 1:
        chi_square = linalg.quadratic_form(each[0].values, covariances[0])
        if count == 1 or np.isnan(chi_square):
            return wald_test(chi_square, count, float(fit.variance.contrast_df(each[0].gradient)[0]))
        return fit.variance.joint_test(fit.parameters, each[0].gradient, chi_square)
    from covary.numeric.rubin import Pooled

    pooled = Pooled.of([one.values for one in each], covariances, fit.variance.df)
    chi_square, df = pooled.joint_test(np.eye(count))
    return wald_test(chi_square, count, df)


def estimated(fit: Fit, estimand: Callable[[Fit], Quantities], confidence: float) -> Inference:
    return inferred(fit, [estimand(member) for member in fit.members], confidence)


def linear_predictor(fit: Fit, x: Floats, offset: Floats | None = None, equation: int = 0) -> Quantities:
    """For the rows of some working columns."""
    gradient = fit.contrast_matrix(x, equation)
    return Quantities(
        gradient @ fit.parameters + (0 if offset is None else offset), gradient, np.zeros(len(gradient))
    )


def level_probabilities(fit: Fit, x: Floats, offset: Floats | None) -> Quantities:
    """Every row's for the first level, then for the second."""
    chances, gradients = fit.level_probabilities(x, offset)
    return Quantities(chances.ravel(), gradients.mT.reshape(chances.size, -1), np.zeros(chances.size))


def log_cumulative_hazard(
    fit: Fit, x: Floats, offset: Floats | None, times: Floats, strata: Integers | None
) -> Quantities:
    from covary.variance.baseline_hazard import added_variance

    found = fit.log_cumulative_hazard(x, offset, times, strata)
    # Before the first event the hazard is zero, and survival certain.
    return Quantities(
        np.maximum(found.logarithm, -700), found.gradient, added_variance(cast("CoxFit", fit), found)
    )


def averaged(
    fit: Fit, predictors: Sequence[Levels], on_link: bool = False, rows: Design | None = None
) -> list[Quantities]:
    """For each predictor, the mean prediction if every row had each level. One pass serves them all.

    A count's is per unit of its offset. `on_link` averages the linear predictor itself. `rows` are some of
    the fit's own, to average over those alone.
    """
    design = rows or fit.design
    settings = [one.settings(design) for one in predictors]
    if design.outcome.kind in (OutcomeKind.NOMINAL, OutcomeKind.ORDINAL) and not on_link:
        return [_averaged_levels(fit, design, own) for own in settings]
    width, is_rate = len(design.columns), design.outcome.kind is OutcomeKind.COUNT
    owned = [
        [i for i, column in enumerate(design.columns) if not own[0].keys().isdisjoint(column.term.variables)]
        for own in settings
    ]
    # Before any whitening, setting a level changes only the predictor's own columns.
    to_shifted = np.eye(width) if design.basis.whitening is None else design.basis.whitening
    to_working = np.linalg.inv(to_shifted)
    slopes = fit.contrast_matrix(np.eye(width)) @ fit.parameters @ to_working
    without_own = np.tile(slopes, (len(predictors), 1))
    for row, indices in zip(without_own, owned, strict=True):
        row[indices] = 0
    without_own = without_own @ to_shifted
    ends = np.cumsum(list(map(len, settings)))
    parts = list(map(slice, [0, *ends[:-1]], ends))

    set_columns = [_set_columns(design, *pair) for pair in zip(owned, settings, strict=True)]

    def of_block(block: Block) -> tuple[Any, ...]:
        sizes = np.exp(block.offset) if is_rate and block.offset is not None else block.outcome.trials
        people = block.weighted(np.ones(block.n_rows) if sizes is None else sizes)
        rests = block.combined(without_own) if is_rate else block.predictor(without_own)
        mean_slopes, sums = np.empty((ends[-1], block.n_rows)), []
        for indices, columns_in, rest, part in zip(owned, set_columns, rests, parts, strict=True):
            changed, own = columns_in(block), mean_slopes[part]
            means = rest + slopes[indices] @ changed
            means = means if on_link else fit.mean(means)
            _write_slopes(fit, on_link, means, own)
            if sizes is not None or block.weights is not None:
                own *= people
            own = own if changed.shape[-1] > 1 else own.sum(axis=1, keepdims=True)
            totals, spread = linalg.inner(means, people), _spread(design, block, means, sizes)
            sums.append((totals, spread, np.vecdot(changed, own[:, None]).T))
        return people.sum(), block.columns.cross(mean_slopes), *sums

    n, gradients, *sums = shared_sum(design, of_block)
    gradients = to_shifted @ gradients
    for indices, part, (*_, own_gradients) in zip(owned, parts, sums, strict=True):
        gradients[indices, part] = own_gradients
    working = fit.contrast_matrix(to_working @ gradients / n)
    return [
        Quantities(totals / n, working[part], _mix(design, totals / n, spread) / n**2)
        for part, (totals, spread, _) in zip(parts, sums, strict=True)
    ]


def _write_slopes(fit: Fit, on_link: bool, means: Floats, slopes: Floats) -> None:
    """The derivatives of the means by the linear predictor, from their values."""
    if not on_link and fit.has(Trait.PROBABILITY):
        np.multiply(np.subtract(1, means, out=slopes), means, out=slopes)
    else:
        slopes[:] = means if fit.is_ratio and not on_link else 1


def _averaged_levels(fit: Fit, design: Design, settings: Sequence[Mapping[Variable, Array]]) -> Quantities:
    """The probability of the outcome's first level at every setting, and then that of the second."""

    def of_block(block: Block) -> tuple[float, Floats, Floats, Floats]:
        ones, values, gradients = np.ones(block.n_rows), [], []
        for setting in settings:
            x = design.encoded(
                {**design.values, **_for_every_row(setting, block.rows)}, block.rows, block.n_rows
            )
            own, slopes = fit.level_probabilities(x, block.offset)
            values.append(own)
            gradients.append(slopes @ block.weighted(ones))
        means, people = np.stack(values, 1).reshape(-1, block.n_rows), block.weighted(ones)
        return (
            float(people.sum()),
            means @ people,
            np.stack(gradients, 1),
            _spread(design, block, means, None),
        )

    n, totals, gradients, spread = design.sum(of_block)
    return Quantities(
        totals / n, gradients.reshape(len(totals), -1) / n, _mix(design, totals / n, spread) / n**2
    )


def _spread(design: Design, block: Block, means: Floats, sizes: Floats | None) -> Floats:
    """A block's part of what `_mix` needs: totals and sizes by sampled unit, or else their products."""
    is_plain = sizes is None and block.weights is None
    sizes = np.ones(block.n_rows) if sizes is None else sizes
    if not (design.weights.is_sampling or design.groups):
        # A proportion's people are each a draw, as they would be in rows of their own.
        weights = sizes if is_plain else block.weighted(sizes**2 if block.outcome.trials is None else sizes)
        products = np.empty((len(means) + 1,) * 2)
        products[:-1, :-1] = linalg.gram(means, None if is_plain else weights)
        products[-1] = products[:, -1] = *linalg.inner(means, weights), weights.sum()
        return products
    totals = np.vstack([means * sizes, sizes])
    if design.weights.is_sampling:
        return np.pad(block.weighted(totals), ((0, 0), (block.rows.start, design.n_rows - block.rows.stop)))
    units = next(iter(design.groups.values()))
    return np.array([np.bincount(units[block.rows], one, units.max() + 1) for one in block.weighted(totals)])


def _mix(design: Design, means: Floats, spread: Floats) -> Floats:
    """The sample's own mix of predictors is uncertain too: the covariance that this gives the totals."""
    centring = np.column_stack([np.eye(len(means)), -means])
    deviations = centring @ spread
    if design.weights.is_sampling:
        return design.weights.covariance(deviations)
    covariance: Floats = deviations @ (deviations if design.groups else centring).T
    return covariance


def _for_every_row(setting: Mapping[Variable, Array], rows: slice) -> dict[Variable, Array]:
    return {v: np.broadcast_to(a, (*a.shape[:-1], rows.stop)) for v, a in setting.items()}


def _set_columns(
    design: Design, indices: list[int], settings: Sequence[Mapping[Variable, Array]]
) -> Callable[[Block], Floats]:
    """Settings by the columns that they change by a block's rows. Unless those hold other predictors too,
    one row stands for all.
    """
    columns, shifts = [design.columns[index] for index in indices], design.basis.shifts[indices].tolist()
    others = {
        v: design.values[v] for column in columns for v in column.term.variables if v not in settings[0]
    }

    def filled(rows: slice) -> Floats:
        matrices = np.empty((len(settings), len(columns), rows.stop - rows.start))
        for matrix, setting in zip(matrices, settings, strict=True):
            fill(matrix, columns, others | _for_every_row(setting, rows), rows, shifts)
        return matrices

    if others:
        return lambda block: filled(block.rows)
    constant = filled(slice(0, 1))
    return lambda _: constant
