"""The posterior law of the class errors of one classifier a trial."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from simlab.caching import cached_property
from simlab.science.core.classifiers import Classifiers
from simlab.science.numerics import student
from simlab.science.numerics.arrays import BATCH_BYTES, Floats, Ints
from simlab.science.numerics.streams import Streams
from simlab.science.priors.normal_wishart.draws import state_points, stretches
from simlab.science.priors.normal_wishart.posterior import Posterior


@dataclass(frozen=True)
class LinearErrors:
    """In closed form."""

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

    def covariance(self) -> Floats:
        h, dof, posterior = self._thresholds, self.posterior.dof[..., 0], self.posterior
        between: Floats = np.zeros(h.shape[1])
        if posterior.shared and posterior.structure != "known":
            between = student.error_covariance(h[0], h[1], dof[0])
        return np.vstack([student.error_variance(h, dof, posterior.nu[..., 0]), between])

    def draw(self, count: int) -> Floats:
        from scipy.special import ndtr

        posterior, errors = self.posterior, []
        for label in (0, 1):
            streams = self.streams.child(f"covariance {0 if posterior.shared else label}")
            stretch = stretches(streams, np.repeat(posterior.dof[label], count, axis=1))
            shift = self.streams.child(f"mean {label}").normal(count)
            shift *= np.sqrt(posterior.mean_variance[label])
            errors.append(ndtr(self._margins[label, :, None] / stretch + shift))
        return np.stack(errors)


@dataclass(frozen=True)
class SampledErrors:
    """By testing the classifiers on points that are drawn from the posterior."""

    posterior: Posterior
    classifiers: Classifiers
    streams: Streams
    test_points: int

    def covariance(self) -> Floats:
        """Unbiased: the scatter between states, less what their finite tests add to it."""
        states = points = round(2 * math.sqrt(self.test_points))
        rates = self._rates(states, points)
        centred = rates - rates.mean(axis=-1, keepdims=True)
        scatter = (centred[[0, 1, 0]] * centred[[0, 1, 1]]).sum(axis=-1) / (states - 1)
        scatter[:2] -= (rates * (1 - rates)).mean(axis=-1) / (points - 1)
        return scatter

    def draw(self, count: int) -> Floats:
        return self._rates(count, math.ceil(self.test_points / 10))

    def _rates(self, states: int, points: int) -> Floats:
        """(2, trials, states)"""
        rates = np.empty((2, len(self.streams), states))
        for part in runs_of_blocks(self.posterior, states, 2 * points):
            drawn = state_points(self.posterior, self.streams.child("states"), part, points)
            for label in (0, 1):
                rates[label][:, part] = self._mistakes(drawn[label], label) / points
        return rates

    def _mistakes(self, points: Floats, label: int) -> Ints:
        """(trials, blocks), for points (trials, blocks, points, features)."""
        predicted = self.classifiers.predict(points.reshape(len(points), -1, points.shape[-1]))
        return (predicted.reshape(points.shape[:3]) != label).sum(axis=-1)


def runs_of_blocks(posterior: Posterior, blocks: int, points: int) -> Iterator[range]:
    """Runs that fit the cache. Each block of points has its own stream, whatever its run."""
    block_bytes = 8 * len(posterior.c) * points * posterior.spread(0).sources
    length = max(1, BATCH_BYTES // block_bytes)
    return (range(blocks)[start : start + length] for start in range(0, blocks, length))
