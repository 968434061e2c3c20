import math
from dataclasses import replace

import pytest

import simlab
from simlab.runner import plan, tasks
from tests.runner.tools import write_spec


@pytest.fixture
def blocks(monkeypatch):
    """Fixes the block shape, which otherwise follows the machine's speed."""
    choose = plan.choose_layout

    def fix(cells, trials):
        def fixed(study, *arguments):
            shape = (*(min(cells, size) for size in study.sweep.shape), trials)
            return replace(choose(study, *arguments), block_shape=shape)

        monkeypatch.setattr(plan, "choose_layout", fixed)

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
def undisturbed(tmp_path_factory):
    """The slow study, run in peace."""
    folder = tmp_path_factory.mktemp("undisturbed")
    return simlab.run(write_spec(folder), folder / "out.zarr", workers=1).load()
