"""Inputs on which other tools have gone wrong."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simlab.kinds import Boot0, Boot632, Loo
from simlab.science.core.confusion import Confusion
from simlab.science.core.splits import Bootstrap, Folds, RandomSplits
from simlab.science.estimators.bootstrap import blend_632_plus, no_information
from simlab.science.measures.base import ERROR_RATE
from tests.helpers import simulate_in_memory
from tests.science import plain_bins as plain
from tests.science.rules.test_on_bins import Case


def test_no_information_rate_uses_label_and_prediction_shares():
    # Labels 8 : 2, predictions 9 : 1.
    apparent = Confusion(wrong=np.array([[0], [1]]), tested=np.array([[8], [2]]))
    assert no_information(apparent.responses, ERROR_RATE, None) == pytest.approx(
        [0.8 * 0.1 + 0.2 * 0.9]
    )
    assert no_information(apparent.responses, ERROR_RATE, np.full((2, 1), 0.5)) == pytest.approx(
        [0.5]
    )


def test_632_takes_the_resubstitution_of_the_whole_sample():
    trained, _ = Case([[(0, 0), (0, 0), (0, 1), (1, 1), (1, 1), (1, 0), (2, 0), (2, 1)]]).rule(
        "histogram"
    )
    rest = Boot632().estimate(trained) - 0.632 * Boot0().estimate(trained)
    assert rest == pytest.approx([0.368 * 3 / 8])


@pytest.mark.parametrize(
    ("resub", "zero", "rate", "expected"),
    [(0, 0.7, 0.5, 0.6264), (0.3, 0.1, 0.5, 0.1736), (0.5, 0.6, 0.5, 0.5632), (0, 0, 0, 0)],
)
def test_632_plus_clamps(resub, zero, rate, expected):
    assert blend_632_plus(*np.array([[resub], [zero], [rate]], float)) == pytest.approx([expected])


@given(st.lists(st.floats(0, 1), min_size=3, max_size=3))
def test_632_plus_is_a_probability(rates):
    assert 0 <= blend_632_plus(*np.array(rates)[:, None])[0] <= 1 + 1e-12


def test_resamples_that_leave_nothing_out_add_nothing():
    case = Case([[(0, 0), (0, 1), (1, 1), (2, 0)]] * 200)
    trained, twin = case.rule("histogram")
    splits = case.splits(Bootstrap(5, False))
    assert any(not test for trial in splits for _, test in trial)
    assert any(len({point for _, test in trial for point in test}) < 4 for trial in splits)
    expected = [plain.error_rate(twin, [each for each in trial if each[1]]) for trial in splits]
    assert Boot0(resamples=5).estimate(trained) == pytest.approx(expected)


@pytest.mark.parametrize("name", ["histogram", "obc", "majority", "jackknife"])
def test_leave_one_out_with_a_class_of_one(name):
    case = Case([[(0, 0)] + [(0, 1)] * 9], c=(1, 1))
    assert Loo().estimate(case.rule(name)[0]) == pytest.approx([0.1])


@pytest.mark.parametrize(("each", "folds", "sizes"), [(3, 5, [2, 1, 1, 1, 1]), (10, 3, [7, 7, 6])])
def test_stratified_folds_are_even(each, folds, sizes):
    case = Case([[(0, 0)] * each + [(0, 1)] * each] * 20)
    for trial in case.splits(Folds(folds, 1, True)):
        assert [len(test) for _, test in trial] == sizes
        assert np.ptp([plain.sizes(test) for _, test in trial], axis=0).max() <= 1


def test_stratified_holdout_keeps_the_class_shares():
    case = Case([[(0, 0)] * 6 + [(0, 1)] * 14] * 20)
    assert {tuple(plain.sizes(test)) for ((_, test),) in case.splits(RandomSplits(0.35, True))} == {
        (2, 5)
    }


def test_each_repeat_and_each_trial_has_its_own_partition():
    sample = Case([[(0, 0)] * 40] * 10).sample
    weights = Folds(4, 5, False).weights(sample, range(20)).reshape(10, 40, 5, 4)
    assert ((weights == 0).sum(axis=-1) == 1).all()
    assert len(np.unique(weights.argmin(axis=-1).swapaxes(1, 2).reshape(50, 40), axis=0)) == 50


def test_a_value_depends_on_neither_its_batch_nor_the_rest_of_the_spec():
    random_ties = {"kind": "histogram", "ties": "random"}
    spec = {
        "model": {"kind": "dirichlet", "bins": 20, "c": {"beta": [2, 2]}},
        "sample": {"n": 12},
        "rules": ["obc", {"kind": "bagging", "members": 3, "base": random_ties}],
        "estimators": ["bayes", "cv", "boot632plus"],
    }
    whole = simulate_in_memory(spec, 300)
    for name, values in simulate_in_memory(spec, 1, first=277).items():
        assert (values[..., 0] == whole[name][..., 277]).all()
    alone = spec | {"rules": [spec["rules"][1] | {"name": "other"}], "estimators": ["boot632plus"]}
    assert (
        simulate_in_memory(alone, 300)["estimated_error"] == whole["estimated_error"][1, 2]
    ).all()
