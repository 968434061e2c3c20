"""The vote of the k nearest training points."""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from simlab import limits
from simlab.errors import InputError
from simlab.science.classifiers.linear import points_once
from simlab.science.classifiers.votes import Voters
from simlab.science.core.classifiers import Classifiers
from simlab.science.core.samples import Sample, TrainingSets
from simlab.science.core.setting import Setting
from simlab.science.core.splits import shuffled
from simlab.science.numerics.arrays import Floats, Ints, packed
from simlab.science.rules import neighbours_kernels as kernels
from simlab.science.rules.features import FeatureRule

_NONE_KNOWN, _MOST_KNOWN_BYTES = np.empty((0, 0, 0), np.uint32), 2**27


class Knn(FeatureRule):
    """The class of most of the nearest training points, by Euclidean distance.

    Examples
    --------
    >>> from simlab.kinds import Knn
    >>> rules = [Knn(neighbors=5, standardize=True)]
    """

    kind: ClassVar[str] = "knn"

    neighbors: Annotated[int, Field(ge=1, le=limits.SAMPLE_SIZE)] = 3
    """The number of points that vote. A point that a resample has drawn twice counts twice."""

    def check(self, setting: Setting) -> None:
        self.require_space(setting, discrete=False)
        if self.neighbors > (n := setting.sampling.n):
            message = f"{self.neighbors} is more than the {n} points of the sample"
            raise InputError(message, ("neighbors",))
        super().check(setting)

    def fit_features(self, training: TrainingSets, setting: Setting) -> Classifiers:
        return Neighbours(training, self.neighbors)

    def working_bytes(self, setting: Setting) -> int:
        return super().working_bytes(setting) + 8 * setting.sampling.n


@dataclass(frozen=True)
class Neighbours(Voters):
    training: TrainingSets
    voters: int

    def count(self, features: Floats) -> Ints:
        sample = self.training.sample
        known = _NONE_KNOWN
        if features is sample.features and self.training.shape[1] > 1:
            # The sets of a large sample come in many parts, which must not each search again.
            known = sample.of_whole_batch((Knn, self.voters), self._nearest_points)
        return kernels.count_votes(
            packed(sample.features),
            sample.labels.view(np.uint8),
            self.training.weights,
            _order(sample),
            points_once(features),
            known,
            self.voters,
            sample.classes,
        )

    def describe(self) -> dict[str, Any]:
        return {"neighbors": self.voters}

    def _nearest_points(self, sample: Sample) -> Ints:
        depth = min(2 * self.voters, sample.n)
        if 4 * depth * sample.labels.size > _MOST_KNOWN_BYTES:
            return _NONE_KNOWN
        return kernels.nearest_points(packed(sample.features), _order(sample), depth)


def _order(sample: Sample) -> Ints:
    """A sample may list its points by class, so that order must not settle equal distances."""
    return sample.cached(Knn, lambda: shuffled(sample, "neighbours", range(1), False)[:, 0])
