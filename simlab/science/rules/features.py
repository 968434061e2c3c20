"""Rules on real features, whose selection and scaling are redone in every refit."""

from abc import abstractmethod
from functools import partial

import numpy as np

from simlab.errors import InputError
from simlab.science.classifiers.wrappers import OnFeatures, Rescaled, apart, narrowed, rescaled
from simlab.science.core.classifiers import Classifiers
from simlab.science.core.samples import TrainingSets
from simlab.science.numerics.arrays import Floats, Ints, packed
from simlab.science.priors.setting import Setting
from simlab.science.rules.base import Rule
from simlab.science.rules.selection import AnySelector
from simlab.science.rules.spreads_kernels import class_moments


class FeatureRule(Rule):
    """A rule that can select and scale its features. Define `fit_features`."""

    select: AnySelector | None = None
    """Chooses the features to use, anew in every fit. An example is {kind: ttest, features: 10}."""
    standardize: bool = False
    """Whether to scale each feature to mean 0 and variance 1, anew in each training set."""

    @abstractmethod
    def fit_features(
        self, training: TrainingSets, setting: Setting, selected: Ints | None
    ) -> Classifiers:
        """One classifier for each training set, on all the features that `training` has.

        After selection `training` is `narrowed` to k features. `selected`, (samples, 1, k), then
        says which of the setting's features those are.
        """

    def fit_standardized(
        self, training: TrainingSets, setting: Setting, selected: Ints | None
    ) -> Classifiers:
        """The same in each set's own units. A rule that has a faster way overrides this."""
        centre, variance = spreads(training)
        scale = np.sqrt(np.where(variance > 0, variance, 1))
        each = apart(training, rescaled(training.sample.features, centre, scale))
        if selected is not None:
            selected = np.repeat(selected, training.shape[1], axis=0)
        return Rescaled(self.fit_features(each, setting, selected), centre, scale)

    def check(self, setting: Setting) -> None:
        if self.standardize and setting.space.discrete:
            message = "needs continuous features, but the model's are discrete"
            raise InputError(message, ("standardize",))
        try:
            if self.select:
                self.select.check(setting)
        except InputError as error:
            raise error.under("select") from None

    def fit(self, training: TrainingSets, setting: Setting) -> Classifiers:
        fit = self.fit_features
        if self.standardize:
            is_sound = self.fit_agrees_with("fit_standardized")
            fit = self.fit_standardized if is_sound else partial(FeatureRule.fit_standardized, self)
        if self.select is None:
            return fit(training, setting, None)
        selected = self.select.selected(training)
        by_sample = selected.reshape(-1, 1, self.select.features)
        narrow = narrowed(training, selected)
        points = training.sample.features, narrow.sample.features
        return OnFeatures(fit(narrow, setting, by_sample), selected, points)

    def features_seen(self, setting: Setting) -> int:
        return self.select.features if self.select else setting.space.size

    def bytes_per_fit(self, setting: Setting) -> int:
        if setting.space.discrete:
            return super().bytes_per_fit(setting)
        n, d = setting.sampling.n, self.features_seen(setting)
        has_own_points = self.standardize or (self.select and not self.select.is_shared)
        return 2 * n + (8 * n * d if has_own_points else 0) + self.working_bytes(n, d)

    def working_bytes(self, n: int, d: int) -> int:
        """Roughly what `fit_features` takes for one set of n points in d dimensions."""
        return 8 * d * d


def spreads(training: TrainingSets) -> tuple[Floats, Floats]:
    """Each feature's mean and variance, (trials, sets, d). The divisor is the size of the set."""
    sample = training.sample
    one_class = sample.strata(stratify=False)
    sizes, means, squares = class_moments(packed(sample.features), one_class, training.weights, 1)
    return means[:, :, 0], squares / sizes.clip(min=1)
