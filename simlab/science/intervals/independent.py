"""Intervals from a test set that had no part in the classifier."""

from dataclasses import replace

import numpy as np

from simlab.science.core.responses import Responses
from simlab.science.core.samples import Sample
from simlab.science.intervals.formulas import Ends, wilson
from simlab.science.intervals.recommended import effective_points
from simlab.science.measures.base import Share
from simlab.science.numerics.arrays import Floats

_ROUNDS = 30


def share_ends(measure: Share, tests: Responses, sample: Sample, level: float) -> Ends:
    """Wilson's. A subject counts as one test."""
    counted = replace(tests, weights=tests.weights * measure.among(tests) * 1.0)
    return wilson(measure.of(tests), effective_points(counted, sample), level)


def auc_ends(auc: Floats, tests: Responses, sample: Sample, level: float) -> Ends:
    """The score interval of Newcombe (2006), with Hanley and McNeil's variance at each end."""
    n0, n1 = (
        effective_points(replace(tests, weights=1.0 * (tests.labels == y)), sample) for y in (0, 1)
    )
    ends = np.stack([auc, auc])
    for _ in range(_ROUNDS):
        overlap = (1 - ends) / (2 - ends) + ends / (1 + ends)
        low, high = wilson(auc, n0 * n1 / (1 + ((n0 + n1) / 2 - 1) * overlap), level)
        ends = np.stack([low[0], high[1]]).clip(0, 1)
    return ends[0], ends[1]
