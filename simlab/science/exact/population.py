"""A discrete model as the exact engine sees it: groups of like bins, and its Bayes error."""

from dataclasses import dataclass
from functools import lru_cache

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


Shape = tuple[float, float]
"""The parameters of a beta law."""

# The tanh-sinh rule on [0, 1]. Its nodes crowd at both ends, where the integrands are singular.
_STEP = 1 / 12
_TIMES = _STEP * np.arange(-38, 39)
_NODES = 1 / (1 + np.exp(-np.pi * np.sinh(_TIMES)))
_WEIGHTS = _STEP * np.pi * np.cosh(_TIMES) * _NODES * _NODES[::-1]


def mean_bayes_error(population: BinPopulation) -> float:
    """E Σ min(c·pᵢ, (1 − c)·qᵢ). Hughes' mean Bayes accuracy is 1 less this."""
    if population.is_fixed:
        overlaps = population.shares(population.mass).min(axis=0)
    else:
        shapes = np.stack([population.mass, population.rest], axis=-1).swapaxes(0, 1).tolist()
        overlaps = np.array([_mean_overlap(population.c, tuple(p), tuple(q)) for p, q in shapes])
    return float((overlaps * population.copies).sum())


@lru_cache(maxsize=4096)
def _mean_overlap(c: float | Beta, p: Shape, q: Shape) -> float:
    from scipy.special import betainc, betaincinv

    if not isinstance(c, Beta):
        return float(_overlap(np.array([c]), p, q)[0])
    # Over the quantiles of c, cut where the smaller of the two classes changes.
    mean_p, mean_q = p[0] / sum(p), q[0] / sum(q)
    kinks = betainc(*c.beta, [0.5, mean_q / (mean_p + mean_q)])
    quantiles, weights = _pieces(np.unique([0, *kinks, 1]))
    return float(weights @ _overlap(betaincinv(*c.beta, quantiles), p, q))


def _overlap(c: Floats, p: Shape, q: Shape) -> Floats:
    """E min(c·p, (1 − c)·q) = ∫ P(c·p > t)·P((1 − c)·q > t) dt, for each c."""
    scale0, scale1 = (np.maximum(each, 1e-300)[:, None] for each in (c, 1 - c))
    cuts = np.hstack([scale0 * _landmarks(*p), scale1 * _landmarks(*q)])
    t, weights = _pieces(np.sort(cuts.clip(0, np.minimum(scale0, scale1))))
    return (weights * _survival(*p, t / scale0) * _survival(*q, t / scale1)).sum(axis=1)


def _landmarks(a: float, b: float) -> Floats:
    """Points between which a beta law changes gently, however narrow it is."""
    mean, deviation = a / (a + b), np.sqrt(a * b / (a + b + 1)) / (a + b)
    far = mean + 10 * deviation + 40 / (a + b)
    return np.array([0, mean - 9 * deviation, mean, far, 1])


def _survival(a: float, b: float, x: Floats) -> Floats:
    from scipy.special import betainc

    return 1 - betainc(a, b, x.clip(max=1)) if b else np.ones_like(x)


def _pieces(cuts: Floats) -> tuple[Floats, Floats]:
    """Nodes and weights for the intervals between the cuts, which run along the last axis."""
    lengths, shape = np.diff(cuts)[..., None], (*cuts.shape[:-1], -1)
    nodes = cuts[..., :-1, None] + lengths * _NODES
    return nodes.reshape(shape), (lengths * _WEIGHTS).reshape(shape)
