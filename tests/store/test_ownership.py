"""Without --overwrite, nothing is deleted or replaced that is not provably simlab's."""

import errno
import fcntl
import json
import os
import shutil
import stat

import pytest
import xarray as xr
import zarr

import simlab
from simlab.kinds import Cv
from simlab.store import building
from simlab.store.location import locate
from simlab.store.store import Store
from tests.helpers import cli
from tests.runner.tools import SPEC, assert_same, write_spec
from tests.store.conftest import only_new
from tests.store.test_damage import contents, state

# xarray's own writes draw these from zarr.
pytestmark = pytest.mark.filterwarnings(
    "ignore:Consolidated metadata", "ignore::zarr.errors.UnstableSpecificationWarning"
)


def grow(case, setting="sweep.n=[4, 6, 8, 10, 14]"):
    return cli("run", case.spec, "--out", case.store, "--set", setting)


def test_a_users_copy_is_refused(case):
    copy = case.store.with_name("copy.zarr")
    xr.open_zarr(case.store).assign(mine=1).to_zarr(copy)
    before = contents(copy)
    for spec in (case.spec, SPEC | {"seed": 9}):
        with pytest.raises(simlab.InputError, match="a copy that another program saved"):
            simlab.run(spec, copy)
    assert contents(copy) == before


def test_a_store_without_its_record_is_not_given_to_another_study(case):
    (case.store / "_simlab/zarr.json").unlink()
    before = contents(case.store)
    with pytest.raises(simlab.InputError, match="holds a different study"):
        simlab.run(SPEC | {"seed": 9}, case.store)
    assert contents(case.store) == before


def test_a_creation_that_was_cut_short_is_begun_again(tmp_path):
    attributes = {"simlab_format": 1, "spec": json.dumps(SPEC)}
    zarr.create_group(tmp_path / "a.zarr", attributes=attributes).create_array(
        "true_error", shape=(1,), dtype="float32"
    )
    assert simlab.run(SPEC, tmp_path / "a.zarr", trials=4).done.all()


def test_growth_keeps_files_attributes_and_permissions(case):
    mine = ["notes.txt", "figures/a.svg", "true_error/README", "draft.partial", "done/c/x.partial"]
    for name in mine:
        (case.store / name).parent.mkdir(exist_ok=True)
        (case.store / name).write_text(name)
    (case.store / "link").symlink_to("notes.txt")
    (case.store / "empty").mkdir()
    leftover = case.store / f"done/c/0.{'a' * 32}.partial"
    leftover.touch()
    for node in ("", "n", "true_error"):
        zarr.open(case.store / node, mode="r+").attrs["note"] = f"on {node}"
    modes = {"": 0o700, "notes.txt": 0o600, "figures": 0o750, "true_error/zarr.json": 0o640}
    for name, mode in modes.items():
        (case.store / name).chmod(mode)

    assert grow(case).status == 0
    assert [(case.store / name).read_text() for name in mine] == mine
    assert str((case.store / "link").readlink()) == "notes.txt"
    assert (case.store / "empty").is_dir()
    assert not leftover.exists()
    assert {name: stat.S_IMODE((case.store / name).stat().st_mode) for name in modes} == modes
    grown = xr.open_zarr(case.store)
    assert grown.sizes["n"] == 5
    notes = [each.attrs["note"] for each in (grown, grown.n, grown.true_error)]
    assert notes == ["on ", "on n", "on true_error"]


def test_a_users_variable_opens_and_survives_growth_or_stops_it(case):
    mine = xr.Dataset({"weight": ("rule", [1.0, 2.0]), "drawn_c": 0.5})
    mine.to_zarr(case.store, mode="a")
    assert state(case.store) == "complete"
    assert simlab.open_result(case.store).weight.values.tolist() == [1, 2]
    replayed = cli("replay", case.store, "--at", at_first_cell(case), "--format", "json")
    assert "errors" in json.loads(replayed.out)

    assert grow(case).status == 0
    assert xr.open_zarr(case.store).weight.values.tolist() == [1, 2]
    xr.Dataset({"flag": ("trial", case.sound.distribution.values)}).to_zarr(case.store, mode="a")
    for setting, cause in [
        ("rules=[histogram, obc, majority]", "`weight` lies along `rule`"),
        ("trials=22", "`flag` lies along `trial`"),
        ("record=[conditional_rms, drawn_c]", "the name of your `drawn_c`"),
    ]:
        wider = ["--set", "sweep.n=[4, 6, 8, 10, 14]", "--set", setting]
        outcome = cli("run", case.spec, "--out", case.store, *wider)
        assert (outcome.status, cause in outcome.err) == (2, True), outcome.err
    assert {"weight", "flag", "drawn_c"} <= xr.open_zarr(case.store).keys()


def at_first_cell(case):
    return ",".join(f"{axis}={case.sound[axis].values[0]}" for axis in case.sound.done.dims[:-1])


