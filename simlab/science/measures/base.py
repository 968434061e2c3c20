"""What a measure must provide, and the one that every study has."""

from __future__ import annotations  # so that `help` shows the types by their short names

import math
from abc import abstractmethod
from typing import Annotated, ClassVar, Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BeforeValidator, SerializeAsAny

from simlab.caching import cached_property
from simlab.errors import InputError
from simlab.science.core.confusion import Confusion
from simlab.science.core.faults import checked_values
from simlab.science.core.kinds import Labelled
from simlab.science.core.normal_scores import IntegratedLaw, Jumps
from simlab.science.core.responses import ChosenLaws, Law, Need, Responses
from simlab.science.core.subclasses import overridden_since
from simlab.science.measures.jumps import find_jumps
from simlab.science.models.base import Model
from simlab.science.models.risks import require_risks
from simlab.science.numerics.arrays import Floats, row_sums

Better = Literal["lower", "higher"] | None


class Measure(Labelled):
    """The base class of measures: numbers that judge a classifier by its responses to points.

    Define `value`, which handles many trials at once. It gives both the true value and the
    estimates. `SimpleMeasure` is easier to write.

    Attributes
    ----------
    needs : {'labels', 'scores', 'probabilities'}
        The sort of response that it reads. The default is labels.
    better : {'lower', 'higher', None}
        Which direction is good. Tuning and the .632+ bootstrap need to know.
    needs_true_probabilities : bool
        Whether it reads `responses.true_probabilities`. It then has only a true value.

    Examples
    --------
    >>> from simlab.extending import Measure, check_measure
    >>> class Youden(Measure):
    ...     better = "higher"
    ...     def value(self, responses):
    ...         is_called, y = responses.values == 1, responses.labels
    ...         return responses.mean(is_called, y == 1) - responses.mean(is_called, y == 0)
    >>> check_measure(Youden())
    """

    __public__: ClassVar[tuple[str, ...]] = ("value", "needs", "better", "needs_true_probabilities")

    role: ClassVar[str] = "measure"
    needs: ClassVar[Need] = "labels"
    better: ClassVar[Better] = None
    needs_true_probabilities: ClassVar[bool] = False
    needs_many_points: ClassVar[bool] = False
    """Whether its mean over small sets of points is far from its value on them all."""
    is_binary: ClassVar[bool] = False
    """Whether it has a meaning for two classes only, as any measure of scores has."""

    def check_classes(self, classes: int) -> None:
        """Raise `InputError` if it has no meaning for this many."""
        if classes > 2 and (self.is_binary or self.needs == "scores"):
            raise InputError(
                f"`{self.kind}` is for two classes, but there are {classes}; `class_error`, "
                "`balanced_error`, `cost`, `brier` and `log_loss` serve any number"
            )

    def check_truth_in(self, model: Model) -> None:
        """Raise `InputError` if this model cannot give its true value."""
        if self.needs_true_probabilities:
            require_risks(model, self.label)

    def limits_for(self, classes: int) -> tuple[float, float]:
        return self.limits

    @property
    def limits(self) -> tuple[float, float]:
        """The least and the greatest value that it can have. Intervals are clipped to them."""
        return -math.inf, math.inf

    @abstractmethod
    def value(self, responses: Responses) -> Floats:
        """Compute the measure in each group of points of each trial.

        Parameters
        ----------
        responses : Responses
            The classifiers' responses, the true classes and the weights, as arrays that broadcast
            to (trials, points, groups). Always use the weights.

        Returns
        -------
        ndarray of shape (trials, groups)
            The values, with NaN where the measure is undefined.
        """

    def by_group(self, responses: Responses) -> Floats:
        if self.needs_true_probabilities and responses.true_probabilities is None:
            raise InputError(f"`{self.label}` needs the true risks, so a sample cannot estimate it")
        trials, _, groups = responses.shape
        return checked_values(self.value(responses), (trials, groups), self)

    def of(self, law: Law) -> Floats:
        """(trials,). A measure with a closed form for some law overrides this."""
        if isinstance(law, ChosenLaws):
            return law.pick(self.of)
        parts = (
            law.nodes(self.response_jumps) if isinstance(law, IntegratedLaw) else [law.responses]
        )
        return np.concatenate([mean_where_defined(self.by_group(each)) for each in parts])

    @property
    def keeps_closed_form(self) -> bool:
        """False for a user's subclass that has changed what `of` would compute."""
        return not {"value", "terms", "among"} & overridden_since(type(self), "of")

    @cached_property
    def response_jumps(self) -> Jumps:
        is_smooth = self.is_built_in() or self.needs == "labels"
        return () if is_smooth else find_jumps(self.by_group, self.needs)


AnyMeasure = Annotated[SerializeAsAny[Measure], BeforeValidator(Measure.parse)]


class MeanMeasure(Measure):
    """The base class of measures that are a mean over points. Define `terms`.

    The spread of the terms gives a standard error, so the intervals `wald` and `nested_cv` work
    with such a measure. Set `needs` and `better` as in `Measure`.

    Examples
    --------
    >>> from simlab.extending import MeanMeasure, check_measure
    >>> class AbsoluteLoss(MeanMeasure):
    ...     needs = "probabilities"
    ...     better = "lower"
    ...     def terms(self, responses):
    ...         return abs(responses.values[..., 1] - responses.labels)
    >>> check_measure(AbsoluteLoss())
    """

    __public__ = ("terms", "among", "needs", "better")

    @abstractmethod
    def terms(self, responses: Responses) -> ArrayLike:
        """Give each point's number, such as its loss. The measure is their weighted mean.

        Parameters
        ----------
        responses : Responses
            The classifiers' responses and the true classes.

        Returns
        -------
        array_like
            Numbers that broadcast to (trials, points, groups).
        """

    def among(self, responses: Responses) -> ArrayLike:
        """Say which points the mean is taken over. By default, it is all of them.

        Parameters
        ----------
        responses : Responses
            The classifiers' responses and the true classes.

        Returns
        -------
        array_like
            Booleans that broadcast to (trials, points, groups).
        """
        return True

    def value(self, responses: Responses) -> Floats:
        return responses.mean(self.terms(responses), self.among(responses))


class Share(MeanMeasure):
    """A mean of terms that are 0 or 1."""

    @property
    def limits(self) -> tuple[float, float]:
        return 0, 1


class _ErrorRate(Share):
    """It has variables of its own in a store, so a spec does not list it."""

    better: ClassVar[Better] = "lower"

    def terms(self, responses: Responses) -> ArrayLike:
        return responses.values != responses.labels

    def of(self, law: Law) -> Floats:
        return law.rate() if isinstance(law, Confusion) else super().of(law)


ERROR_RATE = _ErrorRate(name="error")


def mean_where_defined(by_group: Floats) -> Floats:
    is_defined = np.isfinite(by_group)
    with np.errstate(invalid="ignore"):
        return row_sums(np.where(is_defined, by_group, 0)) / is_defined.sum(axis=-1)
