"""A grown store equals a fresh run, and only what is new is computed."""

import shutil
from pathlib import Path

import pytest
import xarray as xr

import simlab
from simlab.store import metadata
from simlab.store.location import locate
from simlab.store.store import Store
from tests.helpers import cli
from tests.runner.tools import SLOW_PLUGIN, SPEC, assert_same, write_spec

pytestmark = pytest.mark.slow

LARGER = {
    "trials": {"trials": 420},
    "many trials": {"trials": 9000},
    "axis values": {"sweep": {"bins": [2, 3, 4], "n": [14, 3, 6, 10]}},
    "axis order": {"sweep": {"n": [6, 8, 10, 14], "bins": [2, 4]}},
    "a rule": {"rules": ["majority", "obc", "histogram"]},
    "an estimator": {"estimators": ["boot0", *SPEC["estimators"]]},
    "a record": {"record": ["conditional_rms"]},
}
EVERYTHING = (
    SPEC
    | {key: value for change in LARGER.values() for key, value in change.items()}
    | {"trials": 420}
)


def values_in(result):
    return sum(each.size for name, each in result.items() if name != "done")


@pytest.mark.parametrize(
    "larger", [*(SPEC | each for each in LARGER.values()), EVERYTHING], ids=[*LARGER, "all"]
)
@pytest.mark.parametrize("shared", [1, 40])
def test_growing(finished, fresh, blocks, work, larger, shared):
    common = {"samples_per_distribution": shared}
    store = finished(SPEC | common, cells=2, trials=100)
    before = values_in(xr.open_zarr(store))
    work()
    blocks(cells=1, trials=larger["trials"] // 3)
    grown = simlab.run(larger | common, store)
    assert work() == values_in(grown) - before
    expected = fresh(larger | common)
    assert_same(grown, expected)
    assert grown.attrs == expected.attrs
    assert cli("verify", store).status == 0


def test_growing_again_before_the_last_growth_is_done(tmp_path, fresh, blocks, work):
    store = tmp_path / "out.zarr"
    blocks(cells=2, trials=64)
    bare = SPEC | {"estimators": []}
    simlab.run(bare, store)
    simlab.run(bare | LARGER["a rule"], store, trials=100)
    simlab.run(SPEC | LARGER["a rule"], store, trials=30)
    assert "partial" in cli("summary", store).err
    grown = simlab.run(EVERYTHING, store)
    assert work() == values_in(grown)
    assert_same(grown, fresh(EVERYTHING))


def test_a_finished_store_and_fewer_trials_cost_and_lose_nothing(tmp_path, work, monkeypatch):
    store = tmp_path / "out.zarr"
    first = simlab.run(SPEC, store).load()
    monkeypatch.setattr("simlab.runner.run.open_executor", None)
    written = {path: path.stat().st_mtime_ns for path in store.rglob("*")}
    assert_same(simlab.run(SPEC, store), first)
    assert written == {path: path.stat().st_mtime_ns for path in store.rglob("*")}
    spelt_out = SPEC | {"description": "new words", "model": SPEC["model"] | {"alpha": 1.0}}
    assert_same(simlab.run(spelt_out, store, trials=10), first)


@pytest.mark.parametrize(
    ("change", "shown"),
    [
        ({"seed": 4}, "seed: was 3, now 4"),
        ({"model": SPEC["model"] | {"alpha": 2}}, "model.alpha: was 1.0, now 2.0"),
        ({"prior": {"kind": "dirichlet", "alpha": 2}}, "prior: was null"),
        ({"sweep": {"bins": [2, 4], "n": [6, 10]}}, "sweep.n: 14 is stored"),
        ({"rules": ["obc"]}, "rules: histogram is stored"),
        (
            {"estimators": ["resub", {"kind": "cv", "folds": 2}]},
            "estimators.cv.folds: was 3, now 2",
        ),
        ({"samples_per_distribution": 2}, "samples_per_distribution: was 1"),
    ],
    ids=lambda each: str(each)[:12],
)
def test_any_other_change_is_refused_unless_overwriting(finished, fresh, change, shown):
    store = finished(SPEC, cells=3, trials=250)
    with pytest.raises(simlab.InputError, match=shown):
        simlab.run(SPEC | change, store)
    assert_same(store, fresh(SPEC))
    assert_same(simlab.run(SPEC | change, store, overwrite=True), fresh(SPEC | change))


def test_a_changed_plugin_is_refused(tmp_path):
    spec = write_spec(tmp_path)
    simlab.run(spec, tmp_path / "out.zarr", trials=5, workers=1)
    (tmp_path / "slow.py").write_text(SLOW_PLUGIN.replace("return super()", "return 1 - super()"))
    with pytest.raises(simlab.InputError, match="the code of the estimator `slow` has changed"):
        simlab.run(spec, tmp_path / "out.zarr", trials=6, workers=1)


def test_overwrite_never_removes_what_is_not_a_store(tmp_path):
    (tmp_path / "thesis").mkdir()
    (tmp_path / "thesis" / "draft.tex").write_text("years of work")
    xr.Dataset({"x": ("i", [1])}).to_zarr(tmp_path / "other.zarr", consolidated=False)
    before = sorted(tmp_path.rglob("*"))
    for out in ("thesis", "thesis/draft.tex", "other.zarr"):
        with pytest.raises(simlab.InputError, match="is not a simlab store"):
            simlab.run(SPEC, tmp_path / out, overwrite=True)
    assert sorted(tmp_path.rglob("*")) == before


class Killed(BaseException):
    pass


@pytest.mark.parametrize("change", ["trials", "a rule"])
def test_a_kill_at_any_step_of_growing_loses_nothing(tmp_path, blocks, work, monkeypatch, change):
    """From its k-th change to the disk on, the run can change nothing, not even to clean up."""
    small = SPEC | {"sweep": {"bins": [2], "n": [6]}, "samples_per_distribution": 2}
    blocks(cells=1, trials=200)
    before = values_in(simlab.run(small, tmp_path / "small.zarr"))
    fresh = simlab.run(small | LARGER[change], tmp_path / "fresh.zarr").load()
    steps_left = [float("inf")]

    def mortal(function):
        def call(*arguments, **options):
            steps_left[0] -= 1
            if steps_left[0] < 0:
                raise Killed
            return function(*arguments, **options)

        return call

    for owner, name in [
        (Path, "rename"),
        (shutil, "rmtree"),
        (metadata, "write"),
        (Store, "write"),
    ]:
        monkeypatch.setattr(owner, name, mortal(getattr(owner, name)))

    for steps in range(100):
        store = shutil.copytree(tmp_path / "small.zarr", tmp_path / f"{steps}.zarr")
        steps_left[0] = steps
        try:
            simlab.run(small | LARGER[change], store, workers=1)
            break
        except Killed:
            steps_left[0] = float("inf")
        work()
        assert_same(simlab.run(small | LARGER[change], store), fresh)
        assert work() <= values_in(fresh) - before
    assert 8 < steps < 99
    assert not [path for path in tmp_path.glob(".*") if path.is_dir()]


def test_a_store_from_before_a_field_existed_still_grows(tmp_path):
    spec = {"model": {"kind": "dirichlet", "bins": 2}, "sample": {"n": 4}, "rules": ["histogram"]}
    simlab.run(spec, tmp_path / "s", trials=4)
    store = Store(locate(tmp_path / "s"), read_only=False)
    assert ', "ties": 0' in store.record["definitions"]
    store.update_record(definitions=store.record["definitions"].replace(', "ties": 0', ""))
    with pytest.raises(simlab.InputError, match="ties"):
        simlab.run(spec | {"rules": [{"kind": "histogram", "ties": 1}]}, tmp_path / "s", trials=8)
    assert simlab.run(spec, tmp_path / "s", trials=8).done.all()
