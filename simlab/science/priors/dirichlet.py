"""The conjugate prior for distributions on bins."""

from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from simlab import limits
from simlab.errors import InputError
from simlab.science.core.bins import CountedSample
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
    """The concentration in this class. By default, it is the prior's `alpha`."""


class Dirichlet(ClassBlocks, Prior):
    """Independent Dirichlet priors on the bin probabilities of the classes.

    As a spec's `model`, it draws a new population for each trial. As a `prior`, it is what the
    Bayesian rules and estimators assume.

    Examples
    --------
    >>> from simlab.kinds import Dirichlet
    >>> model = Dirichlet(bins=8)
    >>> prior = Dirichlet(alpha0=[4, 3, 2, 1], alpha1=[1, 2, 3, 4])
    """

    kind: ClassVar[str] = "dirichlet"
    keys_of_two: ClassVar[dict[str, tuple[str, str]]] = {"alpha": ("alpha0", "alpha1")}

    bins: BinCount | None = None
    """The number of bins. A `prior` takes the model's by default."""
    alpha: Alpha = 1.0
    """The concentration in every class: one number, or one for each bin. It acts as a count of
    points seen beforehand. With 1, all distributions are equally likely.
    """
    alpha0: Alpha | None = None
    """The concentration in class 0, if it is not `alpha`."""
    alpha1: Alpha | None = None
    """The concentration in class 1, if it is not `alpha`."""
    classes: Annotated[Classes[DirichletClass], blocks_of(DirichletClass)] = None
    """The number of classes, or a mapping for each, as [{alpha: 2}, {}, {}]. A `prior` takes the
    model's number by default.
    """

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
        """(classes, bins). A study is checked before its memory is, so numbers stay unrepeated."""

        def row(given: Alpha, key: str) -> Floats:
            return per_item(given, bins if isinstance(given, tuple) else 1, "bins", key)

        labels = range(classes or class_count(self.class_probability))
        rows = np.broadcast_arrays(*(self.of_class(y, "alpha", row) for y in labels))
        return np.broadcast_to(rows, (len(rows), bins))

    def check(self, sampling: Sampling) -> None:
        self.concentrations(self.space.size)

    def draw(
        self, sampling: Sampling, distribution_streams: Streams, sample_streams: Streams
    ) -> tuple[DiscreteDistributions, CountedSample]:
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
