"""The hyperplanes of scikit-learn's linear classifiers, which give them exact true errors."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.neighbors import NearestCentroid
from sklearn.svm import SVC, NuSVC

from simlab.science.adapters.sklearn_objects import is_sklearns
from simlab.science.classifiers.linear import LinearClassifiers, LogisticClassifiers
from simlab.science.classifiers.wrappers import Simplified
from simlab.science.core.classifiers import Classifiers, Linear
from simlab.science.core.responses import Need
from simlab.science.numerics.arrays import Floats

_PROBES_AT_ONCE = 256
_TOLERANCE = 1e-6


def is_linear(classifier: Any) -> bool:
    """Whether a bare classifier is known to be. Linear models inherit one of two methods."""
    if any("proba" not in name for name in _responses_changed(classifier)):
        return False
    predict = type(classifier).predict
    if predict is NearestCentroid.predict:
        priors = getattr(classifier, "priors", "uniform")
        return classifier.metric == "euclidean" and isinstance(priors, str) and priors == "uniform"
    if predict in (SVC.predict, NuSVC.predict):
        return classifier.kernel == "linear"
    return predict in (LogisticRegression.predict, RidgeClassifier.predict)


def with_planes(classifier: Any, weights: Floats, offset: Floats, fits: Classifiers) -> Classifiers:
    """The `fits` of a linear classifier, whose planes stand in for them as far as they can."""
    if isinstance(classifier, NearestCentroid):
        return _WithForm(_Boundaries(weights, offset), fits)
    if isinstance(classifier, SVC | NuSVC):
        return _WithForm(LinearClassifiers(weights, offset), fits)
    sort = LogisticClassifiers if _is_logistic(classifier) else LinearClassifiers
    return Simplified(sort(weights, offset), fits)


@dataclass(frozen=True)
class _WithForm(Simplified):
    """Their own arithmetic decides a point that lies on the plane, as discrete points often do."""

    def respond(self, need: Need, features: NDArray[Any]) -> NDArray[Any]:
        return self.full.respond(need, features)


@dataclass(frozen=True)
class _Boundary(Linear):
    def settles(self, need: Need) -> bool:
        return need == "labels"


class _Boundaries(LinearClassifiers):
    """`NearestCentroid` labels by distance, but scales each feature by its spread for a score."""

    def form(self) -> Linear:
        return _Boundary(self.weights, self.offset, classifiers=self)


def _responses_changed(classifier: Any) -> list[str]:
    """The methods of prediction that a subclass has put in the place of scikit-learn's."""
    classes = type(classifier).__mro__
    theirs = {name for each in classes if is_sklearns(each) for name in vars(each)}
    own = {name for each in classes if not is_sklearns(each) for name in vars(each)}
    return [name for name in own & theirs if "predict" in name or "decision_function" in name]


def _is_logistic(classifier: Any) -> bool:
    """Whether a linear classifier's probabilities are the logistic function of its score."""
    if _responses_changed(classifier) or getattr(classifier, "multi_class", "") == "multinomial":
        return False
    if hasattr(classifier, "steps"):
        return _is_logistic(classifier.steps[-1][1])
    methods = (LogisticRegression.predict_proba, LinearDiscriminantAnalysis.predict_proba)
    return getattr(type(classifier), "predict_proba", None) in methods


def hyperplane(fitted: Any) -> tuple[Floats, float]:
    """The weights and the offset of a classifier that `is_linear`."""
    if isinstance(fitted, NearestCentroid):
        zero, one = fitted.centroids_
        return one - zero, float((zero - one) @ (zero + one) / 2)
    weights = fitted.coef_.toarray() if issparse(fitted.coef_) else fitted.coef_
    offset = float(np.ravel(fitted.intercept_)[0])
    if isinstance(fitted, SVC | NuSVC) and not offset:
        offset = np.finfo(float).tiny.item()  # libsvm gives a score of 0 to class 1
    return np.ravel(weights).astype(float), offset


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
    margin = _TOLERANCE * (1 + abs(scores).max())
    if abs(points @ weights + offset - scores).max() > margin:
        raise ValueError("the rule has `linear: true`, but its `decision_function` is not linear")
    if weights.any():
        # Another threshold, or another plane, shows in points just to either side of this one.
        wanted = 100 * margin * (-1) ** np.arange(len(points))
        direction = weights * steps**2 / np.sum((weights * steps) ** 2)
        points, scores = points + np.outer(wanted - scores, direction), wanted
    if (fitted.predict(points) != (scores > 0)).any():
        raise ValueError(
            "the rule has `linear: true`, but it does not predict by the sign of its "
            "`decision_function`"
        )
    return weights, float(offset)
