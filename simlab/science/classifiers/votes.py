"""Votes. A tie goes to the lowest class, and a class's probability is its share of them."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simlab.science.classifiers import linear_kernels as kernels
from simlab.science.classifiers.linear import ConstantClassifiers, points_once
from simlab.science.classifiers.tables import BinClassifiers
from simlab.science.core.classifiers import BinTable, Classifiers, Constant, Linear
from simlab.science.core.responses import normalised
from simlab.science.core.sampling import Labels, likeliest
from simlab.science.numerics.arrays import Floats, Ints, packed

Ballot = tuple[Classifiers, Ints]
"""Members of an ensemble, and the votes that each has, (trials, sets)."""


def vote(ballots: Iterator[Ballot], classes: int) -> Classifiers:
    """The ensemble, in the simplest form that its members allow."""
    first = next(ballots)
    ballots = chain([first], ballots)
    match first[0].form():
        case BinTable(features=None):
            masses = _count(((_labels(member), votes) for member, votes in ballots), classes)
            return BinClassifiers(likeliest(masses), masses.view)
        case Constant(features=None):
            return ConstantClassifiers(
                _count(((_labels(each), votes) for each, votes in ballots), classes)
            )
    cast, planes = tuple(ballots), []
    for member, votes in cast:
        match member.form():
            case Linear(weights, offset, features=None):
                planes.append((weights, offset, votes))
            case _:
                return Committee(cast, classes)
    return LinearCommittee(*map(np.array, zip(*planes, strict=True)))


def _labels(member: Classifiers) -> Labels:
    form = member.form()
    assert isinstance(form, BinTable | Constant), "the members of a vote must be of one form"
    return form.labels


def _count(labelled: Iterable[tuple[Labels, Ints]], classes: int) -> Ints:
    """(classes, …): the votes for each class."""
    later: list[Any] = [0] * (classes - 1)
    total: Any = 0
    for labels, votes in labelled:
        later = [count + (labels.view(np.uint8) == y) * votes for y, count in enumerate(later, 1)]
        total = total + votes
    return np.stack([total - sum(later), *later])


class Voters(Classifiers):
    """Classifiers that count votes: of an ensemble's members, or of training points."""

    @abstractmethod
    def count(self, features: NDArray[Any]) -> NDArray[Any]:
        """(classes, trials, points, sets): the votes for each class."""

    def predict(self, features: NDArray[Any]) -> Labels:
        return likeliest(self.count(features))

    def probabilities(self, features: NDArray[Any]) -> Floats:
        return normalised(self.count(features))


@dataclass(frozen=True)
class Committee(Voters):
    ballots: tuple[Ballot, ...]
    classes: int

    def count(self, features: NDArray[Any]) -> Ints:
        cast = ((member.predict(features), votes[:, None]) for member, votes in self.ballots)
        return _count(cast, self.classes)

    def describe(self) -> dict[str, Any]:
        return {"members": [member.describe() for member, _ in self.ballots]}


@dataclass(frozen=True)
class LinearCommittee(Voters):
    """Its members are linear, and lie along the first axis of each array."""

    weights: Floats
    offset: Floats
    votes: Ints

    def count(self, features: Floats) -> Floats:
        weights, offset = packed(self.weights), packed(self.offset)
        for_class1 = kernels.linear_votes(weights, offset, self.votes, points_once(features))
        return np.stack([self.votes.sum(axis=0)[:, None] - for_class1, for_class1])

    def describe(self) -> dict[str, Any]:
        return {name: part[:, 0, 0] for name, part in vars(self).items()}
