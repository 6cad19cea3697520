import pytest


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """Each test works in an empty folder, as the root of a user's project."""
    monkeypatch.chdir(tmp_path)
    return tmp_path
