"""Classifiers that are built on others, and pass on their responses and their form."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Any

from numpy.typing import NDArray

from simlab.science.core.classifiers import Classifiers, Form
from simlab.science.core.responses import Need
from simlab.science.numerics.arrays import Bools, Floats


class Wrapper(Classifiers):
    """The base class of classifiers that are built on others. Define `respond`.

    That one method then gives the labels, the scores and the probabilities.

    Examples
    --------
    >>> import numpy as np
    >>> from simlab.extending import LinearClassifiers, Wrapper
    >>> class OnLogarithms(Wrapper):
    ...     def __init__(self, inner):
    ...         self.inner = inner
    ...     def respond(self, need, features):
    ...         return self.inner.respond(need, np.log(features))
    >>> linear = LinearClassifiers(weights=np.ones((1, 1, 1)), offset=np.zeros((1, 1)))
    >>> OnLogarithms(linear).predict(np.array([[[0.5], [2.0]]])).ravel().tolist()
    [False, True]
    """

    @abstractmethod
    def respond(self, need: Need, features: NDArray[Any]) -> NDArray[Any]:
        """Give one sort of response at each trial's points, from each of its classifiers.

        Parameters
        ----------
        need : {"labels", "scores", "probabilities"}
            The sort of response.
        features : ndarray of shape (trials, points, features)
            The points, or (trials, points) bin numbers on a discrete model. Do not write to it.

        Returns
        -------
        ndarray
            Labels or scores of shape (trials, points, sets), or probabilities of shape
            (trials, points, sets, classes).
        """

    def predict(self, features: NDArray[Any]) -> Bools:
        return self.respond("labels", features)

    def scores(self, features: NDArray[Any]) -> Floats:
        return self.respond("scores", features)

    def probabilities(self, features: NDArray[Any]) -> Floats:
        return self.respond("probabilities", features)


@dataclass(frozen=True)
class Simplified(Wrapper):
    """Classifiers whose labels, and whose form, are those of a simpler sort."""

    simple: Classifiers
    full: Classifiers
    """They give the responses that the form does not settle."""

    def respond(self, need: Need, features: NDArray[Any]) -> NDArray[Any]:
        is_settled = self.simple.form().settles(need)
        return (self.simple if is_settled else self.full).respond(need, features)

    def form(self) -> Form:
        return replace(self.simple.form(), classifiers=self)

    def own_object(self, trial: int) -> Any:
        return self.full.own_object(trial)

    def describe(self) -> dict[str, Any]:
        return self.simple.describe()


def before(learnt: dict[str, Any], classifiers: Classifiers) -> dict[str, Any]:
    """A step's terms with the description of what follows, which is nested if names recur."""
    later = classifiers.describe()
    return learnt | ({"then": later} if learnt.keys() & later.keys() else later)
