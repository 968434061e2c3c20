"""What an interval must provide."""

from abc import abstractmethod
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field, field_validator

from simlab import limits
from simlab.errors import InputError
from simlab.science.core.faults import checked_values
from simlab.science.estimators.trained import Trained
from simlab.science.measures.base import ERROR_RATE, AnyMeasure, MeanMeasure, Measure
from simlab.science.numerics.arrays import Floats
from simlab.science.priors.setting import Setting
from simlab.science.rules.base import Method


class Interval(Method):
    """Bounds on a classifier's true value, from its own training sample. Define `bounds`."""

    role: ClassVar[str] = "interval"

    level: Annotated[float, Field(gt=0, lt=1)] = 0.95
    """How often it is meant to hold the true value."""
    measure: AnyMeasure | None = None
    """What it is for: a measure, or the label of one of the study's; the error rate by default."""

    @field_validator("measure", mode="before")
    @classmethod
    def _error_is_the_default(cls, given: Any) -> Any:
        return None if isinstance(given, str) and given == ERROR_RATE.label else given

    @property
    def target(self) -> Measure:
        return self.measure or ERROR_RATE

    @abstractmethod
    def bounds(self, trained: Trained) -> tuple[Floats, Floats]:
        """The lower and the upper end for `target`, each (trials,); NaN where there is none."""

    def clipped(self, trained: Trained) -> Floats:
        """(2, trials): the bounds, within the measure's range."""
        ends = np.clip(self.bounds(trained), *self.target.limits_for(trained.sample.classes))
        ends = checked_values(ends, (2, len(trained.sample)), self)
        if not self.is_built_in() and (ends[0] > ends[1]).any():
            raise ValueError(f"the lower end that `{self.kind}` returns is above the upper end")
        return ends

    def points_kept(self, setting: Setting) -> int:
        """Roughly how many responses it keeps of a trial. It sizes the batches."""
        return setting.sampling.n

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
