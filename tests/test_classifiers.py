"""The scikit-learn estimators, and the Bayesian estimate of others' classifiers."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from simlab.classifiers import HistogramClassifier, OptimalBayesianClassifier, bayes_estimate
from tests.helpers import reference
from tests.science.priors.cases import effective_laws, proper_prior, random_classes
from tests.workflows.assessment.tables import one_sample

KNOWN = reference("discrete")["one_sample"]
POSTERIORS = reference("gaussian_posterior")
BITS = one_sample()[["bin"]].to_numpy() // [4, 2, 1] % 2
LABELS = np.array(["no", "yes"])[one_sample()["label"]]


@pytest.mark.parametrize(
    "estimator",
    [HistogramClassifier(), OptimalBayesianClassifier(), OptimalBayesianClassifier("dirichlet")],
    ids=repr,
)
def test_estimator_checks(estimator):
    check_estimator(estimator, on_skip=None)


@pytest.mark.parametrize("ties", [0, 1])
def test_histogram_votes_in_each_bin(ties):
    fitted = HistogramClassifier(ties).fit(BITS, LABELS)
    rows = [*(np.arange(8)[:, None] // [4, 2, 1] % 2), [7, 7, 7]]
    expected = np.array([*KNOWN["V"], 0]) + ties > [*KNOWN["U"], 0]
    assert (fitted.predict(rows) == "yes").tolist() == expected.tolist()


@pytest.mark.parametrize("alpha", [0.5, np.linspace(0.2, 3, 18).tolist()])
def test_discrete_obc_counts_the_bins_that_it_never_saw(alpha):
    prior = {"kind": "dirichlet", "alpha0": alpha, "alpha1": 2, "c": 0.45}
    fitted = OptimalBayesianClassifier(prior, levels=[2, 3, 3]).fit(BITS, LABELS)
    bins = BITS @ [9, 3, 1]
    a = np.bincount(bins[LABELS == "no"], minlength=18) + np.array(alpha)
    b = np.bincount(bins[LABELS == "yes"], minlength=18) + 2
    joint = np.column_stack([0.45 * a / a.sum(), 0.55 * b / b.sum()])
    rows = list(np.ndindex(2, 3, 3))
    assert fitted.predict_proba(rows) == pytest.approx(joint / joint.sum(axis=1, keepdims=True))
    assert fitted.error_estimate_ == pytest.approx(joint.min(axis=1).sum())
    is_yes = joint.argmax(axis=1) == 1
    wrong0, wrong1 = (
        stats.beta(x[at].sum(), x[~at].sum()) for x, at in [(a, is_yes), (b, ~is_yes)]
    )
    assert fitted.rms_ == pytest.approx(np.hypot(0.45 * wrong0.std(), 0.55 * wrong1.std()))


def test_gaussian_obc_compares_the_effective_densities():
    classes, prior = random_classes(9, 12, 2), proper_prior("general", False, 2)
    fitted = OptimalBayesianClassifier(prior).fit(np.vstack(classes), [0] * 9 + [1] * 12)
    laws, count = effective_laws(prior, classes), 100_000
    points = [law.rvs(count, random_state=label) for label, law in enumerate(laws)]
    joint = np.column_stack([0.4 * laws[0].pdf(points[0]), 0.6 * laws[1].pdf(points[0])])
    assert np.allclose(fitted.predict_proba(points[0]), joint / joint.sum(axis=1, keepdims=True))
    error = 0.4 * fitted.predict(points[0]).mean() + 0.6 * (1 - fitted.predict(points[1]).mean())
    assert fitted.error_estimate_ == pytest.approx(error, abs=4 * np.sqrt(error / count))
    low, high = fitted.error_interval()
    assert low < error - fitted.rms_ < error + fitted.rms_ < high


def test_any_discrete_classifier_has_the_reference_estimate():
    tree = DecisionTreeClassifier().fit(BITS, LABELS)  # grown in full, it is the histogram rule
    error, rms, _ = bayes_estimate(tree, BITS, LABELS, prior="dirichlet")
    assert (error, rms) == pytest.approx((KNOWN["bayes"], KNOWN["conditional_rms"]))


def test_any_continuous_classifier_has_the_reference_estimate():
    X = pd.DataFrame(POSTERIORS["class0"] + POSTERIORS["class1"], columns=["a", "b"])
    y, case = [0] * 7 + [1] * 9, POSTERIORS["cases"][3]
    lda = LinearDiscriminantAnalysis(priors=[0.5, 0.5], solver="svd")
    exact = bayes_estimate(lda.fit(X, y), X, y, prior=case["prior"])
    assert exact[:2] == pytest.approx((case["bayes"], case["conditional_rms"]), abs=2e-6)
    hidden = make_pipeline(StandardScaler(), lda).fit(X, y)
    tested = bayes_estimate(hidden, X, y, prior=case["prior"])
    # Four standard errors: of 250,000 points, and of the spread and tails of 1,000 states.
    assert tested.error == pytest.approx(exact.error, abs=0.004)
    assert tested.rms == pytest.approx(exact.rms, rel=0.09)
    assert tested.interval == pytest.approx(exact.interval, abs=0.34 * exact.rms)


def test_misuse():
    tree = DecisionTreeClassifier()
    with pytest.raises(NotFittedError):
        bayes_estimate(tree, BITS, LABELS)
    with pytest.raises(ValueError, match="has the classes"):
        bayes_estimate(tree.fit(BITS, LABELS), BITS, LABELS == "yes")
    with pytest.raises(ValueError, match="must be a whole number from 0 to 1"):
        OptimalBayesianClassifier("dirichlet", levels=2).fit(BITS + 1, LABELS)
    with pytest.raises(ValueError, match="prior: nu: must be greater than or equal to 0"):
        OptimalBayesianClassifier({"kind": "normal_wishart", "nu": -1}).fit(BITS, LABELS)
    with pytest.raises(NotFittedError):
        OptimalBayesianClassifier().error_interval()
