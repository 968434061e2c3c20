"""Rules that are written for one sample at a time."""

from __future__ import annotations  # so that `help` shows the types by their short names

from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from simlab.science.adapters.one_sample import shuffled_points
from simlab.science.adapters.predictors import OneClass, OwnPredictors, Predictor
from simlab.science.classifiers.tables import BinClassifiers
from simlab.science.classifiers.wrappers import Simplified
from simlab.science.core.classifiers import Classifiers
from simlab.science.core.samples import TrainingSets
from simlab.science.core.setting import Setting
from simlab.science.numerics.arrays import BATCH_BYTES, Ints
from simlab.science.rules.features import FeatureRule

# A fitted object may be of any size, and long batches gain a Python loop nothing.
_FITS_AT_ONCE = 16


class SimpleRule(FeatureRule):
    """The base class of a rule that is written for one training set at a time. Define `train`.

    The annotated attributes of a subclass are its parameters. Its name in snake case is its kind,
    by which a spec can refer to it.

    Attributes
    ----------
    trains_on_one_class : bool
        Whether `train` also gets the training sets that have only one class. By default it does
        not, and their classifier always predicts that class.

    Examples
    --------
    >>> import simlab
    >>> from simlab.extending import SimpleRule
    >>> class Midpoint(SimpleRule):
    ...     feature: int = 0
    ...     def train(self, X, y, rng):
    ...         cut = (X[y == 0, self.feature].mean() + X[y == 1, self.feature].mean()) / 2
    ...         return lambda points: points[:, self.feature] > cut
    >>> model = {"kind": "gaussian", "features": 2, "mean1": 1, "test_points": 100}
    >>> spec = {"model": model, "sample": {"n": 20}, "rules": [Midpoint(feature=1)]}
    >>> simlab.run(spec, "midpoint.zarr", trials=10, workers=1).rule.item()
    'midpoint'
    """

    __public__ = ("train", "trains_on_one_class", "check")

    trains_on_one_class: ClassVar[bool] = False

    @abstractmethod
    def train(self, X: NDArray[Any], y: Ints, rng: np.random.Generator) -> Any:
        """Train a classifier on one training set.

        Parameters
        ----------
        X : ndarray of shape (points, features)
            The points, in random order. On a discrete model, the one column is the bin number.
        y : ndarray of shape (points,)
            Their classes, as integers from 0.
        rng : numpy.random.Generator
            The source of any randomness that the fit needs.

        Returns
        -------
        callable or object
            A function that takes a new X and returns the class of each row, or an object that has
            such a `predict` method. For measures such as the AUC, the object may also have
            `decision_function` or `predict_proba`, as in scikit-learn.
        """

    def fit_features(self, training: TrainingSets, setting: Setting) -> Classifiers:
        trials, sets = training.shape
        classifiers = OwnPredictors(
            [[self._fit_set(training, t, s) for s in range(sets)] for t in range(trials)]
        )
        if not setting.space.discrete:
            return self._with_form(classifiers, training) if setting.classes == 2 else classifiers
        return Simplified(BinClassifiers.of(classifiers, setting.space.size, trials), classifiers)

    def _with_form(self, classifiers: OwnPredictors, training: TrainingSets) -> Classifiers:
        """The same classifiers on real features, with their form if it is known."""
        return classifiers

    def _fit_set(self, training: TrainingSets, trial: int, index: int) -> Predictor:
        rng = training.streams.generator(trial * training.shape[1] + index)
        X, y = shuffled_points(training.sample, trial, training.weights[trial, :, index], rng)
        classes, first = training.sample.classes, int(y[0]) if len(y) else 0
        trains = self.trains_on_one_class or (y != first).any()
        trained = self.train(X, y, rng) if trains else OneClass(first, classes)
        return Predictor(trained, rng, self.label, classes)

    def takes_gaps_in(self, setting: Setting) -> bool:
        return True  # or it says so itself

    def working_bytes(self, setting: Setting) -> int:
        n, d = setting.sampling.n, self.features_seen(setting)
        return max(BATCH_BYTES // _FITS_AT_ONCE, d if setting.space.discrete else 8 * n * d)
