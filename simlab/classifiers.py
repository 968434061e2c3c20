"""simlab's rules as scikit-learn classifiers, and the Bayesian error estimate of any classifier."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_X_y
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from simlab.errors import InputError
from simlab.science.adapters.coding import RowBins
from simlab.science.adapters.sklearn_planes import hyperplane, is_linear
from simlab.science.classifiers.linear import LinearClassifiers
from simlab.science.classifiers.tables import BinClassifiers
from simlab.science.core.bins import CountedSample
from simlab.science.core.classifiers import Classifiers
from simlab.science.core.fields import Beta
from simlab.science.core.responses import Need
from simlab.science.core.samples import Sample
from simlab.science.core.sampling import Sampling, Space
from simlab.science.core.setting import Setting
from simlab.science.intervals.error_laws import PosteriorError
from simlab.science.numerics.arrays import Bools, Floats
from simlab.science.numerics.streams import Streams
from simlab.science.priors.base import Belief, ClassPrior, Prior
from simlab.science.priors.dirichlet import Dirichlet, DirichletBelief
from simlab.science.rules.histogram import Histogram
from simlab.spec.document import Origin

__all__ = ["ErrorEstimate", "HistogramClassifier", "OptimalBayesianClassifier", "bayes_estimate"]


class ErrorEstimate(NamedTuple):
    """The Bayesian estimate of a classifier's true error, with its accuracy.

    Attributes
    ----------
    error : float
        The mean of the true error under the posterior.
    rms : float
        The root mean square distance between that estimate and the true error, given the sample.
    interval : tuple of float
        The two ends of a credible interval for the true error.

    Examples
    --------
    >>> from simlab.classifiers import HistogramClassifier, bayes_estimate
    >>> X, y = [[0], [0], [1], [1]], [0, 0, 1, 1]
    >>> fitted = HistogramClassifier().fit(X, y)
    >>> error, rms, (low, high) = bayes_estimate(fitted, X, y, prior="dirichlet")
    >>> low < error < high
    True
    """

    error: float
    rms: float
    interval: tuple[float, float]


class RuleAdapter(ClassifierMixin, BaseEstimator):
    """A trained rule as a scikit-learn classifier. A subclass says how it reads new points."""

    _classifiers: Classifiers
    _labels: NDArray[Any]
    """The label of each class, by simlab's number for it."""

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Label new points.

        Parameters
        ----------
        X : array_like of shape (points, features)
            The points, with the features that were given in training.

        Returns
        -------
        ndarray of shape (points,)
            Their predicted labels.
        """
        numbers = self._respond("labels", X).astype(int)
        return self._labels[numbers]

    def _respond(self, need: Need, X: ArrayLike) -> NDArray[Any]:
        """In the order of `classes_`, which is sorted."""
        check_is_fitted(self)
        values = self._classifiers.respond(need, self._points(X)[None])[0, :, 0]
        order = np.argsort(self._labels)
        if need == "probabilities":
            return values[:, order]
        return -values if need == "scores" and order[0] else values

    def _points(self, X: ArrayLike) -> NDArray[Any]:
        """Features or bin numbers, as the rule takes them."""
        raise NotImplementedError


class _TwoClasses(RuleAdapter):
    """Class 0 is `classes_[0]`, the first label in sorted order."""

    _coding: RowBins | None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _training_data(self, X: ArrayLike, y: ArrayLike) -> tuple[Floats, Bools]:
        points, y = validate_data(self, X, y, dtype=np.float64, order="C")
        self.classes_, labels = _two_classes(y)
        self._labels = self.classes_
        return points, labels

    def _points(self, X: ArrayLike) -> NDArray[Any]:
        points = validate_data(self, X, reset=False, dtype=np.float64, order="C")
        return self._coding.bins(points) if self._coding else points


class HistogramClassifier(_TwoClasses):
    """The histogram rule for discrete features and two classes, as a scikit-learn classifier.

    Each combination of feature values takes the class that most of its training points have.

    Parameters
    ----------
    ties : {0, 1}, default 0
        The class of a combination that is tied or was never seen, as a position in `classes_`.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
        The labels, in sorted order.

    Examples
    --------
    >>> from simlab.classifiers import HistogramClassifier
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], ["same", "differ", "differ", "same"]
    >>> HistogramClassifier().fit(X, y).predict([[1, 0]]).tolist()
    ['differ']
    """

    def __init__(self, ties: int = 0) -> None:
        self.ties = ties

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Count the training points of each class in each combination of values.

        Parameters
        ----------
        X : array_like of shape (n, features)
            The training points.
        y : array_like of shape (n,)
            Their labels, of two classes.

        Returns
        -------
        HistogramClassifier
            This object, fitted.
        """
        if self.ties not in (0, 1):
            raise InputError(f"ties must be 0 or 1, not {self.ties!r}")
        points, labels = self._training_data(X, y)
        self._coding = RowBins.of(points, None)
        sample = _binned(points, labels, self._coding)
        space = Space(discrete=True, size=len(sample.counts.u))
        setting = Setting(space, Sampling(n=sample.n), 0.5, believed_c=0.5)
        self._classifiers = Histogram.model_validate({"ties": int(self.ties)}).fit(
            sample.whole(), setting
        )
        return self


