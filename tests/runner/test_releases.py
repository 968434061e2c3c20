"""A store never mixes values that two releases compute differently."""

import json
import shutil

import numpy as np
import pytest
import xarray as xr

import simlab
from simlab.runner import auditing
from simlab.store import building, matching
from simlab.store.location import locate
from simlab.store.matching import _built_in_bases, _defaults
from simlab.store.store import Store
from tests.helpers import ROOT, cli
from tests.runner.tools import SLOW_PLUGIN, SLOW_SPEC, SPEC, assert_same, write_spec

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:.*was begun with:UserWarning")]

FIXTURES = ROOT / "tests" / "fixtures"
# No release vouches for `jackknife`, so all its values are compared.
DOUBTED = SPEC | {"sweep": {"bins": [2], "n": [6, 10]}, "rules": ["histogram", "jackknife"]}
GROWTH = {
    "trials": {"trials": 300},
    "axis values": {"sweep": {"n": [4, 6, 10], "bins": [2]}},
    "a rule": {"rules": ["obc", "jackknife", "histogram"]},
    "an estimator": {"estimators": ["loo", *SPEC["estimators"]]},
    "a measure": {"measures": ["sensitivity"]},
    "precision": {"trials": 2000, "precision": {"metric": "true_mean", "se": 1}},
}


@pytest.fixture
def compared(monkeypatch):
    """`compared()` is how many values have been computed again since it was last asked."""
    counts, simulate = [], auditing.simulate

    def counting(cell, trials, columns):
        counts.append(len(trials) * len(columns))
        return simulate(cell, trials, columns)

    def since():
        total = sum(counts)
        counts.clear()
        return total

    monkeypatch.setattr(auditing, "simulate", counting)
    return since


def opened(store):
    return Store(locate(store), read_only=False)


def as_of_the_first_releases(store):
    """As they leave a store that they have added to."""
    opened(store).update_record(claim="0" * 32)
    building.save(opened(store))
    return store


def as_of(store, **software):
    opened(store).update_record(software=opened(store).record["software"] | software)
    return store


def shift(store, index, by=0.01):
    opened(store).array("estimated_error")[index] += np.float32(by)


def contents(store):
    return {path: path.read_bytes() for path in store.rglob("*") if path.is_file()}


def refusal(spec, store, **options):
    before = contents(store)
    with pytest.raises(simlab.InputError, match="computes differently") as error:
        simlab.run(spec, store, **options)
    assert contents(store) == before
    return str(error.value)


def released(name, tmp_path):
    return FIXTURES / f"{name}.yaml", shutil.copytree(FIXTURES / f"{name}.zarr", tmp_path / "old")


@pytest.mark.parametrize("growth", GROWTH)
def test_one_late_trial_that_differs_stops_any_growth(finished, growth):
    store = as_of_the_first_releases(finished(DOUBTED, cells=1, trials=100))
    shift(store, (0, 1, 1, 1, 243))
    message = refusal(DOUBTED | GROWTH[growth], store)
    assert "rule `jackknife`, estimator `cv`" in message
    assert "in trial 243 where " in message
    assert "n = 10" in message
    assert "histogram" not in message
    assert "another --out" in message


@pytest.mark.parametrize("growth", GROWTH)
def test_values_that_agree_are_compared_once_and_grow(finished, fresh, compared, growth):
    store, larger = as_of_the_first_releases(finished(DOUBTED, 1, 100)), DOUBTED | GROWTH[growth]
    assert_same(simlab.run(larger, store), fresh(larger))
    assert compared() == 2 * (3 * 250 + 4 * auditing.SPOT_TRIALS)
    simlab.run(larger, store, trials=2100)
    assert compared() == 0


def test_damage_is_mended_only_with_values_of_the_same_sort(finished, fresh):
    store = as_of_the_first_releases(finished(DOUBTED, cells=1, trials=100))
    (store / "true_error/c/0/0/0/0").unlink()
    (store / "n/c/0").unlink()
    sound = shutil.copytree(store, store.with_name("sound"))
    shift(store, (0, 1, 1, 1, 243))
    refusal(DOUBTED, store)
    assert_same(simlab.run(DOUBTED, sound), fresh(DOUBTED))


