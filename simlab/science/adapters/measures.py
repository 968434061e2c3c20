"""Measures that are written for one set of points at a time."""

from abc import abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simlab.science.adapters.one_sample import checked_number
from simlab.science.core.responses import Responses
from simlab.science.measures.base import Measure
from simlab.science.numerics.arrays import Floats, Ints


class SimpleMeasure(Measure):
    """A measure that sees one set of weighted points. Set `needs` and define `value_one`."""

    @abstractmethod
    def value_one(self, y: Ints, response: NDArray[Any], weights: Floats) -> float:
        """The measure of these points, or NaN if it is undefined for them.

        `y` has their classes. `response` has their labels or scores, (points,), or their
        probabilities, (points, classes). `weights` are positive and sum to 1. Always use them: a
        few weighted points may stand for a whole distribution.
        """

    def value(self, responses: Responses) -> Floats:
        shape, classes = responses.shape, responses.values.shape[3:]
        values = np.broadcast_to(responses.values, shape + classes)
        labels, weights = (np.broadcast_to(a, shape) for a in (responses.labels, responses.weights))
        sort = np.int64 if self.needs == "labels" else float
        found = np.full((shape[0], shape[2]), np.nan)
        for trial, group in np.ndindex(found.shape):
            if (kept := weights[trial, :, group] > 0).any():
                y, response, mass = (each[trial, kept, group] for each in (labels, values, weights))
                one = self.value_one(y.astype(np.int64), response.astype(sort), mass / mass.sum())
                found[trial, group] = checked_number(one, self.label)
        return found
