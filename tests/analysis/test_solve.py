import json

import numpy as np
import pytest

import simlab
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
