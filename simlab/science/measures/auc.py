"""The area under the ROC curve."""

from typing import ClassVar

import numpy as np

from simlab.science.core.normal_scores import NormalScores
from simlab.science.core.responses import Law, Need, Responses
from simlab.science.measures import auc_kernels as kernels
from simlab.science.measures.base import Better, Measure
from simlab.science.numerics.arrays import Floats
from simlab.science.numerics.normals import normal_error


class Auc(Measure):
    """The area under the ROC curve.

    It is the chance that a point of class 1 scores above one of class 0. A tie counts as a half.

    Examples
    --------
    >>> from simlab.kinds import Auc
    >>> measures = [Auc()]
    """

    kind: ClassVar[str] = "auc"
    needs: ClassVar[Need] = "scores"
    better: ClassVar[Better] = "higher"

    @property
    def limits(self) -> tuple[float, float]:
        return 0, 1

    def value(self, responses: Responses) -> Floats:
        scores, shape = responses.values, responses.shape
        labels, weights = (np.broadcast_to(x, shape) for x in (responses.labels, responses.weights))
        if scores.shape != shape:
            scores = np.broadcast_to(scores, shape).copy()
        return kernels.concordance(scores, labels, weights)

    def of(self, law: Law) -> Floats:
        if not (isinstance(law, NormalScores) and self.keeps_closed_form):
            return super().of(law)
        zero, one = np.nonzero(law.labels[:, None] < law.labels)  # each pair of components
        spread, masses = np.hypot(law.spreads[zero], law.spreads[one]), law.masses
        with np.errstate(invalid="ignore"):
            gap = np.nan_to_num(law.means[one] - law.means[zero])
            areas = np.where(gap != 0, normal_error(gap, spread, False), 0.5)
            shares = masses[zero] * masses[one]
            return (areas * (shares / shares.sum(axis=0))).sum(axis=0)
