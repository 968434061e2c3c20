"""Each bound holds for exact values, and is no looser than its formula."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import simlab
from simlab import bounds
from tests.helpers import simulate_in_memory

SIZES = np.array([2, 3, 7, 20, 150])
SLACK = 1e-12


@st.composite
def distributions(draw):
    bins = draw(st.integers(1, 6))
    weights = st.lists(st.integers(0, 9), min_size=bins, max_size=bins).filter(any)
    return {"p": draw(weights), "q": draw(weights), "c": draw(st.sampled_from([0.5, 0.31, 0.9]))}


def exact(model, rule="histogram", estimators=("resub", "loo")):
    spec = {"sweep": {"n": SIZES}, "model": model, "sample": {"n": "$n"}, "rules": [rule]}
    return simlab.exact(spec | {"estimators": estimators}).squeeze("rule")


@given(distributions())
def test_the_distribution_free_bounds(model):
    summary, bins = exact({"kind": "discrete", **model}), len(model["p"])
    resub, loo = (summary.sel(estimator=name) for name in ("resub", "loo"))
    assert (loo.rms <= bounds.loo_rms(SIZES)).all()
    assert (resub.rms <= bounds.resub_rms(SIZES, bins)).all()
    assert (resub.estimate_variance <= bounds.resub_variance(SIZES)).all()
    excess = summary.true_mean - summary.optimal_error_mean
    assert ((excess >= -SLACK) & (excess <= bounds.excess_error(SIZES, bins))).all()


@given(distributions())
def test_glicks_bounds(model):
    summary = exact({"kind": "discrete", **model}, {"kind": "histogram", "ties": "random"})
    excess = summary.true_mean - summary.optimal_error_mean
    assert (excess <= bounds.glick_excess_error(SIZES, **model) + SLACK).all()
    if model["c"] == 0.31:  # no bin is tied
        shortfall = summary.optimal_error_mean - summary.estimate_mean.sel(estimator="resub")
        assert (shortfall >= -SLACK).all()
        assert (shortfall <= bounds.glick_resub_shortfall(SIZES, **model) + SLACK).all()


@pytest.mark.parametrize("bins", [1, 2, 16])
def test_the_bayesian_bound(bins):
    model = {"kind": "dirichlet", "bins": bins, "c": {"beta": [1, 1]}}
    assert (exact(model, "obc", ["bayes"]).rms.squeeze() <= bounds.bayes_rms(SIZES)).all()
    for given_c, scheme in (({"beta": [1, 1]}, "full"), (0.3, "stratified")):
        spec = {"model": model | {"c": given_c}, "sample": {"n": 10, "scheme": scheme}}
        spec |= {"rules": ["histogram"], "record": ["conditional_rms"]}
        assert simulate_in_memory(spec, 2000)["conditional_rms"].max() <= bounds.bayes_rms(10)


def test_the_holdout_bound_is_reached_by_a_coin():
    spec = {"model": {"kind": "discrete", "p": [1], "q": [1]}, "sample": {"n": 30}}
    spec |= {"rules": ["histogram"], "estimators": ["holdout"], "record": ["holdout_true_error"]}
    found = simulate_in_memory(spec, 20_000)
    squares = ((found["estimated_error"] - found["holdout_true_error"]) ** 2).ravel()
    assert abs(squares.mean() - bounds.holdout_rms(9) ** 2) < 4 * squares.std() / 20_000**0.5


def test_values_that_the_papers_print():
    assert bounds.loo_rms([200, 30]) == pytest.approx([0.506, 0.8576], abs=5e-4)
    assert bounds.glick_rate([1, 0], [0, 1]) == pytest.approx(np.log(2))


def test_conditions_are_checked():
    with pytest.raises(simlab.InputError, match="n must be at least 2"):
        bounds.loo_rms(1)
    with pytest.raises(simlab.InputError, match="fails in bin 1"):
        bounds.glick_resub_shortfall(10, [3, 1, 0], [0, 1, 3])
