"""Classifiers on real-valued features. Each gives class 1 where its score is above 0."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from simlab.science.classifiers import linear_kernels as kernels
from simlab.science.core.classifiers import Ballots, Classifiers
from simlab.science.core.samples import Sample, TrainingSets
from simlab.science.numerics.arrays import Bools, Floats, Ints, packed


@dataclass(frozen=True)
class ConstantClassifiers(Classifiers):
    labels: Bools
    """(trials, sets)"""

    def predict(self, features: Floats) -> Bools:
        return np.repeat(self.labels[:, None], features.shape[1], axis=1)

    @classmethod
    def vote(cls, ballots: Ballots) -> "ConstantClassifiers":
        lead: Any = 0
        for member, votes in ballots:
            assert isinstance(member, ConstantClassifiers)
            lead = lead + np.where(member.labels, votes, -votes)
        return cls(lead > 0)

    def describe(self) -> dict[str, Any]:
        return {"label": int(self.labels[0, 0])}


@dataclass(frozen=True)
class LinearClassifiers(Classifiers):
    """The score is weights · x + offset. With zero weights, the classifier is a constant."""

    weights: Floats
    """(trials, sets, d)"""
    offset: Floats
    """(trials, sets); it may be infinite."""

    def predict(self, features: Floats) -> Bools:
        return kernels.linear_labels(packed(self.weights), packed(self.offset), packed(features))

    @classmethod
    def vote(cls, ballots: Ballots) -> Classifiers:
        cast = tuple(ballots)
        parts = [
            (member.weights, member.offset, votes)
            for member, votes in cast
            if isinstance(member, LinearClassifiers)
        ]
        if len(parts) < len(cast):
            return super().vote(cast)
        return LinearCommittee(*map(np.array, zip(*parts, strict=True)))

    def describe(self) -> dict[str, Any]:
        return {"weights": self.weights[0, 0], "offset": self.offset[0, 0]}


@dataclass(frozen=True)
class LinearCommittee(Classifiers):
    """A majority vote of linear classifiers, which lie along the first axis of each array."""

    weights: Floats
    offset: Floats
    votes: Ints

    def predict(self, features: Floats) -> Bools:
        weights, offset = packed(self.weights), packed(self.offset)
        return kernels.voted_labels(weights, offset, self.votes, packed(features))

    def describe(self) -> dict[str, Any]:
        return {name: part[:, 0, 0] for name, part in vars(self).items()}


@dataclass(frozen=True)
class QuadraticClassifiers(Classifiers):
    """The score is xᵀ · quadratic · x + weights · x + offset."""

    quadratic: Floats
    """(trials, sets, d, d), symmetric."""
    weights: Floats
    """(trials, sets, d)"""
    offset: Floats
    """(trials, sets); it may be infinite."""

    def predict(self, features: Floats) -> Bools:
        parts = self.quadratic, self.weights, self.offset, features
        return kernels.quadratic_labels(*map(packed, parts))

    def describe(self) -> dict[str, Any]:
        return {
            "quadratic": self.quadratic[0, 0],
            "weights": self.weights[0, 0],
            "offset": self.offset[0, 0],
        }


@dataclass(frozen=True)
class OnFeatures(Classifiers):
    """Classifiers that each see only some of the features."""

    classifiers: Classifiers
    """Of any type, for trials · sets samples of one set each, as `narrowed` lays them out."""
    selected: Ints
    """(trials, sets, k): the features that each one sees."""

    def predict(self, features: Floats) -> Bools:
        labels = self.classifiers.predict(kernels.gather(packed(features), self.selected))
        return labels.reshape(*self.selected.shape[:2], features.shape[1]).transpose(0, 2, 1)

    def describe(self) -> dict[str, Any]:
        return {"selected": self.selected[0, 0], **self.classifiers.describe()}


def narrowed(training: TrainingSets, selected: Ints) -> TrainingSets:
    """Each set as the only one of a sample of its own, which has just its `selected` features."""
    trials, sets = training.shape
    sample, weights, streams = training.sample, training.resampled, training.streams
    features = kernels.gather(packed(sample.features), selected)
    if weights is not None:
        weights = np.ascontiguousarray(weights.transpose(0, 2, 1))
        weights = weights.reshape(trials * sets, sample.n, 1)
    return TrainingSets(
        Sample(features, np.repeat(sample.labels, sets, axis=0), streams), weights, lambda: streams
    )
