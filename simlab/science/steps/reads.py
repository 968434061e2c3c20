"""Silencing the genes that have hardly any reads."""

from dataclasses import dataclass, replace
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from simlab.science.classifiers.mapped import FeatureMap, each_set
from simlab.science.core.classifiers import Constant, Form, Linear
from simlab.science.core.samples import TrainingSets
from simlab.science.core.setting import Setting
from simlab.science.methods import Rule
from simlab.science.numerics.arrays import Bools, Floats
from simlab.science.steps.base import Transform

_MOST_LOST = 0.05


class MinReads(Transform):
    """Sets to 0 the counts of the genes that have hardly any reads, so that no rule uses them.

    Whether such a gene is seen at all depends on a sample's depth, which `log_cpm` cannot undo.
    The genes that it silences never hold more than 5% of the reads, so shallow counts keep most.

    Examples
    --------
    >>> from simlab.kinds import MinReads, Pipeline
    >>> rules = [Pipeline(steps=[MinReads(mean=5), "log_cpm"], base="dlda")]
    """

    kind: ClassVar[str] = "min_reads"
    keeps_forms = (Constant, Linear)
    takes_gaps = True

    mean: Annotated[float, Field(gt=0)] = 10
    """The mean count that a gene needs in the training set."""

    def learn(self, training: TrainingSets, setting: Setting, rest: Rule) -> "Silencing":
        weights = training.weights.transpose(0, 2, 1).astype(float)
        reads = weights @ np.nan_to_num(training.sample.features)
        return Silencing(self.keeps(reads / weights.sum(axis=2, keepdims=True).clip(min=1)))

    def keeps(self, means: Floats) -> Bools:
        """Which genes, of those with these mean counts along the last axis."""
        ranked = np.sort(means)
        passed = ranked.cumsum(axis=-1)
        first = (passed > _MOST_LOST * passed[..., -1:]).argmax(axis=-1, keepdims=True)
        return means >= np.take_along_axis(ranked, first, -1).clip(max=self.mean)


@dataclass(frozen=True)
class Silencing(FeatureMap):
    treats_features_apart = True

    is_kept: Bools

    @property
    def spared(self) -> Bools:
        return self.is_kept

    def __call__(self, features: Floats) -> Floats:
        return each_set(np.where(self.is_kept[:, :, None], features[:, None], 0))

    def undone(self, form: Form) -> Form | None:
        if not isinstance(form, Linear):
            return None
        return replace(form, weights=form.weights * self.is_kept)
