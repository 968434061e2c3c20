"""Models that are one fixed distribution on bins."""

from abc import abstractmethod
from typing import Annotated, ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

from simlab import limits
from simlab.errors import InputError
from simlab.science.core.bins import DiscreteSample
from simlab.science.core.fields import Probability
from simlab.science.core.sampling import Sampling, Space
from simlab.science.models.base import Model
from simlab.science.models.bins import DiscreteDistributions
from simlab.science.numerics.arrays import Floats
from simlab.science.numerics.streams import Streams

Weights = Annotated[
    tuple[Annotated[float, Field(ge=0, le=1e300)], ...], Field(min_length=1, max_length=limits.BINS)
]


class FixedDiscreteModel(Model):
    """A model whose every trial has the same c, p and q."""

    @property
    @abstractmethod
    def class_probability(self) -> float: ...

    @abstractmethod
    def bin_probabilities(self, sampling: Sampling) -> tuple[Floats, Floats]:
        """p and q, each (bins,)."""

    @property
    def has_optimal_error(self) -> bool:
        return True

    def draw(
        self, sampling: Sampling, distribution_streams: Streams, sample_streams: Streams
    ) -> tuple[DiscreteDistributions, DiscreteSample]:
        c = self.class_probability
        p, q = (np.array(mass, float).reshape(-1, 1) for mass in self.bin_probabilities(sampling))
        truth = DiscreteDistributions(len(sample_streams), np.array([c], float), p, q)
        return truth, truth.sample(sampling, c, sample_streams)


class Discrete(FixedDiscreteModel):
    """One distribution on bins, given bin by bin."""

    kind: ClassVar[str] = "discrete"

    p: Weights
    """Weight of each bin in class 0. The weights are normalised."""
    q: Weights
    """Weight of each bin in class 1."""
    c: Probability = 0.5
    """P(class 0)."""

    @model_validator(mode="after")
    def _check_weights(self) -> Self:
        if len(self.p) != len(self.q):
            raise InputError(f"has {len(self.q)} bins, but `p` has {len(self.p)}", ("q",))
        for key in ("p", "q"):
            if not any(getattr(self, key)):
                raise InputError("needs a weight above 0", (key,))
        return self

    @property
    def space(self) -> Space:
        return Space(discrete=True, size=len(self.p))

    @property
    def class_probability(self) -> float:
        return self.c

    def bin_probabilities(self, sampling: Sampling) -> tuple[Floats, Floats]:
        p, q = np.array(self.p), np.array(self.q)
        return p / p.sum(), q / q.sum()
