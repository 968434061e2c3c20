"""Batches of samples, and the training sets that are made from them."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from simlab.caching import cached_property
from simlab.science.core import splits_kernels
from simlab.science.core.memo import Memo
from simlab.science.core.sampling import Labels
from simlab.science.numerics.arrays import Ints, Seeds
from simlab.science.numerics.streams import Streams


class Sample(Memo):
    """One sample of n labelled points for each trial of a batch.

    `features` is (trials, n, dimensions), or (trials, n) bin numbers. `labels` is (trials, n):
    booleans, true for class 1, or uint8 if there are more than two `classes`. The order of the
    points means nothing. All later randomness is from `streams`.
    What several fits share, such as distances or a whitening, is `cached` on the sample.
    """

    origin: "tuple[Sample, slice | Ints] | None" = None
    """The sample that this one was cut from, and the trial there of each trial here."""
    copies: Ints | None = None
    """(trials, n): how often a resample held each point, if this sample was made of one."""
    groups: Ints | None = None
    """(trials, n): each point's subject, if a subject has several. No split parts those.

    Subjects are numbered from 0, and every trial has equally many.
    """

    def __init__(
        self, features: NDArray[Any], labels: Labels, streams: Streams, classes: int = 2
    ) -> None:
        self._points = features, labels
        self.n, self.classes = labels.shape[1], classes
        self.streams = streams

    @property
    def features(self) -> NDArray[Any]:
        return self._points[0]

    @property
    def labels(self) -> Labels:
        return self._points[1]

    def __len__(self) -> int:
        return len(self.streams)

    def __getitem__(self, trials: slice) -> "Sample":
        part = self.with_points(self.features[trials], self.labels[trials], self.streams[trials])
        return part.sliced_from(self, trials)

    def with_points(self, features: NDArray[Any], labels: Labels, streams: Streams) -> "Sample":
        """A sample of the same sort, whose points keep this order."""
        return Sample(features, labels, streams, self.classes)

    def with_features(self, features: NDArray[Any], streams: Streams) -> "Sample":
        """The same points, described otherwise: each trial once, or several times in a row."""
        times = len(features) // len(self)
        seen = Sample(features, np.repeat(self.labels, times, axis=0), streams, self.classes)
        return seen.grouped(None if self.groups is None else np.repeat(self.groups, times, axis=0))

    def grouped(self, groups: Ints | None) -> Self:
        self.groups = groups
        return self

    def sliced_from(self, whole: "Sample", trials: slice) -> Self:
        """These are the very points of some trials of `whole`."""
        self.origin = whole, trials
        self.copies, self.groups = (
            each if each is None else each[trials] for each in (whole.copies, whole.groups)
        )
        return self

    def cut_from(self, whole: "Sample", trials: Ints, copies: Ints | None = None) -> Self:
        """These are training sets, each from one of the `trials` of `whole`."""
        self.origin, self.copies = (whole, trials), copies
        return self

    def of_original(self, key: Hashable, make: Callable[["Sample"], NDArray[Any]]) -> NDArray[Any]:
        """What `make` gives for the samples that the model drew, with a row for each trial here."""
        if self.origin is None:
            return self.cached(key, lambda: make(self))
        whole, trials = self.origin
        return whole.of_original(key, make)[trials]

    def of_whole_batch(
        self, key: Hashable, make: Callable[["Sample"], NDArray[Any]]
    ) -> NDArray[Any]:
        """What `make` gives for these very points. A slice of trials takes its part of the work."""
        if self.origin is None or not isinstance(self.origin[1], slice):
            return self.cached(key, lambda: make(self))
        whole, trials = self.origin
        return whole.of_whole_batch(key, make)[trials]

    def with_streams(self, streams: Streams) -> "Sample":
        """The same points, with other randomness."""
        return Sample(self.features, self.labels, streams, self.classes).grouped(self.groups)

    @property
    def subject_count(self) -> int:
        return self.n if self.groups is None else int(self.groups[0].max(initial=-1)) + 1

    def by_subject(self, values: NDArray[Any]) -> NDArray[Any]:
        """(trials, subjects, …): the values at each subject's first point."""
        if self.groups is None:
            return values
        first = [np.unique(each, return_index=True)[1] for each in self.groups]
        return values[np.arange(len(self))[:, None], first]

    def by_point(self, values: NDArray[Any]) -> NDArray[Any]:
        """(trials, n, …): the values of each point's subject."""
        return values if self.groups is None else values[np.arange(len(self))[:, None], self.groups]

    @cached_property
    def class_sizes(self) -> Ints:
        """(classes, trials)"""
        later = [
            (self.labels.view(np.uint8) == label).sum(axis=1) for label in range(1, self.classes)
        ]
        return np.stack([self.n - sum(later), *later])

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

    @cached_property
    def streams(self) -> Streams:
        """One stream a set, for randomised rules; the sets of a trial are adjacent."""
        return self.make_streams()

    @cached_property
    def class_sizes(self) -> Ints:
        """(classes, trials, sets)"""
        if self.resampled is None:
            return self.sample.class_sizes[..., None]
        labels = np.ascontiguousarray(self.sample.labels).view(np.uint8)
        return splits_kernels.class_sizes(self.weights, labels, self.sample.classes)

    def as_samples(self) -> Iterator[tuple[Ints, Sample]]:
        """Each set's distinct points as a sample that can be split again, with their `copies`.

        Sets of one size come together, with their places among all the trials' sets.
        """
        sample, sets = self.sample, self.shape[1]
        if self.resampled is None:
            yield np.arange(len(sample)), sample
            return
        weights = self.weights.transpose(0, 2, 1).reshape(-1, sample.n)
        sizes, seeds = np.count_nonzero(weights, axis=1), self.streams.child("inner").seeds
        # Sets without copies stay apart from the others, since fast routes serve only them.
        sorts = 2 * sizes + (weights > 1).any(axis=1)
        shapes, subjects = sorts, None
        if sample.groups is not None:
            subjects = (
                sample.by_subject(self.weights).transpose(0, 2, 1).reshape(len(weights), -1) > 0
            )
            shapes = sorts * (sample.n + 1) + subjects.sum(axis=1)
        for shape in np.unique(shapes):
            places = np.flatnonzero(shapes == shape)
            size, has_copies = divmod(sorts[places[0]], 2)
            rows = np.nonzero(weights[places])[1].reshape(len(places), size)
            at = (places // sets)[:, None], rows
            part = sample.with_points(
                sample.features[at], sample.labels[at], Streams(seeds[places])
            )
            if sample.groups is not None and subjects is not None:
                part.grouped((subjects.cumsum(axis=1) - 1)[places[:, None], sample.groups[at]])
            copies = weights[places[:, None], rows] if has_copies else None
            yield places, part.cut_from(sample, places // sets, copies)

    def bootstrapped(self, purpose: str, stratify: bool) -> "TrainingSets":
        """One bootstrap sample of each set."""
        sample, streams = self.sample, self.streams.child(purpose)
        seeds = streams.seeds.reshape(*self.shape, 1)
        parents, strata = map(sample.by_subject, (self.weights, sample.strata(stratify)))
        weights = resample(
            seeds,
            parents,
            strata,
            int(self.class_sizes.sum(axis=0).max()),
            sample.classes if stratify else 1,
        )
        return TrainingSets(sample, sample.by_point(weights), lambda: streams.child("fit"))

    def without(self, point: int) -> "TrainingSets":
        """Each set less one copy of a point, where it has one."""
        weights = self.weights.copy()
        weights[:, point] -= weights[:, point] > 0
        return TrainingSets(self.sample, weights, lambda: self.streams.child(f"without {point}"))


def resample(seeds: Seeds, parents: Ints, strata: Ints, most: int, count: int) -> Ints:
    """Bootstrap samples within `count` strata. The kernel takes two at a time."""
    weights = None
    for first in range(0, count, 2):
        own = parents if count <= 2 else parents * (strata // 2 == first // 2)[..., None]
        drawn = splits_kernels.bootstrap(seeds, own, strata % 2 if count > 2 else strata, most)
        weights = drawn if weights is None else weights + drawn
        if first + 2 < count:
            seeds = Streams(seeds.ravel()).child("next strata").seeds.reshape(seeds.shape)
    assert weights is not None
    return weights
