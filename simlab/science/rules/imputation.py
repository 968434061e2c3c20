"""Filling the gaps of a user's table, anew in every fit."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simlab.science.classifiers.wrappers import Wrapper, apart, by_set
from simlab.science.core.classifiers import Classifiers
from simlab.science.core.responses import Need
from simlab.science.core.samples import TrainingSets
from simlab.science.numerics.arrays import Floats
from simlab.science.priors.setting import Setting
from simlab.science.rules.base import Rule


class Imputing(Rule):
    """The `base` rule, with each NaN replaced by its feature's mean in the training set."""

    base: Rule

    def fit(self, training: TrainingSets, setting: Setting) -> Classifiers:
        means = observed_means(training)
        each = apart(training, filled(training.sample.features, means))
        return Filled(self.base.fit(each, setting), means)

    def bytes_per_fit(self, setting: Setting) -> int:
        return 16 * setting.sampling.n * setting.space.size + self.base.bytes_per_fit(setting)


@dataclass(frozen=True)
class Filled(Wrapper):
    classifiers: Classifiers
    """For the samples that `apart` makes."""
    means: Floats

    def respond(self, need: Need, features: Floats) -> NDArray[Any]:
        values = self.classifiers.respond(need, filled(features, self.means))
        return by_set(values, self.means.shape[1])


def observed_means(training: TrainingSets) -> Floats:
    """(trials, sets, d); 0 for a feature of which a set has no value."""
    features, weights = training.sample.features, training.weights.transpose(0, 2, 1).astype(float)
    is_known = ~np.isnan(features)
    return (weights @ np.where(is_known, features, 0)) / (weights @ is_known).clip(min=1)


def filled(features: Floats, means: Floats) -> Floats:
    """(trials · sets, points, d): the points as each set would complete them."""
    points = np.where(np.isnan(features)[:, None], means[:, :, None], features[:, None])
    return points.reshape(-1, *features.shape[1:])
