"""Batches of samples, and the training sets that are made from them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simlab.caching import cached_property
from simlab.science.core import splits_kernels
from simlab.science.core.memo import Memo
from simlab.science.numerics.arrays import Bools, Ints
from simlab.science.numerics.streams import Streams


class Sample(Memo):
    """One sample of n labelled points for each trial of a batch.

    `features` is (trials, n, dimensions), or (trials, n) bin numbers. `labels` is (trials, n), true
    for class 1. The order of the points means nothing. All later randomness is from `streams`.
    What several fits share, such as distances or a whitening, is `cached` on the sample.
    """

    def __init__(self, features: NDArray[Any], labels: Bools, streams: Streams) -> None:
        self._points = features, labels
        self.n = labels.shape[1]
        self.streams = streams

    @property
    def features(self) -> NDArray[Any]:
        return self._points[0]

    @property
    def labels(self) -> Bools:
        return self._points[1]

    def __len__(self) -> int:
        return len(self.streams)

    def __getitem__(self, trials: slice) -> "Sample":
        return Sample(self.features[trials], self.labels[trials], self.streams[trials])

    def with_streams(self, streams: Streams) -> "Sample":
        """The same points, with other randomness."""
        return Sample(self.features, self.labels, streams)

    @cached_property
    def class_sizes(self) -> Ints:
        """(2, trials)"""
        n1 = self.labels.sum(axis=1)
        return np.stack([self.n - n1, n1])

    def whole(self) -> "TrainingSets":
        """Each sample as its own single training set."""
        return TrainingSets(self, None, lambda: self.streams.child("fit"))

    def strata(self, stratify: bool) -> Ints:
        """(trials, n): the groups that a resampling scheme must keep apart: the classes, or one."""
        return self.labels.view(np.uint8) if stratify else np.zeros((len(self), self.n), np.uint8)

    def describe(self) -> dict[str, Any]:
        """The first trial's sample, for `replay`."""
        return {"features": self.features[0], "labels": self.labels[0].astype(int)}


@dataclass(frozen=True)
class TrainingSets:
    """Several training sets for each trial, each a multiset of that trial's points."""

    sample: Sample
    resampled: Ints | None
    """The weights, unless each set is the whole sample."""
    make_streams: Callable[[], Streams]
    parent: "TrainingSets | None" = None
    """The sets that these were split from. Those of one parent are adjacent."""

    @property
    def shape(self) -> tuple[int, int]:
        """Trials, and sets in each."""
        return len(self.sample), 1 if self.resampled is None else self.resampled.shape[2]

    @cached_property
    def weights(self) -> Ints:
        """(trials, n, sets) uint8: how often each point is in each set."""
        if self.resampled is None:
            return np.ones((len(self.sample), self.sample.n, 1), np.uint8)
        return self.resampled

    @property
    def left_out(self) -> Bools:
        """(trials, n, sets): the points that can test each set's classifier."""
        if self.parent is None:
            return self.weights == 0
        children = self.shape[1] // self.parent.shape[1]
        return (self.weights == 0) & np.repeat(self.parent.weights > 0, children, axis=2)

    @cached_property
    def streams(self) -> Streams:
        """One stream a set, for randomised rules; the sets of a trial are adjacent."""
        return self.make_streams()

    @cached_property
    def class_sizes(self) -> Ints:
        """(2, trials, sets)"""
        if self.resampled is None:
            return self.sample.class_sizes[..., None]
        n1 = (self.weights * self.sample.labels[..., None]).sum(axis=1, dtype=np.int64)
        return np.stack([self.weights.sum(axis=1, dtype=np.int64) - n1, n1])

    def bootstrapped(self, purpose: str, stratify: bool) -> "TrainingSets":
        """One bootstrap sample of each set."""
        streams = self.streams.child(purpose)
        seeds = streams.seeds.reshape(*self.shape, 1)
        weights = splits_kernels.bootstrap(seeds, self.weights, self.sample.strata(stratify))
        return TrainingSets(self.sample, weights, lambda: streams.child("fit"))

    def without(self, point: int) -> "TrainingSets":
        """Each set less one copy of a point, where it has one."""
        weights = self.weights.copy()
        weights[:, point] -= weights[:, point] > 0
        return TrainingSets(self.sample, weights, lambda: self.streams.child(f"without {point}"))
