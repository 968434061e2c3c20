"""The conjugate prior for distributions on bins."""

from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from simlab import limits
from simlab.errors import InputError
from simlab.science.core.bins import DiscreteSample
from simlab.science.core.fields import BinCount, Concentration, class_count, expecting, per_item
from simlab.science.core.kinds import SpecBlock
from simlab.science.core.sampling import Sampling, Space
from simlab.science.models.bins import DiscreteDistributions
from simlab.science.models.class_blocks import ClassBlocks, Classes, blocks_of
from simlab.science.numerics.arrays import Floats
from simlab.science.numerics.streams import Streams
from simlab.science.priors.base import ClassPrior, Prior
from simlab.science.priors.dirichlet_belief import DirichletBelief

Alpha = Annotated[
    Concentration
    | Annotated[tuple[Concentration, ...], Field(min_length=1, max_length=limits.BINS)],
    expecting("a number from 1e-12 to 1e12, or a list with one for each bin"),
]


class DirichletClass(SpecBlock):
    """One class of a `dirichlet` prior."""

    alpha: Alpha | None = None
    """In place of the shared one."""


class Dirichlet(ClassBlocks, Prior):
    """Independent Dirichlet priors on the bin probabilities of the classes."""

    kind: ClassVar[str] = "dirichlet"
    keys_of_two: ClassVar[dict[str, tuple[str, str]]] = {"alpha": ("alpha0", "alpha1")}

    bins: BinCount | None = None
    """Number of bins. A `prior` takes the model's."""
    alpha: Alpha = 1.0
    """Concentration in every class: a number, or one for each bin."""
    alpha0: Alpha | None = None
    """Concentration in class 0."""
    alpha1: Alpha | None = None
    """Concentration in class 1."""
    classes: Annotated[Classes[DirichletClass], blocks_of(DirichletClass)] = None
    """Their number, or a block for each, as [{alpha: 2}, {}, {}]. A `prior` takes the model's."""

    @property
    def space(self) -> Space:
        given = (self.of_class(y, "alpha") for y in range(class_count(self.class_probability)))
        vectors = [alpha for alpha in (*given, self.alpha) if isinstance(alpha, tuple)]
        if self.bins is None and not vectors:
            raise InputError("needs `bins`")
        return Space(discrete=True, size=self.bins or len(vectors[0]))

    @property
    def has_optimal_error(self) -> bool:
        return True

    def concentrations(self, bins: int, classes: int | None = None) -> Floats:
        """(classes, bins)"""
        labels = range(classes or class_count(self.class_probability))
        return np.stack(
            [
                self.of_class(y, "alpha", lambda given, key: per_item(given, bins, "bins", key))
                for y in labels
            ]
        )

    def check(self, sampling: Sampling) -> None:
        self.concentrations(self.space.size)

    def draw(
        self, sampling: Sampling, distribution_streams: Streams, sample_streams: Streams
    ) -> tuple[DiscreteDistributions, DiscreteSample]:
        alpha, streams = self.concentrations(self.space.size), distribution_streams
        salts = ["p", "q", *(f"p {label}" for label in range(2, len(alpha)))]
        masses = [
            streams.child(salt).dirichlet(own) for salt, own in zip(salts, alpha, strict=True)
        ]
        truth = DiscreteDistributions(len(sample_streams), self.draw_c(streams), masses)
        return truth, truth.sample(sampling, self.class_probability, sample_streams)

    def belief(self, space: Space, class_prior: ClassPrior) -> DirichletBelief:
        if not space.discrete:
            raise InputError("`dirichlet` is a prior on bins, but the features are continuous")
        if self.bins not in (None, space.size):
            raise InputError(f"is {self.bins}, but the model has {space.size} bins", ("bins",))
        self.check_classes(class_prior.classes)
        return DirichletBelief(class_prior, self.concentrations(space.size, class_prior.classes))
