import json
import math

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr, ndtri

import simlab
from simlab.errors import InputError
from simlab.extending import SimpleOutput, SimpleTest
from tests.helpers import cli


def spec(n, **changes):
    return {
        "sweep": {"bins": [2, 4], "n": n},
        "model": {"kind": "zipf", "bins": "$bins", "bayes_error": 0.2},
        "sample": {"n": "$n"},
        "rules": ["histogram"],
        "estimators": ["resub", "loo"],
    } | changes


def test_the_least_n_is_found_between_the_listed_values():
    meets = simlab.exact(spec({"from": 10, "to": 60})).rms <= 0.08
    expected = meets.idxmax("n").values.ravel().tolist()
    answers = simlab.solve(spec([10, 30, 60]), at_most=0.08)
    assert answers.n.tolist() == answers.n_low.tolist() == answers.n_high.tolist() == expected
    assert set(answers.method) == {"exact"}
    listed = simlab.solve(spec([10, 30, 60]), at_most=0.08, refine=False)
    assert listed.n.tolist() == [30 if n <= 30 else 60 for n in expected]


def test_the_simulated_interval_covers_the_exact_answer():
    study = spec([10, 30, 60], estimators=["resub"], trials=4000)
    exact, found = (simlab.solve(study, at_most=0.08, simulate=each) for each in (False, True))
    assert set(found.method) == {"simulation"}
    assert ((found.n_low <= exact.n) & (exact.n <= found.n_high)).all()
    assert (found.n_high - found.n_low < 8).all()


def test_max_bayes_is_the_greatest_bayes_error():
    model = {"kind": "zipf", "bins": 4, "bayes_error": "$difficulty"}
    study = spec(0, sweep={"difficulty": [0.01, 0.2, 0.4]}, model=model, sample={"n": 20})
    for row in simlab.solve(study, "difficulty", at_most=0.08).itertuples():
        sweep = {"difficulty": [row.difficulty, row.difficulty + 1e-4]}
        inside, outside = simlab.exact(study | {"sweep": sweep}).rms.sel(estimator=row.estimator)
        assert inside <= 0.08 < outside


def test_a_curve_that_is_not_monotone_is_reported():
    model = {"kind": "zipf", "bins": "$bins", "alpha": 2**0.5}
    study = spec(0, sweep={"bins": [4, 16, 256]}, model=model, sample={"n": 20})
    (row,) = simlab.solve(study, "bins", "true_mean", at_most=0.2, refine=False).itertuples()
    assert (row.bins, row.holds_beyond) == (16, False)
    assert "fails again, last at bins = 256" in row.note


def test_what_has_no_exact_route_is_simulated():
    study = spec([10, 12], rules=[{"kind": "bagging", "members": 3}], trials=200)
    assert set(simlab.solve(study, at_most=1).method) == {"simulation"}
    assert set(simlab.solve(study, metric="true_mean", at_most=1).method) == {"exact"}


def test_the_command(tmp_path):
    path = tmp_path / "spec.yaml"
    path.write_text(json.dumps(spec([10, 20], estimators=["loo"])))
    easy, hard = json.loads(cli("solve", path, "--at-most", 0.12, "--format", "json").out)
    assert easy["bins"] == 2
    assert type(easy["n"]) is int
    assert easy["rms"] <= 0.12
    assert (hard["n"], hard["rms"]) == (None, None)
    assert "out of reach" in hard["note"]
    assert "out of reach" in cli("solve", path, "--at-most", 0.12).out
    refused = cli("solve", path, "--at-most", 0.1, "--axis", "bin")
    assert (refused.status, "did you mean 'bins'" in refused.err) == (2, True)
    assert cli("solve", path, "--at-most", np.nan).status == 2


def test_an_axis_of_whole_numbers_may_be_continuous():
    model = {"kind": "zipf", "bins": 4, "alpha": "$power"}
    study = spec(0, sweep={"power": [1, 2, 4]}, model=model, sample={"n": 20}, estimators=["cv"])
    (row,) = simlab.solve(study, "power", "true_mean", at_most=0.2).itertuples()
    assert 1 < row.power < 2
    assert (row.true_mean, row.method) == (pytest.approx(0.2, abs=1e-4), "exact")


