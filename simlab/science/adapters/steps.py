"""Steps that are written for one training set at a time, and scikit-learn's transformers."""

from __future__ import annotations  # so that `help` shows the types by their short names

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from simlab.errors import InputError
from simlab.science.adapters.one_sample import (
    as_matrix,
    checked_labels,
    checked_points,
    shuffled_points,
)
from simlab.science.classifiers.mapped import FeatureMap
from simlab.science.classifiers.wrappers import Wrapper
from simlab.science.core.classifiers import Classifiers
from simlab.science.core.responses import Need
from simlab.science.core.samples import Sample, TrainingSets
from simlab.science.core.sampling import Space
from simlab.science.core.setting import Setting
from simlab.science.methods import Rule
from simlab.science.numerics.arrays import BATCH_BYTES, Floats, Ints
from simlab.science.steps.base import Handed, Transform


class SimpleStep(Transform):
    """The base class of a step that is written for one training set at a time.

    Define `transformer` to change the features, or `resample` to add or remove points. The
    annotated attributes of a subclass are its parameters, and its name in snake case is its kind.

    Examples
    --------
    >>> import numpy as np
    >>> from simlab.extending import SimpleStep, check_step
    >>> class Winsorize(SimpleStep):
    ...     share: float = 0.05
    ...     def transformer(self, X, y, rng):
    ...         low, high = np.quantile(X, [self.share, 1 - self.share], axis=0)
    ...         return lambda points: points.clip(low, high)
    >>> check_step(Winsorize())
    """

    __public__ = ("transformer", "resample", "check")

    keeps_forms = ()
    takes_gaps = True

    def transformer(self, X: NDArray[Any], y: Ints, rng: np.random.Generator) -> Any:
        """Learn a map of the features from one training set.

        Parameters
        ----------
        X : ndarray of shape (points, features)
            The points, in random order. On a discrete model, the one column is the bin number.
        y : ndarray of shape (points,)
            Their classes, as integers from 0.
        rng : numpy.random.Generator
            The source of any randomness that the step needs.

        Returns
        -------
        callable or object
            A function that takes any X and returns each row's new features, of which there may be
            any number. Or an object that has such a `transform` method.
        """
        raise NotImplementedError

    def resample(
        self, X: NDArray[Any], y: Ints, rng: np.random.Generator
    ) -> tuple[ArrayLike, ArrayLike]:
        """Add points to one training set, or remove some.

        Parameters
        ----------
        X : ndarray of shape (points, features)
            The points, as in `transformer`.
        y : ndarray of shape (points,)
            Their classes, as integers from 0.
        rng : numpy.random.Generator
            The source of any randomness that the step needs.

        Returns
        -------
        X, y : ndarray
            The training set to hand on.
        """
        raise NotImplementedError

    @property
    def changes_points(self) -> bool:
        return type(self).resample is not SimpleStep.resample

    @property
    def hides_what_follows(self) -> bool:
        return not self.changes_points

    def check(self, setting: Setting) -> None:
        if self.changes_points == (type(self).transformer is not SimpleStep.transformer):
            name = type(self).__name__
            raise InputError(f"the class {name} must define either `transformer` or `resample`")

    def fit(self, training: TrainingSets, setting: Setting, rest: Rule) -> Classifiers:
        """The sets may come out with unequal shapes, so each goes on alone."""
        members = []
        for one in training.one_by_one():
            changed, later, wrap = self.done(one, setting, rest)
            if self.hides_what_follows:
                rest.check_in(later)
            members.append(wrap(rest.fit(changed, later)))
        return _OneByOne(members, training.shape[1])

    def hand_on(self, training: TrainingSets, setting: Setting, rest: Rule) -> Handed:
        if self.changes_points:
            return self._resampled(training, setting)
        return super().hand_on(training, setting, rest)

    def after_map(self, setting: Setting, mapping: FeatureMap, sample: Sample) -> Setting:
        """A point that is all gaps shows whether any can pass, though the sample may have none."""
        point = sample.features[:, :1]
        seen = mapping(np.full(point.shape, np.nan) if setting.has_gaps else point)
        later = setting.with_new_features(Space(discrete=False, size=seen.shape[2]))
        return replace(later, has_gaps=bool(np.isnan(seen).any()))

    def after(self, setting: Setting) -> Setting:
        """As far as can be told without trying it."""
        if self.changes_points:
            return setting
        size = 1 if setting.space.discrete else setting.space.size
        return setting.with_new_features(Space(discrete=False, size=size))

    def learn(self, training: TrainingSets, setting: Setting, rest: Rule) -> FeatureMap:
        learnt = np.empty((len(training.sample), 1), object)
        for trial in range(len(learnt)):
            learnt[trial, 0] = self.transformer(*self._one_set(training, trial))
        return _Transformers(learnt, self.kind, setting.has_gaps)

    def working_bytes(self, setting: Setting) -> int:
        return BATCH_BYTES // 16  # as for a `SimpleRule`

    def _one_set(self, training: TrainingSets, trial: int = 0) -> tuple[Any, Any, Any]:
        rng = training.streams.child(f"step {self.kind}").generator(trial)
        return *shuffled_points(training.sample, trial, training.weights[trial, :, 0], rng), rng

    def _resampled(self, training: TrainingSets, setting: Setting) -> Handed:
        sample, streams = training.sample, training.streams.child(f"after {self.kind}")
        X, y, rng = self._one_set(training)
        new_X, new_y = self.resample(X, y, rng) if len(set(y.tolist())) > 1 else (X, y)
        source = f"that `{self.kind}` returns"
        points = checked_points(new_X, setting.space, f"the X {source}", setting.has_gaps)
        labels = checked_labels(new_y, len(points), f"the y {source}", sample.classes)
        groups = None if sample.groups is None else _nearest_subjects(points, training)
        changes = {"features": points[None], "labels": labels[None], "groups": groups}
        changed = sample.take(np.zeros(1, np.int64), copies=None, streams=streams, **changes)
        return Handed(changed.whole(), setting, lambda fitted: fitted)


