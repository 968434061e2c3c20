"""A shortcut never outlives what it stands for."""

import numpy as np
import pytest

import simlab
from simlab import kinds
from simlab.errors import InputError
from simlab.extending import LinearClassifiers, Rule, Wrapper
from tests.helpers import simulate_in_memory

GAUSSIAN = {"kind": "gaussian", "features": 2, "mean1": 1.5}
ZIPF = {"kind": "zipf", "bins": 4, "bayes_error": 0.1}


class Opposite(Wrapper):
    def __init__(self, inner):
        self.inner = inner

    def respond(self, need, features):
        values = self.inner.respond(need, features)
        return ~values if need == "labels" else -values


class Flipping:
    def fit(self, training, setting):
        return Opposite(super().fit(training, setting))


def study(model, *rules, **more):
    sample = {"n": 24, "scheme": "stratified"}
    return {"model": model, "sample": sample, "rules": list(rules)} | more


@pytest.mark.parametrize(
    ("base", "model"),
    [
        *((each, GAUSSIAN) for each in (kinds.Lda, kinds.NearestMean, kinds.Qda)),
        *((each, ZIPF) for each in (kinds.Histogram, kinds.Obc, kinds.Majority, kinds.Jackknife)),
    ],
)
def test_a_subclass_that_flips_the_classifier_flips_every_estimate(base, model):
    class Flipped(Flipping, base):
        pass

    estimators = ["loo", {"kind": "cv", "repeats": 4}, {"kind": "boot0", "resamples": 40}]
    spec = study(model, base(), Flipped(), estimators=estimators)
    plain, flipped = simulate_in_memory(spec, 5)["estimated_error"]
    np.testing.assert_allclose(flipped, 1 - plain, atol=1e-12)
    plain, flipped = simulate_in_memory(spec | {"measures": ["auc"]}, 5)["estimated_measure"]
    np.testing.assert_allclose(flipped, 1 - plain, atol=1e-12)


def test_nothing_takes_the_decision_of_a_rule_that_fits_otherwise():
    class Flipped(Flipping, kinds.Histogram):
        pass

    votes = kinds.Jackknife(base=Flipped(), name="of_flipped")
    spec = study(ZIPF, "jackknife", votes, sample={"n": 25})
    plain, flipped = simulate_in_memory(spec, 5)["true_error"]
    np.testing.assert_allclose(flipped, 1 - plain)
    with pytest.raises(InputError, match="no exact route"):
        simlab.exact(study(ZIPF, Flipped()))
    with pytest.raises(InputError, match="closed form only"):
        simulate_in_memory(study(ZIPF, Flipped(), estimators=[kinds.Cv(repeats="all")]), 1)


def test_a_subclass_that_leaves_the_fit_alone_keeps_its_shortcuts():
    class Named(kinds.Lda):
        note: str = ""

        def check(self, setting):
            super().check(setting)

        def summary(self):
            return self.note

    assert Named().fit_agrees_with("shortcut")


def test_linear_classifiers_that_predict_otherwise_lose_their_form():
    class Contrary(LinearClassifiers):
        def predict(self, features):
            return ~super().predict(features)

    class Backwards(Rule):
        def fit(self, training, setting):
            fit = kinds.Lda().fit(training, setting)
            return Contrary(fit.weights, fit.offset)

    plain, flipped = simulate_in_memory(study(GAUSSIAN, "lda", Backwards()), 5)["true_error"]
    np.testing.assert_allclose(flipped, 1 - plain, atol=4 * 0.5 / 100)


def test_a_measure_that_redefines_the_auc_loses_its_closed_form():
    class Gini(kinds.Auc):
        def value(self, responses):
            return 2 * super().value(responses) - 1

    found = simulate_in_memory(study(GAUSSIAN, "lda", measures=["auc", Gini()]), 5)
    auc, gini = found["true_measure"][0]
    np.testing.assert_allclose(gini, 2 * auc - 1, atol=1e-3)
