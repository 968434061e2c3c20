"""A chain of steps before a rule."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

import numpy as np

from simlab.errors import InputError, within
from simlab.science.core.classifiers import Classifiers, Form, Opaque
from simlab.science.core.responses import Need
from simlab.science.core.samples import Sample, TrainingSets
from simlab.science.core.setting import Setting
from simlab.science.methods import AnyRule, Rule
from simlab.science.numerics.arrays import Ints
from simlab.science.steps.base import AnyStep, Step


class Pipeline(Rule):
    """Steps that prepare each training set in turn, and then a rule.

    Every refit repeats the steps on its own training set, so nothing leaks from the held-out
    points. A step wraps all that follows it.

    Examples
    --------
    >>> from simlab.kinds import Pca, Pipeline
    >>> rules = [Pipeline(steps=["standardize", Pca(components=3)], base="lda")]
    """

    kind: ClassVar[str] = "pipeline"

    steps: tuple[AnyStep, ...]
    """The steps, in the order in which they see a training set."""
    base: AnyRule
    """The rule that is trained on what the last step hands on."""

    def fit(self, training: TrainingSets, setting: Setting) -> Classifiers:
        steps, base = self._folded()
        if not steps:
            return base.fit(training, setting)
        return steps[0].fit(training, setting, chain(steps[1:], base))

    def check(self, setting: Setting) -> None:
        self._check_what_comes_first()
        settings = [setting]
        for place, step in enumerate(self.steps):
            with within("steps", place):
                step.check(settings[-1])
                if settings[-1].has_gaps and not step.takes_gaps:
                    raise InputError(f"`{step.kind}` cannot take gaps; put `impute` before it")
            if step.hides_what_follows:
                return
            settings.append(step.after(settings[-1]))
        kept, base = self._folded()
        with within("base"):
            base.check_in(settings[len(kept)])
        for place, step in enumerate(self.steps):
            with within("steps", place):
                step.check_rest(chain(self.steps[place + 1 :], self.base), settings[place])

    def takes_gaps_in(self, setting: Setting) -> bool:
        return True  # `check` names the link that does not

    def split_off_steps(self) -> tuple[tuple[Step, ...], Rule]:
        deeper, base = self.base.split_off_steps()
        if deeper:
            return (*self.steps, *deeper), base
        places = (place for place, step in enumerate(self.steps, 1) if step.precedes_splits)
        count = max(places, default=0)
        return self.steps[:count], chain(self.steps[count:], self.base) if count else self

    def declared_responses(self, setting: Setting) -> frozenset[Need] | None:
        given = self.base.declared_responses(self._settings(setting)[-1])
        for step in reversed(self.steps):
            given = step.passed_responses(given)
        possible = super().declared_responses(setting)
        return given and possible and given & possible

    @property
    def promised_forms(self) -> set[type[Form]]:
        return {
            form if all(issubclass(form, step.keeps_forms) for step in self.steps) else Opaque
            for form in self.base.promised_forms
        }

    def working_bytes(self, setting: Setting) -> int:
        links = zip((*self.steps, self.base), self._settings(setting), strict=True)
        return sum(link.working_bytes(own) for link, own in links)  # type: ignore[attr-defined]

    def _settings(self, setting: Setting) -> list[Setting]:
        """That of each step, and then that of the rule."""
        settings = [setting]
        for step in self.steps:
            settings.append(step.after(settings[-1]))
        return settings

    def _folded(self) -> tuple[tuple[Step, ...], Rule]:
        """The last steps become the rule's own short forms, which it may do faster."""
        steps, base = self.steps, self.base
        while steps and (longer := base.with_short_form(steps[-1])):
            steps, base = steps[:-1], longer
        return steps, base

    def _check_what_comes_first(self) -> None:
        first, _ = self.split_off_steps()
        for place, step in enumerate(first[: len(self.steps)]):
            if step.learns and not (step.once and step.can_come_first):
                advice = ", or give it `once: true` too" * step.can_come_first
                raise InputError(
                    f"`{first[-1].kind}` has `once`, so it changes the sample before any split, "
                    f"but `{step.kind}` comes first; move it after `{first[-1].kind}`{advice}",
                    ("steps", place),
                )


def chain(steps: Sequence[Step], base: Rule) -> Rule:
    """Of parts that are valid already."""
    return Pipeline.model_construct(steps=tuple(steps), base=base) if steps else base


def before_splits(
    rule: Rule, sample: Sample, setting: Setting
) -> Iterator[tuple[Ints, Rule, Sample, Setting]]:
    """Some trials at a time, as `split_off_steps` leave them, with the rule that is left."""
    steps, rest = rule.split_off_steps()
    at_once = 1 if any(step.runs_user_code for step in steps) else len(sample)
    for first in range(0, len(sample), at_once):
        training, later = sample[first : first + at_once].whole().with_copies(), setting
        for place, step in enumerate(steps, 1):
            training, later, _ = step.done(training, later, chain(steps[place:], rest))
        for places, changed in training.as_samples(spell_out=True):
            yield np.add(first, places), rest, changed, later
