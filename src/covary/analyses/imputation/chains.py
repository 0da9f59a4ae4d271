"""The chains: each imputes one column after another from all the rest, for several rounds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from covary.analyses.imputation.draws import Imputer
from covary.analyses.imputation.features import Features
from covary.analyses.seeded import map_tracked
from covary.data import Column
from covary.models.fit import Fit
from covary.numeric.arrays import Floats, Integers

ROUNDS = 10
Donors = Mapping[str, Integers]  # for each incomplete column, the donor of each missing row


@dataclass(frozen=True, eq=False)
class Chain:
    donors: Donors
    trace: Mapping[str, Floats]  # the mean imputed value after each round


def random_donors(columns: Sequence[Column], rng: np.random.Generator) -> dict[str, Integers]:
    return {column.name: rng.choice(np.flatnonzero(~column.missing), column.n_missing) for column in columns}


def run_chains(
    features: Features,
    imputers: Sequence[Imputer],
    columns: Sequence[Column],
    seeds: Sequence[np.random.SeedSequence],
) -> list[Chain]:
    """Each chain has its own stream of random numbers, so the number of threads has no say."""
    # A lone incomplete column has nothing to wait for.
    rounds = ROUNDS if len(imputers) > 1 else 1
    scores = {column.name: column.scores() for column in columns}

    def run(seed: np.random.SeedSequence) -> Chain:
        rng = np.random.default_rng(seed)
        matrix, donors = features.matrix.copy(), random_donors(columns, rng)
        for imputer in imputers:
            _copy(features, matrix, imputer, donors[imputer.name])
        fits: dict[str, Fit] = {}
        trace = {name: np.empty(rounds) for name in scores}
        for round_number in range(rounds):
            for imputer in imputers:
                name = imputer.name
                fits[name] = imputer.fit(matrix, fits.get(name))
                donors[name] = imputer.donors(fits[name], matrix, rng)
                _copy(features, matrix, imputer, donors[name])
                trace[name][round_number] = scores[name][donors[name]].mean()
        return Chain(donors, trace)

    return map_tracked(run, seeds, "Imputing")


def _copy(features: Features, matrix: Floats, imputer: Imputer, donors: Integers) -> None:
    for row in features.rows_of[imputer.name]:
        matrix[row][imputer.missing] = matrix[row][donors]
    for product in features.products:
        if imputer.name in product.columns:
            matrix[product.row] = matrix[list(product.factors)].prod(axis=0)
