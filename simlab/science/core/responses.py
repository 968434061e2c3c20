"""What classifiers say of labelled points. Every measure is a function of this.

A sample's responses are those of its points. A distribution's are a few weighted points that stand
for it exactly, or else many test points. So a measure is written once, for estimates and truths.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, Protocol, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from simlab.science.numerics.arrays import Floats, Ints, packed

Need = Literal["labels", "scores", "probabilities"]
"""The sort of response that a measure reads."""
NEEDS: tuple[Need, ...] = get_args(Need)
LEAST_PROBABILITY = np.finfo(float).eps
"""What stands for a probability of 0 in a logarithm."""


class OneLaw(Protocol):
    """The joint law of a point's class and a classifier's response, for each trial."""

    @property
    def responses(self) -> "Responses": ...


@dataclass(frozen=True)
class ChosenLaws:
    """Each trial has one of several laws."""

    laws: "Mapping[int, Law]"
    chosen: Ints
    """(trials,) keys of `laws`."""

    def pick(self, value_of: "Callable[[Law], Floats]") -> Floats:
        """Each trial's value, along the last axis, under its own law."""
        picked: Any = np.nan
        for key, law in self.laws.items():
            picked = np.where(self.chosen == key, value_of(law), picked)
        return picked


Law = OneLaw | ChosenLaws


@dataclass(frozen=True)
class Responses:
    """What classifiers say of some labelled, weighted points. A measure is computed from this.

    The three arrays broadcast to (trials, points, groups). Each group, such as one partition of
    cross-validation, is measured by itself, and the groups' values are then averaged.

    Parameters
    ----------
    values : ndarray
        The predicted labels or the scores. Probabilities have a fourth axis, over the classes.
    labels : ndarray
        The true classes.
    weights : ndarray
        The weight of each point. A point of weight 0 is not in the group, and its value may be
        anything.
    classes : int, default 2
        The number of classes.
    log_odds : ndarray, optional
        Those of class 1, where the probabilities were made from them and may have rounded to 0.
    true_probabilities : ndarray, optional
        Each point's true probability of each class, on a fourth axis. They are there for a measure
        that `needs_true_probabilities`.

    Examples
    --------
    >>> import numpy as np
    >>> from simlab.extending import Responses
    >>> said, true, weights = np.reshape([[0, 1, 1], [0, 0, 1], [2, 1, 1]], (3, 1, 3, 1))
    >>> Responses(said, true, weights).mean(said != true)
    array([[0.25]])
    """

    values: NDArray[Any]
    labels: Ints
    weights: NDArray[Any]
    classes: int = 2
    log_odds: Floats | None = None
    true_probabilities: Floats | None = None

    @property
    def responses(self) -> "Responses":
        return self

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape that the arrays broadcast to: (trials, points, groups)."""
        return np.broadcast_shapes(self.values.shape[:3], self.labels.shape, self.weights.shape)

    def total(self, values: ArrayLike = True) -> Floats:
        """Add up a number for each point, times the point's weight.

        Parameters
        ----------
        values : array_like, default True
            Numbers that broadcast to (trials, points, groups). By default, the weights are summed.

        Returns
        -------
        ndarray of shape (trials, groups)
            The weighted sums.
        """
        if self.weights.dtype == np.asarray(values).dtype == bool:  # counting is far faster
            both = np.broadcast_to(self.weights, self.shape) & np.asarray(values)
            return both.sum(axis=1, dtype=np.int32).astype(float)
        terms = np.zeros(self.shape)
        np.multiply(self.weights, values, out=terms, where=self.weights > 0)
        return terms.sum(axis=1)

    def mean(self, values: ArrayLike, among: ArrayLike = True) -> Floats:
        """Average a number for each point, with the points' weights.

        Parameters
        ----------
        values : array_like
            Numbers that broadcast to (trials, points, groups).
        among : array_like, default True
            Booleans that broadcast likewise, and say which points count.

        Returns
        -------
        ndarray of shape (trials, groups)
            The weighted means, with NaN where no point counts.
        """
        chosen = replace(self, weights=self.weights * np.asarray(among))
        with np.errstate(invalid="ignore"):
            return chosen.total(values) / chosen.total()

    def weighted(self, c: Floats | None) -> "Responses":
        """With the classes in their shares of the population, where those are given."""
        if c is None:
            return self
        factors = np.zeros(self.shape)
        for label, share in enumerate(c):
            total = self.total(self.labels == label)
            factor = np.divide(share[:, None], total, out=np.zeros_like(total), where=total > 0)
            np.copyto(factors, factor[:, None], where=self.labels == label)
        return replace(self, weights=self.weights * factors)

    def pooled(self) -> "Responses":
        """All the groups as one."""
        shape, classes = self.shape, self.values.shape[3:]
        values = np.broadcast_to(self.values, shape + classes).reshape(shape[0], -1, 1, *classes)
        labels, weights = (
            np.broadcast_to(each, shape).reshape(shape[0], -1, 1)
            for each in (self.labels, self.weights)
        )
        return Responses(values, labels, weights, self.classes)

    def unpaired(self, c: Floats | None) -> "Responses":
        """Every response with every class, as if the features told nothing of the class."""
        own = (self.mean(self.labels == label)[:, None] for label in range(self.classes))
        shares = own if c is None else c[..., None, None]
        return Responses(self.values, self.labels, self.weights, self.classes)._each_class(shares)

    def with_every_label(self) -> "Responses":
        """Each point once in each class, weighted by its `true_probabilities`."""
        assert self.true_probabilities is not None
        return self._each_class(np.moveaxis(self.true_probabilities, -1, 0))

    def _each_class(self, shares: Iterable[Floats]) -> "Responses":
        def repeated(each: Any) -> Any:
            return None if each is None else np.concatenate([each] * self.classes, axis=1)

        weights = np.broadcast_to(self.weights, self.shape)
        return Responses(
            repeated(self.values),
            np.repeat(np.arange(self.classes, dtype=np.uint8), self.shape[1])[None, :, None],
            packed(np.concatenate([weights * share for share in shares], axis=1)),
            self.classes,
            repeated(self.log_odds),
            repeated(self.true_probabilities),
        )


def logistic(log_odds: Floats) -> Floats:
    """The probabilities of the classes, on a new last axis. Small ones keep their precision."""
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(np.stack([log_odds, -log_odds], axis=-1, dtype=float)))


def normalised(masses: NDArray[Any]) -> Floats:
    """Probabilities in the ratio of `masses`, (classes, …), on a new last axis; equal for none."""
    masses = np.moveaxis(masses, 0, -1)
    total = masses.sum(axis=-1, keepdims=True, dtype=float)
    return np.divide(
        masses, total, out=np.full(masses.shape, 1 / masses.shape[-1]), where=total > 0
    )
