import pytest

from simlab.workflows.assessment import significance


@pytest.fixture(autouse=True)
def few_shuffles(monkeypatch):
    """On small tables, the permutation test takes most of an assessment's time."""
    monkeypatch.setattr(significance, "_EFFORTS", significance._EFFORTS[-1:])
