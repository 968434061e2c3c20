"""What intervals and tests share: each speaks of one measure."""

from typing import Any

from pydantic import field_validator

from simlab.errors import InputError
from simlab.science.estimators.judges import Judge
from simlab.science.measures.base import ERROR_RATE, AnyMeasure, Measure


class Inference(Judge):
    measure: AnyMeasure | None = None
    """The measure that it is for; the error rate by default. In a mapping or in YAML, it may also
    be the label of one of the study's measures.
    """

    @field_validator("measure", mode="before")
    @classmethod
    def _error_is_the_default(cls, given: Any) -> Any:
        return None if isinstance(given, str) and given == ERROR_RATE.label else given

    @field_validator("measure")
    @classmethod
    def _check_measure(cls, measure: Measure | None) -> Measure | None:
        if measure and measure.needs_true_probabilities:
            raise InputError(f"`{measure.label}` needs the true risks, so it has no {cls.role}")
        return measure

    @property
    def target(self) -> Measure:
        return self.measure or ERROR_RATE
