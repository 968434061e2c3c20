"""One rule on one batch of samples: the work that its estimators share."""

from dataclasses import dataclass, field

import numpy as np

from simlab.caching import cached_property
from simlab.science.core.classifiers import Classifiers, Mistakes
from simlab.science.core.samples import Sample
from simlab.science.core.splits import EverySplit, Splits
from simlab.science.numerics.arrays import BATCH_BYTES
from simlab.science.priors.setting import Setting
from simlab.science.rules.base import Rule


@dataclass(frozen=True)
class Trained:
    """Each part is computed when it is first asked for, and once."""

    rule: Rule
    sample: Sample
    setting: Setting
    _held_out: dict[Splits | EverySplit, Mistakes] = field(
        default_factory=dict, init=False, repr=False
    )

    @cached_property
    def classifiers(self) -> Classifiers:
        """The classifier of each whole sample."""
        return self.rule.fit(self.sample.whole(), self.setting)

    @cached_property
    def training_mistakes(self) -> Mistakes:
        return self.classifiers.training_mistakes(self.sample)

    def held_out_mistakes(self, splits: Splits | EverySplit) -> Mistakes:
        if splits not in self._held_out:
            self._held_out[splits] = self._count_held_out(splits)
        return self._held_out[splits]

    def _count_held_out(self, splits: Splits | EverySplit) -> Mistakes:
        if isinstance(splits, EverySplit):
            return self.rule.expected_mistakes(splits, self.sample)
        return self.rule.shortcut(splits, self.sample, self.setting) or self.refit(splits)

    def refit(self, splits: Splits) -> Mistakes:
        """The general route: train on every split, and test on the points that it leaves out."""
        count = splits.count(self.sample.n)
        fits_at_once = max(1, BATCH_BYTES // self.rule.bytes_per_fit(self.setting))
        trials_at_once = max(1, fits_at_once // count)
        wrong, tested = np.zeros((2, 2, len(self.sample)), np.int64)
        for first_trial in range(0, len(self.sample), trials_at_once):
            trials = slice(first_trial, first_trial + trials_at_once)
            sample = self.sample[trials]
            for first_set in range(0, count, fits_at_once):
                sets = range(first_set, min(first_set + fits_at_once, count))
                training = splits.training_sets(sample, sets)
                mistakes = self.rule.fit(training, self.setting).held_out_mistakes(training)
                wrong[:, trials] += mistakes.wrong
                tested[:, trials] += mistakes.tested
        return Mistakes(wrong, tested)
