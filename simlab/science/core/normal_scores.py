"""The law of a linear score on normal classes."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from simlab.caching import cached_property
from simlab.science.core.responses import LEAST_PROBABILITY, Need, Responses, logistic
from simlab.science.numerics.arrays import Floats, Ints

# Gauss–Legendre panels between these edges. The first are in standard deviations, and even in
# probability so that a step in a measure costs little. The second are scores, so that the logistic
# function is resolved however steep it is; the last is where `log_loss` clips.
_TAIL = np.array([2.75, 3.1, 3.5, 4, 4.5, 5, 6, 7, 8.5])
_EVEN = [NormalDist().inv_cdf(step / 128) for step in range(1, 128)]
_STANDARD_EDGES = np.concatenate([-_TAIL, _EVEN, _TAIL])
_BEND = np.array([1, 2, 3.5, 5.5, 8, 12, 18, -np.log(LEAST_PROBABILITY)])
_SCORE_EDGES = np.concatenate([-_BEND, [0], _BEND])
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(4)


@dataclass(frozen=True)
class NormalScores:
    """Each class has one normal component, or several."""

    means: Floats
    """(components, trials). An infinite one is the score of a constant classifier."""
    spreads: Floats
    """(components, trials) standard deviations."""
    labels: Ints
    """(components,): the class of each."""
    masses: Floats
    """(components, trials or 1): the probability of each."""
    need: Need
    """Whether the responses are the scores, or the probabilities of which they are the log odds."""

    @cached_property
    def responses(self) -> Responses:
        z, weights = quadrature(self.means.T, self.spreads.T)
        scores = self.means.T[..., None] + self.spreads.T[..., None] * z
        return of_scores(scores, self.labels, weights * self.masses.T[..., None], self.need)


def quadrature(means: Floats, spreads: Floats) -> tuple[Floats, Floats]:
    """Standard normal nodes and their weights, on a new last axis, for functions of these scores.

    It is good to 10⁻⁷ for a smooth measure, and to 10⁻³ for one with a step anywhere but at 0.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        bends = np.nan_to_num((_SCORE_EDGES - means[..., None]) / spreads[..., None])
    fixed = np.broadcast_to(_STANDARD_EDGES, (*means.shape, len(_STANDARD_EDGES)))
    edges = np.sort(np.concatenate([fixed, bends.clip(-_TAIL[-1], _TAIL[-1])], axis=-1))[..., None]
    halves = np.diff(edges, axis=-2) / 2
    z = (edges[..., 1:, :] + halves * (_NODES - 1)).reshape(*means.shape, -1)
    weights = (halves * _WEIGHTS).reshape(z.shape) * np.exp(-z * z / 2)
    return z, weights / weights.sum(axis=-1, keepdims=True)


def of_scores(scores: Floats, labels: Ints, weights: Floats, need: Need) -> Responses:
    """From (trials, components, nodes) scores and weights, and each component's class."""
    by_node = np.repeat(labels.astype(np.uint8), scores.shape[2])[None, :, None]
    scores, weights = (each.reshape(len(each), -1, 1) for each in (scores, weights))
    if need == "scores":
        return Responses(scores, by_node, weights)
    return Responses(logistic(scores), by_node, weights, log_odds=scores)
