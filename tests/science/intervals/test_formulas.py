"""The formulas, on the losses of mlr3inferr's own splits."""

import numpy as np
import pytest
from scipy.stats import binomtest

from simlab.science.intervals import formulas
from simlab.science.intervals.formulas import Losses
from tests.helpers import reference

MLR3 = reference("intervals")


def losses(method):
    return [np.array([*split], float) for split in MLR3[method]["losses"]]


def tally(groups):
    return Losses(*(np.array([[*map(of, groups)]], float) for of in (len, np.mean, np.var)))


def assert_agrees(ends, method):
    assert np.ravel(ends) == pytest.approx(MLR3[method]["interval"], abs=1e-12)


def test_wald():
    assert_agrees(formulas.wald(tally(losses("wald_cv")), 0.95), "wald_cv")


def test_corrected_t():
    assert_agrees(formulas.corrected_t(tally(losses("cor_t")).mean, 4 / 36, 0.95), "cor_t")


def test_conservative_z():
    means = tally(losses("con_z")).mean.reshape(11, 5).mean(axis=1)
    assert_agrees(formulas.conservative_z(means[:1], means[1:].reshape(1, 5, 2), 0.95), "con_z")


def test_nested_cv():
    partitions = np.reshape(losses("ncv"), (4, 25, 8))
    outer, inner = partitions[:, :5].reshape(20, 8), partitions[:, 5:].reshape(20, 32)
    assert_agrees(formulas.nested_cv(tally(outer), tally(inner), 5, 0.95), "ncv")


@pytest.mark.parametrize("level", [0.8, 0.95])
@pytest.mark.parametrize("misses", [0, 3, 13])
def test_wilson(misses, level):
    ends = formulas.wilson(np.array(misses / 13), np.array(13), level)
    assert ends == pytest.approx(tuple(binomtest(misses, 13).proportion_ci(level, "wilson")))
