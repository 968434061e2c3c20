"""Ways to choose the features that a rule sees."""

from abc import abstractmethod
from typing import Annotated, ClassVar

import numpy as np
from pydantic import BeforeValidator, Field, SerializeAsAny

from simlab.errors import InputError
from simlab.science.core.fields import FeatureCount
from simlab.science.core.kinds import Kind
from simlab.science.core.samples import TrainingSets
from simlab.science.core.sampling import Labels
from simlab.science.numerics.arrays import Floats, Ints, packed
from simlab.science.numerics.shapiro_wilk import gaussian_p_values
from simlab.science.priors.setting import Setting
from simlab.science.rules import selection_kernels as kernels


class Selector(Kind):
    """Chooses the features that a rule sees."""

    role: ClassVar[str] = "selector"

    features: FeatureCount
    """How many to keep."""
    once: bool = False
    """Choose on the whole sample and keep that in every refit, which makes estimates optimistic."""

    @property
    def is_shared(self) -> bool:
        """Whether all the training sets of a sample get the same features."""
        return self.once

    def selected(self, training: TrainingSets) -> Ints:
        """(trials, sets, features); or (trials, 1, features), if the choice `is_shared`."""
        if not self.is_shared:
            return self.choose(training)
        return training.sample.of_original(self, lambda sample: self.choose(sample.whole()))

    def check(self, setting: Setting) -> None:
        """Raise `InputError` if this does not apply in the setting."""
        if setting.space.discrete:
            raise InputError("needs continuous features, but the model's are discrete")
        if self.features > setting.space.size:
            raise InputError(
                f"{self.features} is more than the model's {setting.space.size} features",
                ("features",),
            )

    @abstractmethod
    def choose(self, training: TrainingSets) -> Ints:
        """(trials, sets, features) feature numbers, from each set's own points alone."""


class First(Selector):
    """The first features, whatever the sample."""

    kind: ClassVar[str] = "first"

    @property
    def is_shared(self) -> bool:
        return True

    def choose(self, training: TrainingSets) -> Ints:
        return np.tile(np.arange(self.features), (*training.shape, 1))


class Ttest(Selector):
    """The features of highest |t|, by the t test with pooled variance; of more classes, by F."""

    kind: ClassVar[str] = "ttest"

    def choose(self, training: TrainingSets) -> Ints:
        sample = training.sample
        return _best(
            packed(sample.features), sample.labels, training.weights, self.features, sample.classes
        )


def _best(features: Floats, labels: Labels, weights: Ints, count: int, classes: int) -> Ints:
    if classes == 2:
        return kernels.highest_t(features, labels, weights, count)
    return kernels.highest_f(features, labels, weights, count, classes)


class ShapiroWilk(Selector):
    """The features of highest |t| among those that pass a Shapiro-Wilk test in every class.

    If too few pass, the failing ones of highest |t| make up the number.
    """

    kind: ClassVar[str] = "shapiro_wilk"

    alpha: Annotated[float, Field(gt=0, lt=1)] = 0.05
    """The share of Gaussian features that fail. The classes' tests share it."""

    def choose(self, training: TrainingSets) -> Ints:
        features, labels = packed(training.sample.features), training.sample.labels
        selected = np.empty((*training.shape, self.features), np.int64)
        for trial, index in np.ndindex(training.shape):
            weights = training.weights[trial, :, index].copy()
            selected[trial, index] = self._screened(
                features[trial], labels[trial], weights, training.sample.classes
            )
        return selected

    def _screened(self, points: Floats, labels: Labels, weights: Ints, classes: int) -> Ints:
        """Only the head of the ranking is tested, and more of it only if need be."""
        # A bootstrap's copies would be ties, which no Gaussian has.
        rows, size, count = np.flatnonzero(weights), points.shape[1], self.features
        while True:
            count = min(4 * count, size)
            ranked = _best(points[None], labels[None], weights[None, :, None], count, classes)
            head = ranked[0, 0]
            fails = (
                gaussian_p_values(points[np.ix_(rows, head)], labels[rows], classes) < self.alpha
            )
            if count - fails.sum() >= self.features or count == size:
                return head[np.argsort(fails, kind="stable")[: self.features]]


AnySelector = Annotated[SerializeAsAny[Selector], BeforeValidator(Selector.parse)]
