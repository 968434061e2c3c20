"""The cases in which the hinge loss has no single best plane."""

import numpy as np

from simlab.science.core.samples import TrainingSets
from simlab.science.numerics.arrays import Bools, Floats, row_sums

_FAINT_SCORES = 0.1  # a range far above any that the solver leaves in place of 0


def beats_a_constant(scores: Floats, training: TrainingSets) -> Bools:
    """Whether any multiple of these scores has less hinge loss than a constant has.

    That is so if the smaller class outscores as many of the other's nearest points, which does not
    depend on their size. Where the best weights are 0, what the solver has left of them fails it.
    """
    is_useful = np.ptp(scores, axis=1) > _FAINT_SCORES
    trials, sets = np.nonzero(~is_useful)
    sizes, labels = training.class_sizes[:, trials, sets], training.sample.labels[trials]
    is_smaller = labels == (sizes[1] < sizes[0])[:, None]
    own = scores[trials, :, sets] * np.where(sizes[1] < sizes[0], 1, -1)[:, None]
    copies, order = training.weights[trials, :, sets].astype(int), np.argsort(-own, axis=1)
    passed = np.take_along_axis(copies * ~is_smaller, order, axis=1).cumsum(axis=1)
    nearest = np.diff(passed.clip(max=sizes.min(axis=0)[:, None]), axis=1, prepend=0)
    rivals = row_sums(nearest * np.take_along_axis(own, order, axis=1))
    lead = row_sums(copies * is_smaller * own) - rivals
    is_useful[trials, sets] = lead > 1e-12 * row_sums(copies * abs(own))
    return is_useful


def middle_offset(scores: Floats, training: TrainingSets) -> Floats:
    """The middle of the offsets of least hinge loss, which may be a whole interval.

    The loss has the slope −n₁ at first, and each point adds 1 to it where its own hinge bends.
    """
    bends = np.where(training.sample.labels[..., None], 1, -1) - scores
    order = bends.argsort(axis=1)
    passed = np.take_along_axis(training.weights, order, axis=1).cumsum(axis=1, dtype=np.int32)
    n1 = training.class_sizes[1][:, None]
    places = np.stack([(passed >= n1).argmax(axis=1), (passed > n1).argmax(axis=1)], axis=1)
    return np.take_along_axis(bends, np.take_along_axis(order, places, axis=1), axis=1).mean(axis=1)
