"""What was released keeps its numbers, its names and its stores. Never record any of them again."""

import json
import shutil
import sys

import numpy as np
import pytest
import xarray as xr
from pydantic import Field, create_model

import simlab
from simlab.extending import SimpleRule
from simlab.kinds import Cv, Resub
from simlab.science.core import digests
from simlab.science.core.digests import digest_of
from simlab.science.core.kinds import kinds_of, roles
from simlab.spec.study import prepare
from tests.helpers import ROOT, simulate_in_memory
from tests.released import golden, surface

GOLDEN = json.loads((golden.HERE / "golden.json").read_text())
SURFACE = json.loads(surface.PATH.read_text())


def assert_golden(name, found):
    assert GOLDEN[name].keys() <= found.keys()
    for key, expected in GOLDEN[name].items():
        np.testing.assert_allclose(np.ravel(found[key]), expected, 3e-7, 1e-8, err_msg=key)


@pytest.mark.filterwarnings("ignore:.*will be optimistic")
@pytest.mark.parametrize("name", golden.STUDIES)
def test_a_study_gives_its_released_numbers(name):
    found = simulate_in_memory(golden.STUDIES[name], golden.TRIALS)
    assert found.keys() == GOLDEN[name].keys()
    assert_golden(name, found)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", golden.WORKFLOWS)
def test_a_workflow_gives_its_released_numbers(name):
    assert_golden(name, golden.WORKFLOWS[name]())


@pytest.mark.filterwarnings("ignore:.*will be optimistic")
def test_every_released_kind_and_record_has_golden_values():
    studies = [prepare(spec) for spec in golden.STUDIES.values()]
    pinned = {type(kind) for study in studies for kind in study.kinds}
    built_in = [kind for role in roles() for kind in kinds_of(role).values() if kind.is_built_in()]
    assert {kind for kind in built_in if kind.__qualname__ in digests._first_release()} <= pinned
    assert set(SURFACE["record"]) <= {name for study in studies for name in study.variables}


# The default still means the RMS wherever it did. None tells it from an explicit choice.
RESPELT = {
    ("simlab.solve", "2: metric='rms'"): "2: metric=None",
    ("simlab solve", "--metric=rms"): "--metric",
}


def test_every_released_name_parameter_key_command_and_flag_stands():
    today = surface.surface()
    assert SURFACE.keys() - today.keys() == set()
    for name, lines in SURFACE.items():
        # What was required may have gained a default.
        kept = {*today[name], *(line.partition("=")[0] for line in today[name])}
        assert {RESPELT.get((name, line), line) for line in lines} <= kept, name
        if name.startswith("simlab."):
            added = set(today[name]) - set(lines)
            assert [line for line in added if not {"=", "*"} & set(line)] == [], name


def test_all_estimators_are_those_of_the_release(monkeypatch):
    class Later(Resub):
        pass

    monkeypatch.setattr(Later, "__module__", "simlab.science.estimators.later")
    study = prepare(golden.study(golden.GAUSSIAN, ["lda"], "all"))
    assert list(study.estimators) == SURFACE["spec: Estimator"]


@pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="digests are of Python 3.11's bytecode")
@pytest.mark.filterwarnings("ignore:.*was begun with:UserWarning")
def test_a_released_store_of_a_users_own_kinds_resumes(tmp_path):
    fixtures = ROOT / "tests" / "fixtures"
    store = shutil.copytree(fixtures / "own_rule.zarr", tmp_path / "old.zarr")
    old = xr.open_zarr(store).load()
    grown = simlab.run(fixtures / "own_rule.yaml", store, trials=6, workers=1).load()
    np.testing.assert_array_equal(grown.estimated_error[..., :4], old.estimated_error)
    for name, values in simulate_in_memory(fixtures / "own_rule.yaml", 6).items():
        np.testing.assert_allclose(grown[name], values, 3e-7)


def test_a_digest_does_not_follow_where_simlab_keeps_a_class(monkeypatch):
    class Mine(SimpleRule):
        def train(self, X, y, rng):
            return None

    before = digest_of(Mine)
    monkeypatch.setattr(SimpleRule, "__module__", "simlab.somewhere.new")
    assert digest_of(Mine) == before


def test_a_digest_follows_a_field_that_simlab_adds_only_where_it_is_set():
    later = create_model("Cv", __base__=Cv, __module__=Cv.__module__, shuffle=(bool, Field(True)))
    assert digest_of(later(folds=3)) == digest_of(Cv(folds=3))
    assert digest_of(later(folds=3, shuffle=False)) != digest_of(Cv(folds=3))