def test_an_array_that_a_user_has_replaced_is_left_alone(case):
    zarr.create_array(case.store / "optimal_error", shape=(3,), dtype="int8", overwrite=True)[:] = 1
    before = contents(case.store)
    for command in (["verify"], ["run", case.spec, "--out"]):
        assert "describes another array" in cli(*command, case.store).err
    assert contents(case.store) == before


@only_new
def test_the_figure_replaces_only_its_own_kind(case):
    case.store.with_suffix(".png").write_bytes(b"mine")
    for _ in range(2):
        assert "a-2.png" in cli("run", case.spec, "--out", case.store).err
    assert sorted(path.name for path in case.store.parent.glob("*.png")) == ["a-2.png", "a.png"]
    assert case.store.with_suffix(".png").read_bytes() == b"mine"


@only_new
def test_links_to_a_store_and_inside_it_are_followed(case, work):
    moved = (case.store / "true_error").rename(case.store.parent / "elsewhere")
    (case.store / "true_error").symlink_to(moved)
    link = case.store.with_name("link.zarr")
    link.symlink_to(case.store)
    simlab.run(case.spec, link)
    assert work() == 0
    before = contents(moved)
    assert grow(case._replace(store=link)).status == 0
    assert link.is_symlink()
    assert xr.open_zarr(case.store).sizes["n"] == 5
    assert contents(moved) == before


@only_new
def test_a_killed_runs_copy_never_displaces_what_is_there(case):
    ready, old = (case.store.with_name(f".a.zarr.simlab-{each}") for each in ("ready", "old"))
    shutil.copytree(case.store, ready)
    (case.store / "notes.txt").write_text("written after the kill")
    simlab.run(case.spec, case.store)
    assert not ready.exists()
    for sibling in (ready, old):
        shutil.copytree(case.store, sibling)
    with pytest.raises(simlab.InputError, match="move one of the two away"):
        simlab.run(case.spec, case.store)
    assert (case.store / "notes.txt").exists()


def test_addresses_of_folders(tmp_path):
    for name in ("a b.zarr", "run#1.zarr", "run?1.zarr", "50%25.zarr"):
        path = tmp_path / name
        assert locate(path).path == locate(path.as_uri()).path == path
    assert locate(f"file://localhost{tmp_path}").path == tmp_path
    (tmp_path / "50%25.zarr").mkdir()
    assert locate(f"file://{tmp_path}/50%25.zarr").path == tmp_path / "50%25.zarr"


def test_the_working_directory_as_the_store(tmp_path, monkeypatch):
    spec = write_spec(tmp_path, SPEC)
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    assert cli("run", spec, "--out", ".").status == 0
    assert state(".") == "complete"
    outcome = cli("run", spec, "--out", ".", "--set", "record=[drawn_c]")
    assert (outcome.status, "run from outside it" in outcome.err) == (2, True)
    assert state(".") == "complete"


def test_ctrl_c_during_creation_exits_130_even_if_clearing_up_fails(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    def still_written_to(*_, **__):
        raise OSError(errno.ENOTEMPTY, "Directory not empty")

    spec, store = write_spec(tmp_path, SPEC), tmp_path / "a.zarr"
    with monkeypatch.context() as patch:
        patch.setattr(building, "save", interrupt)
        patch.setattr(os, "rmdir", still_written_to)
        assert cli("run", spec, "--out", store).status == 130
    assert simlab.run(spec, store).done.all()
    assert not [path for path in tmp_path.glob(".*") if path.is_dir()]


@pytest.mark.filterwarnings("ignore:.*flock")
def test_without_flock_a_marker_that_is_left_is_named(tmp_path, monkeypatch):
    def unsupported(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr(fcntl, "flock", unsupported)
    store, marker = tmp_path / "a.zarr", tmp_path / ".a.zarr.simlab-lock"
    marker.write_text("4242\nanother-node\n")
    with pytest.raises(simlab.InputError, match=f"delete {marker}"):
        simlab.run(SPEC, store)
    marker.unlink()
    assert_same(simlab.run(SPEC, store), simlab.run(SPEC, store))


def test_a_users_class_resumes_after_its_base_class_gains_a_field(tmp_path):
    class OwnFolds(Cv):
        shift: int = 0

    def run(**fields):
        spec = SPEC | {"trials": 4, "estimators": [OwnFolds(folds=2, **fields)]}
        return simlab.run(spec, tmp_path / "a.zarr", workers=1)

    def forget(field):
        store = Store(locate(tmp_path / "a.zarr"), read_only=False)
        assert field in store.record["definitions"]
        store.update_record(definitions=store.record["definitions"].replace(field, ""))

    run()
    forget(', "repeats": 1')
    with pytest.raises(simlab.InputError, match="repeats"):
        run(repeats=2)
    assert run().done.all()
    forget(', "shift": 0')
    with pytest.raises(simlab.InputError, match="shift"):
        run()