def test_a_bayes_error_inside_a_labelled_model_is_sought_from_above():
    model = {"kind": "zipf", "bins": 4, "bayes_error": "$e"}
    study = spec(0, sweep={"e": [0.01, 0.4]}, model=model, sample={"n": 20})
    nested = study | {"sweep": {"e": [0.01, 0.4], "m": {"a": model}}, "model": "$m"}
    assert simlab.solve(nested, "e", at_most=0.08).e.equals(
        simlab.solve(study, "e", at_most=0.08).e
    )


def test_a_bias_counts_by_its_size():
    study = spec([10, 60], estimators=["resub"])
    answers = simlab.solve(study, metric="bias", at_most=0.03)
    assert ((answers.n > 10) & (abs(answers.bias) <= 0.03)).all()
    assert (simlab.worst_case(simlab.exact(study), "n", "bias").n == 10).all()


def plain(**changes):
    model = {"kind": "zipf", "bins": 4, "bayes_error": 0.2}
    return spec(0, sweep={"n": [5, 20, 80]}, model=model, trials=1000) | changes


def test_several_targets_each_have_their_answer_and_the_hardest_decides():
    targets = [{"at_most": 0.235}, {"metric": "rms", "at_most": 0.1}]
    both = simlab.solve(plain(), targets=targets).set_index(["estimator", "target"])
    mean = simlab.solve(plain(), metric="true_mean", at_most=0.235).n.item()
    for row in simlab.solve(plain(), at_most=0.1).itertuples():
        own = both.loc[row.estimator]
        assert own.n.to_dict() == {"true_mean at most 0.235": mean, "rms at most 0.1": row.n}
        assert own.n[own.decides].tolist() == [max(mean, row.n)]
    found = simlab.solve(plain(), targets=[{"at_most": 0.3}, {"at_most": 0.1}])
    assert found.decides.tolist() == found.n.isna().tolist() == [False, True]
    assert found.note[1] in str(found)
    assert found.note[1] in found._repr_html_()


def test_two_rules_are_equally_good_where_their_exact_errors_cross():
    study = plain(
        sweep={"c": [0.5, 0.65, 0.8]},
        model={"kind": "zipf", "bins": 8, "alpha": 1, "c": "$c"},
        prior={"kind": "dirichlet", "c": 0.8},
        sample={"n": 20},
        rules=["histogram", "obc"],
        estimators=[],
    )
    options = {"axis": "c", "against": "histogram", "equals": 0}
    (exact,) = simlab.solve(study, **options).itertuples()
    errors = simlab.exact(study | {"sweep": {"c": [exact.c - 1e-4, exact.c]}}).true_mean
    before, after = errors.sel(rule="obc") - errors.sel(rule="histogram")
    assert before > 0 >= after
    (found,) = simlab.solve(study, **options, simulate=True).itertuples()
    assert (found.rule, found.method) == ("obc", "simulation")
    assert found.c_low < exact.c < found.c_high < found.c_low + 0.02


def test_a_power_is_what_a_run_finds_at_the_answer(tmp_path):
    study = plain(
        sweep={"n": [20, 320]},
        model={"kind": "gaussian", "features": 3, "mean1": 0.2, "covariance1": 6},
        rules=["lda", "qda"],
        estimators=[],
        tests=[{"kind": "mcnemar", "against": "lda"}],
    )
    (row,) = simlab.solve(study, power=0.6, alpha=0.1, workers=1).itertuples()
    assert (row.rule, row.test) == ("qda", "mcnemar")
    again = study | {"sweep": {"n": [row.n]}, "seed": 1, "trials": 4000}
    found = simlab.power(simlab.run(again, tmp_path / "s", workers=1), 0.1).sel(rule="qda")
    assert abs(found.power.item() - row.power) < 4 * math.hypot(found.power_se.item(), row.power_se)
    assert row.power == pytest.approx(0.6, abs=0.02)


class Z(SimpleTest):
    """The one-sided z test of the difference between the classes' means."""

    def p_value_one(self, X, y, groups, refit, refits, rng):
        return ndtr((X[y == 0].mean() - X[y == 1].mean()) * math.sqrt(len(y)) / 2)


@pytest.mark.parametrize("alpha", [0.05, 5e-8])
def test_the_size_for_a_power_is_the_textbooks(alpha):
    study = plain(
        sweep={"n": [10, 400]},
        model={"kind": "gaussian", "features": 1, "mean1": 0.7},
        sample={"n": "$n", "scheme": "stratified"},
        rules=["nearest_mean"],
        estimators=[],
        tests=["permutation", Z()],
    )
    (row,) = simlab.solve(study, power=0.8, alpha=alpha, test="z", workers=1).itertuples()
    right = (2 * (ndtri(0.8) - ndtri(alpha)) / 0.7) ** 2
    assert abs(row.n - right) < 3 * (row.n_high - row.n_low) / 3.92 < 0.15 * right


