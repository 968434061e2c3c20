import pytest

import simlab

SPEC = {
    "seed": 5,
    "trials": 20_000,
    "sweep": {"n": [8, 12]},
    "model": {"kind": "zipf", "bins": 4, "bayes_error": 0.2},
    "sample": {"n": "$n", "scheme": "stratified"},
    "rules": ["histogram", "obc"],
    "estimators": ["resub", "loo"],
}


@pytest.fixture(scope="session")
def fixed_spec():
    return SPEC


@pytest.fixture(scope="session")
def fixed_store(tmp_path_factory):
    path = tmp_path_factory.mktemp("analysis") / "fixed.zarr"
    simlab.run(SPEC, path)
    return path
