import pytest

from covary.data import load


@pytest.fixture
def read(tmp_path):
    """Save text or bytes as a file, and load it."""

    def saved_and_loaded(content, name="study.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load(path, **options)

    return saved_and_loaded