def test_what_an_unfinished_growth_inherited_is_compared_too(finished):
    store, larger = finished(DOUBTED, cells=1, trials=100), DOUBTED | GROWTH["an estimator"]
    simlab.run(larger, store, trials=30)
    sound = shutil.copytree(as_of_the_first_releases(store), store.with_name("sound"))
    shift(store, (0, 1, 1, 2, 243))
    assert "estimator `cv`" in refusal(larger, store)
    assert simlab.run(larger, sound).done.all()


@pytest.mark.parametrize("precision", [{}, GROWTH["precision"]])
def test_a_run_that_adds_nothing_compares_nothing_and_vouches_for_nothing(
    finished, compared, precision
):
    spec = DOUBTED | precision
    store = as_of_the_first_releases(finished(spec, cells=1, trials=100))
    shift(store, (0, 1, 1, 1, 243))
    before = contents(store)
    simlab.run(spec | {"description": "other words"}, store)
    assert (compared(), contents(store)) == (0, before)
    refusal(DOUBTED, store, trials=1100)


def test_what_no_correction_touches_gets_a_spot_check(finished, compared):
    store = as_of_the_first_releases(finished(SPEC, cells=3, trials=125))
    sound = shutil.copytree(store, store.with_name("sound"))
    simlab.run(SPEC, sound, trials=260)
    assert compared() == 6 * 7 * auditing.SPOT_TRIALS
    shift(store, (1, 2, 1, 0, 50))
    assert "rule `obc`, estimator `resub`" in refusal(SPEC, store, trials=260)


@pytest.mark.parametrize("release", ["99.0.0", simlab.__version__])
def test_of_software_that_nobody_has_declared_every_value_is_compared(finished, release):
    store = as_of(finished(SPEC, cells=3, trials=125), release=release, code="other")
    sound = shutil.copytree(store, store.with_name("sound"))
    shift(store, (1, 2, 1, 0, 249))
    assert f"simlab {release}," in refusal(SPEC, store, trials=260)
    assert simlab.run(SPEC, sound, trials=260).done.all()


def test_the_last_digits_may_differ(finished):
    store = as_of_the_first_releases(finished(DOUBTED, cells=1, trials=100))
    shift(store, ..., by=2e-7)
    assert simlab.run(DOUBTED, store, trials=260).done.all()


def test_a_cluster_does_the_comparing(finished, client, monkeypatch):
    store = as_of_the_first_releases(finished(DOUBTED, cells=1, trials=100))
    shift(store, (0, 1, 1, 1, 243))
    submitted, submit = [], client.submit
    monkeypatch.setattr(client, "submit", lambda f, **k: submitted.append(f) or submit(f, **k))
    assert "trial 243" in refusal(DOUBTED, store, trials=260, client=client)
    assert any("_compare" in repr(call) for call in submitted)


def test_the_first_releases_lda_on_singular_samples_is_not_mixed_with_todays(tmp_path):
    """The correction touches one of its 1,100 trials."""
    spec, store = released("singular_lda", tmp_path)
    message = refusal(spec, store, trials=2000)
    assert "rule `lda`" in message
    assert "nearest_mean" not in message
    old, new = simlab.run(spec, store).true_error, simlab.run(spec, tmp_path / "new").true_error
    assert old.notnull().all()
    trial = int(abs(old - new).sel(rule="lda").argmax("trial"))
    shown = cli("replay", store, "--trial", trial, "--spec", spec)
    assert "does not give the stored true_error / lda, which simlab 0.1.0" in shown.err


def test_a_former_default_is_kept_by_writing_it_out(tmp_path):
    spec, store = released("pooled_auc", tmp_path)
    old = xr.open_zarr(store).load()
    message = refusal(spec, store, trials=8)
    assert "estimator `cv`, measure `auc`" in message
    assert "write `estimators.cv.pool: true`" in message
    pooled = spec.read_text().replace("folds: 4", "folds: 4, pool: true")
    (tmp_path / "pooled.yaml").write_text(pooled)
    grown = simlab.run(tmp_path / "pooled.yaml", store, trials=8)
    assert_same(grown.isel(trial=slice(5)), old)
    with pytest.raises(simlab.InputError, match="pool: was true"):
        simlab.run(spec, store, trials=9)


