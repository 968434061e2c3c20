"""Shares of right and wrong labels."""

from typing import ClassVar

import numpy as np

from simlab.science.core.responses import Responses
from simlab.science.core.sampling import CLASSES
from simlab.science.measures.base import Better, Measure
from simlab.science.numerics.arrays import Floats


class Sensitivity(Measure):
    """The share of class 1 that is labelled 1."""

    kind: ClassVar[str] = "sensitivity"
    better: ClassVar[Better] = "higher"

    def value(self, responses: Responses) -> Floats:
        return responses.mean(responses.values == 1, among=responses.labels == 1)


class Specificity(Measure):
    """The share of class 0 that is labelled 0."""

    kind: ClassVar[str] = "specificity"
    better: ClassVar[Better] = "higher"

    def value(self, responses: Responses) -> Floats:
        return responses.mean(responses.values == 0, among=responses.labels == 0)


class Ppv(Measure):
    """The positive predictive value: the share of the points labelled 1 that are of class 1."""

    kind: ClassVar[str] = "ppv"
    better: ClassVar[Better] = "higher"

    def value(self, responses: Responses) -> Floats:
        return responses.mean(responses.labels == 1, among=responses.values == 1)


class Npv(Measure):
    """The negative predictive value: the share of the points labelled 0 that are of class 0."""

    kind: ClassVar[str] = "npv"
    better: ClassVar[Better] = "higher"

    def value(self, responses: Responses) -> Floats:
        return responses.mean(responses.labels == 0, among=responses.values == 0)


class BalancedError(Measure):
    """The mean of the classes' error rates."""

    kind: ClassVar[str] = "balanced_error"
    better: ClassVar[Better] = "lower"

    def value(self, responses: Responses) -> Floats:
        wrong = responses.values != responses.labels
        return np.mean([responses.mean(wrong, responses.labels == y) for y in CLASSES], axis=0)
