"""Feature selection as a part of a rule, so that every refit does its own."""

from abc import abstractmethod
from typing import Annotated, ClassVar

import numpy as np
from pydantic import BeforeValidator, Field, SerializeAsAny

from simlab.errors import InputError
from simlab.science.classifiers.wrappers import OnFeatures, narrowed
from simlab.science.core.classifiers import Classifiers
from simlab.science.core.fields import FeatureCount
from simlab.science.core.kinds import Kind
from simlab.science.core.samples import TrainingSets
from simlab.science.numerics.arrays import Bools, Floats, Ints, packed
from simlab.science.numerics.shapiro_wilk import gaussian_p_values
from simlab.science.priors.setting import Setting
from simlab.science.rules import selection_kernels as kernels
from simlab.science.rules.base import Rule


class Selector(Kind):
    """Chooses the features that a rule sees."""

    role: ClassVar[str] = "selector"

    features: FeatureCount
    """How many to keep."""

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


class Ttest(Selector):
    """The features of highest |t|, by the two-sample t test with pooled variance."""

    kind: ClassVar[str] = "ttest"

    def choose(self, training: TrainingSets) -> Ints:
        sample = training.sample
        return kernels.highest_t(
            packed(sample.features), sample.labels, training.weights, self.features
        )


class ShapiroWilk(Selector):
    """The features of highest |t| among those that pass a Shapiro-Wilk test in both classes.

    If too few pass, the failing ones of highest |t| make up the number.
    """

    kind: ClassVar[str] = "shapiro_wilk"

    alpha: Annotated[float, Field(gt=0, lt=1)] = 0.05
    """The share of Gaussian features that fail. Each class is tested at half of it."""

    def choose(self, training: TrainingSets) -> Ints:
        features, labels = packed(training.sample.features), training.sample.labels
        selected = np.empty((*training.shape, self.features), np.int64)
        for trial, index in np.ndindex(training.shape):
            weights = training.weights[trial, :, index].copy()
            selected[trial, index] = self._screened(features[trial], labels[trial], weights)
        return selected

    def _screened(self, points: Floats, labels: Bools, weights: Ints) -> Ints:
        """Only the head of the ranking is tested, and more of it only if need be."""
        # A bootstrap's copies would be ties, which no Gaussian has.
        rows, size, count = np.flatnonzero(weights), points.shape[1], self.features
        while True:
            count = min(4 * count, size)
            ranked = kernels.highest_t(points[None], labels[None], weights[None, :, None], count)
            head = ranked[0, 0]
            fails = gaussian_p_values(points[np.ix_(rows, head)], labels[rows]) < self.alpha
            if count - fails.sum() >= self.features or count == size:
                return head[np.argsort(fails, kind="stable")[: self.features]]


AnySelector = Annotated[SerializeAsAny[Selector], BeforeValidator(Selector.parse)]


class FeatureRule(Rule):
    """A rule that can select its features. Define `fit_features`."""

    select: AnySelector | None = None
    """Keeps some features, chosen anew in every fit: {kind: ttest, features: 10}."""

    @abstractmethod
    def fit_features(
        self, training: TrainingSets, setting: Setting, selected: Ints | None
    ) -> Classifiers:
        """One classifier for each training set, on all the features that `training` has.

        After selection `training` is `narrowed`: one set a sample, with k features. `selected`,
        (samples, 1, k), then says which of the setting's features those are.
        """

    def check(self, setting: Setting) -> None:
        try:
            if self.select:
                self.select.check(setting)
        except InputError as error:
            raise error.under("select") from None

    def fit(self, training: TrainingSets, setting: Setting) -> Classifiers:
        if self.select is None:
            return self.fit_features(training, setting, None)
        selected = self.select.choose(training)
        by_sample = selected.reshape(-1, 1, self.select.features)
        classifiers = self.fit_features(narrowed(training, selected), setting, by_sample)
        return OnFeatures(classifiers, selected)

    def features_seen(self, setting: Setting) -> int:
        return self.select.features if self.select else setting.space.size

    def bytes_per_fit(self, setting: Setting) -> int:
        if setting.space.discrete:
            return super().bytes_per_fit(setting)
        n, d = setting.sampling.n, self.features_seen(setting)
        return 2 * n + 8 * d * (d + (n if self.select else 0))
