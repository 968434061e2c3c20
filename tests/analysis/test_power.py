"""Studies with tests, from the spec to the tables."""

import numpy as np
import pytest
from scipy.stats import sem

import simlab
from simlab.errors import InputError
from simlab.extending import SimpleOutput, SimpleTest, check_test
from simlab.spec.study import prepare
from tests.helpers import cli

SPEC = {
    "sweep": {"n": [12, 30]},
    "model": {"kind": "gaussian", "features": 4, "mean1": 0.7},
    "sample": {"n": "$n", "scheme": "stratified"},
    "rules": ["lda", "nearest_mean", "dlda"],
    "trials": 200,
}
TESTS = [
    {"kind": "permutation", "permutations": 19},
    {"kind": "resampled_t", "against": "lda"},
    {"kind": "delong", "against": "dlda"},
]


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    path = tmp_path_factory.mktemp("tests") / "study.zarr"
    simlab.run(SPEC | {"tests": TESTS}, path)
    return path


def test_power_is_the_share_at_or_below_alpha(store):
    result = simlab.open_result(store).load()
    assert result.p_value.dims == ("n", "rule", "test", "trial")
    found = simlab.power(store)
    at = {"n": 30, "rule": "lda", "test": "permutation"}
    least = np.rint(20 * result.p_value.sel(at).values) == 1
    assert 0.2 < least.mean() == pytest.approx(found.power.sel(at).item())
    assert found.power_se.sel(at).item() == pytest.approx(sem(least), rel=0.01)
    strict = simlab.power(result.sel(at), alpha=0.049)
    assert (strict.power.item(), strict.trials.item()) == (0, 200)


def test_the_true_difference_is_in_the_measure_of_the_test(store):
    result, found = simlab.open_result(store).load(), simlab.power(store)
    for test, against, true in (
        ("resampled_t", "lda", result.true_error),
        ("delong", "dlda", result.true_measure.sel(measure="auc")),
    ):
        gaps = (true - true.sel(rule=against)).sel(rule="nearest_mean")
        own = found.sel(test=test, rule="nearest_mean")
        np.testing.assert_allclose(own.true_difference, gaps.mean("trial"), rtol=1e-4)
        np.testing.assert_allclose(own.true_difference_se, sem(gaps, axis=1), rtol=0.01)
        assert found.power.sel(test=test, rule=against).isnull().all()
    assert found.true_difference.sel(test="permutation").isnull().all()
    assert not found.failed.any()


def test_tests_can_be_added_to_a_finished_store(store, tmp_path):
    for tests in ([], TESTS[1:2], TESTS):
        grown = simlab.run(SPEC | {"tests": tests}, tmp_path / "grown.zarr")
    whole = simlab.open_result(store).p_value
    np.testing.assert_array_equal(grown.p_value.sel(test=whole.test), whole)
    changed = [TESTS[0], TESTS[1] | {"against": "dlda"}, TESTS[2]]
    with pytest.raises(InputError, match=r"tests\.resampled_t\.against"):
        simlab.run(SPEC | {"tests": changed}, tmp_path / "grown.zarr")


def test_the_command(store, tmp_path):
    rows = cli("power", store, "--at", "rule=nearest_mean", "--format", "csv").out.splitlines()
    assert rows[0].startswith("n,rule,test,power,power_se,true_mean,true_mean_se,true_difference")
    assert len(rows) == 1 + 2 * 3
    shown = cli("power", store, "--alpha", "0.1", "--figure", tmp_path / "power.png")
    assert shown.out.count("resampled_t") == 2 * 2
    assert (tmp_path / "power.png").exists()
    assert "between 0 and 1" in cli("power", store, "--alpha", "5").err


@pytest.mark.slow
def test_the_report_has_the_tests_of_its_measure(store, tmp_path):
    page = simlab.report(store, tmp_path / "page.html", measure="auc").read_text(encoding="utf-8")
    section = page.partition("<h2>Tests</h2>")[2].partition("<h2>")[0]
    assert section.count(">delong<") == 2 * 2
    assert "permutation" not in section


@pytest.mark.parametrize(
    ("test", "message"),
    [
        ({"kind": "mcnemar", "against": "ldaa"}, r"tests\[0\]\.against.*did you mean 'lda'"),
        ("mcnemar", "against"),
        ({"kind": "permutation", "against": "lda"}, "against chance alone"),
        ({"kind": "permutation", "measure": "calibration_slope"}, "neither higher nor lower"),
        ({"kind": "permutation", "by": {"kind": "cv", "folds": 13}}, r"by\.folds.*n = 12"),
        ({"kind": "binomial", "measure": "auc"}, "counts mistakes"),
        ({"kind": "binomial", "by": "bayes"}, "does not count mistakes"),
        ({"kind": "delong", "against": "lda", "measure": "brier"}, "is for the AUC"),
        ({"kind": "mcnemar", "against": "lda", "test_fraction": 0.01}, "each needs one"),
    ],
)
def test_refusals(test, message):
    with pytest.raises(InputError, match=message):
        prepare(SPEC | {"tests": [test]})


def test_a_pairing_with_no_meaning_is_named_before_the_run():
    leaky = {"kind": "pipeline", "steps": [{"kind": "oversample", "once": True}], "base": "lda"}
    with pytest.warns(UserWarning, match="`resampled_t` has no meaning for `pipeline`: .* changes"):
        prepare(SPEC | {"rules": ["lda", leaky], "tests": TESTS[:2]})
    with pytest.raises(InputError, match="no other rule"):
        prepare(SPEC | {"rules": ["lda"], "tests": TESTS[:2]})


class Agreement(SimpleTest):
    def p_value_one(self, X, y, groups, refit, refits, rng):
        if y.min() == y.max():
            return np.nan
        own, other = (each(X, y).decision_function(X) for each in (refit, refits["lda"]))
        return np.mean(own == other) * len(set(groups)) / len(y)


def test_a_test_of_the_users_own(tmp_path):
    model = {"kind": "clustered", "base": SPEC["model"], "size": 3, "icc": 0.5}
    spec = SPEC | {
        "model": model,
        "tests": [Agreement(), Agreement(name="rows", ignore_groups=True)],
    }
    found = simlab.run(spec, tmp_path / "own.zarr", trials=2, workers=1).p_value
    np.testing.assert_allclose(found.sel(rule="lda", n=12), [[1 / 3] * 2, [1] * 2])
    assert not found.sel(rule="dlda").any()
    check_test(Agreement(), SPEC["model"])


@pytest.mark.parametrize("test", [*TESTS[:2], "binomial", {"kind": "delong", "against": "lda"}])
def test_the_built_in_tests_pass_the_check(test):
    check_test(test, SPEC["model"], ["lda", "nearest_mean"])


def test_an_output_or_an_axis_may_have_the_names_of_tests(tmp_path):
    class Own(SimpleOutput):
        def record_one(self, X, y, classifier, distribution):
            return {"p_value": y.mean()}

    spec = SPEC | {"sweep": {"test": [12]}, "sample": {"n": "$test", "scheme": "stratified"}}
    for trials in (2, 3):
        result = simlab.run(
            spec | {"record": [Own()]}, tmp_path / "own.zarr", trials=trials, workers=1
        )
    assert result.p_value.dims == ("test", "rule", "trial")
    assert (simlab.summarize(result).p_value_mean == 0.5).all()