class OptimalBayesianClassifier(_TwoClasses):
    """The classifier of least expected error under the posterior, for scikit-learn.

    It is for two classes.

    Parameters
    ----------
    prior : str, dict or Prior, default 'normal_wishart'
        The prior, as in a spec: `normal_wishart` for Gaussian features, or `dirichlet` for
        discrete ones. Unless it gives `c`, the probability of class 0 has a uniform prior.
    levels : int or array_like of int, optional
        The number of levels of the discrete features, or of each one. Their values are then 0, 1
        and so on. By default, a feature's levels are its values in the training data.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
        The labels, in sorted order.
    error_estimate_ : float
        The Bayesian estimate of the fitted classifier's true error.
    rms_ : float
        The root mean square error of that estimate, given the training sample.

    Examples
    --------
    >>> from simlab.classifiers import OptimalBayesianClassifier
    >>> X, y = [[0], [0], [1], [1]], [0, 0, 1, 1]
    >>> fitted = OptimalBayesianClassifier(prior="dirichlet").fit(X, y)
    >>> round(fitted.error_estimate_, 3)
    0.25
    """

    def __init__(self, prior: Any = "normal_wishart", levels: ArrayLike | None = None) -> None:
        self.prior = prior
        self.levels = levels

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Update the prior with a sample, and find the best classifier under the posterior.

        Parameters
        ----------
        X : array_like of shape (n, features)
            The training points.
        y : array_like of shape (n,)
            Their labels, of two classes.

        Returns
        -------
        OptimalBayesianClassifier
            This object, fitted.
        """
        points, labels = self._training_data(X, y)
        belief, sample, self._coding = _believed(points, labels, self.prior, self.levels)
        self._classifiers = belief.optimal_classifiers(sample.whole())
        # Lazy, because a search or a cross-validation fits many and asks none for its error.
        self._error = PosteriorError(belief, sample, self._classifiers)
        return self

    @property
    def error_estimate_(self) -> float:
        check_is_fitted(self)
        return float(self._error.mean[0])

    @property
    def rms_(self) -> float:
        check_is_fitted(self)
        return float(self._error.deviation[0])

    def error_interval(self, level: float = 0.95) -> tuple[float, float]:
        """Find a credible interval for the true error.

        Parameters
        ----------
        level : float, default 0.95
            The posterior probability that the interval holds the true error.

        Returns
        -------
        low, high : float
            The two ends.
        """
        check_is_fitted(self)
        return _interval(self._error, level)

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Give the posterior probability that each new point is of each class.

        Parameters
        ----------
        X : array_like of shape (points, features)
            The points.

        Returns
        -------
        ndarray of shape (points, 2)
            The probabilities, in the order of `classes_`.
        """
        chance1 = self._respond("probabilities", X)[:, 1]
        # Rounding must not turn a tie, which goes to class 0.
        chance1 = np.where(self._respond("labels", X), chance1, np.minimum(chance1, 0.5))
        return np.column_stack([1 - chance1, chance1])


