"""The hyperplanes of scikit-learn's linear classifiers, which give them exact true errors."""

from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.neighbors import NearestCentroid
from sklearn.svm import SVC, NuSVC

from simlab.science.numerics.arrays import Floats

_PROBES_AT_ONCE = 256


def is_linear(classifier: Any) -> bool:
    """Whether a bare classifier is known to be. Linear models inherit one of two methods."""
    predict = type(classifier).predict
    if predict is NearestCentroid.predict:
        priors = getattr(classifier, "priors", "uniform")
        return classifier.metric == "euclidean" and isinstance(priors, str) and priors == "uniform"
    if predict in (SVC.predict, NuSVC.predict):
        return classifier.kernel == "linear"
    return predict in (LogisticRegression.predict, RidgeClassifier.predict)


def is_logistic(classifier: Any) -> bool:
    """Whether a linear classifier's probabilities are the logistic function of its score."""
    while hasattr(classifier, "steps"):
        classifier = classifier.steps[-1][1]
    methods = (LogisticRegression.predict_proba, LinearDiscriminantAnalysis.predict_proba)
    return getattr(type(classifier), "predict_proba", None) in methods


def hyperplane(fitted: Any) -> tuple[Floats, float]:
    """The weights and the offset of a classifier that `is_linear`."""
    if isinstance(fitted, NearestCentroid):
        zero, one = fitted.centroids_
        return one - zero, float((zero - one) @ (zero + one) / 2)
    weights = fitted.coef_.toarray() if issparse(fitted.coef_) else fitted.coef_
    return np.ravel(weights).astype(float), float(np.ravel(fitted.intercept_)[0])


def probed_hyperplane(fitted: Any, points: Floats) -> tuple[Floats, float]:
    """The same for any classifier that its user says is linear, which is tested on the points."""
    centre, steps = points.mean(axis=0), np.ptp(points, axis=0)
    steps[steps == 0] = 1
    at_centre, d = fitted.decision_function(centre[None])[0], len(centre)
    probes = (
        centre + np.eye(min(_PROBES_AT_ONCE, d - first), d, first) * steps
        for first in range(0, d, _PROBES_AT_ONCE)
    )
    weights = (np.concatenate([*map(fitted.decision_function, probes)]) - at_centre) / steps
    offset, scores = at_centre - weights @ centre, fitted.decision_function(points)
    if abs(points @ weights + offset - scores).max() > 1e-6 * (1 + abs(scores).max()):
        raise ValueError("the rule has `linear: true`, but its `decision_function` is not linear")
    return weights, float(offset)
