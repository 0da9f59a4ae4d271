import pytest

import covary
from studies import study


@pytest.fixture
def folder(tmp_path):
    study().write_csv(tmp_path / "study.csv")
    return tmp_path


@pytest.fixture
def run(folder):
    """Run a plan's entries on the simulated study, or on a small table."""

    def running(entries, csv=None, data=""):
        if csv is not None:
            (folder / "study.csv").write_text(csv, "utf-8")
        if "[[analysis]]" not in entries:
            entries += '\n[[analysis]]\ncommand = "describe"'
        (folder / "plan.toml").write_text(
            f'format = 1\n[data]\npath = "study.csv"\n{data}\n{entries}', "utf-8"
        )
        return covary.run(folder / "plan.toml")

    return running
