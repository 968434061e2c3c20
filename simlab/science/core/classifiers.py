"""Trained classifiers: the responses that they give, and the form that they have."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simlab.science.core.confusion import Confusion
from simlab.science.core.responses import Need
from simlab.science.core.samples import Sample, TrainingSets
from simlab.science.core.sampling import Labels
from simlab.science.numerics.arrays import Floats, Ints


class NotGivenError(NotImplementedError):
    """Classifiers were asked for a sort of response that they do not have."""


class Classifiers(ABC):
    """The base class of what `Rule.fit` returns: a classifier for each training set of each trial.

    Only `predict` is required. Define `scores` or `probabilities` for measures that read them.

    Examples
    --------
    >>> import numpy as np
    >>> from simlab.extending import Classifiers
    >>> class Thresholds(Classifiers):
    ...     def __init__(self, cuts):  # (trials, sets)
    ...         self.cuts = cuts
    ...     def predict(self, features):
    ...         return features[:, :, :1] > self.cuts[:, None, :]
    >>> Thresholds(np.zeros((3, 10))).predict(np.ones((3, 20, 2))).shape
    (3, 20, 10)
    """

    @abstractmethod
    def predict(self, features: NDArray[Any]) -> Labels:
        """Label each trial's points with each of that trial's classifiers.

        Parameters
        ----------
        features : ndarray of shape (trials, points, features)
            The points, or (trials, points) bin numbers on a discrete model. Do not write to it.

        Returns
        -------
        ndarray of shape (trials, points, sets)
            Booleans that are true for class 1, or uint8 labels if there are more than two classes.
        """

    def scores(self, features: NDArray[Any]) -> Floats:
        """Score the points, for two classes. By default, the score is the probability of class 1.

        Parameters
        ----------
        features : ndarray
            The points, as in `predict`.

        Returns
        -------
        ndarray of shape (trials, points, sets)
            Numbers that rise with the evidence for class 1.
        """
        if (probabilities := self.probabilities(features)).shape[-1] > 2:
            raise NotGivenError("a score tells two classes apart, but there are more")
        return probabilities[..., 1]

    def probabilities(self, features: NDArray[Any]) -> Floats:
        """Give the probability that each point is of each class.

        Parameters
        ----------
        features : ndarray
            The points, as in `predict`.

        Returns
        -------
        ndarray of shape (trials, points, sets, classes)
            Probabilities that sum to 1 over the classes.
        """
        raise NotGivenError(f"{type(self).__name__} defines no `probabilities`")

    def form(self) -> "Form":
        """Say what is known of the classifiers, from which a model may find their errors exactly.

        A class that wraps other classifiers, and changes no response, should return their form.

        Returns
        -------
        Form
            By default, one that says nothing, so true errors need the responses to points.
        """
        return Opaque(classifiers=self)

    def respond(self, need: Need, features: NDArray[Any]) -> NDArray[Any]:
        return (self.predict if need == "labels" else getattr(self, need))(features)

    def training_mistakes(self, sample: Sample) -> Confusion:
        """Mistakes on the sample, of classifiers trained on the whole of it."""
        untrained = np.zeros((len(sample), sample.n, 1), np.uint8)
        return Confusion.held_out(
            self.predict(sample.features), sample.labels, untrained, sample.classes
        )

    def held_out_mistakes(self, training: TrainingSets) -> Confusion:
        """Mistakes on the points that each set leaves out, summed over a trial's sets."""
        sample = training.sample
        return Confusion.held_out(
            self.predict(sample.features), sample.labels, training.weights, sample.classes
        )

    def own_object(self, trial: int) -> Any:
        """What a user's code or scikit-learn made of a trial's sample, if either made these."""
        return None

    def describe(self) -> dict[str, Any]:
        """The first trial's classifier, for `replay`."""
        return {"type": type(self).__name__}


@dataclass(frozen=True)
class Form:
    """A form speaks of the features that its classifiers see."""

    _: KW_ONLY
    classifiers: Classifiers
    """They take just those features. After selection, each set is a trial of theirs."""
    features: Ints | None = None
    """(trials, sets, k): the features that were selected, if any were."""

    def settles(self, need: Need) -> bool:
        """Whether the form alone gives these responses."""
        return need == "labels"


@dataclass(frozen=True)
class Opaque(Form):
    """Nothing is known but their responses to given points."""

    def settles(self, need: Need) -> bool:
        return False


@dataclass(frozen=True)
class Constant(Form):
    """No response depends on the point."""

    labels: Labels
    """(trials, sets)"""


@dataclass(frozen=True)
class BinTable(Form):
    """A label for each bin."""

    labels: Labels
    """(bins, trials, sets)"""


@dataclass(frozen=True)
class Linear(Form):
    """The score is weights · x + offset, and the label is 1 where that is above 0."""

    weights: Floats
    """(trials, sets, d)"""
    offset: Floats
    """(trials, sets); it may be infinite."""
    shift: Floats | None = None
    """(trials, sets): what makes log odds of the score, if the probabilities follow from it."""

    def settles(self, need: Need) -> bool:
        return need != "probabilities" or self.shift is not None

    def offset_of(self, need: Need) -> Floats:
        """That of the score, or for probabilities that of the log odds."""
        return self.offset + self.shift if need == "probabilities" else self.offset  # type: ignore[operator]


@dataclass(frozen=True)
class Quadratic(Form):
    """The label is 1 where uᵀ · quadratic · u + weights · u + offset > 0, for u = x − origin."""

    quadratic: Floats
    """(trials, sets, d, d), symmetric."""
    weights: Floats
    offset: Floats
    origin: Floats
    """(trials, sets, d): near the points, or else the terms would cancel."""


@dataclass(frozen=True)
class Choice(Form):
    """Each set has the classifier of one of several options, which have forms of their own."""

    options: Sequence[Classifiers]
    chosen: Ints
    """(trials, sets) places among the options."""

    def settles(self, need: Need) -> bool:
        return False
