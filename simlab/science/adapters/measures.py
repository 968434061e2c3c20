"""Measures that are written for one set of points at a time."""

from __future__ import annotations  # so that `help` shows the types by their short names

from abc import abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simlab.science.adapters.one_sample import checked_number
from simlab.science.core.responses import Responses
from simlab.science.measures.base import Measure
from simlab.science.numerics.arrays import Floats, Ints


class SimpleMeasure(Measure):
    """The base class of a measure that sees one set of points at a time. Define `value_one`.

    That one function gives both the true value and the estimates.

    Attributes
    ----------
    needs : {'labels', 'scores', 'probabilities'}
        The sort of response that it reads. The default is labels.
    better : {'lower', 'higher', None}
        Which direction is good. Tuning and the .632+ bootstrap need to know.
    needs_true_probabilities : bool
        Whether `value_one` takes a fourth argument: each point's true probability of each class,
        of shape (points, classes). The measure then has only a true value.

    Examples
    --------
    >>> from simlab.extending import SimpleMeasure, check_measure
    >>> class Accuracy(SimpleMeasure):
    ...     better = "higher"
    ...     def value_one(self, y, response, weights):
    ...         return weights @ (response == y)
    >>> check_measure(Accuracy())
    """

    __public__ = ("value_one", "needs", "better", "needs_true_probabilities")

    @abstractmethod
    def value_one(self, y: Ints, response: NDArray[Any], weights: Floats) -> float:
        """Compute the measure on one set of weighted points.

        Parameters
        ----------
        y : ndarray of shape (points,)
            The true classes, as integers from 0.
        response : ndarray of shape (points,) or (points, classes)
            What `needs` asks for: the predicted labels, the scores, or each class's probability.
        weights : ndarray of shape (points,)
            Positive numbers that sum to 1. Always use them, since a few weighted points may stand
            for a whole distribution.

        Returns
        -------
        float
            The value, or NaN if it is undefined for these points.
        """

    def value(self, responses: Responses) -> Floats:
        shape, classes = responses.shape, responses.values.shape[3:]
        values = np.broadcast_to(responses.values, shape + classes)
        labels, weights = (np.broadcast_to(a, shape) for a in (responses.labels, responses.weights))
        seen = [responses.true_probabilities] if self.needs_true_probabilities else []
        risks = [np.broadcast_to(each, (*shape, responses.classes)) for each in seen]  # type: ignore[arg-type]
        sort = np.int64 if self.needs == "labels" else float
        found = np.full((shape[0], shape[2]), np.nan)
        for trial, group in np.ndindex(found.shape):
            if (kept := weights[trial, :, group] > 0).any():
                y, response, mass, *true = (
                    each[trial, kept, group] for each in (labels, values, weights, *risks)
                )
                y, response = y.astype(np.int64), response.astype(sort)
                one = self.value_one(y, response, mass / mass.sum(), *true)
                found[trial, group] = checked_number(one, self.label)
        return found
