"""What an interval must provide."""

from __future__ import annotations  # so that `help` shows the types by their short names

from abc import abstractmethod
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field, field_validator

from simlab import limits
from simlab.errors import InputError
from simlab.science.core.faults import checked_values
from simlab.science.estimators.judges import Judge
from simlab.science.estimators.trained import Trained
from simlab.science.measures.base import ERROR_RATE, AnyMeasure, MeanMeasure, Measure
from simlab.science.numerics.arrays import Floats


class Interval(Judge):
    """The base class of intervals for a classifier's true error, or for another measure.

    Define `bounds`, which handles many trials at once. `SimpleInterval` is easier to write.

    Examples
    --------
    >>> from simlab.extending import Interval
    >>> class AroundApparent(Interval):
    ...     margin: float = 0.2
    ...     def bounds(self, trained):
    ...         predicted = trained.classifiers.predict(trained.sample.features)[:, :, 0]
    ...         error = (predicted != trained.sample.labels).mean(axis=1)
    ...         return error - self.margin, error + self.margin
    >>> intervals = [AroundApparent(margin=0.1)]
    """

    __public__ = ("bounds", "check")

    role: ClassVar[str] = "interval"

    level: Annotated[float, Field(gt=0, lt=1)] = 0.95
    """The share of samples in which the interval is meant to hold the true value."""
    measure: AnyMeasure | None = None
    """The measure that the interval is for; the error rate by default. In a mapping or in YAML, it
    may also be the label of one of the study's measures.
    """

    @field_validator("measure", mode="before")
    @classmethod
    def _error_is_the_default(cls, given: Any) -> Any:
        return None if isinstance(given, str) and given == ERROR_RATE.label else given

    @field_validator("measure")
    @classmethod
    def _check_measure(cls, measure: Measure | None) -> Measure | None:
        if measure and measure.needs_true_probabilities:
            raise InputError(f"`{measure.label}` needs the true risks, so it has no interval")
        return measure

    @property
    def target(self) -> Measure:
        return self.measure or ERROR_RATE

    @abstractmethod
    def bounds(self, trained: Trained) -> tuple[Floats, Floats]:
        """Find each trial's interval at `self.level`, for the measure `self.target`.

        Parameters
        ----------
        trained : Trained
            A batch of trials, as in `Estimator.estimate`.

        Returns
        -------
        low, high : ndarray of shape (trials,)
            The two ends, with NaN for a trial that has no interval. simlab clips them to the
            measure's range.
        """

    def clipped(self, trained: Trained) -> Floats:
        """(2, trials): the bounds, within the measure's range."""
        ends = trained.as_it_is_split(lambda own: np.array(self.bounds(self.view_of(own))))
        ends = ends.clip(*self.target.limits_for(trained.sample.classes))
        ends = checked_values(ends, (2, len(trained.sample)), self)
        if not self.is_built_in() and (ends[0] > ends[1]).any():
            raise ValueError(f"the lower end that `{self.kind}` returns is above the upper end")
        return ends

    def require_a_mean(self) -> None:
        if not isinstance(self.target, MeanMeasure):
            raise InputError(
                f"`{self.kind}` needs a mean over points, which `{self.target.label}` is not; "
                "`corrected_t` and `conservative_z` serve any measure",
                ("measure",),
            )

    def require_few_fits(self, fits: int, key: str) -> None:
        if fits > limits.RESAMPLES:
            raise InputError(f"takes {fits:,} fits; the limit is {limits.RESAMPLES:,}", (key,))
