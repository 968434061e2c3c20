"""What estimators and intervals share: they judge a rule from its sample, subject by subject."""

from dataclasses import replace

from simlab.errors import InputError
from simlab.science.core.setting import Setting
from simlab.science.estimators.trained import Trained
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
