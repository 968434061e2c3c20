"""Code that always fails stops a run; code that sometimes fails does not."""

import random
import threading
import warnings

import numpy as np
import pytest

import simlab
from simlab.runner import pilot
from simlab.runner.executors import open_executor
from simlab.spec.study import prepare
from tests.helpers import cli
from tests.runner.plugins import estimating, write_plugin_spec

BROKEN = """
from simlab.extending import SimpleEstimator, SimpleModel, SimpleRule
from simlab.science.steps.selection import Selector

class BadRule(SimpleRule):
    def train(self, X, y, rng):
        raise KeyError("my slip")

class BadEstimator(SimpleEstimator):
    def estimate_one(self, X, y, predict, refit, rng):
        raise KeyError("my slip")

class BadSelector(Selector):
    def choose(self, training, setting, rest):
        raise KeyError("my slip")

class BadModel(SimpleModel):
    def points(self, label, count, rng):
        if count > 4:
            raise KeyError("my slip")
        return rng.normal(size=(count, 2))
"""
GAUSSIAN = {"kind": "gaussian", "features": 2, "bayes_error": 0.2}


@pytest.mark.parametrize(
    ("change", "column"),
    [
        ({"estimators": ["resub", "bad_estimator"]}, "estimated_error / histogram / bad_estimator"),
        ({"rules": ["histogram", "bad_rule"]}, "true_error / bad_rule"),
        ({"model": "bad_model", "rules": ["majority"]}, "true_error / majority"),
        (
            {
                "model": GAUSSIAN,
                "rules": [
                    "majority",
                    {"kind": "lda", "select": {"kind": "bad_selector", "features": 1}},
                ],
            },
            "true_error / lda",
        ),
    ],
)
def test_code_that_always_fails_stops_the_run_before_a_store_is_made(tmp_path, change, column):
    spec = write_plugin_spec(tmp_path, BROKEN, sample={"n": 12}, trials=10**6, **change)
    outcome = cli("run", spec, "--out", tmp_path / "out.zarr", "--workers", 1)
    assert outcome.status == 1
    assert f"{column} failed in every trial" in outcome.err
    assert 'raise KeyError("my slip")' in outcome.err
    assert not (tmp_path / "out.zarr").exists()
    assert cli("check", spec).status == 1


def test_code_that_works_in_few_trials_runs(tmp_path):
    spec = estimating(tmp_path, "return 1 / int(rng.random() < 0.1)", trials=100)
    with pytest.warns(UserWarning, match="had a failure"):
        result = simlab.run(spec, tmp_path / "out.zarr", workers=1)
    worked = result.estimated_error.sel(estimator="mine").notnull().values.ravel()
    assert not worked[0]
    assert 0 < worked.sum() < 25


def test_code_that_works_in_one_cell_of_many_runs(tmp_path):
    sweep = {"sweep": {"n": {"from": 1, "to": 100}}, "sample": {"n": "$n"}}
    spec = estimating(tmp_path, "return 1 / (len(y) == 38)", trials=2, **sweep)
    with pytest.warns(UserWarning, match="198 of 200 trials had a failure"):
        simlab.run(spec, tmp_path / "out.zarr", workers=1)


def test_a_value_that_is_undefined_is_no_failure(tmp_path, monkeypatch):
    def undefined(cell, trials, values):
        for each in values.values():
            each[:] = np.nan
        return []

    monkeypatch.setattr("simlab.runner.pilot.simulate", undefined)
    study = prepare(estimating(tmp_path, "return 0"))
    with open_executor(study, workers=1) as executor:
        assert pilot.measure(study, executor).per_trial > 0


@pytest.mark.parametrize(
    ("draw", "is_global"),
    [
        ("rng.random()", False),
        ("random.Random(1).random()", False),
        ("random.random()", True),
        ("random.choice([0, 1])", True),
        ("np.random.rand()", True),
    ],
)
def test_only_the_codes_own_global_draws_are_warned_of(tmp_path, draw, is_global):
    """Another thread draws all the while, as those of a dask worker do."""
    study = prepare(estimating(tmp_path, f"time.sleep(0.02); return {draw}"))
    over = threading.Event()

    def keep_drawing():
        while not over.wait(0.001):
            random.random()

    threading.Thread(target=keep_drawing, daemon=True).start()
    try:
        with (
            warnings.catch_warnings(record=True, action="always") as caught,
            open_executor(study, workers=1) as executor,
        ):
            pilot.measure(study, executor)
    finally:
        over.set()
    assert ["global generator" in str(each.message) for each in caught] == [True] * is_global