@pytest.mark.parametrize("nested", [False, True])
def test_a_former_default_that_changes_no_value_is_no_obstacle(tmp_path, monkeypatch, nested):
    """As if `ties` had been 1 by default. With an odd n in one bin there are no ties."""

    def spec(**ties):
        rule = {"kind": "histogram", **ties}
        rule = {"kind": "tuned", "candidates": [rule], "by": "resub"} if nested else rule
        return {"model": {"kind": "dirichlet", "bins": 1}, "sample": {"n": 5}, "rules": [rule]}

    simlab.run(spec(ties=1), tmp_path / "s", trials=4)
    as_of_the_first_releases(tmp_path / "s")
    with pytest.raises(simlab.InputError, match="ties: was 1, now 0"):
        simlab.run(spec(), tmp_path / "s", trials=8)
    monkeypatch.setitem(matching.FORMER_DEFAULTS["0.1.0"], "histogram", {"ties": 1})
    assert simlab.run(spec(), tmp_path / "s", trials=8).done.all()


def test_every_default_that_has_changed_is_declared():
    recorded = json.loads((ROOT / "tests" / "released" / "defaults.json").read_text())
    for release, kinds in recorded.items():
        for name, then in kinds.items():
            role, kind = name.split()
            bases = [each for each in _built_in_bases(kind) if getattr(each, "role", "") == role]
            now = _defaults(bases)
            changed = {key: each for key, each in then.items() if now.get(key, each) != each}
            assert changed.items() <= matching.FORMER_DEFAULTS[release].get(kind, {}).items(), name


def under_another_python(store):
    """Its digests of code are then of other bytecode."""
    definitions = json.loads(opened(store).record["definitions"])
    definitions["fingerprints"] = dict.fromkeys(definitions["fingerprints"], "other")
    opened(store).update_record(definitions=json.dumps(definitions))
    return as_of(store, python="3.10.0")


def test_an_unchanged_plugin_resumes_under_another_python(tmp_path, compared):
    spec, store = write_spec(tmp_path), tmp_path / "out.zarr"
    simlab.run(spec, store, trials=5, workers=1)
    assert simlab.run(spec, under_another_python(store), trials=6, workers=1).done.all()
    assert compared() > 0
    (tmp_path / "slow.py").write_text(SLOW_PLUGIN.replace("0.001", "0.0"))
    with pytest.raises(simlab.InputError, match="the code of the estimator `slow` has changed"):
        simlab.run(spec, store, trials=7, workers=1)
    assert compared() == 0


@pytest.mark.parametrize("trials", [5, 6])
def test_a_changed_plugin_is_refused_under_another_python(tmp_path, trials):
    spec, store = write_spec(tmp_path), tmp_path / "out.zarr"
    simlab.run(spec, store, trials=5, workers=1)
    (tmp_path / "slow.py").write_text(SLOW_PLUGIN.replace("return super()", "return 1 - super()"))
    message = refusal(spec, under_another_python(store), trials=trials, workers=1)
    assert "the code of the estimator `slow` has changed" in message


@pytest.mark.parametrize("by", [0, 0.01])
def test_other_libraries_put_the_values_of_a_users_code_in_doubt(tmp_path, compared, by):
    spec = write_spec(tmp_path, SLOW_SPEC | {"sweep": {"bins": [2], "n": [6]}})
    store = tmp_path / "out.zarr"
    simlab.run(spec, store, trials=150, workers=1)
    shift(as_of(store, libraries="scikit-learn 1.0"), (0, 0, 0, 1, 149), by)
    if by:
        assert "with scikit-learn 1.0" in refusal(spec, store, trials=151, workers=1)
    else:
        assert simlab.run(spec, store, trials=151, workers=1).done.all()
        assert compared() >= 150


def test_the_citation_names_this_release():
    assert f"\nversion: {simlab.__version__}\n" in (ROOT / "CITATION.cff").read_text()
