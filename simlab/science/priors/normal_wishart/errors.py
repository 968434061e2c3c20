"""The posterior law of the class errors of one classifier a trial."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from simlab.caching import cached_property
from simlab.science.core.classifiers import Classifiers
from simlab.science.core.confusion import Confusion
from simlab.science.numerics import student
from simlab.science.numerics.arrays import BATCH_BYTES, Floats
from simlab.science.numerics.streams import Streams
from simlab.science.priors.normal_wishart.draws import state_points, stretches
from simlab.science.priors.normal_wishart.posterior import Posterior


@dataclass(frozen=True)
class LinearErrors:
    """In closed form, for two classes."""

    posterior: Posterior
    weights: Floats
    offset: Floats
    streams: Streams

    @cached_property
    def _margins(self) -> Floats:
        """(2, trials): how far each mean is on the wrong side; infinite for a constant."""
        weights, posterior = self.weights, self.posterior
        score = (weights * posterior.mean).sum(axis=-1) + self.offset
        spread = np.sqrt([each.along(weights) for each in posterior.spreads])
        margins = np.divide(
            score, spread, out=np.where(score > 0, np.inf, -np.inf), where=spread > 0
        )
        return margins[..., 0] * [[1], [-1]]

    @property
    def _thresholds(self) -> Floats:
        nu, margins = self.posterior.nu[..., 0], self._margins
        return margins * np.where(np.isinf(margins), 1, np.sqrt(nu / (nu + 1)))

    def means(self) -> Floats:
        return student.error_mean(self._thresholds, self.posterior.dof[..., 0])

    def covariance(self, costs: Floats) -> Floats:
        h, dof, posterior = self._thresholds, self.posterior.dof[..., 0], self.posterior
        between: Floats = np.zeros(h.shape[1])
        if posterior.shared and posterior.structure != "known":
            between = student.error_covariance(h[0], h[1], dof[0])
        variance0, variance1 = student.error_variance(h, dof, posterior.nu[..., 0])
        slopes = costs[[0, 1], [1, 0]] - costs.diagonal()
        return (
            np.array([[variance0, between], [between, variance1]])
            * np.outer(slopes, slopes)[..., None]
        )

    def draw(self, count: int) -> Floats:
        from scipy.special import ndtr

        posterior, errors = self.posterior, []
        for label in (0, 1):
            streams = self.streams.child(f"covariance {0 if posterior.shared else label}")
            stretch = stretches(streams, np.repeat(posterior.dof[label], count, axis=1))
            shift = self.streams.child(f"mean {label}").normal(count)
            shift *= np.sqrt(posterior.mean_variance[label])
            errors.append(ndtr(self._margins[label, :, None] / stretch + shift))
        return Confusion(np.stack(errors)).matrix


@dataclass(frozen=True)
class SampledErrors:
    """By testing the classifiers on points that are drawn from the posterior."""

    posterior: Posterior
    classifiers: Classifiers
    streams: Streams
    test_points: int

    def covariance(self, costs: Floats) -> Floats:
        """Unbiased: the scatter between states, less what their finite tests add to it."""
        states = points = round(2 * math.sqrt(self.test_points))
        chances, prices = self._confusions(states, points), costs[..., None, None]
        risks, squares = (sum((chances * prices**power).swapaxes(0, 1)) for power in (1, 2))
        centred = risks - np.mean(risks, axis=-1, keepdims=True)
        scatter = (centred[:, None] * centred).sum(axis=-1) / (states - 1)
        noise = np.mean(squares - np.square(risks), axis=-1) / (points - 1)
        return scatter - np.eye(len(costs))[..., None] * noise

    def draw(self, count: int) -> Floats:
        return self._confusions(count, math.ceil(self.test_points / 10))

    def _confusions(self, states: int, points: int) -> Floats:
        """(true class, label, trials, states)"""
        classes = len(self.posterior.nu)
        chances = np.empty((classes, classes, len(self.streams), states))
        for part in runs_of_blocks(self.posterior, states, classes * points):
            drawn = state_points(self.posterior, self.streams.child("states"), part, points)
            for row, own in zip(chances, drawn, strict=True):
                given = self.classifiers.predict(own.reshape(len(own), -1, own.shape[-1]))
                for label in range(classes):
                    row[label][:, part] = (given.reshape(own.shape[:3]) == label).sum(
                        axis=-1
                    ) / points
        return chances


def runs_of_blocks(posterior: Posterior, blocks: int, points: int) -> Iterator[range]:
    """Runs that fit the cache. Each block of points has its own stream, whatever its run."""
    block_bytes = 8 * posterior.nu.shape[1] * points * posterior.spread(0).sources
    length = max(1, BATCH_BYTES // block_bytes)
    return (range(blocks)[start : start + length] for start in range(0, blocks, length))
