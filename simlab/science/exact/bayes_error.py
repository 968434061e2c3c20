"""The Bayes error of a fixed distribution on bins, and its mean under a Dirichlet prior."""

from functools import lru_cache

import numpy as np

from simlab.science.core.fields import Beta
from simlab.science.exact.population import BinPopulation
from simlab.science.numerics.arrays import Floats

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
