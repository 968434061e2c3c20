"""Shares of right and wrong labels."""

from typing import Annotated, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from simlab.errors import InputError
from simlab.science.core.responses import Responses
from simlab.science.measures.base import Better, Measure, Share
from simlab.science.numerics.arrays import Floats


class Sensitivity(Share):
    """The share of class 1 that is labelled 1, also called recall.

    Examples
    --------
    >>> from simlab.kinds import Sensitivity
    >>> measures = [Sensitivity(name="recall")]
    """

    kind: ClassVar[str] = "sensitivity"
    is_binary: ClassVar[bool] = True
    better: ClassVar[Better] = "higher"

    def terms(self, responses: Responses) -> ArrayLike:
        return responses.values == 1

    def among(self, responses: Responses) -> ArrayLike:
        return responses.labels == 1


class Specificity(Share):
    """The share of class 0 that is labelled 0.

    Examples
    --------
    >>> from simlab.kinds import Specificity
    >>> measures = [Specificity()]
    """

    kind: ClassVar[str] = "specificity"
    is_binary: ClassVar[bool] = True
    better: ClassVar[Better] = "higher"

    def terms(self, responses: Responses) -> ArrayLike:
        return responses.values == 0

    def among(self, responses: Responses) -> ArrayLike:
        return responses.labels == 0


class Ppv(Share):
    """The positive predictive value: the share of the points labelled 1 that are of class 1.

    Examples
    --------
    >>> from simlab.kinds import Ppv
    >>> measures = [Ppv(name="precision")]
    """

    kind: ClassVar[str] = "ppv"
    is_binary: ClassVar[bool] = True
    better: ClassVar[Better] = "higher"

    def terms(self, responses: Responses) -> ArrayLike:
        return responses.labels == 1

    def among(self, responses: Responses) -> ArrayLike:
        return responses.values == 1


class Npv(Share):
    """The negative predictive value: the share of the points labelled 0 that are of class 0.

    Examples
    --------
    >>> from simlab.kinds import Npv
    >>> measures = [Npv()]
    """

    kind: ClassVar[str] = "npv"
    is_binary: ClassVar[bool] = True
    better: ClassVar[Better] = "higher"

    def terms(self, responses: Responses) -> ArrayLike:
        return responses.labels == 0

    def among(self, responses: Responses) -> ArrayLike:
        return responses.values == 0


class ClassError(Share):
    """The error rate on one class: the share of its points that get another label.

    Examples
    --------
    >>> from simlab.kinds import ClassError
    >>> ClassError(number=2).label
    'class2_error'
    """

    kind: ClassVar[str] = "class_error"
    better: ClassVar[Better] = "lower"

    number: Annotated[int, Field(ge=0)]
    """The number of the class, counted from 0."""

    @property
    def label(self) -> str:
        return self.name or f"class{self.number}_error"

    def check_classes(self, classes: int) -> None:
        if self.number >= classes:
            raise InputError(f"must be below {classes}, the number of classes", ("number",))

    def terms(self, responses: Responses) -> ArrayLike:
        return responses.values != responses.labels

    def among(self, responses: Responses) -> ArrayLike:
        return responses.labels == self.number


class BalancedError(Measure):
    """The mean of the classes' error rates, in which a rare class counts as much as any other.

    Examples
    --------
    >>> from simlab.kinds import BalancedError
    >>> measures = [BalancedError()]
    """

    kind: ClassVar[str] = "balanced_error"
    better: ClassVar[Better] = "lower"

    @property
    def limits(self) -> tuple[float, float]:
        return 0, 1

    def value(self, responses: Responses) -> Floats:
        wrong = responses.values != responses.labels
        return np.mean(
            [responses.mean(wrong, responses.labels == y) for y in range(responses.classes)], axis=0
        )
