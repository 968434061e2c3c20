"""The error on the distribution that fits the sample best."""

from typing import ClassVar

import numpy as np

from simlab.science.core.classifiers import Mistakes
from simlab.science.estimators.base import CountingEstimator
from simlab.science.estimators.trained import Trained
from simlab.science.models.gaussian.errors import TEST_POINTS, PointCount, class_error
from simlab.science.numerics.arrays import Floats
from simlab.science.numerics.normals import SpannedNormals


class PlugInEstimate(CountingEstimator):
    """The classifier's error on the maximum-likelihood distribution: on bins, or Gaussian."""

    kind: ClassVar[str] = "plug_in"

    test_points: PointCount = TEST_POINTS
    """Points that test a classifier on continuous features, unless it is linear or quadratic."""

    def estimate(self, trained: Trained) -> Floats:
        if trained.setting.space.discrete:
            # On bins, the maximum-likelihood distribution is the sample itself.
            return trained.training_mistakes.rate(self.c)
        errors = np.stack([self._class_error(trained, label) for label in (0, 1)])
        sizes = trained.sample.class_sizes
        return Mistakes(errors * sizes, sizes).rate(self.c)

    def _class_error(self, trained: Trained, label: int) -> Floats:
        sample = trained.sample
        fitted = SpannedNormals.fitted(sample.features, sample.labels == label)
        streams = sample.streams.child(f"plug-in {label}")
        return class_error(trained.classifiers, label, fitted, streams, -(-self.test_points // 2))
