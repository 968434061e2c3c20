"""What a step must provide, and the two usual sorts: those that change features, and points."""

from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, ClassVar, NamedTuple, Self

import numpy as np
from pydantic import BeforeValidator, SerializeAsAny

from simlab.errors import InputError
from simlab.science.classifiers.mapped import FeatureMap, Mapped
from simlab.science.core.classifiers import Classifiers, Constant, Form
from simlab.science.core.kinds import Kind, built_in
from simlab.science.core.responses import Need
from simlab.science.core.samples import Sample, TrainingSets
from simlab.science.core.setting import Setting
from simlab.science.methods import Rule
from simlab.science.usual_names import usual_step


class Handed(NamedTuple):
    """What a step hands on, and how it wraps the classifiers that come back."""

    training: TrainingSets
    setting: Setting
    wrap: Callable[[Classifiers], Classifiers]


class Step(Kind):
    """One link of a `pipeline`. It wraps all that follows it, which it gets as the rule `rest`."""

    role: ClassVar[str] = "step"
    keeps_forms: ClassVar[tuple[type[Form], ...]] = (Constant,)
    """The forms of classifier that it leaves as they are, so that true values stay exact."""
    takes_gaps: ClassVar[bool] = False
    learns: ClassVar[bool] = True
    """Whether it looks at the training set at all."""
    can_come_first: ClassVar[bool] = True
    """Whether it can be done on a sample before any classifier exists."""

    once: bool = False
    """Whether it is done only once, on the whole sample, before any split.

    The held-out points have then had a part in it, so estimates may be optimistic.
    """

    def __hash__(self) -> int:
        return hash(self.kind)  # a user's fields may be lists

    @classmethod
    def parse(cls, given: Any, *, folder: Path | None = None) -> Self:
        """A bare scikit-learn transformer is a step too."""
        if hasattr(given, "get_params"):
            given = {"kind": built_in("step", "sklearn"), "estimator": given}
        return super().parse(given, folder=folder)

    @classmethod
    def explain_unknown(cls, name: object, choices: Iterable[str]) -> str:
        if block := usual_step(str(name)):
            return f"unknown step {name!r}; did you mean {block!r}?"
        return super().explain_unknown(name, choices)

    @abstractmethod
    def hand_on(self, training: TrainingSets, setting: Setting, rest: Rule) -> Handed:
        """Change each training set, from that set's own points alone."""

    def fit(self, training: TrainingSets, setting: Setting, rest: Rule) -> Classifiers:
        changed, later, wrap = self.done(training, setting, rest)
        return wrap(rest.fit(changed, later))

    def done(self, training: TrainingSets, setting: Setting, rest: Rule) -> Handed:
        """`hand_on`. A sample that is changed `once` is the whole one to all that follows."""
        handed = self.hand_on(training, setting, rest)
        if not self.precedes_splits or handed.training.shape[1] > 1:
            return handed
        sample, copies = handed.training.sample, handed.training.weights[..., 0]
        origin = sample.but(origin=None, copies=copies), np.arange(len(sample))
        return handed._replace(training=replace(handed.training, sample=sample.but(origin=origin)))

    def check(self, setting: Setting) -> None:
        """Raise `InputError` if this cannot be used in a study. It is called before any trial.

        Parameters
        ----------
        setting : Setting
            What is known besides the sample, after the steps before this one.
        """

    def check_rest(self, rest: Rule, setting: Setting) -> None:
        """The same for what it asks of all that follows it."""

    def after(self, setting: Setting) -> Setting:
        """What is known to all that follows it."""
        return setting

    @property
    def changes_points(self) -> bool:
        """Whether it adds or removes points."""
        return False

    @property
    def hides_what_follows(self) -> bool:
        """Whether `after` is only a guess. It then checks the rest itself, in each fit."""
        return False

    @property
    def precedes_splits(self) -> bool:
        """Whether estimators split the sample that it has changed."""
        return self.once and self.changes_points

    def passed_responses(self, given: frozenset[Need] | None) -> frozenset[Need] | None:
        """The responses of its classifiers, where those that come back give these."""
        return given

    def working_bytes(self, setting: Setting) -> int:
        """Roughly the memory that it takes for one training set."""
        return 8 * setting.sampling.n * self.after(setting).space.size

    def require_continuous(self, setting: Setting) -> None:
        if setting.space.discrete:
            raise InputError("needs continuous features, but the model's are discrete")

    def learnt(
        self, training: TrainingSets, rest: Rule, learn: Callable[[TrainingSets], Any]
    ) -> Any:
        """What `learn` makes of each set; or, with `once`, of the whole samples."""
        if not self.once:
            return learn(training)
        return training.sample.of_root(self._key(rest), lambda root: learn(_whole(root)))

    def _key(self, rest: Rule) -> Hashable:
        return self, repr(rest)


AnyStep = Annotated[SerializeAsAny[Step], BeforeValidator(Step.parse)]


class Transform(Step):
    """A step that maps the features of training points and new points alike. Define `learn`."""

    @abstractmethod
    def learn(self, training: TrainingSets, setting: Setting, rest: Rule) -> FeatureMap:
        """The map of each training set."""

    def check(self, setting: Setting) -> None:
        self.require_continuous(setting)

    def feature_map(self, training: TrainingSets, setting: Setting, rest: Rule) -> FeatureMap:
        return self.learnt(training, rest, partial(self.learn, setting=setting, rest=rest))

    def hand_on(self, training: TrainingSets, setting: Setting, rest: Rule) -> Handed:
        mapping = self.feature_map(training, setting, rest)
        later = self.after_map(setting, mapping, training.sample)
        seen = _seen(mapping, training, later)
        if any(isinstance(part, Step) and part.once for part in rest.with_parts()):
            # That step is done on the whole samples, as this one would hand them on.
            root, trials = training.sample.root
            whole = root.cached((Sample, self._key(rest)), lambda: self._of(root, setting, rest))
            trials = np.arange(len(root))[trials].repeat(len(seen.sample) // len(training.sample))
            seen = replace(seen, sample=seen.sample.but(origin=(whole, trials)))
        points = training.sample.features, seen.sample.features
        return Handed(seen, later, partial(Mapped, mapping=mapping, trained_on=points))

    def after_map(self, setting: Setting, mapping: FeatureMap, sample: Sample) -> Setting:
        """`after`, for a step that knows it only when it has learnt."""
        return self.after(setting)

    def _of(self, root: Sample, setting: Setting, rest: Rule) -> Sample:
        whole = _whole(root)
        return _seen(self.feature_map(whole, setting, rest), whole, self.after(setting)).sample


def _whole(root: Sample) -> TrainingSets:
    return root.whole().with_copies()


def _seen(mapping: FeatureMap, training: TrainingSets, later: Setting) -> TrainingSets:
    changes: dict[str, Any] = {"bins": later.space.size if later.space.discrete else None}
    if later.selected_from is None:
        changes["columns"] = None
    return mapping.seen_by(training, **changes)


class Resampler(Step):
    """A step that adds or removes training points. Define `hand_on`.

    With `once`, estimators split the sample that it has changed: see `Rule.split_off_steps`.
    """

    keeps_forms: ClassVar[tuple[type[Form], ...]] = (Form,)
    takes_gaps = True

    @property
    def changes_points(self) -> bool:
        return True
