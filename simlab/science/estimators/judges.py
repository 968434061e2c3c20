"""What estimators, intervals and tests share: they judge a rule from its sample's subjects."""

from dataclasses import replace
from typing import Any

from pydantic import field_validator

from simlab.errors import InputError
from simlab.science.core.setting import Setting
from simlab.science.estimators.trained import Trained
from simlab.science.measures.base import ERROR_RATE, AnyMeasure, Measure
from simlab.science.methods import Method


class Judge(Method):
    ignore_groups: bool = False
    """Whether it treats the points of one subject as independent, and may split them. That is a
    mistake which you may want to study.
    """

    def view_of(self, trained: Trained) -> Trained:
        """The rule and the samples, as this splits them."""
        return trained.ignoring_subjects if self.ignore_groups else trained

    def check_in(self, setting: Setting) -> None:
        super().check_in(replace(setting, subjects=None) if self.ignore_groups else setting)

    def require_points(self, setting: Setting, least: int) -> None:
        super().require_points(setting, least)
        if setting.units < least:
            raise InputError(f"`{self.kind}` needs {least} subjects, but there are {setting.units}")

    def refuse_subjects(self, setting: Setting, reason: str) -> None:
        if setting.subjects and not self.ignore_groups:
            raise InputError(
                f"`{self.label}` cannot allow for the model's subjects, since {reason}; "
                "give it `ignore_groups: true` to use it all the same"
            )


class Inference(Judge):
    """An interval or a test, which speaks of one measure."""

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
