import shutil
from pathlib import Path
from typing import NamedTuple

import pytest
import xarray as xr

import simlab
from tests.helpers import ROOT
from tests.runner.conftest import blocks, work  # noqa: F401
from tests.runner.tools import SPEC, write_spec

FIXTURES = ROOT / "tests" / "fixtures"


class Case(NamedTuple):
    spec: Path
    store: Path
    sound: xr.Dataset


@pytest.fixture(scope="session")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    spec = write_spec(folder, SPEC | {"trials": 20, "samples_per_distribution": 2})
    simlab.run(spec, folder / "a.zarr")
    return {
        "new": (spec, folder / "a.zarr"),
        "released": (FIXTURES / "format_1.yaml", FIXTURES / "format_1.zarr"),
    }


@pytest.fixture(params=["new", "released"])
def case(request, originals, tmp_path, monkeypatch):
    """A copy of a finished store, as this code writes it and as the first release did."""
    monkeypatch.setattr("simlab.runner.opening.warn_of_versions", lambda store: None)
    spec, original = originals[request.param]
    store = shutil.copytree(original, tmp_path / "a.zarr")
    return Case(spec, store, xr.open_zarr(store).load())


only_new = pytest.mark.parametrize("case", ["new"], indirect=True)
