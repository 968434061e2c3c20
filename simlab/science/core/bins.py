"""A discrete sample is its bin counts."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from simlab.caching import cached_property
from simlab.science.core import bins_kernels as kernels
from simlab.science.core.samples import Sample, TrainingSets
from simlab.science.numerics.arrays import Bools, Ints
from simlab.science.numerics.streams import Streams, count_type


@dataclass(frozen=True)
class BinCounts:
    """Points of class 0 (`u`) and of class 1 (`v`) in each bin, (bins, columns), and class sizes.

    The sizes, (columns,), need not be the sums of the counts. A `BinDecision` looks at one bin at a
    time, so a column can ask about every bin at once: what if this bin had one point less?
    """

    u: Ints
    v: Ints
    n0: Ints
    n1: Ints

    @staticmethod
    def of(u: Ints, v: Ints) -> "BinCounts":
        return _WholeCounts(u, v)

    def less_one(self, label: int, from_this_bin: bool = True) -> "BinCounts":
        """With a point of one class removed. A count may fall to −1: give that no weight."""
        if label == 0:
            return BinCounts(self.u - 1 if from_this_bin else self.u, self.v, self.n0 - 1, self.n1)
        return BinCounts(self.u, self.v - 1 if from_this_bin else self.v, self.n0, self.n1 - 1)


class _WholeCounts(BinCounts):
    """Counts that sum to their class sizes. Many rules never ask for those."""

    def __init__(self, u: Ints, v: Ints) -> None:
        vars(self).update(u=u, v=v)

    @cached_property
    def n0(self) -> Ints:  # type: ignore[override]
        return kernels.column_sums(self.u)

    @cached_property
    def n1(self) -> Ints:  # type: ignore[override]
        return kernels.column_sums(self.v)


BinDecision = Callable[[BinCounts], Bools]
"""Labels each bin, (bins, columns), from that bin's own counts and the class sizes alone."""


BinMasses = Callable[[BinCounts], NDArray[Any]]
"""Gives (classes, bins, columns) weights, in the ratio of each bin's class probabilities."""


class DiscreteSample(Sample):
    """Unless it is given its points, it lists them by class and bin, once something asks."""

    def __init__(
        self, counts: BinCounts, n: int, streams: Streams, points: tuple[Ints, Bools] | None = None
    ) -> None:
        self.counts, self.n, self.streams, self._given = counts, n, streams, points

    @classmethod
    def from_points(
        cls, features: Ints, labels: Bools, bins: int, streams: Streams, keep_order: bool = False
    ) -> "DiscreteSample":
        """From (trials, n) bin numbers and labels."""
        counts = _tally(Sample(features, labels, streams).whole(), bins)
        return cls(counts, labels.shape[1], streams, (features, labels) if keep_order else None)

    @cached_property
    def _points(self) -> tuple[Ints, Bools]:  # type: ignore[override]
        return self._given or kernels.list_points(self.counts.u, self.counts.v, self.n)

    def with_points(self, features: Ints, labels: Bools, streams: Streams) -> "DiscreteSample":
        return self.from_points(features, labels, len(self.counts.u), streams, keep_order=True)

    def __getitem__(self, trials: slice) -> "DiscreteSample":
        u, v = (np.ascontiguousarray(each[:, trials]) for each in (self.counts.u, self.counts.v))
        points = self.features[trials], self.labels[trials]
        part = type(self)(BinCounts.of(u, v), self.n, self.streams[trials], points)
        return part.sliced_from(self, trials)

    def with_streams(self, streams: Streams) -> "DiscreteSample":
        return type(self)(self.counts, self.n, streams, self._given).grouped(self.groups)

    @cached_property
    def class_sizes(self) -> Ints:
        return np.stack([self.counts.n0, self.counts.n1])

    def describe(self) -> dict[str, Any]:
        return {"class0_counts": self.counts.u[:, 0], "class1_counts": self.counts.v[:, 0]}


def sample_counts(sample: Sample) -> BinCounts:
    return cast(DiscreteSample, sample).counts


def training_counts(training: TrainingSets) -> BinCounts:
    """The counts of every training set; the sets of a trial are adjacent columns."""
    whole = sample_counts(training.sample)
    return whole if training.resampled is None else _tally(training, len(whole.u))


def _tally(training: TrainingSets, bins: int) -> BinCounts:
    sample = training.sample
    # A resample of subjects may have more points than the sample.
    most = sample.n if sample.groups is None else 255 * sample.n
    counts = np.zeros((2, bins, *training.shape), count_type(most))
    kernels.tally(sample.features, sample.labels, training.weights, counts)
    return BinCounts.of(*counts.reshape(2, bins, -1))
