"""The apparent error (Braga-Neto, eq. 8)."""

from typing import ClassVar

from simlab.science.estimators.base import CountingEstimator
from simlab.science.estimators.trained import Trained
from simlab.science.measures.base import Measure
from simlab.science.numerics.arrays import Floats


class Resub(CountingEstimator):
    """Resubstitution: the error on the training points. It is usually optimistic.

    Examples
    --------
    >>> from simlab.kinds import Resub
    >>> estimators = [Resub()]
    """

    kind: ClassVar[str] = "resub"

    def estimate_measure(self, trained: Trained, measure: Measure) -> Floats:
        return trained.apparent(measure, self.shares)
