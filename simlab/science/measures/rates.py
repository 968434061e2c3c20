"""Shares of right and wrong labels."""

from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from simlab.science.core.responses import Responses
from simlab.science.core.sampling import CLASSES
from simlab.science.measures.base import Better, Measure, Share
from simlab.science.numerics.arrays import Floats


class Sensitivity(Share):
    """The share of class 1 that is labelled 1."""

    kind: ClassVar[str] = "sensitivity"
    better: ClassVar[Better] = "higher"

    def terms(self, responses: Responses) -> ArrayLike:
        return responses.values == 1

    def among(self, responses: Responses) -> ArrayLike:
        return responses.labels == 1


class Specificity(Share):
    """The share of class 0 that is labelled 0."""

    kind: ClassVar[str] = "specificity"
    better: ClassVar[Better] = "higher"

    def terms(self, responses: Responses) -> ArrayLike:
        return responses.values == 0

    def among(self, responses: Responses) -> ArrayLike:
        return responses.labels == 0


class Ppv(Share):
    """The positive predictive value: the share of the points labelled 1 that are of class 1."""

    kind: ClassVar[str] = "ppv"
    better: ClassVar[Better] = "higher"

    def terms(self, responses: Responses) -> ArrayLike:
        return responses.labels == 1

    def among(self, responses: Responses) -> ArrayLike:
        return responses.values == 1


class Npv(Share):
    """The negative predictive value: the share of the points labelled 0 that are of class 0."""

    kind: ClassVar[str] = "npv"
    better: ClassVar[Better] = "higher"

    def terms(self, responses: Responses) -> ArrayLike:
        return responses.labels == 0

    def among(self, responses: Responses) -> ArrayLike:
        return responses.values == 0


class BalancedError(Measure):
    """The mean of the classes' error rates."""

    kind: ClassVar[str] = "balanced_error"
    better: ClassVar[Better] = "lower"

    @property
    def limits(self) -> tuple[float, float]:
        return 0, 1

    def value(self, responses: Responses) -> Floats:
        wrong = responses.values != responses.labels
        return np.mean([responses.mean(wrong, responses.labels == y) for y in CLASSES], axis=0)
