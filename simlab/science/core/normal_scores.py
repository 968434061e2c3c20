"""The law of a linear score on normal classes."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from simlab.caching import cached_property
from simlab.science.core.responses import Need, Responses, logistic
from simlab.science.core.sampling import CLASSES, class_shares
from simlab.science.numerics.arrays import Floats

# Gauss–Legendre panels between these edges. The first are in standard deviations, and even in
# probability so that a step in a measure costs little. The second are scores, so that the logistic
# function is resolved however steep it is; the last is where `log_loss` clips.
_TAIL = np.array([2.75, 3.1, 3.5, 4, 4.5, 5, 6, 7, 8.5])
_EVEN = [NormalDist().inv_cdf(step / 128) for step in range(1, 128)]
_STANDARD_EDGES = np.concatenate([-_TAIL, _EVEN, _TAIL])
_BEND = np.array([1, 2, 3.5, 5.5, 8, 12, 18, -np.log(np.finfo(float).eps)])
_SCORE_EDGES = np.concatenate([-_BEND, [0], _BEND])
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(4)


@dataclass(frozen=True)
class NormalScores:
    means: Floats
    """(classes, trials). An infinite one is the score of a constant classifier."""
    spreads: Floats
    """(classes, trials) standard deviations."""
    c: Floats
    need: Need
    """Whether the responses are the scores, or the probabilities of which they are the log odds."""

    @cached_property
    def responses(self) -> Responses:
        """A quadrature: good to 10⁻⁷ for a smooth measure, and to 10⁻³ for one with a step."""
        means, spreads = self.means.T[..., None], self.spreads.T[..., None]
        with np.errstate(divide="ignore", invalid="ignore"):
            bends = np.nan_to_num((_SCORE_EDGES - means) / spreads).clip(-_TAIL[-1], _TAIL[-1])
        fixed = np.broadcast_to(_STANDARD_EDGES, (*bends.shape[:2], len(_STANDARD_EDGES)))
        edges = np.sort(np.concatenate([fixed, bends], axis=-1))[..., None]
        halves = np.diff(edges, axis=2) / 2
        z = (edges[:, :, 1:] + halves * (_NODES - 1)).reshape(*bends.shape[:2], -1)
        weights = (halves * _WEIGHTS).reshape(z.shape) * np.exp(-z * z / 2)
        weights *= class_shares(self.c).T[..., None] / weights.sum(axis=-1, keepdims=True)
        scores = (means + spreads * z).reshape(len(z), -1, 1)
        labels = np.repeat(np.array(CLASSES, np.uint8), z.shape[-1])[None, :, None]
        values = scores if self.need == "scores" else logistic(scores)
        return Responses(values, labels, weights.reshape(scores.shape))