def bayes_estimate(
    classifier: Any,
    X: ArrayLike,
    y: ArrayLike,
    *,
    prior: Any = "normal_wishart",
    levels: ArrayLike | None = None,
    level: float = 0.95,
) -> ErrorEstimate:
    """Make the Bayesian estimate of any fitted classifier's error, from its training sample.

    The estimate is exact for discrete features and for linear models. Other classifiers are tested
    on points from the posterior. With a non-informative prior, the estimate is optimistic for a
    classifier that selected its features on this sample.

    Parameters
    ----------
    classifier : object
        A fitted scikit-learn classifier of two classes.
    X : array_like of shape (n, features)
        The points that it was trained on.
    y : array_like of shape (n,)
        Their labels.
    prior : str, dict or Prior, default 'normal_wishart'
        The prior, as in `OptimalBayesianClassifier`.
    levels : int or array_like of int, optional
        The number of levels of discrete features, as in `OptimalBayesianClassifier`.
    level : float, default 0.95
        The posterior probability that the interval holds the true error.

    Returns
    -------
    ErrorEstimate
        The estimated `error`, its `rms`, and an `interval`.

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from simlab.classifiers import bayes_estimate
    >>> X, y = [[0], [0], [1], [1]], [0, 0, 1, 1]
    >>> tree = DecisionTreeClassifier().fit(X, y)
    >>> round(bayes_estimate(tree, X, y, prior="dirichlet").error, 3)
    0.25
    """
    check_is_fitted(classifier)
    points, y = check_X_y(X, y, dtype=np.float64, order="C")
    classes, labels = _two_classes(y)
    if not np.array_equal(known := getattr(classifier, "classes_", classes), classes):
        raise InputError(f"the classifier has the classes {known}, but y has {classes}")
    classifier.predict(X)  # refuses other features than it was fitted to
    belief, sample, coding = _believed(points, labels, prior, levels, every_bin=True)

    def is_class1(rows: Floats) -> Bools:
        return np.asarray(classifier.predict(_named(rows, X))) == classes[1]

    wrapped: Classifiers = _Foreign(is_class1)
    if coding:
        wrapped = BinClassifiers(np.append(is_class1(coding.rows), False)[:, None, None])
    elif is_linear(classifier):
        weights, offset = hyperplane(classifier)
        wrapped = LinearClassifiers(weights[None, None], np.array([[offset]]))
    error = PosteriorError(belief, sample, wrapped)
    return ErrorEstimate(float(error.mean[0]), float(error.deviation[0]), _interval(error, level))


@dataclass(frozen=True)
class _Foreign(Classifiers):
    is_class1: Callable[[Floats], Bools]

    def predict(self, features: Floats) -> Bools:
        return self.is_class1(features[0])[None, :, None]


def _named(rows: Floats, like: Any) -> Any:
    """A classifier that was fitted to a DataFrame expects its column names."""
    if not hasattr(like, "columns"):
        return rows
    return type(like)(dict(zip(like.columns, rows.T, strict=True)))


def _two_classes(y: ArrayLike) -> tuple[NDArray[Any], Bools]:
    check_classification_targets(y)
    classes, numbers = np.unique(y, return_inverse=True)
    if len(classes) > 2:
        raise InputError(f"Only binary classification is supported. y has {len(classes)} classes.")
    if len(classes) < 2:
        raise InputError("y has only one class, but two are needed")
    return classes, numbers.astype(bool)


def _believed(
    X: Floats, labels: Bools, given: Any, levels: ArrayLike | None, every_bin: bool = False
) -> tuple[Belief, Sample, RowBins | None]:
    with Origin("prior").explaining():
        prior = Prior.parse(given)
    c = prior.c if "c" in prior.model_fields_set else Beta(beta=(1, 1))
    class_prior = ClassPrior(c, learns=True)
    if not isinstance(prior, Dirichlet):
        if levels is not None:
            raise InputError("`levels` is for discrete features, which need a `dirichlet` prior")
        with Origin("prior").explaining():
            belief = prior.belief(Space(discrete=False, size=X.shape[1]), class_prior)
        return belief, Sample(X[None].copy(), labels[None], _streams()), None
    by_bin = prior.bins is not None or any(isinstance(value, tuple) for _, value in prior)
    if by_bin and levels is None and X.shape[1] == 1 and len(np.unique(X)) < prior.space.size:
        levels = prior.space.size
    coding = RowBins.of(X, levels, every_bin or by_bin)
    with Origin("prior").explaining():
        alpha = prior.belief(Space(discrete=True, size=len(coding.numbers)), class_prior).alpha
    # A last bin of no weight would be a tie, where a value never seen should be an empty bin.
    pooled = alpha.mean(axis=1, keepdims=True) * float(coding.pooled or 1e-100)
    belief = DirichletBelief(class_prior, np.hstack([alpha, pooled]))
    return belief, _binned(X, labels, coding), coding


def _binned(X: Floats, labels: Bools, coding: RowBins) -> CountedSample:
    bins = len(coding.numbers) + 1
    return CountedSample.of(Sample(coding.bins(X)[None], labels[None], _streams(), bins=bins))


def _streams() -> Streams:
    return Streams.at("classifiers", np.arange(1))


def _interval(error: PosteriorError, level: float) -> tuple[float, float]:
    if not 0 < level < 1:
        raise InputError(f"level must be strictly between 0 and 1, not {level}")
    low, high = error.interval(level)[:, 0].tolist()
    return low, high
