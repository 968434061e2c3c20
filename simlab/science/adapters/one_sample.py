"""Between batches and code that sees one sample at a time, as scikit-learn's X and y."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from simlab.science.core.classifiers import Choice, Classifiers, Linear
from simlab.science.core.responses import Need
from simlab.science.core.samples import Sample
from simlab.science.core.sampling import Labels, Space, label_type
from simlab.science.core.setting import Setting
from simlab.science.numerics.arrays import Floats, Ints

Predict = Callable[[NDArray[Any]], ArrayLike]
"""A trained classifier: a label, from 0, for each row of X."""


def as_matrix(features: NDArray[Any]) -> NDArray[Any]:
    """One trial's points as a copy that the user may change. Bin numbers make one column."""
    return features[:, None].astype(np.int64) if features.ndim == 1 else features.copy()


def shuffled_points(
    sample: Sample, trial: int, weights: Ints | int, rng: np.random.Generator
) -> tuple[NDArray[Any], Ints]:
    """X and y. A sample may list its points by class, which users' code would not expect."""
    rows = rng.permutation(np.repeat(np.arange(sample.n), weights))
    return as_matrix(sample.features[trial, rows]), sample.labels[trial, rows].astype(np.int64)


def checked_labels(given: ArrayLike, count: int, source: str, classes: int) -> Labels:
    labels = np.asarray(given)
    if labels.shape not in ((count,), (count, 1)):
        raise ValueError(
            f"{source} must have one label for each of {count} points, not the shape {labels.shape}"
        )
    labels = labels.reshape(count)
    if not (valid := reduce(np.logical_or, (labels == label for label in range(classes)))).all():
        wanted = "0 or 1" if classes == 2 else f"from 0 to {classes - 1}"
        raise ValueError(f"{source} must be {wanted}, not {labels[~valid].tolist()[0]!r}")
    return labels.astype(label_type(classes))


def checked_scores(given: ArrayLike, count: int, source: str) -> Floats:
    scores = np.asarray(given, float)
    if scores.shape not in ((count,), (count, 1)):
        raise ValueError(f"{source} must be one for each of {count} points, not {scores.shape}")
    if np.isnan(scores).any():
        raise ValueError(f"{source} must not be NaN")
    return scores.reshape(count)


def checked_probabilities(given: ArrayLike, count: int, source: str, classes: int) -> Floats:
    values, shape = np.asarray(given, float), (count, classes)
    if values.shape != shape:
        raise ValueError(f"{source} must have a column a class, {shape}, not {values.shape}")
    if not ((values >= 0).all() and np.allclose(values.sum(axis=1), 1, atol=1e-4)):
        raise ValueError(f"{source} must be from 0 to 1, and sum to 1 over the classes")
    return values


def checked_number(given: Any, source: str) -> float:
    if np.ndim(given) or np.asarray(given).dtype.kind not in "biuf":
        raise TypeError(f"`{source}` must return one number, not {given!r:.60}")
    return float(given)


def checked_points(
    given: ArrayLike, space: Space, source: str, may_have_gaps: bool = False
) -> NDArray[Any]:
    """X as one trial's features. Kernels trust their input, so it is checked here."""
    points, width = np.asarray(given, float), 1 if space.discrete else space.size
    if points.ndim != 2 or points.shape[1] != width:
        raise ValueError(f"{source} must have the shape (points, {width}), not {points.shape}")
    if (is_bad := np.isinf(points) if may_have_gaps else ~np.isfinite(points)).any():
        raise ValueError(f"{source} must be finite, not {points[is_bad][0]}")
    if not space.discrete:
        return np.array(points, order="C")
    if ((points % 1 != 0) | (points < 0) | (points >= space.size)).any():
        raise ValueError(f"{source} must hold bin numbers from 0 to {space.size - 1}")
    return points[:, 0].astype(np.int32)


class OneClassifier:
    """One trained classifier, with scikit-learn's methods. Each takes all the features."""

    def __init__(self, classifiers: Classifiers, setting: Setting) -> None:
        while isinstance(form := classifiers.form(), Choice) and form.features is None:
            classifiers = form.options[form.chosen[0, 0]]
        self._classifiers, self._setting = classifiers, setting
        self.selected = None if form.features is None else form.features[0, 0].copy()
        """The numbers of the features that it sees, under `select`."""
        self.model = classifiers.own_object(0)
        """The object of scikit-learn or of a `SimpleRule`, which takes just those features."""
        self.weights, self.offset = None, None
        """Of a linear classifier, on those features."""
        if isinstance(form, Linear):
            self.weights, self.offset = form.weights[0, 0].copy(), form.offset[0, 0]

    def predict(self, X: ArrayLike) -> Ints:
        return self._respond("labels", X).astype(np.int64)

    __call__ = predict

    def decision_function(self, X: ArrayLike) -> Floats:
        return self._respond("scores", X)

    def predict_proba(self, X: ArrayLike) -> Floats:
        return self._respond("probabilities", X)

    def _respond(self, need: Need, X: ArrayLike) -> NDArray[Any]:
        space, has_gaps = self._setting.space, self._setting.has_gaps
        points = checked_points(X, space, "the X given to a classifier", has_gaps)
        return self._classifiers.respond(need, points[None])[0, :, 0]