class Spread(SimpleOutput):
    """It is 1/√n times an exponential variate."""

    def record_one(self, X, y, classifier, distribution):
        return -math.log(ndtr(X[0, 0])) / math.sqrt(len(y))


@pytest.mark.parametrize(
    ("target", "factor"),
    [
        ({"metric": "spread_mean"}, 1),
        ({"metric": "spread_median"}, math.log(2)),
        ({"metric": "spread_mean", "chance": 0.8}, math.log(5)),
    ],
)
def test_an_output_of_the_users_has_a_mean_a_median_and_a_chance(target, factor):
    study = plain(
        sweep={"n": [20, 400]},
        model={"kind": "gaussian", "features": 1, "mean1": 0},
        rules=["nearest_mean"],
        estimators=[],
        record=[Spread()],
    )
    (row,) = simlab.solve(study, at_most=0.1, workers=1, **target).itertuples()
    se = (row.n_high - row.n_low) / 3.92
    assert abs(row.n - 100 * factor**2) < 3 * se < 0.3 * row.n


def test_sizes_are_whole_subjects_and_a_wrapped_bayes_error_is_sought_from_above():
    base = {"kind": "gaussian", "features": 3, "bayes_error": "$e"}
    model = {"kind": "clustered", "size": 7, "icc": 0.5, "base": base}
    study = plain(sweep={"e": [0.2], "n": [28, 280]}, model=model, rules=["lda"], estimators=[])
    study |= {"sample": {"n": "$n", "scheme": "stratified"}, "trials": 200}
    options = {"metric": "true_mean", "at_most": 0.24, "workers": 1}
    (row,) = simlab.solve(study, **options).itertuples()
    assert 28 < row.n < 280
    assert row.n % 14 == row.n_low % 14 == row.n_high % 14 == 0
    harder = simlab.solve(study | {"sweep": {"e": [0.1, 0.3], "n": [row.n]}}, "e", **options)
    assert harder.e.item() == pytest.approx(0.2, abs=0.015)


def test_the_listed_values_have_the_trials_of_a_run_with_or_without_a_store(tmp_path):
    study = plain(model={"kind": "dirichlet", "bins": 4}, samples_per_distribution=5)
    options = {"at_most": 0.15, "refine": False, "simulate": True}
    in_memory = simlab.solve(study, **options)
    pd.testing.assert_frame_equal(simlab.solve(study, **options, out=tmp_path / "s"), in_memory)
    summary = simlab.summarize(tmp_path / "s").squeeze()
    for row in in_memory.itertuples():
        cell = summary.sel(n=row.n, estimator=row.estimator)
        assert (row.rms, row.rms_se) == pytest.approx((cell.rms.item(), cell.rms_se.item()))


def test_a_median_is_the_summarys_and_a_vector_has_none(tmp_path):
    model = {"kind": "logistic", "features": 2, "auc": 0.8}
    study = plain(sweep={"n": [30, 120]}, model=model, rules=["lda"], estimators=[], trials=501)
    study["record"] = ["predicted_risks"]
    options = {"at_most": 0.285, "workers": 1, "out": tmp_path / "s"}
    (listed,) = simlab.solve(study, metric="true_median", refine=False, **options).itertuples()
    cell = simlab.summarize(tmp_path / "s").sel(n=listed.n)
    assert listed.true_median == pytest.approx(cell.true_median.item(), abs=1e-6)
    assert listed.true_median_se == pytest.approx(cell.true_median_se.item(), rel=0.2)
    assert 30 < simlab.solve(study, metric="true_median", **options).n.item() < listed.n
    with pytest.raises(InputError, match="unknown metric 'predicted_risks_median'"):
        simlab.solve(study, metric="predicted_risks_median", **options)


def test_a_precision_sets_the_number_of_trials():
    study = plain(trials=10**9, precision={"metric": "true_mean", "se": 0.003})
    found = simlab.solve(study, metric="true_mean", at_most=0.25, simulate=True)
    assert found.attrs["trials"] < 20_000
    assert abs(found.n.item() - 14) <= 1


