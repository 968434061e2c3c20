"""The conjugate prior for distributions on bins."""

from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from simlab import limits
from simlab.errors import InputError
from simlab.science.core.bins import DiscreteSample
from simlab.science.core.fields import BinCount, Concentration, expecting, per_item
from simlab.science.core.sampling import Sampling, Space
from simlab.science.models.bins import DiscreteDistributions
from simlab.science.numerics.arrays import Floats
from simlab.science.numerics.streams import Streams
from simlab.science.priors.base import ClassPrior, Prior
from simlab.science.priors.dirichlet_belief import DirichletBelief

Alpha = Annotated[
    Concentration
    | Annotated[tuple[Concentration, ...], Field(min_length=1, max_length=limits.BINS)],
    expecting("a number from 1e-12 to 1e12, or a list with one for each bin"),
]


class Dirichlet(Prior):
    """Independent Dirichlet priors on the bin probabilities of the two classes."""

    kind: ClassVar[str] = "dirichlet"

    bins: BinCount | None = None
    """Number of bins. A `prior` takes the model's."""
    alpha: Alpha = 1.0
    """Concentration in both classes: a number, or one for each bin."""
    alpha0: Alpha | None = None
    """Concentration in class 0."""
    alpha1: Alpha | None = None
    """Concentration in class 1."""

    @property
    def space(self) -> Space:
        vectors = [a for a in (self.alpha0, self.alpha1, self.alpha) if isinstance(a, tuple)]
        if self.bins is None and not vectors:
            raise InputError("needs `bins`")
        return Space(discrete=True, size=self.bins or len(vectors[0]))

    @property
    def has_optimal_error(self) -> bool:
        return True

    def concentrations(self, bins: int) -> Floats:
        """(2, bins)"""
        keys = ["alpha" if getattr(self, key) is None else key for key in ("alpha0", "alpha1")]
        return np.stack([per_item(getattr(self, key), bins, "bins", key) for key in keys])

    def check(self, sampling: Sampling) -> None:
        self.concentrations(self.space.size)

    def draw(
        self, sampling: Sampling, distribution_streams: Streams, sample_streams: Streams
    ) -> tuple[DiscreteDistributions, DiscreteSample]:
        alpha0, alpha1 = self.concentrations(self.space.size)
        truth = DiscreteDistributions(
            len(sample_streams),
            self.draw_c(distribution_streams),
            distribution_streams.child("p").dirichlet(alpha0),
            distribution_streams.child("q").dirichlet(alpha1),
        )
        return truth, truth.sample(sampling, self.c, sample_streams)

    def belief(self, space: Space, class_prior: ClassPrior) -> DirichletBelief:
        if not space.discrete:
            raise InputError("`dirichlet` is a prior on bins, but the features are continuous")
        if self.bins not in (None, space.size):
            raise InputError(f"is {self.bins}, but the model has {space.size} bins", ("bins",))
        return DirichletBelief(class_prior, self.concentrations(space.size))
