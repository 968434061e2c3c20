import copy

import pytest

from simlab.science import kinds


@pytest.fixture(autouse=True)
def _forget_users_kinds(monkeypatch):
    kinds.roles()
    monkeypatch.setattr(kinds, "_REGISTRY", copy.deepcopy(kinds._REGISTRY))
