"""Ways to run a regression, in covary and in its Python peers."""

from pathlib import Path

import covary
from harness import Job, Setup
from tables import read


def regress(table: str, formula: str, **options) -> Setup:
    def setup(folder: Path) -> Job:
        frame = read(folder, table)
        return lambda: covary.regress(frame, formula, **options).coefficients

    return setup


def statsmodels(table: str, model: str, formula: str, **fit_options) -> Setup:
    def setup(folder: Path) -> Job:
        import statsmodels.formula.api as smf

        frame = read(folder, table).to_pandas()
        return lambda: getattr(smf, model)(formula, frame).fit(**fit_options).bse

    return setup


def glum(table: str, family: str, formula: str) -> Setup:
    def setup(folder: Path) -> Job:
        from glum import GeneralizedLinearRegressor

        frame = read(folder, table).to_pandas()
        settings = {"family": family, "alpha": 0, "formula": formula, "drop_first": True, "robust": False}
        return lambda: GeneralizedLinearRegressor(**settings).fit(frame, store_covariance_matrix=True)

    return setup
