"""A discrete sample is its bin counts."""

from collections.abc import Callable, Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from simlab.caching import cached_property
from simlab.science.core import bins_kernels as kernels
from simlab.science.core.samples import Sample, TrainingSets
from simlab.science.core.sampling import Labels, label_type
from simlab.science.numerics.arrays import Ints
from simlab.science.numerics.streams import Streams, count_type


class BinCounts:
    """Points of each class in each bin, (bins, columns), and the class sizes, (columns,).

    The sizes need not be the sums of the counts. A `BinDecision` looks at one bin at a time, so a
    column can ask about every bin at once: what if this bin had one point less?
    """

    def __init__(
        self, by_class: Sequence[Ints] | Ints, sizes: Sequence[Ints] | None = None
    ) -> None:
        self.by_class, self._sizes = by_class, sizes
        self.u, self.v = by_class[0], by_class[1]
        """The counts of class 0, and of class 1."""

    @cached_property
    def sizes(self) -> Sequence[Ints]:
        """Many rules never ask for them."""
        return self._sizes or [kernels.column_sums(each) for each in self.by_class]

    @property
    def n0(self) -> Ints:
        return self.sizes[0]

    @property
    def n1(self) -> Ints:
        return self.sizes[1]

    def stacked(self) -> Ints:
        """(classes, bins, columns)"""
        return np.stack(list(self.by_class))

    def less_one(self, label: int, from_this_bin: bool = True) -> "BinCounts":
        """With a point of one class removed. A count may fall to −1: give that no weight."""
        by_class, sizes = list(self.by_class), list(self.sizes)
        sizes[label] = sizes[label] - 1
        if from_this_bin:
            by_class[label] = by_class[label] - 1
        return BinCounts(by_class, sizes)


BinDecision = Callable[[BinCounts], Labels]
"""Labels each bin, (bins, columns), from that bin's own counts and the class sizes alone."""


BinMasses = Callable[[BinCounts], NDArray[Any]]
"""Gives (classes, bins, columns) weights, in the ratio of each bin's class probabilities."""


class DiscreteSample(Sample):
    """Unless it is given its points, it lists them by class and bin, once something asks."""

    def __init__(
        self, counts: BinCounts, n: int, streams: Streams, points: tuple[Ints, Labels] | None = None
    ) -> None:
        self.counts, self.n, self.streams, self._given = counts, n, streams, points
        self.classes = len(counts.by_class)

    @classmethod
    def from_points(
        cls,
        features: Ints,
        labels: Labels,
        bins: int,
        streams: Streams,
        keep_order: bool = False,
        classes: int = 2,
    ) -> "DiscreteSample":
        """From (trials, n) bin numbers and labels."""
        counts = _tally(Sample(features, labels, streams, classes).whole(), bins)
        return cls(counts, labels.shape[1], streams, (features, labels) if keep_order else None)

    @cached_property
    def _points(self) -> tuple[Ints, Labels]:  # type: ignore[override]
        if self._given:
            return self._given
        features, labels = kernels.list_points(tuple(self.counts.by_class), self.n)
        return features, labels.view(label_type(self.classes))

    def with_points(self, features: Ints, labels: Labels, streams: Streams) -> "DiscreteSample":
        return self.from_points(features, labels, len(self.counts.u), streams, True, self.classes)

    def __getitem__(self, trials: slice) -> "DiscreteSample":
        counts = BinCounts([np.ascontiguousarray(each[:, trials]) for each in self.counts.by_class])
        points = self.features[trials], self.labels[trials]
        part = type(self)(counts, self.n, self.streams[trials], points)
        return part.sliced_from(self, trials)

    def with_streams(self, streams: Streams) -> "DiscreteSample":
        return type(self)(self.counts, self.n, streams, self._given).grouped(self.groups)

    @cached_property
    def class_sizes(self) -> Ints:
        return np.stack(self.counts.sizes)

    def describe(self) -> dict[str, Any]:
        return {f"class{y}_counts": each[:, 0] for y, each in enumerate(self.counts.by_class)}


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
    counts = np.zeros((sample.classes, bins, *training.shape), count_type(most))
    kernels.tally(sample.features, sample.labels, training.weights, counts)
    return BinCounts(counts.reshape(sample.classes, bins, -1))
