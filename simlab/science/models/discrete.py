"""Models that are one fixed distribution on bins."""

from abc import abstractmethod
from typing import Annotated, ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

from simlab import limits
from simlab.errors import InputError
from simlab.science.core.bins import DiscreteSample
from simlab.science.core.fields import KnownClassProbability, Shares, class_count
from simlab.science.core.kinds import SpecBlock
from simlab.science.core.sampling import Sampling, Space, as_c, class_shares
from simlab.science.models.base import Model
from simlab.science.models.bins import DiscreteDistributions
from simlab.science.models.class_blocks import ClassBlocks, Classes, blocks_of
from simlab.science.numerics.arrays import Floats
from simlab.science.numerics.streams import Streams

Weights = Annotated[
    tuple[Annotated[float, Field(ge=0, le=1e300)], ...], Field(min_length=1, max_length=limits.BINS)
]


class FixedDiscreteModel(Model):
    """A model whose every trial has the same distribution."""

    @property
    @abstractmethod
    def class_probability(self) -> Shares:
        """P(class 0) of two classes, or a tuple with the probability of each of more."""

    @abstractmethod
    def bin_probabilities(self, sampling: Sampling) -> tuple[Floats, ...]:
        """Those of each class, (bins,)."""

    @property
    def has_optimal_error(self) -> bool:
        return True

    def draw(
        self, sampling: Sampling, distribution_streams: Streams, sample_streams: Streams
    ) -> tuple[DiscreteDistributions, DiscreteSample]:
        c = self.class_probability
        masses = [np.array(mass, float).reshape(-1, 1) for mass in self.bin_probabilities(sampling)]
        if len(masses) != class_count(c):
            raise InputError(f"gives bins for {len(masses)} classes, but c for {class_count(c)}")
        truth = DiscreteDistributions(len(sample_streams), as_c(class_shares(c)), masses)
        return truth, truth.sample(sampling, c, sample_streams)


class DiscreteClass(SpecBlock):
    """One class of a `discrete` model."""

    p: Weights | None = None
    """Weight of each bin."""


class Discrete(ClassBlocks, FixedDiscreteModel):  # type: ignore[misc]
    """One distribution on bins, given bin by bin."""

    kind: ClassVar[str] = "discrete"
    keys_of_two: ClassVar[dict[str, tuple[str, str]]] = {"p": ("p", "q")}

    p: Weights | None = None
    """Weight of each bin in class 0, or in any class whose block has none. They are normalised."""
    q: Weights | None = None
    """Weight of each bin in class 1."""
    c: KnownClassProbability = 0.5
    """P(class 0), or the probability of each class; they are equal by default."""
    classes: Annotated[Classes[DiscreteClass], blocks_of(DiscreteClass)] = None
    """In place of `q`: their number, or a block for each, as [{p: [3, 1]}, {p: [1, 3]}]."""

    @model_validator(mode="after")
    def _check_weights(self) -> Self:
        if self.q is None and self._classes is None:
            raise InputError(
                "needs `q`, or `classes`" if self.p else "needs `p` and `q`, or `classes`"
            )
        self.bin_probabilities(Sampling(n=0))
        return self

    @property
    def space(self) -> Space:
        return Space(discrete=True, size=len(self.of_class(0, "p") or ()))

    def bin_probabilities(self, sampling: Sampling) -> tuple[Floats, ...]:
        labels = range(class_count(self.class_probability))
        return tuple(self.of_class(label, "p", self._normalised) for label in labels)

    def _normalised(self, weights: tuple[float, ...] | None, key: str) -> Floats:
        if weights is None:
            raise InputError(f"needs `{key}` for every class")
        if len(weights) != self.space.size:
            first = "class 0" if self._blocks else "`p`"
            raise InputError(f"has {len(weights)} bins, but {first} has {self.space.size}", (key,))
        if not any(weights):
            raise InputError("needs a weight above 0", (key,))
        return np.array(weights) / np.sum(weights)
