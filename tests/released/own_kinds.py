"""A user's kinds, written against the first release. Stores hold their digests: never edit them."""

import numpy as np

import simlab
from simlab.extending import (
    Classifiers,
    Estimator,
    FixedDiscreteModel,
    LinearClassifiers,
    Rule,
    SimpleEstimator,
    SimpleModel,
    SimpleRule,
    Space,
)
from simlab.kinds import Cv, Lda

THREE_FOLDS = Cv(folds=3)
FOUR_BINS = Space(discrete=True, size=4)


class NoisyCut(SimpleRule):
    noise: float = 0.5

    def train(self, X, y, rng):
        cut = X[: len(X) // 2, 0].mean() + self.noise * rng.normal()
        return lambda new: new[:, 0] + 0.1 * rng.normal(size=len(new)) > cut


class MeanDifference(Rule):
    def fit(self, training, setting):
        X, y = training.sample.features, training.sample.labels[..., None]
        mean0, mean1 = (
            np.einsum("tns,tnd->tsd", w, X) / w.sum(axis=1).clip(min=1)[..., None]
            for w in (training.weights * ~y, training.weights * y)
        )
        weights = mean1 - mean0 + 0.1 * training.streams.normal(X.shape[2]).reshape(mean0.shape)
        return LinearClassifiers(weights, offset=-(weights * (mean0 + mean1)).sum(axis=2) / 2)


class Stumps(Classifiers):
    def __init__(self, cuts):
        self.cuts = cuts

    def predict(self, features):
        return features[..., :1] > self.cuts[:, None]


class Stump(Rule):
    def fit(self, training, setting):
        totals = np.einsum("tns,tn->ts", training.weights, training.sample.features[..., 0])
        return Stumps(totals / training.weights.sum(axis=1))


class WaryLda(Lda):
    def check(self, setting):
        if setting.sampling.n < 5:
            raise simlab.InputError("needs five points")
        super().check(setting)


class SplitHalf(SimpleEstimator):
    def estimate_one(self, X, y, predict, refit, rng):
        half = len(y) // 2
        return np.mean(refit(X[:half], y[:half])(X[half:]) != y[half:]) + rng.random() / 100


class Cautious(Estimator):
    def estimate(self, trained):
        wrong = (
            trained.classifiers.predict(trained.sample.features)[..., 0] != trained.sample.labels
        )
        return np.maximum(wrong.mean(axis=1), THREE_FOLDS.estimate(trained))


class HeavyTails(SimpleModel):
    def points(self, label, count, rng):
        return label + rng.standard_t(3, size=(count, 2))


class Ramp(FixedDiscreteModel):
    @property
    def space(self):
        return FOUR_BINS

    @property
    def class_probability(self):
        return 0.4

    def bin_probabilities(self, sampling):
        p = np.arange(1, 5) / 10
        return p, p[::-1]
