"""One rule on one batch of samples: the work that its estimators and measures share."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial

import numpy as np

from simlab.caching import cached_property
from simlab.science.classifiers.tables import counted_responses, left_out_responses
from simlab.science.core.bins import BinCounts, DiscreteSample, sample_counts
from simlab.science.core.classifiers import Classifiers
from simlab.science.core.fields import Shares
from simlab.science.core.memo import Memo
from simlab.science.core.mistakes import Mistakes
from simlab.science.core.responses import Law, Need, Responses
from simlab.science.core.samples import Sample
from simlab.science.core.splits import EverySplit, LeaveOneOut, Splits, keeping_subjects
from simlab.science.estimators.refits import RefitResponses, refits
from simlab.science.measures.base import ERROR_RATE, Measure
from simlab.science.models.distributions import Distributions
from simlab.science.numerics.arrays import Floats
from simlab.science.priors.setting import Setting
from simlab.science.rules.base import Rule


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

    @cached_property
    def classifiers(self) -> Classifiers:
        """The classifier of each whole sample."""
        if self.fitted is not None:
            return self.fitted
        return self.rule.fit(self.sample.whole(), self.setting)

    @cached_property
    def training_mistakes(self) -> Mistakes:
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

    def apparent(self, measure: Measure, c: Shares | None = None) -> Floats:
        """(trials,): the measure on the training points. `c` weights the classes."""
        if measure.needs == "labels":
            return measure.of_mistakes(self.training_mistakes, c)
        if counts := self._few_bins:
            responses = counted_responses([self.classifiers] * 2, counts, measure.needs)
            return measure.of(responses.weighted(c))
        return measure.of(self.training_responses(measure.needs).weighted(c))

    def held_out(
        self, splits: Splits | EverySplit, measure: Measure, c: Shares | Floats | None = None
    ) -> Floats:
        """(trials,): the measure on the points that the splits leave out."""
        splits = keeping_subjects(splits, self.sample)
        if measure.needs == "labels" and splits.counts_serve(self.sample.n, measure is ERROR_RATE):
            return measure.of_mistakes(self.held_out_mistakes(splits), c)
        assert isinstance(splits, Splits)
        if left_out := self._by_bin(splits):
            return measure.of(left_out(measure.needs).weighted(c))
        return measure.of(self.held_out_responses(splits, measure.needs).weighted(c))

    def held_out_responses(self, splits: Splits, need: Need) -> Responses:
        """Those of the refits. A point has weight in a group if it was left out there."""
        return self.refit_responses(splits, need).held_out(need)

    def on(self, distributions: Callable[[], Distributions], key: Hashable, need: Need) -> Law:
        """The law of the classifiers' responses on some distributions, which `key` names."""
        needs = self.needs | {need, "labels"}
        return self.cached((key, needs), lambda: distributions().laws(self.classifiers, needs))[
            need
        ]

    def held_out_mistakes(self, splits: Splits | EverySplit) -> Mistakes:
        splits = keeping_subjects(splits, self.sample)
        return self.cached(splits, lambda: self._count_held_out(splits))

    def refit_responses(self, splits: Splits, need: Need = "labels") -> RefitResponses:
        needs, splits = (self.needs | {need}) - {"labels"}, keeping_subjects(splits, self.sample)
        make = partial(RefitResponses, self.rule, splits, self.sample, self.setting, needs)
        return self.cached((splits, needs), make)

    def refit(self, splits: Splits) -> Mistakes:
        """The general route: train on every split, and test on the points that it leaves out."""
        mistakes = Mistakes.none(len(self.sample), self.sample.classes)
        for trials, _, training, classifiers in refits(
            self.rule, splits, self.sample, self.setting
        ):
            mistakes.add(trials, classifiers.held_out_mistakes(training))
        return mistakes

    @property
    def _few_bins(self) -> BinCounts | None:
        """The sample's counts, if they are a shorter list than its points."""
        sample = self.sample
        is_few = isinstance(sample, DiscreteSample) and len(sample.counts.u) <= sample.n
        return sample_counts(sample) if is_few and sample.classes == 2 else None

    def _by_bin(self, splits: Splits) -> Callable[[Need], Responses] | None:
        """Gives the responses of leave-one-out, if they need no refits."""
        rule, counts = self.rule, self._few_bins
        if not (isinstance(splits, LeaveOneOut) and counts):
            return None
        decide, weigh = rule.fitted_decision(self.setting), rule.bin_masses(self.setting)
        return partial(left_out_responses, decide, weigh, counts) if decide and weigh else None

    def _count_held_out(self, splits: Splits | EverySplit) -> Mistakes:
        if isinstance(splits, EverySplit):
            return self.rule.expected_mistakes(splits, self.sample)
        keeps = self.needs - {"labels"} or (self.needs and not splits.counts_serve(self.sample.n))
        if keeps and not self._by_bin(splits):
            return self.refit_responses(splits).mistakes
        return self.rule.fast_mistakes(splits, self.sample, self.setting) or self.refit(splits)
