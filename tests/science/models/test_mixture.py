"""The features that a component `shifts`, and subjects of a mixture."""

import numpy as np
import pytest

from simlab import InputError
from simlab.science.batch import Batch
from simlab.spec.study import prepare
from tests.helpers import assert_mean


def mixture(*components, features=5):
    return {"kind": "mixture", "features": features, "classes": [[{}], list(components)]}


def batch(model, n=10):
    sample = {"n": n, "scheme": "stratified"}
    return Batch(prepare({"model": model, "sample": sample, "rules": ["lda"]}).cells[0], range(1))


def test_a_component_shifts_the_features_that_it_names():
    named = {"mean": [2, -1], "shifts": [5, 1]}, {"mean": 3, "shifts": {"first": 2, "last": 4}}
    means = batch(mixture(*named, {"mean": 1}) | {"informative": 2}).truth.describe()["means"]
    assert means.tolist() == [[0] * 5, [-1, 0, 0, 0, 2], [0, 3, 3, 3, 0], [1, 1, 0, 0, 0]]


@pytest.mark.parametrize(
    ("shifts", "message"),
    [
        ([0, 1], "shifts.*counted from 1"),
        ([2, 6], "shifts.*feature 6 of 5"),
        ([2, 2], "shifts.*twice"),
        ({"first": 3, "last": 2}, "shifts.*`last` before"),
        ([1, 2, 3], "mean.*2 values for 3 features"),
    ],
)
def test_impossible_shifts_are_refused(shifts, message):
    with pytest.raises(InputError, match=rf"classes\[1\]\[0\].{message}"):
        batch(mixture({"mean": [1, 2], "shifts": shifts}))


def test_a_subject_keeps_to_one_component():
    base = mixture({"mean": 20}, {"mean": -20, "covariance": 4, "weight": 3}, features=1)
    model = {"kind": "clustered", "base": base, "size": 2, "icc": 0.6}
    pairs = batch(model, 20_000).sample.features[0, 10_000:].reshape(-1, 2)
    assert_mean(pairs[:, 0] > 0, 0.25)
    for mean, variance in ((20, 1), (-20, 4)):
        own = pairs[np.sign(pairs[:, 0]) == np.sign(mean)] - mean
        assert_mean(own[:, 1] ** 2, variance)
        assert_mean(own.prod(axis=1), 0.6 * variance)
