"""A discrete model as the exact engine sees it: groups of bins that behave alike."""

from dataclasses import dataclass

import numpy as np

from simlab.caching import cached_property
from simlab.errors import InputError
from simlab.science.core.fields import Beta, class_count
from simlab.science.core.sampling import Sampling
from simlab.science.models.base import Model
from simlab.science.models.discrete import FixedDiscreteModel
from simlab.science.numerics.arrays import Floats, Ints
from simlab.science.numerics.urns import DIRICHLET, FIXED, Urns
from simlab.science.priors.dirichlet import Dirichlet

# Class sizes less likely than this are left out.
_NEGLIGIBLE = 1e-18


@dataclass(frozen=True)
class BinPopulation:
    c: float | Beta
    mass: Floats
    """(2, groups): one bin's probability in each class, or its concentration under a prior."""
    copies: Ints
    """Bins in each group."""
    bins: Ints
    """The first bin of each group."""
    is_fixed: bool

    @classmethod
    def of(cls, model: Model, sampling: Sampling, merge: bool) -> "BinPopulation":
        """With `merge`, bins of equal mass share a group."""
        c = model.class_probability
        if not isinstance(c, float | int | Beta):
            raise InputError(f"exact results are for two classes, not {class_count(c)}", ("model",))
        if isinstance(model, FixedDiscreteModel):
            mass = np.array(model.bin_probabilities(sampling), float)
        elif type(model) is Dirichlet:
            mass = model.concentrations(model.space.size)
        else:
            raise InputError(f"`{model.kind}` is not a distribution or a prior on bins", ("model",))
        size = mass.shape[1]
        if not merge:
            bins, copies = np.arange(size), np.ones(size, int)
        elif (mass == mass[:, :1]).all():
            bins, copies = np.array([0]), np.array([size])
        else:
            pairs = mass[0] + 1j * mass[1]
            _, bins, copies = np.unique(pairs, return_index=True, return_counts=True)
        is_fixed = isinstance(model, FixedDiscreteModel)
        return cls(c, mass.take(bins, axis=1), copies, bins, is_fixed)

    @cached_property
    def totals(self) -> Floats:
        return (self.mass * self.copies).sum(axis=1)

    @cached_property
    def rest(self) -> Floats:
        """(2, groups): the mass of all the other bins."""
        rest = self.totals[:, None] - self.mass
        # The difference is inaccurate where one bin has nearly everything.
        for label, heaviest in enumerate(self.mass.argmax(axis=1)):
            others = self.copies - (np.arange(len(self.copies)) == heaviest)
            rest[label, heaviest] = (self.mass[label] * others).sum()
        return rest

    def shares(self, per_class: Floats) -> Floats:
        """(2, groups) values times c and 1 − c, where c is known."""
        assert not isinstance(self.c, Beta)
        return np.array([[self.c], [1 - self.c]]) * per_class

    def urns(self, label: int, points: int) -> Urns:
        step = FIXED if self.is_fixed else DIRICHLET
        return Urns(points, self.mass[label], self.rest[label], step)

    def class_sizes(self, sampling: Sampling) -> tuple[Ints, Floats]:
        """The values of n₀, and their probabilities."""
        if sampling.stratified:
            return np.array(sampling.class_sizes(self.c)[:1]), np.ones(1)
        if isinstance(self.c, Beta):
            (a, b), step = self.c.beta, DIRICHLET
        else:
            a, b, step = self.c, 1 - self.c, FIXED
        urn = Urns(sampling.n, np.array([a], float), np.array([b], float), step)
        sizes, chances = urn.counts()[0], urn.probabilities()[0]
        return sizes[chances > _NEGLIGIBLE], chances[chances > _NEGLIGIBLE]
