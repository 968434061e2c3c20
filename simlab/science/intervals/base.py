"""What an interval must provide."""

from __future__ import annotations  # so that `help` shows the types by their short names

from abc import abstractmethod
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from simlab import limits
from simlab.errors import InputError
from simlab.science.core.faults import checked_values
from simlab.science.estimators.judges import Inference
from simlab.science.estimators.trained import Trained
from simlab.science.measures.base import MeanMeasure
from simlab.science.numerics.arrays import Floats


class Interval(Inference):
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
