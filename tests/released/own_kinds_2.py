"""A user's kinds, written against the second release. Stores hold their digests: never edit."""

import numpy as np

from simlab.extending import SimpleInterval, SimpleMeasure, SimpleOutput


class Youden(SimpleMeasure):
    better = "higher"

    def value_one(self, y, response, weights):
        if len(set(y)) < 2:
            return np.nan
        return sum(np.average(response[y == k] == k, weights=weights[y == k]) for k in (0, 1)) - 1


class NoisyHalves(SimpleInterval):
    def bounds_one(self, X, y, predict, refit, rng):
        half = len(y) // 2
        wrong = np.mean(refit(X[:half], y[:half])(X[half:]) != y[half:])
        return wrong - 0.1 * rng.random(), wrong + 0.2


class CalledPositive(SimpleOutput):
    """The share of the sample that is called class 1."""

    def record_one(self, X, y, classifier, distribution):
        return classifier.predict(X).mean()