@pytest.mark.slow
def test_the_answer_is_the_same_on_any_workers(client):
    options = {"at_most": 0.1, "simulate": True}
    alone = simlab.solve(plain(), **options, workers=1)
    pd.testing.assert_frame_equal(simlab.solve(plain(), **options, workers=2), alone)
    pd.testing.assert_frame_equal(simlab.solve(plain(), **options, client=client), alone)


@pytest.mark.slow
def test_a_plugin_reaches_the_workers_and_its_failures_are_told(client, tmp_path):
    (tmp_path / "own.py").write_text(
        "from simlab.extending import SimpleOutput\n"
        "class Size(SimpleOutput):\n"
        "    kind = 'inverse_size'\n"
        "    def record_one(self, X, y, classifier, distribution):\n"
        "        return 1 / len(y) if len(y) > 5 else 1 / 0\n"
    )
    study = plain(plugins=[tmp_path / "own.py"], record=["inverse_size"], trials=10)
    for where in ({"client": client}, {"workers": 2}):
        with pytest.warns(UserWarning, match="a failure, such as 'ZeroDivisionError"):
            found = simlab.solve(study, metric="inverse_size_mean", at_most=0.03, **where)
        assert found.n.item() == 34


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "give a target"),
        ({"at_most": 1, "at_least": 0}, "give one of"),
        ({"between": (0.3, 0.2)}, "between: needs the lesser number first"),
        ({"at_most": 1, "chance": 80}, "chance: must be less than 1"),
        ({"equals": 1, "chance": 0.8}, "chance: needs bounds"),
        ({"metric": "bias", "at_most": 1, "chance": 0.8}, "not about `bias`"),
        ({"equals": 0, "against": "histogram"}, "no other rule"),
        ({"equals": 0, "against": "histgram"}, "did you mean 'histogram'"),
        ({"metric": "true_meen", "at_most": 1}, "did you mean 'true_mean'"),
        ({"targets": [{"at_most": 1}, {"at_mots": 1}]}, "target 2: at_mots: unknown key"),
        ({"targets": [{"at_most": 1}], "chance": 0.8}, "put `chance` in each"),
        ({"at_most": 1, "trials": 1, "refine": False, "simulate": True}, "needs over 1 trial"),
        ({"power": 0.8}, "needs the spec to list some `tests`"),
        ({"power": 0.8, "chance": 0.8}, "chance: cannot be combined with `power`"),
        ({"power": 0.8, "metric": "rms"}, "metric: cannot be combined with `power`"),
        ({"metric": "rms", "at_most": 1, "chance": 0.8}, "not about `rms`"),
        ({"metric": "true_median", "at_most": 1, "chance": 0.8}, "not about `true_median`"),
        ({"metric": "rms", "equals": 0, "against": "histogram"}, "not about `rms`"),
        ({"metric": "rms", "targets": [{"at_most": 1}]}, "put `metric` in each"),
        ({"targets": ["auc"]}, "target 1: must be a mapping"),
    ],
)
def test_a_faulty_target_is_named(options, message):
    with pytest.raises(InputError, match=message):
        simlab.solve(plain(), **options)


@pytest.mark.parametrize("target", [["--between", "0,0.1"], ["--equals", 0.1]])
def test_an_rms_that_is_asked_for_is_the_metric_of_any_target(target, tmp_path):
    study = plain(estimators=["loo"])
    (path := tmp_path / "spec.yaml").write_text(json.dumps(study))
    (row,) = json.loads(cli("solve", path, "--metric", "rms", *target, "--format", "json").out)
    assert row["n"] == simlab.solve(study, at_most=0.1).n.item()
    assert 0.09 < row["rms"] <= 0.1


def test_a_measure_without_estimates_is_judged_by_its_true_mean_and_warns_once():
    study = plain(estimators=["resub"], measures=["mape"])
    with pytest.warns(UserWarning, match="no meaning") as warned:
        found = simlab.solve(study, measure="mape", at_most=0.15, trials=100, workers=1)
    assert found.true_mean.item() <= 0.15
    assert len(warned) == 1


def test_the_command_takes_several_targets(tmp_path):
    (path := tmp_path / "spec.yaml").write_text(json.dumps(plain(estimators=[])))
    lines = cli("solve", path, "--target", "{at_most: 0.25}", "--target", "at_most: 0.3").out
    heads, first, _ = map(str.split, lines.splitlines())
    assert heads == ["rule", "target", "decides", "n", "value", "method", "holds_beyond", "note"]
    assert first[:7] == ["histogram", "true_mean", "at", "most", "0.25", "True", "14"]