def _nearest_subjects(points: NDArray[Any], training: TrainingSets) -> Ints:
    """(1, points): a new point belongs to the subject of the nearest training point."""
    from scipy.spatial import KDTree

    sample, rows = training.sample, np.flatnonzero(training.weights[0, :, 0])
    known, new = (np.nan_to_num(as_matrix(each)) for each in (sample.features[0, rows], points))
    assert sample.groups is not None
    return np.unique(sample.groups[0, rows[KDTree(known).query(new)[1]]], return_inverse=True)[1][
        None
    ]


@dataclass(frozen=True)
class _Transformers(FeatureMap):
    learnt: NDArray[Any]
    step: str
    may_have_gaps: bool

    def __call__(self, features: NDArray[Any]) -> Floats:
        each = zip(self.learnt[:, 0], features, strict=True)
        return np.stack([self._transformed(learnt, as_matrix(X)) for learnt, X in each])

    def _transformed(self, learnt: Any, X: NDArray[Any]) -> Floats:
        given = getattr(learnt, "transform", learnt)(X)
        points = np.array(given.toarray() if hasattr(given, "toarray") else given, float, order="C")
        source = f"the features that `{self.step}` returns"
        if points.ndim != 2 or len(points) != len(X) or not points.shape[1]:
            raise ValueError(
                f"{source} must have the shape ({len(X)}, features), not {points.shape}"
            )
        return checked_points(points, Space(False, points.shape[1]), source, self.may_have_gaps)


@dataclass(frozen=True)
class _OneByOne(Wrapper):
    members: list[Classifiers]
    """One for each set of each trial."""
    sets: int

    def respond(self, need: Need, features: NDArray[Any]) -> NDArray[Any]:
        values = [
            member.respond(need, np.ascontiguousarray(features[place // self.sets, None]))[0, :, 0]
            for place, member in enumerate(self.members)
        ]
        by_set = np.reshape(values, (len(features), self.sets, *values[0].shape))
        return np.ascontiguousarray(by_set.swapaxes(1, 2))

    def describe(self) -> dict[str, Any]:
        return self.members[0].describe()
