"""The rules that resample or choose within a fit, under the estimators, steps and subjects."""

import numpy as np
import pytest

from simlab.errors import InputError
from simlab.spec.study import prepare
from tests.helpers import assert_mean, simulate_in_memory
from tests.science.plain import spec

RULES = [
    {"kind": "logistic", "firth": True},
    {"kind": "logistic", "shrinkage": "heuristic"},
    {"kind": "logistic", "shrinkage": "bootstrap", "resamples": 5},
    {"kind": "lasso", "folds": 3, "penalties": 10},
    {"kind": "ridge", "folds": 3, "penalties": 10},
    {"kind": "svm", "kernel": "rbf"},
    {"kind": "forest", "members": 5},
]
ESTIMATORS = [{"kind": "cv", "folds": 3}, {"kind": "boot0", "resamples": 3}]


@pytest.mark.slow
@pytest.mark.parametrize("rule", RULES, ids=str)
@pytest.mark.parametrize("steps", [[], [{"kind": "ttest", "features": 3}, "oversample"]], ids=str)
def test_no_held_out_point_or_subject_leaks(rule, steps):
    """On noise, with the points of a subject much alike."""
    rule = {"kind": "pipeline", "steps": steps, "base": rule} if steps else rule
    study = spec([rule], ESTIMATORS, n=24, features=30, mean1=0, test_points=10)
    study["model"] = {"kind": "clustered", "base": study["model"], "size": 2, "icc": 0.9}
    found = simulate_in_memory(study | {"measures": ["auc"]}, 60)
    for estimates in found["estimated_measure"].reshape(2, -1):
        assert_mean(estimates[np.isfinite(estimates)], 0.5)


@pytest.mark.slow
@pytest.mark.parametrize("rule", RULES, ids=str)
@pytest.mark.parametrize("features", [3, 25])
def test_a_trial_is_the_same_in_any_batch(rule, features):
    study = spec([rule], ESTIMATORS, features=features, test_points=100) | {"measures": ["auc"]}
    together, alone = simulate_in_memory(study, 4), simulate_in_memory(study, 1, first=3)
    for name, values in alone.items():
        np.testing.assert_array_equal(values, together[name][..., 3:])


def test_gamma_needs_its_kernel():
    with pytest.raises(InputError, match="gamma: is only for `kernel: rbf`"):
        prepare(spec([{"kind": "svm", "gamma": 0.1}]))
