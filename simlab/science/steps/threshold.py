"""Steps that leave the training set alone, and move the log odds of the classifier."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from simlab.errors import InputError
from simlab.science.classifiers.wrappers import Wrapper, before
from simlab.science.core.classifiers import Choice, Classifiers, Form, Linear, Opaque
from simlab.science.core.fields import expecting
from simlab.science.core.responses import LEAST_PROBABILITY, Need, logistic, normalised
from simlab.science.core.samples import TrainingSets
from simlab.science.core.sampling import likeliest
from simlab.science.core.setting import Setting
from simlab.science.methods import Rule
from simlab.science.numerics.arrays import Floats
from simlab.science.steps.base import Handed, Step


class Adjustment(Step):
    keeps_forms = (Linear,)
    takes_gaps = True
    can_come_first = False

    def working_bytes(self, setting: Setting) -> int:
        return 32 * setting.sampling.n * setting.classes


class Threshold(Adjustment):
    """Moves the cut between the labels. The probabilities stay as they are.

    Examples
    --------
    >>> from simlab.kinds import Pipeline, Threshold
    >>> rules = [Pipeline(steps=[Threshold(at="prevalence")], base="logistic")]
    """

    kind: ClassVar[str] = "threshold"

    at: Annotated[
        Annotated[float, Field(gt=0, lt=1)] | Literal["prevalence"],
        expecting("a probability strictly between 0 and 1, or `prevalence`"),
    ]
    """A point gets class 1 if its probability is above this. With `prevalence`, it gets the class
    whose probability is the greatest multiple of its share of the training set.
    """

    def check(self, setting: Setting) -> None:
        if setting.classes > 2 and self.at != "prevalence":
            message = f"a probability is for two classes, but there are {setting.classes}"
            raise InputError(f"{message}; use `prevalence`", ("at",))

    def check_rest(self, rest: Rule, setting: Setting) -> None:
        given = rest.declared_responses(setting)
        if given is not None and "probabilities" not in given:
            raise InputError("needs a rule that gives probabilities; put `recalibrate` after it")

    def hand_on(self, training: TrainingSets, setting: Setting, rest: Rule) -> Handed:
        shifts = self.learnt(training, rest, self._shifts)
        moved = partial(Moved.of, training.shape, 1.0, shifts, moves_only_labels=True)
        return Handed(training, setting, moved)

    def _shifts(self, training: TrainingSets) -> Floats:
        if self.at != "prevalence":
            return np.tile(-np.log([1 - self.at, self.at]), (*training.shape, 1))
        sizes = np.moveaxis(training.class_sizes, 0, -1)
        return -np.log(np.where(sizes > 0, sizes, sizes.sum(axis=-1, keepdims=True).clip(min=1)))


@dataclass(frozen=True)
class Moved(Wrapper):
    """Classifiers whose log probabilities are multiplied by a slope, and shifted in each class."""

    classifiers: Classifiers
    slope: Floats
    """(trials, sets)"""
    shifts: Floats
    """(trials, sets, classes)"""
    reads: Need
    """The classifiers' probabilities, or their scores in place of log odds."""
    moves_only_labels: bool

    @classmethod
    def of(
        cls,
        shape: tuple[int, int],
        slope: Floats | float,
        shifts: Floats,
        classifiers: Classifiers,
        reads: Need = "probabilities",
        moves_only_labels: bool = False,
    ) -> "Moved":
        shifts = np.broadcast_to(shifts, (*shape, shifts.shape[2]))
        return cls(classifiers, np.broadcast_to(slope, shape), shifts, reads, moves_only_labels)

    def respond(self, need: Need, features: NDArray[Any]) -> NDArray[Any]:
        own = self._own_shift()
        if self.moves_only_labels and need != "labels" and (need != "scores" or own is None):
            return self.classifiers.respond(need, features)
        if own is not None:
            by_point = self.classifiers.scores(features).swapaxes(0, 1)
            odds = self._moved(by_point + own).swapaxes(0, 1)
            return odds if need == "scores" else odds > 0 if need == "labels" else logistic(odds)
        logs = log_masses(self.classifiers.respond(self.reads, features), self.reads)
        logs = self.slope[:, None, :, None] * logs + self.shifts[:, None]
        if need == "scores":
            return logs[..., 1] - logs[..., 0]
        logs = np.moveaxis(logs - logs.max(axis=-1, keepdims=True), -1, 0)
        # Rounded, so that a tie on paper goes to the lowest class.
        return likeliest(logs.round(12)) if need == "labels" else normalised(np.exp(logs))

    def form(self) -> Form:
        inner = self.classifiers.form()
        if inner.features is not None:  # each set that has selected is a trial of theirs
            count = inner.features[..., 0].size
            slope = self.slope.reshape(count, -1)
            shifts = self.shifts.reshape(*slope.shape, -1)
            narrow = replace(self, classifiers=inner.classifiers, slope=slope, shifts=shifts)
            return replace(narrow.form(), features=inner.features)
        if isinstance(inner, Choice):
            options = [replace(self, classifiers=option) for option in inner.options]
            return Choice(options, inner.chosen, classifiers=self)
        if not isinstance(inner, Linear) or (own := self._own_shift()) is None:
            return Opaque(classifiers=self)
        weights, offset = self.slope[..., None] * inner.weights, self._moved(inner.offset + own)
        shift = -self._moved(0 * own) if self.moves_only_labels else 0 * own
        return Linear(weights, offset, shift, classifiers=self)

    def describe(self) -> dict[str, Any]:
        return before({"slope": self.slope[0, 0], "shifts": self.shifts[0, 0]}, self.classifiers)

    def _own_shift(self) -> Floats | None:
        """(trials, sets): what makes log odds of the classifiers' scores, if they are linear."""
        form = self.classifiers.form()
        if not isinstance(form, Linear):
            return None
        if self.reads == "scores":
            return np.zeros(self.slope.shape)
        return None if form.shift is None else form.shift.reshape(self.slope.shape)

    def _moved(self, log_odds: Floats) -> Floats:
        return self.slope * log_odds + (self.shifts[..., 1] - self.shifts[..., 0])


def log_masses(values: Floats, need: Need) -> Floats:
    """Finite log probabilities, up to a term of the point, with the classes on the last axis."""
    if need == "probabilities":
        return np.log(values.clip(min=LEAST_PROBABILITY))
    bound = -np.log(LEAST_PROBABILITY)
    return np.stack(
        [np.zeros(values.shape), np.nan_to_num(values, posinf=bound, neginf=-bound)], -1
    )
