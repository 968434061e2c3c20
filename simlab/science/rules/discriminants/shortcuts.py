"""Faster routes to the held-out mistakes of LDA, which give the counts that refitting gives.

LDA is unchanged by an invertible linear map, so each sample is first whitened by its own pooled
scatter. Leave-one-out then has a closed form, and the scatter of any other training set is near
enough to the identity for single precision. The few sets for which either is unsure are refitted.
"""

from collections.abc import Callable
from weakref import WeakKeyDictionary

import numpy as np

from simlab.science.core.classifiers import Classifiers, Mistakes
from simlab.science.core.samples import Sample, TrainingSets
from simlab.science.core.splits import LeaveOneOut, Splits
from simlab.science.numerics.arrays import BATCH_BYTES, Floats, Ints, packed
from simlab.science.numerics.streams import Streams
from simlab.science.numerics.vectors import WIDTH
from simlab.science.rules.discriminants import shortcuts_kernels as kernels
from simlab.science.rules.discriminants.fitting import Priors, log_odds, pooled_cholesky
from simlab.science.rules.discriminants.moments import MANY_SETS, lane_moments
from simlab.science.rules.discriminants.resamples_kernels import held_out

Fit = Callable[[TrainingSets], Classifiers]

_MOST_SINGULAR = 0.25  # beyond this share of the samples, refitting every set is faster
# Several estimators whiten the same sample.
_WHITENED: WeakKeyDictionary[Sample, Floats | None] = WeakKeyDictionary()


def estimated_covariance(
    splits: Splits, sample: Sample, priors: Priors, fit: Fit
) -> Mistakes | None:
    _, n, d = sample.features.shape
    single = not isinstance(splits, LeaveOneOut)
    # A bootstrap sample has about 0.63·n distinct points, and needs d + 2 to be regular.
    if n < (2 * (d + 2) if single else d + 3) or (single and splits.count(n) < MANY_SETS):
        return None
    if sample not in _WHITENED:
        _WHITENED[sample] = _whitened(sample)
    if (z := _WHITENED[sample]) is None:
        return None
    if single:
        return _in_single_precision(splits, sample, z, priors, fit)
    return leave_one_out(sample, z, 0.0, priors, fit)


def _whitened(sample: Sample) -> Floats | None:
    moments = lane_moments(sample.whole(), "pooled")
    pooled = pooled_cholesky(moments)
    singular = pooled.singular[0]
    if singular.mean() > _MOST_SINGULAR:
        return None
    z = kernels.whiten(packed(sample.features), moments.means, pooled.lower, pooled.scales)
    z[singular] = np.nan  # which leaves every set unsure
    return z


def leave_one_out(sample: Sample, z: Floats, variance: float, priors: Priors, fit: Fit) -> Mistakes:
    """On features `z` whose covariance is `variance`·I; or, if that is 0, whose scatter is I."""
    sizes = sample.class_sizes[:, None] - np.eye(2)[..., None]
    odds = log_odds(priors, sizes.clip(min=0))
    wrong, tested, unsure = kernels.leave_one_out(packed(z), sample.labels, odds, variance)
    mistakes, (trials, points) = Mistakes(wrong, tested), unsure.nonzero()
    for part in _parts(sample, len(trials)):
        weights = np.not_equal.outer(points[part], np.arange(sample.n)).view(np.uint8)
        _add_refits(mistakes, sample, trials[part], weights, fit)
    return mistakes


def _in_single_precision(
    splits: Splits, sample: Sample, z: Floats, priors: Priors, fit: Fit
) -> Mistakes:
    count, odds = splits.count(sample.n), _odds_by_size(priors, sample.n)
    mistakes = Mistakes(*np.zeros((2, 2, len(sample)), np.int64))
    sets_at_once = WIDTH * max(1, BATCH_BYTES // (4 * sample.n * WIDTH))
    for start in range(0, count, sets_at_once):
        sets = range(start, min(count, start + sets_at_once))
        at_once = sets_at_once // len(sets)
        trials_left, weights_left = [], []
        for first in range(0, len(sample), at_once):
            trials = slice(first, first + at_once)
            some = Sample(z[trials], sample.labels[trials], sample.streams[trials])
            repeats = splits.weights(some, sets)
            wrong, tested, unsure = held_out(some.features, some.labels, _filled(repeats), odds)
            mistakes.wrong[:, trials] += wrong
            mistakes.tested[:, trials] += tested
            trial, column = np.divmod(np.flatnonzero(unsure[:, : len(sets)]), len(sets))
            trials_left.append(first + trial)
            weights_left.append(repeats[trial, :, column])
        left, weights = np.concatenate(trials_left), np.concatenate(weights_left)
        for part in _parts(sample, len(left)):
            _add_refits(mistakes, sample, left[part], weights[part], fit)
    return mistakes


def _odds_by_size(priors: Priors, n: int) -> Floats:
    """(2, n + 1): a term for the size of each class, whose sum is the log odds."""
    sizes = np.stack([np.arange(n + 1.0), np.ones(n + 1)])
    of_class0, of_class1 = log_odds(priors, sizes), log_odds(priors, sizes[::-1])
    return np.stack([of_class0 - of_class0[1], of_class1])


def _filled(repeats: Ints) -> Ints:
    """Copies of the whole sample, which test nothing, fill the last vector."""
    trials, n, sets = repeats.shape
    filled = np.ones((trials, n, -(-sets // WIDTH) * WIDTH), np.uint8)
    filled[..., :sets] = repeats
    return filled


def _parts(sample: Sample, refits: int) -> list[slice]:
    at_once = max(1, BATCH_BYTES // sample.features[0].nbytes)
    return [slice(first, first + at_once) for first in range(0, refits, at_once)]


def _add_refits(total: Mistakes, sample: Sample, trials: Ints, weights: Ints, fit: Fit) -> None:
    """Count the mistakes of one training set, a row of `weights`, for each of `trials`."""
    streams = Streams(sample.streams.seeds[trials])
    repeated = Sample(sample.features[trials], sample.labels[trials], streams)
    training = TrainingSets(repeated, np.ascontiguousarray(weights)[..., None], lambda: streams)
    mistakes = fit(training).held_out_mistakes(training)
    np.add.at(total.wrong.T, trials, mistakes.wrong.T)
    np.add.at(total.tested.T, trials, mistakes.tested.T)
