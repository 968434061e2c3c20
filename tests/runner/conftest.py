import json
import math
import shutil
from dataclasses import replace

import pytest

import simlab
from simlab.runner import plan, tasks
from tests.runner.tools import write_spec

CHOOSE_LAYOUT = plan.choose_layout


def fixed_layout(cells, trials):
    def choose(study, *arguments):
        shape = (*(min(cells, size) for size in study.sweep.shape), trials)
        return replace(CHOOSE_LAYOUT(study, *arguments), block_shape=shape)

    return choose


@pytest.fixture
def blocks(monkeypatch):
    """Fixes the block shape, which otherwise follows the machine's speed."""

    def fix(cells, trials):
        monkeypatch.setattr(plan, "choose_layout", fixed_layout(cells, trials))

    return fix


@pytest.fixture
def work(monkeypatch):
    """`work()` is how many values tasks have computed since it was last asked."""
    counts, simulate = [], tasks.simulate

    def counting(cell, trials, columns):
        counts.append(len(trials) * len(columns))
        return simulate(cell, trials, columns)

    def since():
        total = math.fsum(counts)
        counts.clear()
        return total

    monkeypatch.setattr(tasks, "simulate", counting)
    return since


@pytest.fixture(scope="session")
def run_once(tmp_path_factory):
    """The store of a spec, made for the first test that asks for it with this block shape."""
    stores = {}

    def store_of(spec, *block_shape):
        key = json.dumps([spec, block_shape])
        if key not in stores:
            store = tmp_path_factory.mktemp("shared") / "out.zarr"
            with pytest.MonkeyPatch.context() as patch:
                chooser = fixed_layout(*block_shape) if block_shape else CHOOSE_LAYOUT
                patch.setattr(plan, "choose_layout", chooser)
                simlab.run(spec, store)
            stores[key] = store
        return stores[key]

    return store_of


@pytest.fixture
def fresh(run_once):
    """`fresh(spec)` is the result of one run from nothing."""
    return lambda spec: simlab.open_result(run_once(spec)).load()


@pytest.fixture
def finished(run_once, blocks, tmp_path):
    """`finished(spec, cells, trials)` is the test's own copy of a store, and fixes `blocks`."""

    def copy(spec, cells, trials):
        blocks(cells, trials)
        return shutil.copytree(run_once(spec, cells, trials), tmp_path / "out.zarr")

    return copy


@pytest.fixture(scope="session")
def undisturbed(tmp_path_factory):
    """The slow study, run in peace."""
    folder = tmp_path_factory.mktemp("undisturbed")
    return simlab.run(write_spec(folder), folder / "out.zarr", workers=1).load()
