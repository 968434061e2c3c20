"""The search alone, on statistics whose answers are known."""

import math

import numpy as np
import pytest

from simlab.workflows.solving.curve import SEEMS, Bounds
from simlab.workflows.solving.line import Line
from simlab.workflows.solving.search import Estimate, Search
from tests.workflows.solving.laws import LAWS, SIZES, Law, at_least, interval, learning


@pytest.mark.parametrize("name", LAWS)
def test_the_interval_holds_the_answer(name):
    law, seeds = LAWS[name], 30
    low, found, high = np.array([interval(law.search(seed)) for seed in range(seeds)]).T
    right = law.answer()
    # At a coverage of 95%, six misses have the probability 0.003.
    assert np.count_nonzero((right < low) | (high < right)) < 6
    assert abs(np.median(found) / right - 1) < (0.2 if name == "nearly flat" else 0.02)


def test_three_cells_of_trials_do_nearly_as_well_as_if_all_were_at_the_answer():
    law = LAWS["a learning curve"]
    curves = [law.search(seed, trials=4000) for seed in range(40)]
    assert np.median([curve.tried.trials.sum() for curve in curves]) <= 3 * 4000
    slope = learning(1080.5) - learning(1079.5)
    least_possible = law.sd / math.sqrt(3 * 4000) / slope
    errors = np.array([curve.best() for curve in curves]) - 1080
    assert np.sqrt(np.mean(errors**2)) < 1.6 * least_possible


def test_a_target_out_of_reach_costs_little_and_gives_the_best_value():
    curve = Law(learning, 0.07, at_least(1.1), SIZES).search(0)
    assert (curve.first(SEEMS), curve.best()) == (None, 6400)
    assert curve.tried.x.tolist() == SIZES.listed
    assert curve.tried.trials.sum() < 2500


def test_a_curve_that_lies_on_its_target_ends_the_search_with_a_wide_interval():
    for seed in range(10):
        curve = Law(lambda _: 0.5, 0.1, at_least(0.5), SIZES).search(seed)
        low, _, high = interval(curve)
        assert curve.tried.trials.sum() < 40_000
        assert high > 2 * low


def test_fresh_trials_overturn_an_answer_that_early_ones_suggested():
    rng = np.random.default_rng(0)

    def flatters_small_batches(wanted):
        for n, count in wanted.items():
            value, se = learning(n) + 0.02 * (count < 500) * (n < 1000), 0.07 / count**0.5
            yield n, [Estimate(value + se * rng.normal(), se, count, 0)]

    (curve,) = Search(flatters_small_batches, SIZES, [at_least(0.9)], 1000).run()
    assert abs(curve.best() / 1080 - 1) < 0.1


def test_missing_values_can_decide_the_answer():
    def loses_trials_below_700(wanted):
        return [(n, [Estimate(1, 0.01, k, k // 10 * (n < 700))]) for n, k in wanted.items()]

    (curve,) = Search(loses_trials_below_700, SIZES, [Bounds(0, math.inf, 0.01)], 1000).run()
    assert interval(curve) == [700, 700, 700]


def test_a_line_gives_only_round_and_allowed_values():
    assert [*Line([10, 50], True, lambda n: n % 7 == 0).split(10, 50, 2)] == [28]
    assert [*Line([14, 21], True, lambda n: n % 7 == 0).split(14, 21, 2)] == []
    (tiny,) = Line([1e-6, 2e-6, 1000], False).split(1e-6, 2e-6, 2)
    assert tiny == pytest.approx(1.5e-6, rel=0.01)
