"""Between batches and code that sees one sample at a time, as scikit-learn's X and y."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from simlab.science.core.classifiers import Classifiers
from simlab.science.core.samples import Sample
from simlab.science.core.sampling import Space
from simlab.science.numerics.arrays import Bools, Ints

Predict = Callable[[NDArray[Any]], ArrayLike]
"""A trained classifier: a label, 0 or 1, for each row of X."""


def as_matrix(features: NDArray[Any]) -> NDArray[Any]:
    """One trial's points as a copy that the user may change. Bin numbers make one column."""
    return features[:, None].astype(np.int64) if features.ndim == 1 else features.copy()


def shuffled_points(
    sample: Sample, trial: int, weights: Ints | int, rng: np.random.Generator
) -> tuple[NDArray[Any], Ints]:
    """X and y. A sample may list its points by class, which users' code would not expect."""
    rows = rng.permutation(np.repeat(np.arange(sample.n), weights))
    return as_matrix(sample.features[trial, rows]), sample.labels[trial, rows].astype(np.int64)


def checked_labels(given: ArrayLike, count: int, source: str) -> Bools:
    labels = np.asarray(given)
    if labels.shape not in ((count,), (count, 1)):
        raise ValueError(
            f"{source} must have one label for each of {count} points, not the shape {labels.shape}"
        )
    labels = labels.reshape(count)
    if not (valid := (labels == 0) | (labels == 1)).all():
        raise ValueError(f"{source} must be 0 or 1, not {labels[~valid].tolist()[0]!r}")
    return labels.astype(bool)


def checked_points(given: ArrayLike, space: Space, source: str) -> NDArray[Any]:
    """X as one trial's features. Kernels trust their input, so it is checked here."""
    points, width = np.asarray(given, float), 1 if space.discrete else space.size
    if points.ndim != 2 or points.shape[1] != width:
        raise ValueError(f"{source} must have the shape (points, {width}), not {points.shape}")
    if not np.isfinite(points).all():
        raise ValueError(f"{source} must be finite, not {points[~np.isfinite(points)][0]}")
    if not space.discrete:
        return np.array(points, order="C")
    if ((points % 1 != 0) | (points < 0) | (points >= space.size)).any():
        raise ValueError(f"{source} must hold bin numbers from 0 to {space.size - 1}")
    return points[:, 0].astype(np.int32)


class Predictor:
    """A user's classifier, with its answers checked."""

    def __init__(self, trained: Any, rng: np.random.Generator, rule: str) -> None:
        self.trained, self.rule = trained, rule
        self.predict = getattr(trained, "predict", trained)
        if not callable(self.predict):
            raise TypeError(
                f"`train` of `{rule}` must return a function or an object with `predict`, "
                f"not {type(trained).__name__}"
            )
        self._rng, self._state = rng, rng.bit_generator.state

    def __call__(self, features: NDArray[Any]) -> Bools:
        # One that tosses coins must answer alike whichever estimators have asked it before.
        bits: Any = self._rng.bit_generator
        bits.state = self._state
        bits.advance(zlib.crc32(features[:1].tobytes()) << 64)
        labels = self.predict(as_matrix(features))
        return checked_labels(labels, len(features), f"the predictions of `{self.rule}`")


@dataclass(frozen=True)
class Predictors(Classifiers):
    members: list[list[Predictor]]
    """By trial, then by set."""

    def predict(self, features: NDArray[Any]) -> Bools:
        labels = np.empty((*features.shape[:2], len(self.members[0])), bool)
        for trial, members in enumerate(self.members if labels.size else ()):
            for index, member in enumerate(members):
                labels[trial, :, index] = member(features[trial])
        return labels

    def describe(self) -> dict[str, Any]:
        trained = self.members[0][0].trained
        return {"classifier": getattr(trained, "__qualname__", None) or repr(trained)}
