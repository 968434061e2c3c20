"""What is common to rules, estimators and intervals, and what a rule must provide."""

from __future__ import annotations  # so that `help` shows the types by their short names

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import BeforeValidator, SerializeAsAny

from simlab.errors import InputError
from simlab.science.classifiers.checks import checking
from simlab.science.classifiers.tables import BinClassifiers, LeftOutOfBins
from simlab.science.core.bins import BinDecision, BinMasses
from simlab.science.core.classifiers import Classifiers, Form, Opaque
from simlab.science.core.confusion import Confusion
from simlab.science.core.kinds import Labelled, built_in_kinds
from simlab.science.core.refits import Refits, Shortcut
from simlab.science.core.responses import NEEDS, Need
from simlab.science.core.samples import Sample, TrainingSets
from simlab.science.core.sampling import Labels
from simlab.science.core.setting import Setting
from simlab.science.core.splits import EverySplit, LeaveOneOut, Splits
from simlab.science.core.subclasses import overridden_since
from simlab.science.numerics.arrays import BATCH_BYTES, Bools
from simlab.science.usual_names import usual_rule

_LEAVE_THE_FIT_ALONE = {"check", "label", "bin_masses"}


class Method(Labelled):
    """A rule, an estimator, an interval or a test."""

    def check(self, setting: Setting) -> None:
        """Raise `InputError` if this cannot be used in a study. It is called before any trial.

        Parameters
        ----------
        setting : Setting
            What is known besides the sample: the features' `space`, the `sampling` with its size
            `n`, the number of `classes`, and the model's `c`.
        """

    def working_bytes(self, setting: Setting) -> int:
        """Roughly its memory for a trial, or a rule's for a training set. It sizes the batches."""
        return response_bytes(setting, setting.sampling.n)

    def check_in(self, setting: Setting) -> None:
        """`check`, and what must hold of every kind, whatever that checks."""
        if setting.has_gaps and not self.takes_gaps_in(setting):
            advice = "; put it in a `pipeline` after the step `impute`" * (self.role == "rule")
            raise InputError(f"`{self.label}` cannot take the gaps that the features have{advice}")
        self.check(setting)

    def takes_gaps_in(self, setting: Setting) -> bool:
        """Whether a feature may be NaN."""
        return True

    def require_space(self, setting: Setting, discrete: bool) -> None:
        if setting.space.discrete != discrete:
            needed, found = ("discrete", "continuous") if discrete else ("continuous", "discrete")
            raise InputError(f"`{self.kind}` needs {needed} features, but the model's are {found}")

    def require_two_classes(self, setting: Setting, key: str | None = None) -> None:
        """`key` is the field that asks for what only two classes have, if it is not the kind."""
        if setting.classes > 2:
            problem = f"is for two classes, but there are {setting.classes}"
            raise InputError(problem, (key,)) if key else InputError(f"`{self.kind}` {problem}")

    def require_points(self, setting: Setting, least: int) -> None:
        if setting.sampling.n < least:
            raise InputError(f"`{self.kind}` needs n ≥ {least}, but n is {setting.sampling.n}")


def response_bytes(setting: Setting, points: int) -> int:
    """In truth they take more, but they are used once and need not stay in the cache."""
    return 4 * (setting.classes - 1) * points


