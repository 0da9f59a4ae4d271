"""The chains: each imputes one column after another from all the rest, for several rounds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from covary.analyses.imputation.compatible import CANDIDATES, Weigher, needs_weighing
from covary.analyses.imputation.draws import Imputer
from covary.analyses.imputation.features import Features
from covary.analyses.imputation.regressor import Regressor, drawn
from covary.data import Column
from covary.formula.outcome import Outcome
from covary.models.fit import Fit
from covary.numeric.arrays import Array, Floats, Integers

ROUNDS = 10
Donors = Mapping[str, Integers]  # for each incomplete column, the donor of each missing row


@dataclass(frozen=True, eq=False)
class Chain:
    donors: Donors
    trace: Mapping[str, Floats]  # the mean imputed value after each round


def random_donors(columns: Sequence[Column], rng: np.random.Generator) -> dict[str, Integers]:
    return {column.name: rng.choice(np.flatnonzero(~column.missing), column.n_missing) for column in columns}


@dataclass(frozen=True, eq=False)
class Chains:
    features: Features
    columns: Sequence[Column]
    imputers: Sequence[Imputer]
    weigher: Weigher | None
    weighed: Sequence[str]  # the columns whose candidates it weighs

    def run(self, seed: np.random.SeedSequence) -> Chain:
        """Each chain has its own stream of random numbers, so the number of threads has no say."""
        rng = np.random.default_rng(seed)
        matrix, donors = self.features.matrix.copy(), random_donors(self.columns, rng)
        for imputer in self.imputers:
            self.features.copy_donors(imputer.name, donors[imputer.name], matrix, imputer.missing)
        # A lone column whose model has the outcome as a predictor has nothing to wait for.
        rounds = ROUNDS if len(self.imputers) > 1 or self.weighed else 1
        scores = {column.name: column.scores() for column in self.columns}
        trace = {name: np.empty(rounds) for name in scores}
        fits: dict[Regressor, Fit] = {}

        def fitted(regressor: Regressor, values: Array | None = None) -> Fit:
            fits[regressor] = regressor.fit(matrix, fits.get(regressor), values)
            return fits[regressor]

        for round_number in range(rounds):
            for imputer in self.imputers:
                name, is_weighed = imputer.name, imputer.name in self.weighed
                fit = fitted(imputer.regressor, imputer.completed(donors[name]) if is_weighed else None)
                candidates = imputer.donors(fit, matrix, CANDIDATES if is_weighed else 1, rng)
                if self.weigher and is_weighed:
                    # With the present donor among them, the choice is right for any number of candidates.
                    candidates = np.vstack([donors[name], candidates])
                    draw, outcomes = (
                        drawn(fitted(self.weigher.regressor), rng),
                        self._outcome_rows(donors)[imputer.missing],
                    )
                    donors[name] = self.weigher.chosen(
                        draw, name, candidates, matrix, imputer.missing, outcomes, rng
                    )
                else:
                    donors[name] = candidates[0]
                self.features.copy_donors(name, donors[name], matrix, imputer.missing)
                trace[name][round_number] = scores[name][donors[name]].mean()
        return Chain(donors, trace)

    def _outcome_rows(self, donors: Donors) -> Integers:
        """The row that each row's outcome comes from."""
        assert self.weigher is not None
        rows = np.arange(self.features.matrix.shape[1])
        for imputer in self.imputers:
            if imputer.name == self.weigher.outcome.column.name:
                rows[imputer.missing] = donors[imputer.name]
        return rows


def chains_for(features: Features, outcome: Outcome, columns: Sequence[Column], observed: Integers) -> Chains:
    """`observed` are the rows that have the outcome."""
    weighed = [
        column.name for column in columns if needs_weighing(column.name, features, outcome, column.has_levels)
    ]
    imputers = []
    for column in columns:
        hidden = [column.name, *([outcome.column.name] if column.name in weighed else [])]
        imputers.append(
            Imputer.of(column, features, features.predictors_without(*hidden), column.name in weighed)
        )
    return Chains(
        features, columns, imputers, Weigher.of(features, outcome, observed) if weighed else None, weighed
    )
