"""Inner splits of a resample: a point's copies stay on one side, and all of them train."""

from dataclasses import replace

import numpy as np

from simlab.science.core.classifiers import Classifiers
from simlab.science.core.mistakes import Mistakes
from simlab.science.core.samples import Sample, TrainingSets
from simlab.science.core.splits import EverySplit
from simlab.science.priors.setting import Setting
from simlab.science.rules.base import Rule


def counting_copies(rule: Rule, sample: Sample) -> Rule:
    """The rule for a sample from `as_samples`: a point trains as often as its resample held it."""
    return rule if sample.copies is None else _WithCopies(base=rule)


class _WithCopies(Rule):
    base: Rule

    def fit(self, training: TrainingSets, setting: Setting) -> Classifiers:
        if (copies := training.sample.copies) is not None:
            weights = (training.weights * copies[..., None].astype(np.uint16)).clip(max=255)
            training = replace(training, resampled=weights.astype(np.uint8))
        return self.base.fit(training, setting)

    def expected_mistakes(self, splits: EverySplit, sample: Sample) -> Mistakes:
        return self.base.expected_mistakes(splits, sample)

    def bytes_per_fit(self, setting: Setting) -> int:
        return self.base.bytes_per_fit(setting)
