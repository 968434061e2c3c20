"""Faults of the machine, values that no error can have, and threads that share a class."""

import errno
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, RidgeClassifier, RidgeClassifierCV

import simlab
from simlab.classifiers import bayes_estimate
from simlab.extending import Estimator, LinearClassifiers, Rule, SimpleModel, SimpleRule
from tests.helpers import ROOT, simulate_in_memory
from tests.science.adapters.test_one_sample import estimator_of, rule_of, run_with_failures, spec


def raising(error, cause=None):
    def function(*_):
        raise error from cause

    return function


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (MemoryError(), None),
        (OSError(errno.ENOSPC, "No space left on device"), None),
        (ValueError("could not fit"), MemoryError()),
    ],
)
def test_a_fault_of_the_machine_is_no_failed_trial(error, cause):
    fail = raising(error, cause)
    for study in (spec([rule_of(fail)]), spec(["lda"], [estimator_of(fail)])):
        with pytest.raises(type(cause or error)):
            run_with_failures(study, 2)


def test_a_missing_file_is_the_fault_of_the_code():
    fail = raising(FileNotFoundError(errno.ENOENT, "No such file"))
    assert len(run_with_failures(spec([rule_of(fail)], []), 2)[1]) == 2


def test_the_next_run_computes_the_trials_that_lacked_memory(tmp_path):
    scarce = tmp_path / "scarce"

    class Hungry(Estimator):
        flag: str

        def estimate(self, trained):
            if Path(self.flag).exists():
                raise MemoryError
            return np.zeros(len(trained.sample))

    study, store = spec(["lda"], [Hungry(flag=str(scarce))]), tmp_path / "s.zarr"
    simlab.run(study, store, trials=4, workers=1)
    scarce.touch()
    with pytest.raises((simlab.RunError, MemoryError)):
        simlab.run(study, store, trials=8, workers=1)
    scarce.unlink()
    assert (simlab.run(study, store, trials=8, workers=1).estimated_error == 0).all()


@pytest.mark.parametrize("batched", [False, True])
def test_estimates_that_no_error_can_have(batched):
    def study(value):
        class Batched(Estimator):
            def estimate(self, trained):
                return np.full(len(trained.sample), value)

        return spec(["lda"], [Batched() if batched else estimator_of(lambda *_: value)])

    for value, message in [(-5, "far below 0"), (40, "is it a percentage")]:
        with pytest.warns(UserWarning, match=message):
            assert (simulate_in_memory(study(value), 2)["estimated_error"] == value).all()
    values, failures = run_with_failures(study(1e60), 2)
    assert "must be finite, not 1e+60" in failures[0].traceback
    assert np.isnan(values[1]).all()


def test_threads_draw_and_fit_at_the_same_time():
    meeting = threading.Barrier(2, timeout=20)

    class Meets(SimpleRule):
        def train(self, X, y, rng):
            meeting.wait()
            return lambda new: new[:, 0] > 0

    class Meeting(SimpleModel):
        def points(self, label, count, rng):
            if count == 4:
                meeting.wait()
            return rng.normal(size=(count, 1))

    study = spec([Meets()], [], Meeting(test_points=2), n=8, scheme="stratified")
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda _: simulate_in_memory(study, 1), range(2)))
    assert not meeting.broken


def test_the_science_uses_no_property_with_a_shared_lock():
    sources = (ROOT / "simlab" / "science").rglob("*.py")
    texts = {path.name: path.read_text(encoding="utf-8") for path in sources}
    users = {name: text for name, text in texts.items() if "@cached_property" in text}
    assert users
    assert [name for name, text in users.items() if "simlab.caching" not in text] == []


@pytest.mark.parametrize("linear", [RidgeClassifier(), RidgeClassifierCV()])
def test_a_ridge_classifier_has_an_exact_true_error(linear):
    class ByHand(Rule):
        def fit(self, training, setting):
            fitted = linear.fit(training.sample.features[0], training.sample.labels[0])
            return LinearClassifiers(fitted.coef_.reshape(1, 1, 2), fitted.intercept_[None])

    study = spec([linear, ByHand()], [], n=12, scheme="stratified")
    theirs, by_hand = simulate_in_memory(study, 1)["true_error"]
    assert theirs == pytest.approx(by_hand, abs=1e-9)


def test_a_sparsified_model_has_the_estimate_of_the_dense_one():
    rng, y = np.random.default_rng(0), np.arange(20) % 2
    X = rng.normal(size=(20, 2)) + y[:, None]
    fitted = LogisticRegression().fit(X, y)
    assert bayes_estimate(fitted, X, y) == bayes_estimate(fitted.sparsify(), X, y)
