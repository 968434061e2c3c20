"""Whether cross-validation bears out a credible interval."""

from dataclasses import replace

import numpy as np

from simlab.science.estimators.trained import Trained
from simlab.science.intervals.error_laws import POINTS_PER_TEST, CrossValidatedError
from simlab.science.numerics.arrays import Bools, Floats


def contradicts(tested: CrossValidatedError, credible: Floats) -> Bools:
    """Whether cross-validation falls outside the credible interval, (2, trials)."""
    # No interval reaches a rate of 0, so the rate must be outside after smoothing too.
    low, high = np.sort([tested.rate, tested.mean], axis=0)
    return (high < credible[0]) | (low > credible[1])


def chance_error(trained: Trained, c: Floats | None) -> Floats:
    """The error that the classifier would have if the features told nothing of the class."""
    sample = trained.sample
    shares = sample.class_sizes / sample.n if c is None else c
    given = trained.classifiers.predict(sample.features)[..., 0]
    calls = np.stack([(given == label).mean(axis=1) for label in range(sample.classes)])
    return 1 - (shares * calls).sum(axis=0)


def may_be_chance(tested: CrossValidatedError, credible: Floats, chance: Floats) -> Bools:
    """Whether only the prior rules out that the classifier is no better than guessing."""
    # The discounted interval is so wide that it would doubt one good classifier in three.
    undiscounted = replace(tested, tests=tested.tests * POINTS_PER_TEST)
    return (credible[1] < chance) & (undiscounted.interval(0.95)[1] >= chance)
