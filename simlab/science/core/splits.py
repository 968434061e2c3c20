"""Ways to divide a sample into training and test points.

The test points of a training set are those that it leaves out. Splits depend on the sample's
streams alone, so every rule sees the same ones.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from simlab.science.core import splits_kernels
from simlab.science.core.samples import Sample, TrainingSets
from simlab.science.numerics.arrays import Ints


class Splits(ABC):
    """A numbered sequence of training sets for each trial."""

    salt: ClassVar[str]
    """Names the streams of the rules that are fitted to these sets. Stored results follow it."""

    @abstractmethod
    def count(self, n: int) -> int:
        """Training sets in a trial."""

    @abstractmethod
    def weights(self, sample: Sample, sets: range) -> Ints:
        """(trials, n, sets) uint8: how often each point is in each of these sets."""

    def training_sets(self, sample: Sample, sets: range) -> TrainingSets:
        return TrainingSets(
            sample, self.weights(sample, sets), lambda: sample.streams.child(self.salt).split(sets)
        )


@dataclass(frozen=True)
class LeaveOneOut(Splits):
    salt = "fit LeaveOneOut"

    def count(self, n: int) -> int:
        return n

    def weights(self, sample: Sample, sets: range) -> Ints:
        kept = np.not_equal.outer(np.arange(sample.n), np.arange(sets.start, sets.stop))
        return np.tile(kept.view(np.uint8), (len(sample), 1, 1))


@dataclass(frozen=True)
class Folds(Splits):
    """Shuffled points dealt into folds in turn, so that sizes differ by one at most."""

    salt = "fit Folds"

    folds: int
    repeats: int
    stratify: bool

    def count(self, n: int) -> int:
        return self.folds * self.repeats

    def weights(self, sample: Sample, sets: range) -> Ints:
        repeats = range(sets.start // self.folds, (sets.stop - 1) // self.folds + 1)
        orders = _shuffle(sample, "folds", repeats, self.stratify)
        fold_at = np.arange(sample.n) % self.folds
        return splits_kernels.deal(orders, fold_at, self.folds, sets.start % self.folds, len(sets))


@dataclass(frozen=True)
class HeldOut(Splits):
    """One random test set."""

    salt = "fit HeldOut"

    size: int
    stratify: bool

    def count(self, n: int) -> int:
        return 1

    def weights(self, sample: Sample, sets: range) -> Ints:
        # Evenly spaced places give each stratum its share, to the nearest point.
        tests_before = (2 * np.arange(sample.n + 1) * self.size + sample.n) // (2 * sample.n)
        orders = _shuffle(sample, "holdout", range(1), self.stratify)
        return splits_kernels.deal(orders, 1 - np.diff(tests_before), 2, 0, 1)


@dataclass(frozen=True)
class Bootstrap(Splits):
    salt = "fit Bootstrap"

    resamples: int
    stratify: bool

    def count(self, n: int) -> int:
        return self.resamples

    def weights(self, sample: Sample, sets: range) -> Ints:
        seeds = sample.streams.child("bootstrap").split(sets).seeds.reshape(len(sample), 1, -1)
        return splits_kernels.bootstrap(seeds, sample.whole().weights, sample.strata(self.stratify))


@dataclass(frozen=True)
class EverySplit:
    """All the splits of one sort at once. They cannot be listed, so a rule needs a closed form."""

    stratify: bool


@dataclass(frozen=True)
class EveryFold(EverySplit):
    folds: int


@dataclass(frozen=True)
class EveryBootstrap(EverySplit):
    pass


def _shuffle(sample: Sample, purpose: str, repeats: range, stratify: bool) -> Ints:
    seeds = sample.streams.child(purpose).split(repeats).seeds.reshape(len(sample), -1)
    return splits_kernels.shuffles(seeds, sample.strata(stratify))
