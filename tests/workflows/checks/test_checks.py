"""The checks of `simlab.extending` pass every built-in kind, and catch each fault they name."""

import threading
from typing import Any

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

from simlab import kinds
from simlab.extending import (
    Estimator,
    LinearClassifiers,
    Measure,
    Rule,
    SimpleEstimator,
    SimpleMeasure,
    SimpleRule,
    check_estimator,
    check_measure,
    check_rule,
)
from simlab.science.core.kinds import built_in_kinds, roles

PARAMETERS = {
    "class_error": {"number": 1},
    "cost": {"matrix": [[0, 1], [5, 0]]},
    "net_benefit": {"threshold": 0.2},
    "sklearn": {"estimator": LogisticRegression()},
    "bagging": {"members": 5},
    "pipeline": {"steps": ["standardize", "smote"], "base": "lda"},
    "tuned": {"candidates": ["majority", {"kind": "bagging", "members": 3, "base": "majority"}]},
}
CHECKS = {"rule": check_rule, "estimator": check_estimator, "measure": check_measure}
BUILT_IN = [(role, kind) for role in CHECKS for kind in built_in_kinds(role)]


@pytest.mark.slow
@pytest.mark.parametrize(("role", "kind"), BUILT_IN)
def test_every_built_in_kind_passes(role, kind):
    CHECKS[role]({"kind": kind, **PARAMETERS.get(kind, {})})


def test_every_built_in_kind_can_be_imported():
    for role in roles():
        for kind in built_in_kinds(role).values():
            assert getattr(kinds, kind.__name__) is kind
    assert not hasattr(kinds, "Misspelt")


def mean_difference(training, weights):
    X, y = training.sample.features, training.sample.labels[..., None]
    mean0, mean1 = (
        np.einsum("tns,tnd->tsd", w, X) / w.sum(axis=1).clip(min=1)[..., None]
        for w in (weights * ~y, weights * y)
    )
    return LinearClassifiers(mean1 - mean0, -((mean1 - mean0) * (mean0 + mean1)).sum(axis=2) / 2)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (None, None),
        ("leak", "depends on points of weight 0"),
        ("write", "writes to the sample"),
        ("batch", "depend on the other trials"),
        ("chance", "a second run gives other values"),
        ("form", "do not predict as their `form` says"),
    ],
)
def test_a_batched_rule(fault, message):
    class Flipped(LinearClassifiers):
        def predict(self, features):
            return ~super().predict(features)

        def form(self):
            return LinearClassifiers(self.weights, self.offset).form()

    class Faulty(Rule):
        def fit(self, training, setting):
            if fault == "write":
                training.sample.features[:] *= 2
            fitted = mean_difference(training, training.weights + (fault == "leak"))
            if fault == "batch":
                fitted.offset[:] += training.sample.features.mean()
            if fault == "chance":
                fitted.offset[:] += np.random.default_rng().normal()
            return Flipped(fitted.weights, fitted.offset) if fault == "form" else fitted

    model = {"kind": "gaussian", "features": 3, "mean1": 1}
    if fault is None:
        check_rule(Faulty(), model)
    else:
        with pytest.raises(AssertionError, match=f"`faulty`, with the model `gaussian`.*{message}"):
            check_rule(Faulty(), model)


def test_a_rule_that_fails_on_a_lone_point_or_cannot_travel():
    class NeedsTwo(SimpleRule):
        lock: Any = None

        def train(self, X, y, rng):
            assert np.bincount(y).min() > 1 or self.lock, "a class has one point"
            return lambda points: points[:, 0] > 0.5

    with pytest.raises(AssertionError, match=r"(?s)'n0': 1.*a class has one point"):
        check_rule(NeedsTwo())
    with pytest.raises(AssertionError, match="cannot be sent to a worker"):
        check_rule(NeedsTwo(lock=threading.Lock()))


def test_estimators():
    class Apparent(SimpleEstimator):
        is_accuracy: bool = False

        def estimate_one(self, X, y, predict, refit, rng):
            return np.mean((predict(X) != y) != self.is_accuracy)

    class Pooled(Estimator):
        def estimate(self, trained):
            return np.full(len(trained.sample), trained.training_mistakes.rate().mean())

    check_estimator(Apparent())
    with pytest.raises(AssertionError, match=r"gives 0.8\d* on average, for a true error rate"):
        check_estimator(Apparent(is_accuracy=True))
    with pytest.raises(AssertionError, match="depend on the other trials"):
        check_estimator(Pooled())


def test_measures():
    class F1(SimpleMeasure):
        better = "higher"
        is_weighted: bool = True

        def value_one(self, y, response, weights):
            weights = weights if self.is_weighted else None
            return f1_score(y, response, sample_weight=weights, zero_division=np.nan)

    class Backwards(F1):
        better = "lower"

    class Count(Measure):
        def value(self, responses):
            return responses.total(responses.values != responses.labels)

    check_measure(F1())
    for faulty, message in [
        (F1(is_weighted=False), "two copies of a point"),
        (Backwards(), "a better classifier moves it the other way"),
        (Count(), "depends on the sum of the weights"),
    ]:
        with pytest.raises(AssertionError, match=message):
            check_measure(faulty)
