"""One rule on one batch of samples: the work that its estimators and measures share."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from simlab.caching import cached_property
from simlab.science.classifiers.tables import counted_responses
from simlab.science.core.bins import few_counts
from simlab.science.core.classifiers import Classifiers
from simlab.science.core.confusion import Confusion
from simlab.science.core.memo import Memo
from simlab.science.core.refits import Refits
from simlab.science.core.responses import Law, Need, Responses
from simlab.science.core.samples import Sample
from simlab.science.core.setting import Setting
from simlab.science.core.splits import EverySplit, Splits, keeping_subjects
from simlab.science.measures.base import ERROR_RATE, Measure
from simlab.science.methods import Rule
from simlab.science.models.distributions import Distributions
from simlab.science.numerics.arrays import Floats, Ints
from simlab.science.steps.pipeline import before_splits


@dataclass(frozen=True)
class Trained(Memo):
    """Each part is computed when it is first asked for, and once."""

    rule: Rule
    sample: Sample
    setting: Setting
    needs: frozenset[Need] = frozenset()
    """What measures will ask for, so that one set of refits can serve them all."""
    fitted: Classifiers | None = None
    """The `classifiers`, if they are at hand."""
    ignores_subjects: bool = False
    """Whether its splits deal out single points. The rule's own inner splits never change."""

    @property
    def ignoring_subjects(self) -> "Trained":
        """The same classifiers, with splits that part a subject's points."""
        if self.dealt.groups is None:
            return self
        return self.cached(
            "by point", lambda: replace(self, fitted=self.classifiers, ignores_subjects=True)
        )

    @cached_property
    def dealt(self) -> Sample:
        """The sample with the subjects that its splits keep together, and that intervals count."""
        return self.sample.but(groups=None) if self.ignores_subjects else self.sample

    @cached_property
    def classifiers(self) -> Classifiers:
        """The classifier of each whole sample."""
        if self.fitted is not None:
            return self.fitted
        return self.rule.fit(self.sample.whole().with_copies(), self.setting)

    @cached_property
    def training_mistakes(self) -> Confusion:
        return self.classifiers.training_mistakes(self.sample)

    def training_responses(self, need: Need) -> Responses:
        """Those of the whole sample's classifier at its own points."""
        if need == "labels":
            return self.training_mistakes.responses
        sample = self.sample
        values = self.cached(need, lambda: self.classifiers.respond(need, sample.features))
        return Responses(
            values,
            sample.labels.view(np.uint8)[..., None],
            np.ones((1, 1, 1), bool),
            sample.classes,
        )

    def apparent(self, measure: Measure, c: Floats | None = None) -> Floats:
        """(trials,): the measure on the training points. `c` weights the classes."""
        if measure.needs == "labels":
            return measure.of(self.training_mistakes.weighted(c))
        if counts := few_counts(self.sample):
            responses = counted_responses([self.classifiers] * 2, counts, measure.needs)
            return measure.of(responses.weighted(c))
        return measure.of(self.training_responses(measure.needs).weighted(c))

    def held_out(
        self, splits: Splits | EverySplit, measure: Measure, c: Floats | None = None
    ) -> Floats:
        """(trials,): the measure on the points that the splits leave out."""
        refits, n = self.refits(splits), self.sample.n
        if measure.needs == "labels" and refits.splits.counts_serve(n, measure is ERROR_RATE):
            return measure.of(refits.mistakes.weighted(c))
        return measure.of(refits.law(measure.needs).weighted(c))

    def refits(self, splits: Splits | EverySplit) -> Refits:
        """The rule's fits to these splits, which keep each subject's points together."""
        needs = splits.foreseen(self.needs) if isinstance(splits, Splits) else frozenset()
        splits = keeping_subjects(splits, self.dealt)
        make = partial(self.rule.refits_on, splits, self.sample, self.setting, needs)
        return self.cached(splits, make)

    def as_it_is_split(self, estimate: Callable[["Trained"], Floats]) -> Floats:
        """(…, trials): an estimate, made after any step that changes the sample only `once`."""
        if not self.rule.split_off_steps()[0]:
            return estimate(self)
        places, parts = zip(*self._changed, strict=True)
        values = np.concatenate([*map(estimate, parts)], axis=-1)
        return values[..., np.concatenate(places).argsort()]

    def on(self, distributions: Callable[[], Distributions], key: Hashable, need: Need) -> Law:
        """The law of the classifiers' responses on some distributions, which `key` names."""
        needs = self.needs | {need, "labels"}
        return self.cached((key, needs), lambda: distributions().laws(self.classifiers, needs))[
            need
        ]

    @cached_property
    def _changed(self) -> list[tuple[Ints, "Trained"]]:
        parts = before_splits(self.rule, self.sample, self.setting)
        return [
            (places, replace(self, rule=rule, sample=sample, setting=setting, fitted=None))
            for places, rule, sample, setting in parts
        ]
