"""The logic model, and the true CoD and IMP score."""

from itertools import combinations, product

import numpy as np
import pytest

import simlab
from simlab.determination import cod_from_errors, imp_score, true_cod
from simlab.errors import InputError
from simlab.science.core.sampling import Sampling
from simlab.science.models.base import Model
from tests.helpers import assert_mean, simulate_in_memory


def logic(**fields):
    return {"kind": "logic", "predictive_power": 0.9, **fields}


def joint_of(block):
    model = Model.parse(block)
    c, (p, q) = model.class_probability, model.bin_probabilities(Sampling(n=1))
    return np.stack([c * p, (1 - c) * q])


@pytest.mark.parametrize(
    ("gate", "function"),
    [
        ("and", all),
        ("OR", any),
        ("nand", lambda x: not all(x)),
        ("nor", lambda x: not any(x)),
        ("xor", lambda x: x[0] ^ x[1] ^ x[2]),
        ("xnor", lambda x: not x[0] ^ x[1] ^ x[2]),
        ("majority", lambda x: sorted(x)[1]),
    ],
)
def test_a_gate_is_its_truth_table_seen_through_noise(gate, function):
    table = [int(function(x)) for x in product((0, 1), repeat=3)]
    joint = joint_of(logic(gate=gate, predictors=3, bias=0.3))
    np.testing.assert_allclose(joint[1] / joint.sum(axis=0), np.where(table, 0.9, 0.1))
    np.testing.assert_array_equal(joint, joint_of(logic(truth_table=table, bias=0.3)))


def test_predictors_have_the_biases_and_covariances_given():
    bias, covariance = [0.3, 0.5, 0.6], [0.02, -0.03, 0.05]
    mass = joint_of(logic(gate="or", bias=bias, covariance=covariance)).sum(axis=0)
    x = np.array(list(product((0, 1), repeat=3)))
    np.testing.assert_allclose(mass @ x, bias)
    matrix = np.cov(x.T, aweights=mass, ddof=0)
    np.testing.assert_allclose(matrix[np.triu_indices(3, 1)], covariance)


def test_samples_follow_the_model():
    # P(both on) = 0.7 · 0.6 + 0.08 = 0.5 and P(neither) = 0.2, so the gate is on with 0.8.
    model = logic(gate="or", bias=[0.7, 0.6], covariance=0.08)
    spec = {"model": model, "sample": {"n": 10}, "rules": ["histogram"], "record": ["drawn_n0"]}
    result = simulate_in_memory(spec, 4000)
    assert_mean(result["drawn_n0"], 10 * (0.8 * 0.1 + 0.2 * 0.9))
    np.testing.assert_allclose(result["optimal_error"], 0.1)


@pytest.mark.parametrize(
    ("model", "cod", "imp"),
    [
        (logic(gate="xor"), 0.8, 0.8),
        (logic(gate="xor", predictive_power=1, predictors=4), 1, 1),
        (logic(gate="xor", predictive_power=0.5), 0, 0),
        (logic(gate="and"), 2 / 3, 2 / 3),  # ε₀ = 0.3, and one predictor does no better
        (logic(truth_table=[0, 0, 1, 1]), 0.8, 0),  # the first predictor alone
        (logic(gate="and", covariance=0.25), 0.8, 0),  # two copies of one predictor
        (logic(gate="xor", bias=[0.5, 0.8]), 0.8, 0.32),  # the first alone errs with 0.26
        (logic(truth_table=[1, 1, 1, 1], predictive_power=1), 1, 0),  # 0/0
        ({"kind": "zipf", "bins": 2, "bayes_error": 0.2}, 0.6, 0.6),
    ],
)
def test_cases_worked_on_paper(model, cod, imp):
    assert (true_cod(model), imp_score(model)) == pytest.approx((cod, imp), abs=1e-12)


def test_against_the_best_of_all_classifiers():
    p, q = np.random.default_rng(1).dirichlet(np.ones(12) / 2, 2)
    model, levels = {"kind": "discrete", "p": p.tolist(), "q": q.tolist(), "c": 0.45}, [2, 3, 2]
    points, cods = np.array(list(product(*map(range, levels)))), {(): 0.0}
    for kept in (each for size in (1, 2, 3) for each in combinations(range(3), size)):
        seen, cell = np.unique(points[:, kept], axis=0, return_inverse=True)
        labels = np.array(list(product((0, 1), repeat=len(seen))))[:, cell]
        cods[kept] = 1 - (labels @ (0.45 * p) + (1 - labels) @ (0.55 * q)).min() / 0.45
        highest = max(cod for subset, cod in cods.items() if set(subset) < set(kept))
        assert true_cod(model, kept, levels) == pytest.approx(cods[kept])
        assert imp_score(model, kept, levels) == pytest.approx(cods[kept] - highest)
    assert true_cod(model) == pytest.approx(cods[0, 1, 2])


def test_a_constant_target_has_cod_1_and_a_failure_stays_one():
    errors, baselines = np.array([[0, 0.1, np.nan, 0.1, 0.3], [0, 0, 0, np.nan, 0.2]])
    np.testing.assert_allclose(cod_from_errors(errors, baselines), [1, 1, np.nan, np.nan, -0.5])


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (logic(), "exactly one of gate, truth_table"),
        (logic(gate="or", truth_table=[0, 1]), "exactly one of gate, truth_table"),
        (logic(gate="xr"), r"model\.gate: .*'xor'"),
        (logic(truth_table=[0, 1, 1]), "truth_table: has 3 values, but 2 predictors have 4"),
        (logic(truth_table=110), "truth_table: must be a list of 0s and 1s"),
        (logic(truth_table=[]), "truth_table"),
        (logic(truth_table=[1]), "truth_table: must describe from 1 to 12"),
        (logic(gate="or", bias=[0.5] * 40), "bias: must describe from 1 to 12"),
        (logic(gate="or", predictors=3, bias=[0.5, 0.5]), "bias: has 2 values for 3 predictors"),
        (logic(gate="or", bias=[0.2, 0.5], covariance=0.2), r"covariance: .* as far as 0\.1$"),
        (logic(gate="or", bias=0.2, covariance=-0.1), r"covariance: .* as far as -0\.04$"),
        (logic(gate="or", predictive_power=0.4), "predictive_power"),
        ({"kind": "dirichlet", "bins": 4}, "not one fixed distribution"),
        ({"kind": "zipf", "bins": 4, "expected_error": 0.3}, "depends on a sample"),
        ({"kind": "zipf", "bins": 6, "alpha": 1}, "levels: .* with product 6"),
    ],
)
def test_bad_models(model, message):
    with pytest.raises(InputError, match=message):
        imp_score(model)


def test_a_predictor_that_the_model_lacks():
    with pytest.raises(InputError, match="numbered 0 to 1, not 2"):
        true_cod(logic(gate="or"), [1, 2])


def test_exact_results_serve_it():
    spec = {"model": logic(gate="and"), "sample": {"n": 1}, "rules": ["histogram"]}
    # Class 0 is guessed everywhere, at an error of 0.3, but in the bin of a point of class 1.
    # That saves 0.2 with probability 0.25 · 0.9, and costs 0.2 with probability 0.75 · 0.1.
    assert simlab.exact(spec).true_mean.item() == pytest.approx(0.3 - 0.2 * 0.225 + 0.2 * 0.075)
