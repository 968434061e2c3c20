"""The error on the distribution that fits the sample best."""

from functools import partial
from typing import ClassVar

import numpy as np

from simlab.science.core.confusion import Confusion
from simlab.science.core.samples import Sample
from simlab.science.core.setting import Setting
from simlab.science.estimators.base import CountingEstimator
from simlab.science.estimators.trained import Trained
from simlab.science.measures.base import Measure
from simlab.science.methods import response_bytes
from simlab.science.models.distributions import TEST_POINTS, PointCount
from simlab.science.models.gaussian.distributions import NormalClasses
from simlab.science.numerics.arrays import Floats
from simlab.science.numerics.normals import SpannedNormals


class PlugInEstimate(CountingEstimator):
    """The classifier's error on the distribution that maximum likelihood fits to the sample.

    On continuous features, each class is taken to be Gaussian. On bins, this is resubstitution.

    Examples
    --------
    >>> from simlab.kinds import PlugInEstimate
    >>> estimators = [PlugInEstimate()]
    """

    kind: ClassVar[str] = "plug_in"

    test_points: PointCount = TEST_POINTS
    """The number of points that are drawn from the fitted Gaussians to test a classifier, where no
    formula gives its error.
    """

    def working_bytes(self, setting: Setting) -> int:
        is_tested = setting.needs and not setting.space.discrete
        return response_bytes(setting, self.test_points if is_tested else 0)

    def takes_gaps_in(self, setting: Setting) -> bool:
        return False

    def estimate_measure(self, trained: Trained, measure: Measure) -> Floats:
        if trained.setting.space.discrete:
            # On bins, the maximum-likelihood distribution is the sample itself.
            return trained.apparent(measure, self.shares)
        law = trained.on(partial(self._fitted, trained.sample), self, measure.needs)
        if isinstance(law, Confusion):
            law = law.among(trained.sample.class_sizes).weighted(self.shares)
        return measure.of(law)

    def _fitted(self, sample: Sample) -> NormalClasses:
        c, labels = sample.class_sizes / sample.n, range(sample.classes)
        if self.shares is not None:  # a class that the sample lacks has no fit to weight
            c = np.where(sample.class_sizes.all(axis=0), self.shares, c)
        classes = [SpannedNormals.fitted(sample.features, sample.labels == y) for y in labels]
        return NormalClasses(c, classes, sample.streams, self.test_points, salt="plug-in")
