"""A rule's shortcut must count the mistakes that refitting it on every training set counts."""

import numpy as np
import pytest

from simlab.science.batch import Batch
from simlab.science.core.samples import Sample
from simlab.science.core.splits import Bootstrap, Folds, LeaveOneOut
from simlab.spec.study import prepare
from tests.continuous.plain import random_sample, trained

RESAMPLINGS = [Bootstrap(100, False), Bootstrap(37, True), Folds(5, 4, False)]


def assert_counts_as_refits(fitted, splits):
    fast = fitted.rule.shortcut(splits, fitted.sample, fitted.setting)
    general = fitted.refit(splits)
    np.testing.assert_array_equal(fast.wrong, general.wrong)
    np.testing.assert_array_equal(fast.tested, general.tested)


def altered(sample, change):
    return Sample(change(sample.features, sample.labels[..., None]), sample.labels, sample.streams)


CHANGES = {
    "plain": lambda x, y: x,
    "far apart": lambda x, y: x + 300 * y,
    "outlier": lambda x, y: x * np.r_[1e3, np.ones(x.shape[1] - 1)][:, None],
    "copies": lambda x, y: np.concatenate([x[:, :3], x[:, :-3]], axis=1),
}


@pytest.mark.parametrize("priors", ["equal", "estimated"])
@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize(("n0", "n1", "d"), [(20, 20, 10), (30, 21, 3), (5, 19, 1), (45, 40, 17)])
def test_qda(n0, n1, d, change, priors):
    sample = altered(random_sample(n0, n1, d, trials=12), CHANGES[change])
    for splits in [LeaveOneOut(), *RESAMPLINGS]:
        assert_counts_as_refits(trained({"kind": "qda", "priors": priors}, sample), splits)


@pytest.mark.parametrize("priors", ["equal", "estimated"])
@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize(("n0", "n1", "d"), [(20, 20, 50), (8, 13, 19), (2, 9, 300)])
def test_lda_with_fewer_points_than_features(n0, n1, d, change, priors):
    sample = altered(random_sample(n0, n1, d, trials=6), CHANGES[change])
    for splits in [LeaveOneOut(), *RESAMPLINGS]:
        assert_counts_as_refits(trained({"kind": "lda", "priors": priors}, sample), splits)


@pytest.mark.parametrize("ties", [0, 1])
@pytest.mark.parametrize(("n", "bins"), [(5, 2), (20, 16), (33, 300), (2047, 2)])
def test_the_histogram_rule(n, bins, ties):
    spec = {
        "model": {"kind": "dirichlet", "bins": bins},
        "sample": {"n": n, "scheme": "full"},
        "rules": [{"kind": "histogram", "ties": ties}],
    }
    fitted = Batch(prepare(spec).cells[0], range(40)).trained(0)
    for splits in RESAMPLINGS:
        assert_counts_as_refits(fitted, splits)
