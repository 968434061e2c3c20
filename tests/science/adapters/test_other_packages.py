"""Classifiers of other packages, which follow scikit-learn only so far."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
from imblearn.over_sampling import SMOTE
from lightgbm import LGBMClassifier
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier

import simlab
from simlab.extending import SimpleOutput
from simlab.kinds import Sklearn
from simlab.science.adapters.predictors import Predictor
from simlab.science.batch import Batch
from simlab.spec.study import prepare
from tests.helpers import ROOT, simulate_in_memory

GAUSSIAN = {"kind": "gaussian", "features": 2, "mean1": 1, "test_points": 100}
RNG = np.random.default_rng
X = np.arange(12.0)[:, None]
SKIPS_A_CLASS = np.repeat([0, 2], 6)


def trained(estimator, y=SKIPS_A_CLASS // 2, **params):
    return Sklearn(estimator=estimator, params=params).train(X, y, RNG(0))


class Forwarding(LogisticRegression):
    """`get_params` does not know its other arguments."""

    def __init__(self, fit_intercept=True, **others):
        super().__init__(fit_intercept=fit_intercept, **others)


class Counting(ClassifierMixin, BaseEstimator):
    """It takes the labels to be 0, 1 and so on, and says nothing if they are not."""

    def __init__(self, n_jobs=-1):
        self.n_jobs = n_jobs

    def fit(self, X, y):
        self.centres_ = np.array([X[y == label].mean() for label in np.unique(y)])
        self.classes_ = np.arange(len(self.centres_))
        return self

    def predict(self, X):
        return abs(X - self.centres_).argmin(axis=1)

    def predict_proba(self, X):
        return np.eye(len(self.classes_))[self.predict(X)]


def test_a_class_that_takes_any_keyword_gets_them():
    light = trained("lightgbm.LGBMClassifier", n_estimators=1, verbose=-1, max_bin=7)
    assert light.booster_.params["max_bin"] == 7
    steps = make_pipeline(StandardScaler(), XGBClassifier(n_estimators=1))
    for boosted in (
        trained("xgboost.XGBClassifier", n_estimators=1, eta=0.25),
        trained(XGBClassifier(n_estimators=1), eta=0.25),
        trained(steps, xgbclassifier__eta=0.25)[-1],
    ):
        assert '"eta":"0.25"' in boosted.get_booster().save_config()
    with pytest.raises(ValueError, match="did you mean 'standardscaler__with_std'"):
        trained(steps, standardscaler__with_sd=False)


def test_keywords_that_get_params_does_not_know_outlast_cloning():
    assert trained(Forwarding, C=0.01).C == 0.01
    rule = Sklearn(estimator=[{"estimator": Forwarding, "params": {"C": 0.01}}])
    assert clone(rule._template.classifier)[-1].C == 0.01
    with pytest.raises(ValueError, match="Forwarding leaves out `C`"):
        trained(make_pipeline(Forwarding(C=0.01)))


@pytest.mark.parametrize(
    "estimator",
    [
        XGBClassifier(n_estimators=3, min_child_weight=0),
        make_pipeline(StandardScaler(), XGBClassifier(n_estimators=3, min_child_weight=0)),
        Counting(),
    ],
)
def test_a_training_set_may_skip_a_class(estimator):
    predictor = Predictor(trained(estimator, SKIPS_A_CLASS), RNG(0), "mine", 3)
    np.testing.assert_array_equal(predictor.respond("labels", X), SKIPS_A_CLASS)
    expected = clone(estimator).fit(X, SKIPS_A_CLASS // 2).predict_proba(X)
    np.testing.assert_allclose(predictor.respond("probabilities", X), np.insert(expected, 1, 0, 1))


def test_a_parameter_that_names_a_class_keeps_its_meaning():
    params = {"class_weight": {0: 1, 2: 9}, "verbose": -1, "n_estimators": 1}
    light = trained("lightgbm.LGBMClassifier", SKIPS_A_CLASS, **params)
    np.testing.assert_array_equal(light.classes_, [0, 2])


def test_xgboost_runs_on_resamples_of_three_classes():
    model = {"kind": "gaussian", "features": 1, "test_points": 30}
    model["classes"] = [{"mean": mean} for mean in range(3)]
    study = {
        "model": model,
        "sample": {"scheme": "stratified", "sizes": [3, 1, 3]},
        "rules": [XGBClassifier(n_estimators=1)],
        "estimators": ["loo"],
        "measures": ["brier"],
    }
    assert np.isfinite(simulate_in_memory(study, 1)["estimated_measure"]).all()


def test_a_sampler_among_the_steps_acts_on_the_training_points():
    steps = [SMOTE(k_neighbors=2), "sklearn.neighbors.KNeighborsClassifier"]
    sample = {"scheme": "stratified", "sizes": [16, 4]}
    study = {"model": GAUSSIAN, "sample": sample, "rules": [Sklearn(estimator=steps)]}
    assert np.isfinite(simulate_in_memory(study | {"estimators": ["loo"]}, 1)["true_error"]).all()
    fitted = Batch(prepare(study).cells[0], range(1)).trained(0).classifiers.own_object(0)
    assert fitted[-1].n_samples_fit_ == 32


@pytest.mark.parametrize(
    ("params", "threads"),
    [({}, 1), ({"n_jobs": 3}, 3), ({"num_threads": 3}, 3), ({"nthread": 3}, 3)],
)
def test_lightgbm_has_one_thread_unless_told(params, threads):
    params |= {"n_estimators": 1, "verbose": -1}
    nested = make_pipeline(LGBMClassifier(**params))
    for light in (trained("lightgbm.LGBMClassifier", **params), trained(nested)[-1]):
        assert light.booster_.params["num_threads"] == threads


def test_a_default_of_every_core_gives_way():
    assert trained(Counting).n_jobs == 1
    assert trained(Counting, n_jobs=-1).n_jobs == -1
    assert trained(KNeighborsClassifier).n_jobs is None


@pytest.mark.slow
def test_a_library_that_users_code_calls_in_a_worker_has_one_thread(tmp_path):
    class Threads(SimpleOutput):
        def record_one(self, X, y, classifier, distribution):
            light = LGBMClassifier(n_estimators=1, verbose=-1).fit(X, y)
            return light.booster_.params["num_threads"]

    record = {"rules": ["majority"], "record": [Threads()]}
    study = {"model": GAUSSIAN, "sample": {"n": 8, "scheme": "stratified"}} | record
    assert (simlab.run(study, tmp_path / "out", trials=4, workers=2).threads == 1).all()


NOISY = """\
import atexit, os
from lightgbm import LGBMClassifier

print("at import")
atexit.register(print, "at exit")

class Noisy(LGBMClassifier):
    def predict(self, X):
        print("from Python")
        os.write(1, b"from C")
        return super().predict(X)
"""


@pytest.mark.slow
@pytest.mark.parametrize("workers", ["1", "2"])
def test_standard_output_holds_only_the_data(tmp_path, workers):
    (tmp_path / "noisy.py").write_text(NOISY)
    rule = {"kind": "sklearn", "estimator": "noisy.Noisy", "params": {"n_estimators": 1}}
    study = {"plugins": ["noisy.py"], "trials": 2, "model": GAUSSIAN, "sample": {"n": 20}}
    (tmp_path / "spec.yaml").write_text(json.dumps(study | {"rules": [rule]}))
    command = ["-m", "simlab", "run", "spec.yaml", "--format", "json", "--workers", workers]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    ran = subprocess.run(
        [sys.executable, *command], cwd=tmp_path, env=environment, capture_output=True, check=True
    )
    assert [row["trials"] for row in json.loads(ran.stdout)] == [2]
    for noise in (b"at import", b"at exit", b"from Python", b"from C", b"[LightGBM]"):
        assert noise in ran.stderr
