"""Exact true measures against test points, and forms that wrappers pass on."""

from dataclasses import dataclass

import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from simlab.extending import Classifiers, Rule, Wrapper
from simlab.kinds import Histogram, Lda
from simlab.science.batch import Batch
from simlab.spec.study import prepare
from tests.helpers import assert_mean, simulate_in_memory
from tests.science.measures.plain import EVERY_MEASURE

pytestmark = pytest.mark.slow

GAUSSIAN = {"kind": "gaussian", "features": 3, "mean1": 0.7, "c": 0.6, "covariance1": 2}


@dataclass(frozen=True)
class Hidden(Wrapper):
    inner: Classifiers

    def respond(self, need, features):
        return self.inner.respond(need, features)


class Passed(Hidden):
    def form(self):
        return self.inner.form()


class WrappedLda(Rule):
    passes_form: bool

    def fit(self, training, setting):
        return (Passed if self.passes_form else Hidden)(Lda().fit(training, setting))


def truths(rules, trials, model=GAUSSIAN):
    spec = {"model": model, "sample": {"n": 40}, "rules": rules, "measures": EVERY_MEASURE}
    return simulate_in_memory(spec, trials)


def test_a_trivial_wrapper_keeps_the_exact_values():
    found = truths(["lda", WrappedLda(passes_form=True)], 20)
    np.testing.assert_array_equal(*found["true_error"])
    np.testing.assert_array_equal(*found["true_measure"])


def test_exact_values_are_what_test_points_give_on_average():
    exact, tested = truths(["lda", WrappedLda(passes_form=False)], 100)["true_measure"]
    assert (exact != tested).all()
    for gaps in exact - tested:
        assert_mean(gaps, 0, 0.0002)  # a ratio or a regression on test points has a slight bias


def test_a_linear_scikit_learn_rule_has_exact_measures():
    found = truths([Lda(priors="estimated"), LinearDiscriminantAnalysis()], 5)
    ours, theirs = found["true_measure"][:, EVERY_MEASURE.index("auc")]
    np.testing.assert_allclose(ours, theirs, atol=1e-9)


def test_measures_on_bins_are_sums_over_the_bins():
    p, q, c = np.array([0.5, 0.3, 0.2]), np.array([0.1, 0.3, 0.6]), 0.7
    model = {"kind": "discrete", "p": p.tolist(), "q": q.tolist(), "c": c}
    spec = {"model": model, "sample": {"n": 9}, "rules": [Histogram()]}
    spec["measures"] = ["sensitivity", "auc", "brier"]
    found = simulate_in_memory(spec, 30)["true_measure"][0]
    sample = Batch(prepare(spec).cells[0], range(30)).sample
    for x, y, values in zip(sample.features, sample.labels, found.T, strict=True):
        u, v = (np.bincount(x[y == label], minlength=3) for label in (0, 1))
        share = np.where(u + v > 0, v / np.maximum(u + v, 1), 0.5)
        auc = q @ (np.sign(np.subtract.outer(share, share)) + 1) @ p / 2
        brier = c * p @ share**2 + (1 - c) * q @ (1 - share) ** 2
        assert values == pytest.approx([q @ (v > u), auc, brier])
