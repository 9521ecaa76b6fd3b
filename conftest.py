import pytest


@pytest.fixture(autouse=True)
def _work_in_a_scratch_folder(tmp_path, monkeypatch):
    """Tests and docstring examples may write files by bare name."""
    monkeypatch.chdir(tmp_path)
