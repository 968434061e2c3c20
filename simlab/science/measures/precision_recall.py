"""Measures that weigh precision against recall, as scikit-learn defines them."""

from typing import ClassVar

import numpy as np

from simlab.science.core.normal_scores import LogisticScores, NormalScores
from simlab.science.core.responses import Law, Need, Responses
from simlab.science.measures.base import Better, Measure, mean_where_defined
from simlab.science.numerics.arrays import Floats, row_sums


class F1(Measure):
    """The F1 score: the harmonic mean of the precision and the recall of class 1.

    With more than two classes, it is the plain mean of each class's score.

    Examples
    --------
    >>> from simlab.kinds import F1
    >>> measures = [F1()]
    """

    kind: ClassVar[str] = "f1"
    better: ClassVar[Better] = "higher"

    @property
    def limits(self) -> tuple[float, float]:
        return 0, 1

    def value(self, responses: Responses) -> Floats:
        right, called, true = _margins(responses)
        with np.errstate(invalid="ignore"):
            scores = 2 * right / (called + true)
        return scores[..., 1] if responses.classes == 2 else mean_where_defined(scores)


class Mcc(Measure):
    """Matthews' correlation coefficient, between the labels given and the true classes.

    It is 0 for a classifier that gives every point one label, and undefined on points of one class.

    Examples
    --------
    >>> from simlab.kinds import Mcc
    >>> measures = [Mcc()]
    """

    kind: ClassVar[str] = "mcc"
    better: ClassVar[Better] = "higher"

    @property
    def limits(self) -> tuple[float, float]:
        return -1, 1

    def value(self, responses: Responses) -> Floats:
        right, called, true = _margins(responses)
        covariance = row_sums(right * row_sums(true)[..., None] - called * true)
        own, other = (row_sums(x * (row_sums(x)[..., None] - x)) for x in (called, true))
        with np.errstate(invalid="ignore", divide="ignore"):
            found = np.where(own > 0, covariance / np.sqrt(own * other), 0)
        return np.where(other > 0, found.clip(-1, 1), np.nan)


def _margins(responses: Responses) -> Floats:
    """(3, trials, groups, classes): the weight rightly given each label, given it, and truly so."""
    masks = ((responses.values == y, responses.labels == y) for y in range(responses.classes))
    totals = [[*map(responses.total, (called & true, called, true))] for called, true in masks]
    return np.stack(totals, axis=-1)


class AveragePrecision(Measure):
    """The area under the precision-recall curve, without interpolation.

    It is the mean, over the points of class 1, of the precision among all that score as high.

    Examples
    --------
    >>> from simlab.kinds import AveragePrecision
    >>> measures = [AveragePrecision()]
    """

    kind: ClassVar[str] = "average_precision"
    needs: ClassVar[Need] = "scores"
    needs_many_points: ClassVar[bool] = True
    better: ClassVar[Better] = "higher"

    @property
    def limits(self) -> tuple[float, float]:
        return 0, 1

    def value(self, responses: Responses) -> Floats:
        scores, labels, weights = (
            np.broadcast_to(each, responses.shape).swapaxes(1, 2)
            for each in (responses.values, responses.labels, responses.weights)
        )
        falling = np.where(weights > 0, -scores, np.inf)
        order = falling.argsort(axis=-1)
        falling, labels, weights = (
            np.take_along_axis(each, order, axis=-1) for each in (falling, labels, weights)
        )
        masses = np.stack([weights * (labels == 0), weights * (labels == 1)], dtype=float)
        # Tied points share the masses at the last of them, which are the least that follow.
        above = masses.cumsum(axis=-1)
        np.copyto(above[..., :-1], np.inf, where=falling[..., :-1] == falling[..., 1:])
        return _mean_precision(masses[1], np.minimum.accumulate(above[..., ::-1], -1)[..., ::-1])

    def of(self, law: Law) -> Floats:
        if isinstance(law, NormalScores | LogisticScores) and self.keeps_closed_form:
            return _mean_precision(*law.masses_above())
        return super().of(law)


def _mean_precision(weights: Floats, above: Floats) -> Floats:
    with np.errstate(invalid="ignore"):
        return row_sums(weights * np.nan_to_num(above[1] / above.sum(axis=0))) / row_sums(weights)