class Rule(Method):
    """The base class of classification rules, which turn training sets into classifiers.

    Define `fit`, which handles many training sets at once. On discrete features, you may define
    `bin_decision` instead. `SimpleRule` is easier to write.

    Examples
    --------
    >>> import numpy as np
    >>> from simlab.extending import LinearClassifiers, Rule, check_rule
    >>> class Covariation(Rule):
    ...     def fit(self, training, setting):
    ...         signs = np.where(training.sample.labels, 1.0, -1.0)
    ...         X = training.sample.features
    ...         weights = np.einsum("tns,tn,tnd->tsd", training.weights, signs, X)
    ...         return LinearClassifiers(weights, offset=np.zeros(weights.shape[:2]))
    >>> check_rule(Covariation(), model={"kind": "gaussian", "features": 2, "mean1": 1})
    """

    __public__ = ("fit", "bin_decision", "check")

    role: ClassVar[str] = "rule"
    promised_form: ClassVar[type[Form]] = Opaque
    """The most general form of its classifiers on real features, for a result's notes."""

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        if "fit" in vars(cls) and not cls.is_built_in():
            cls.fit = checking(cls.fit)  # type: ignore[method-assign, assignment]

    @classmethod
    def parse(cls, given: Any, *, folder: Path | None = None) -> Self:
        """A bare scikit-learn classifier is a rule too."""
        if hasattr(given, "get_params"):
            wrapper: Any = built_in_kinds("rule")["sklearn"]
            return wrapper.of(given)
        return super().parse(given, folder=folder)

    @classmethod
    def explain_unknown(cls, name: object, choices: Iterable[str]) -> str:
        if block := usual_rule(str(name)):
            return f"unknown rule {name!r}; did you mean {block!r}?"
        return super().explain_unknown(name, choices)

    @property
    def promised_forms(self) -> set[type[Form]]:
        """The promised forms of the classifiers that it may return."""
        return {self.promised_form if self.fit_agrees_with("promised_form") else Opaque}

    def fit(self, training: TrainingSets, setting: Setting) -> Classifiers:
        """Train one classifier on each training set, from that set's own points alone.

        Parameters
        ----------
        training : TrainingSets
            `training.sample.features` is (trials, n, features), or (trials, n) bin numbers, and
            `training.sample.labels` is (trials, n). Do not write to them. `training.weights` is
            (trials, n, sets), and says how often each point is in each training set.
        setting : Setting
            What is known besides the sample, as in `check`.

        Returns
        -------
        Classifiers
            One for each set of each trial.
        """
        decide = self.bin_decision(setting)
        if decide is None:
            raise NotImplementedError(f"{type(self).__name__} defines no `fit`")
        return BinClassifiers.fit(decide, self.bin_masses(setting), training)

    def bin_decision(self, setting: Setting) -> BinDecision | None:
        """Give the rule as a function of one bin's counts and the class sizes, if it is one.

        Such a rule needs no `fit`, has a fast leave-one-out, and works with `simlab.exact`.

        Parameters
        ----------
        setting : Setting
            What is known besides the sample, as in `check`.

        Returns
        -------
        callable or None
            A function of `counts`. Its `u` and `v` count the points of classes 0 and 1 in each
            bin, with the bins along the first axis, and its `n0` and `n1` are the class sizes.
            It returns booleans in the shape of `u`, true where the bin gets class 1.
        """
        return None

    def bin_masses(self, setting: Setting) -> BinMasses | None:
        """The class probabilities that go with `bin_decision`, if there are any."""
        return None

    def declared_responses(self, setting: Setting) -> frozenset[Need] | None:
        """The sorts of response that its classifiers give; None if that must be tried."""
        if not self.is_built_in():
            return None
        return frozenset(need for need in NEEDS if need != "scores" or setting.classes == 2)

    def check_in(self, setting: Setting) -> None:
        super().check_in(setting)
        first, _ = self.split_off_steps()
        for part in self.with_parts():
            if getattr(part, "precedes_splits", False) and part not in first:
                raise InputError(
                    f"`{part.kind}` has `once`, so it changes the sample before any split; put it "
                    f"in a `pipeline` whose `base` is `{self.kind}`"
                )

    def takes_gaps_in(self, setting: Setting) -> bool:
        return False

    def with_short_form(self, step: Any) -> Rule | None:
        """The rule that does this step itself before all else, if it has a key for the step."""
        return None

    def split_off_steps(self) -> tuple[tuple[Any, ...], Rule]:
        """The steps that change a sample's points before any split, and the rule that is left."""
        return (), self

    def fit_agrees_with(self, stand_in: str) -> bool:
        """Whether a method that stands in for `fit` still does. Ask before calling one.

        It does not if a subclass inherits it, but redefines anything that may change the fit.
        """
        return overridden_since(type(self), stand_in) <= _LEAVE_THE_FIT_ALONE

    def fitted_decision(self, setting: Setting) -> BinDecision | None:
        """The `bin_decision`, if it is what `fit` makes."""
        return self.bin_decision(setting) if self.fit_agrees_with("bin_decision") else None

    def shortcut(
        self, splits: Splits | EverySplit, sample: Sample, setting: Setting
    ) -> Shortcut | None:
        """A faster way than refitting on these splits. `EverySplit` has no other."""
        return None

    def relabelled_mistakes(
        self, splits: Splits, sample: Sample, labels: Labels, setting: Setting
    ) -> tuple[Confusion, Bools] | None:
        """A faster way than refitting, on splits that do not depend on the labels.

        `labels` is (trials, relabellings, n). It gives the held-out mistakes and whether they are
        sure, with the trials varying fastest.
        """
        return None

    def refits_on(
        self, splits: Splits | EverySplit, sample: Sample, setting: Setting, needs: frozenset[Need]
    ) -> Refits:
        shortcut: Shortcut | None = None
        if sample.copies is None or isinstance(splits, EverySplit):
            if isinstance(splits, LeaveOneOut) and (decide := self.fitted_decision(setting)):
                shortcut = LeftOutOfBins(decide, self.bin_masses(setting), sample)
            elif self.fit_agrees_with("shortcut"):
                shortcut = self.shortcut(splits, sample, setting)
        at_once = max(1, BATCH_BYTES // self.working_bytes(setting))
        return Refits(
            lambda sets: self.fit(sets, setting),
            splits,
            sample,
            needs,
            at_once,
            shortcut or Shortcut(),
        )

    def working_bytes(self, setting: Setting) -> int:
        size = setting.space.size
        return 2 * setting.sampling.n + (5 * size if setting.space.discrete else 8 * size**2)


AnyRule = Annotated[SerializeAsAny[Rule], BeforeValidator(Rule.parse)]
