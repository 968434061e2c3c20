import copy

import pytest
from hypothesis import settings

from simlab.science.core import kinds

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _forget_users_kinds(monkeypatch):
    kinds.roles()
    monkeypatch.setattr(kinds, "_REGISTRY", copy.deepcopy(kinds._REGISTRY))
