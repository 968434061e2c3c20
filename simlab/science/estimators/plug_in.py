"""The error on the distribution that fits the sample best."""

from typing import ClassVar

from simlab.science.arrays import Floats
from simlab.science.estimators.base import CountingEstimator
from simlab.science.trained import Trained


class PlugInEstimate(CountingEstimator):
    """The classifier's error on the maximum-likelihood distribution."""

    kind: ClassVar[str] = "plug_in"

    def estimate(self, trained: Trained) -> Floats:
        # On bins, the maximum-likelihood distribution is the sample itself.
        return trained.training_mistakes.rate(self.c)
