"""A name that a user defines means the user's thing, or the message names the clash."""

import json

import numpy as np
import pytest
import xarray as xr

import simlab
from simlab import InputError, kinds
from simlab.extending import SimpleEstimator, SimpleInterval, SimpleModel, SimpleOutput, SimpleRule
from simlab.science.core import kinds as registry
from simlab.spec.provenance import resolved_spec
from simlab.spec.study import prepare
from tests.helpers import ROOT, cli, simulate_in_memory

MODEL = {"kind": "gaussian", "features": 2, "mean1": 1, "c": 0.25, "test_points": 100}
SPEC = {"model": MODEL, "sample": {"n": 20}, "rules": ["lda"]}


class Zero:
    def train(self, X, y, rng):
        return lambda new: np.zeros(len(new), int)


def test_a_kind_takes_the_place_of_simlabs_whose_class_still_serves():
    class Lda(Zero, SimpleRule):
        pass

    usual = kinds.Lda(name="usual")
    tuned = kinds.Tuned(base=kinds.Lda(), grid={"standardize": [False]})
    own, *others = simulate_in_memory(SPEC | {"rules": ["lda", usual, tuned]}, 3)["true_error"]
    assert (own == 0.75).all()
    np.testing.assert_allclose(*others)
    assert (others[0] < 0.5).all()


def test_what_simlab_chooses_itself_is_simlabs():
    class Cv(SimpleEstimator):
        def estimate_one(self, X, y, predict, refit, rng):
            return 0

    class NormalWishart(SimpleModel):
        def points(self, label, count, rng):
            return np.zeros((count, 1))

    study = prepare(SPEC | {"estimators": "all"})
    assert {"cv", "bayes"} <= set(study.estimators)
    assert not study.runs_user_code
    with pytest.raises(InputError, match="your class NormalWishart is not a kind of prior"):
        prepare(SPEC | {"prior": "normal_wishart"})


def test_a_store_never_mixes_two_kinds_of_one_name(tmp_path):
    simlab.run(SPEC, tmp_path / "simlabs", trials=2, workers=1)

    class Lda(kinds.Lda):
        pass

    simlab.run(SPEC, tmp_path / "own", trials=2, workers=1)
    with pytest.raises(InputError, match="the rule `lda` is your own in only one"):
        simlab.run(SPEC, tmp_path / "simlabs", trials=4, workers=1)
    del registry._OWN["rule"]["lda"]
    with pytest.raises(InputError, match="the rule `lda` is your own in only one"):
        simlab.run(SPEC, tmp_path / "own", trials=4, workers=1)


def test_a_field_that_is_declared_again_has_a_new_default():
    class Scaled(kinds.Knn):
        standardize: bool = True
        neighbors: int = 5

    class Wide(SimpleInterval):
        level: float = 0.8

        def bounds_one(self, X, y, predict, refit, rng):
            return 0, self.level

    rules = [Scaled(), kinds.Knn(standardize=True, neighbors=5)]
    found = simulate_in_memory(SPEC | {"rules": rules, "intervals": [Wide()]}, 3)
    np.testing.assert_array_equal(*found["true_error"])
    assert (found["interval_high"] == 0.8).all()


def test_a_field_that_both_would_act_on_is_a_clash():
    class Mine(SimpleRule):
        standardize: bool = False

        def train(self, X, y, rng):
            return lambda new: new[:, 0] > (X.mean() if self.standardize else 0)

    assert not Mine().standardize
    with pytest.raises(InputError, match=r"rules\[0\].*`standardize` of Mine clashes"):
        prepare(SPEC | {"rules": [{"kind": "mine", "standardize": True}]})


def test_a_field_that_simlabs_cannot_take_is_a_clash():
    class Named(SimpleModel):
        classes: tuple[str, ...] = ("ill", "well")

        def points(self, label, count, rng):
            return np.zeros((count, 1))

    with pytest.raises(InputError, match="`classes` of Named clashes"):
        prepare(SPEC | {"model": "named"})


@pytest.mark.parametrize(
    ("name", "members"),
    [
        ("select", {"select": lambda self, X: X}),
        ("standardize", {"standardize": property(lambda self: True)}),
        ("label", {"label": lambda self, x: 0}),
        ("shortcut", {"shortcut": lambda self, X: 0}),
        ("label", {"__annotations__": {"label": int}}),
    ],
)
def test_a_member_that_cannot_stand_in_for_simlabs_is_a_clash(name, members):
    with pytest.raises(InputError, match=f"`{name}` of Mine clashes"):
        type(SimpleRule)("Mine", (SimpleRule,), {"__module__": __name__, **members})


def test_an_axis_or_an_output_may_have_a_name_that_the_study_does_not_need(tmp_path):
    class Slope(SimpleOutput):
        def record_one(self, X, y, classifier, distribution):
            return len(y)

    study = SPEC | {"sweep": {"width": [10]}, "sample": {"n": "$width"}, "record": [Slope()]}
    summary = simlab.summarize(simlab.run(study, tmp_path / "out", trials=2, workers=1))
    assert summary.slope_mean.sel(width=10) == 10
    with pytest.raises(InputError, match="the summary has a 'true_mean' already"):
        prepare(study | {"record": [Slope(name="true")]})


def test_solve_names_a_clash_before_any_work():
    study = SPEC | {"sweep": {"n": [10], "method": ["lda"]}, "sample": {"n": "$n"}}
    study["rules"] = [{"kind": "$method", "name": "rule"}]
    with pytest.raises(InputError, match="the axis 'method' clashes"):
        simlab.solve(study, "n", metric="true_mean", at_most=0.3)


def test_the_error_on_one_class_is_recorded_by_its_name():
    study = SPEC | {"record": ["class1_error"]}
    assert resolved_spec(prepare(study))["record"] == ["class1_error"]
    one, each = (simulate_in_memory(s, 3) for s in (study, SPEC | {"record": ["class_errors"]}))
    assert each.keys() - one.keys() == {"class0_error"}
    np.testing.assert_array_equal(one["class1_error"], each["class1_error"])
    with pytest.raises(InputError, match="only 2 classes"):
        prepare(SPEC | {"record": ["class2_error"]})


@pytest.mark.filterwarnings("ignore:the mean of `estimate` is left out")
def test_a_store_that_clashing_names_made_opens():
    store = ROOT / "tests" / "fixtures" / "own_names.zarr"
    result = simlab.open_result(store)
    xr.testing.assert_equal(result.true_error, xr.open_zarr(store).true_error)
    means = result.true_error.mean("trial")
    np.testing.assert_allclose(simlab.summarize(store).true_mean, means, 1e-6)
    rows = json.loads(cli("summary", store, "--format", "json").out)
    assert [(row["width"], row["rule"]) for row in rows] == [(10, "knn"), (10, "scaled")]
    with pytest.raises(InputError, match=r"'width' clashes.*\.rename\(width="):
        simlab.coverage(store)
    assert simlab.coverage(result.rename(width="n")).width.shape == (1, 2, 1)
    with pytest.raises(InputError, match="`standardize` of Scaled clashes"):
        prepare(store.with_suffix(".yaml"))
