"""Faster routes to what LDA's refits say, which give the labels that refitting gives.

LDA is unchanged by an invertible linear map, so each sample is first whitened by its own pooled
scatter. Leave-one-out then has a closed form, and the scatter of any other training set is near
enough to the identity for single precision. The few sets for which either is unsure are refitted.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from simlab.science.core.classifiers import Classifiers
from simlab.science.core.mistakes import Mistakes
from simlab.science.core.samples import Sample, TrainingSets
from simlab.science.core.splits import LeaveOneOut, Splits
from simlab.science.numerics.arrays import BATCH_BYTES, Floats, Ints, packed
from simlab.science.numerics.streams import Streams
from simlab.science.numerics.vectors import WIDTH
from simlab.science.rules.base import LogOdds
from simlab.science.rules.discriminants import resamples_kernels
from simlab.science.rules.discriminants import shortcuts_kernels as kernels
from simlab.science.rules.discriminants.fitting import Priors, log_odds, pooled_cholesky
from simlab.science.rules.discriminants.moments import MANY_SETS, lane_moments

Fit = Callable[[TrainingSets], Classifiers]

_MOST_SINGULAR = 0.25  # beyond this share of the samples, refitting every set is faster


def fast_route(
    splits: Splits, sample: Sample, variance: float | None, priors: Priors, fit: Fit
) -> "Route | None":
    """For a covariance that is `variance` times the identity, or else estimated."""
    _, n, d = sample.features.shape
    if isinstance(splits, LeaveOneOut):
        if variance:
            return _ClosedForm(splits, sample, sample.features, priors, fit, variance)
        return _ClosedForm(splits, sample, _whitened(sample), priors, fit) if n >= d + 3 else None
    if sample.groups is not None:  # the kernel takes no set of more than n points
        return None
    # A bootstrap sample has about 0.63·n distinct points, and needs d + 2 to be regular.
    if variance or n < 2 * (d + 2) or splits.count(n) < MANY_SETS:
        return None
    return _SinglePrecision(splits, sample, _whitened(sample), priors, fit)


def _whitened(sample: Sample) -> Floats:
    def whiten() -> Floats:
        moments = lane_moments(sample.whole(), "pooled")
        pooled = pooled_cholesky(moments)
        z = kernels.whiten(packed(sample.features), moments.means, pooled.lower, pooled.scales)
        z[pooled.singular[0]] = np.nan  # which leaves every set unsure
        return z

    return sample.cached("whitened", whiten)


@dataclass(frozen=True)
class Route(ABC):
    splits: Splits
    sample: Sample
    z: Floats
    priors: Priors
    fit: Fit

    @abstractmethod
    def count(self) -> Mistakes: ...

    @abstractmethod
    def log_odds(self) -> Iterator[LogOdds]: ...

    def mistakes(self) -> Mistakes | None:
        # Only counts may choose their route by the batch: log odds would round differently.
        return self.count() if np.isnan(self.z[:, 0, 0]).mean() <= _MOST_SINGULAR else None

    def _refits(self, trials: Ints, weights: Ints) -> Iterator[tuple[slice, TrainingSets]]:
        """One training set, a row of `weights`, for each of `trials`; a part at a time."""
        sample = self.sample
        at_once = max(1, BATCH_BYTES // sample.features[0].nbytes)
        for first in range(0, len(trials), at_once):
            part = slice(first, first + at_once)
            some, streams = trials[part], Streams(sample.streams.seeds[trials[part]])
            repeated = Sample(sample.features[some], sample.labels[some], streams)
            sets = np.ascontiguousarray(weights[part])[..., None]
            yield part, TrainingSets(repeated, sets, partial(streams.child, "fit"))

    def _add_refits(self, total: Mistakes, trials: Ints, weights: Ints) -> None:
        for part, training in self._refits(trials, weights):
            mistakes = self.fit(training).held_out_mistakes(training)
            np.add.at(total.wrong.T, trials[part], mistakes.wrong.T)
            np.add.at(total.tested.T, trials[part], mistakes.tested.T)

    def _refitted_log_odds(self, trials: Ints, weights: Ints) -> Floats:
        values = np.empty(weights.shape)
        for part, training in self._refits(trials, weights):
            values[part] = self.fit(training).scores(training.sample.features)[..., 0]
        return values


@dataclass(frozen=True)
class _ClosedForm(Route):
    variance: float = 0.0
    """The covariance of `z` is this times the identity; or, if it is 0, its scatter is I."""

    def count(self) -> Mistakes:
        (found,) = self.log_odds()
        return Mistakes.held_out(found.values > 0, self.sample.labels, found.weights)

    def log_odds(self) -> Iterator[LogOdds]:
        """All n refits as one set, in which each point has the value of the refit without it."""
        sample = self.sample
        sizes = sample.class_sizes[:, None] - np.eye(2)[..., None]
        odds = log_odds(self.priors, sizes.clip(min=0))
        values = kernels.leave_one_out(packed(self.z), sample.labels, odds, self.variance)
        unsure, at_once = np.argwhere(np.isnan(values)), max(1, BATCH_BYTES // (8 * sample.n))
        for first in range(0, len(unsure), at_once):
            trials, points = unsure[first : first + at_once].T
            weights = np.not_equal.outer(points, np.arange(sample.n)).view(np.uint8)
            values[trials, points] = self._refitted_log_odds(trials, weights)[weights == 0]
        yield LogOdds(
            slice(None), range(1), np.zeros((*values.shape, 1), np.uint8), values[..., None]
        )


class _SinglePrecision(Route):
    def count(self) -> Mistakes:
        mistakes, trials_left, weights_left = Mistakes.none(len(self.sample)), [], []
        for part, counted, (trial, column) in self._passes(keep=False):
            mistakes.add(part.trials, counted)
            trials_left.append(part.trials.start + trial)
            weights_left.append(part.weights[trial, :, column])
            # Few are left of each pass, and a refit has a high price for each call.
            if sum(each.nbytes for each in weights_left) > BATCH_BYTES:
                self._add_refits(mistakes, np.concatenate(trials_left), np.vstack(weights_left))
                trials_left, weights_left = [], []
        if trials_left:
            self._add_refits(mistakes, np.concatenate(trials_left), np.vstack(weights_left))
        return mistakes

    def log_odds(self) -> Iterator[LogOdds]:
        for part, _, (trial, column) in self._passes(keep=True):
            weights = part.weights[trial, :, column]
            part.values[trial, :, column] = self._refitted_log_odds(
                part.trials.start + trial, weights
            )
            yield part

    def _passes(self, keep: bool) -> Iterator[tuple[LogOdds, Mistakes, tuple[Ints, ...]]]:
        """The kernel's results on each part: log odds if it is to `keep` them, and unsure sets."""
        sample, odds = self.sample, _odds_by_size(self.priors, self.sample.n)
        at_once = WIDTH * max(1, BATCH_BYTES // (4 * sample.n * WIDTH))
        for trials, sets in self.splits.parts(sample, at_once):
            weights = self.splits.weights(sample[trials], sets)
            filled = _filled(weights)
            values = np.empty(filled.shape if keep else (0, 0, 0), np.float32)
            wrong, tested, unsure = resamples_kernels.held_out(
                self.z[trials], sample.labels[trials], filled, odds, values
            )
            left = np.divmod(np.flatnonzero(unsure[:, : len(sets)]), len(sets))
            yield (
                LogOdds(trials, sets, weights, values[..., : len(sets)]),
                Mistakes(wrong, tested),
                left,
            )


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
