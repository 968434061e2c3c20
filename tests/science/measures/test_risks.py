"""True risks, and the true values of measures with thresholds, against plain formulas."""

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.special import expit, logit
from scipy.stats import multivariate_normal, norm

from simlab import InputError
from simlab.extending import MeanMeasure, SimpleMeasure, check_measure
from simlab.science.batch import Batch
from simlab.spec.study import prepare
from tests.helpers import assert_mean, simulate_in_memory

AR = 0.6 ** abs(np.subtract.outer(np.arange(3), np.arange(3)))
SLOPES = np.array([1.0, -0.5, 0.3])
LOGISTIC = {
    "kind": "logistic",
    "features": 3,
    "covariance": {"ar": 0.6},
    "coefficients": SLOPES.tolist(),
    "intercept": -1.2,
}
GAUSSIAN = {"kind": "gaussian", "features": 3, "mean1": 0.8, "c": 0.7, "covariance": {"ar": 0.6}}
BENEFIT = {"kind": "net_benefit", "threshold": 0.2}


def study(model, measures, rules=("logistic",), n=60, **more):
    return {"model": model, "sample": {"n": n}, "rules": rules, "measures": measures} | more


def fits(spec, trials):
    return Batch(prepare(spec).cells[0], range(trials)).trained(0).classifiers


def plain_logistic(count, rng):
    X = rng.multivariate_normal(np.zeros(3), AR, count)
    return X, expit(np.outer(X @ SLOPES - 1.2, [-1, 1]))


def plain_normals(*components):
    """Each is a class, a probability, a mean and a covariance."""
    labels, masses, means, covariances = zip(*components, strict=True)
    laws = [multivariate_normal(np.full(3, m), s) for m, s in zip(means, covariances, strict=True)]

    def draw(count, rng):
        sizes = rng.multinomial(count, masses)
        X = np.vstack([law.rvs(size, rng) for law, size in zip(laws, sizes, strict=True)])
        joint = (np.array([law.pdf(X) for law in laws]).T * masses) @ np.eye(max(labels) + 1)[
            [*labels]
        ]
        return X, joint / joint.sum(axis=1, keepdims=True)

    return draw


THREE = [{"mean": 0}, {"mean": 1}, {"mean": -1, "covariance": 2}]
MIXED = [[{"mean": 0}], [{"mean": 1, "weight": 3}, {"mean": -2, "covariance": {"ar": 0.6}}]]
MODELS = {
    "logistic": (LOGISTIC, plain_logistic),
    "shared": (GAUSSIAN, plain_normals((0, 0.7, 0, AR), (1, 0.3, 0.8, AR))),
    "separate": (GAUSSIAN | {"covariance1": 2}, plain_normals((0, 0.7, 0, AR), (1, 0.3, 0.8, 2))),
    "three": (
        {"kind": "gaussian", "features": 3, "classes": THREE, "c": [0.5, 0.3, 0.2]},
        plain_normals((0, 0.5, 0, 1), (1, 0.3, 1, 1), (2, 0.2, -1, 2)),
    ),
    "mixture": (
        {"kind": "mixture", "features": 3, "classes": MIXED, "c": 0.6},
        plain_normals((0, 0.6, 0, 1), (1, 0.3, 1, 1), (1, 0.1, -2, AR)),
    ),
}


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize(
    "rule", ["lda", {"kind": "lda", "select": {"kind": "ttest", "features": 2}}, "qda"], ids=str
)
def test_the_mape_is_that_on_plain_draws(name, rule):
    model, plain = MODELS[name]
    spec = study(model | {"test_points": 20_000}, ["mape"], [rule])
    X, risks = plain(20_000, np.random.default_rng(0))
    gaps = abs(fits(spec, 2).probabilities(np.stack([X, X]))[:, :, 0] - risks).sum(axis=2) / 2
    for own, found in zip(gaps, simulate_in_memory(spec, 2)["true_measure"].ravel(), strict=True):
        assert_mean(own, found, own.std() / np.sqrt(len(own)))


def test_the_mape_on_bins_is_a_sum_over_them():
    p, q = np.array([[0.5, 0.3, 0.2, 0], [0.1, 0.2, 0.7, 0]])
    spec = study({"kind": "discrete", "p": [*p], "q": [*q], "c": 0.6}, ["mape"], ["histogram"], 12)
    said = fits(spec, 5).probabilities(np.tile(np.arange(4, dtype=np.int32), (5, 1)))[:, :, 0, 1]
    expected = abs(said * (0.6 * p + 0.4 * q) - 0.4 * q).sum(axis=1)
    assert simulate_in_memory(spec, 5)["true_measure"].ravel() == pytest.approx(expected)


@pytest.mark.parametrize(
    "model",
    [
        {"kind": "dirichlet", "bins": 4},
        {
            "kind": "normal_wishart",
            "features": 2,
            "kappa": 6,
            "nu": 2,
            "scale": 1,
            "test_points": 500,
        },
    ],
    ids=lambda model: model["kind"],
)
def test_each_trial_of_a_prior_has_its_own_risks(model):
    rule = "histogram" if "bins" in model else "qda"
    found = simulate_in_memory(study(model, ["mape"], [rule], 20_000), 6)["true_measure"]
    assert found.max() < 0.02  # since these rules are consistent


class Gap(SimpleMeasure):
    needs, needs_true_probabilities, better = "probabilities", True, "lower"

    def value_one(self, y, response, weights, true):
        return weights @ abs(response[:, 1] - true[:, 1])


class Regret(MeanMeasure):
    needs_true_probabilities = True

    def terms(self, responses):
        risk = responses.true_probabilities[..., 1]
        return abs(2 * risk - 1) * (responses.values != (risk > 0.5))


@pytest.mark.parametrize("model", [LOGISTIC, GAUSSIAN], ids=lambda model: model["kind"])
@pytest.mark.parametrize("n", [3, 12, 400])  # fits that are constant, steep and good
def test_users_measures_see_the_true_risks(model, n):
    found = simulate_in_memory(study(model, ["mape", Gap(), Regret()], n=n), 8)
    closed, integrated, regret = found["true_measure"][0]
    assert integrated == pytest.approx(closed, abs=3e-6)
    assert regret == pytest.approx(found["true_error"][0] - found["optimal_error"], abs=3e-6)


def test_the_checks_give_a_measure_true_risks():
    for measure in (Gap(), Regret(), "mape"):
        check_measure(measure)


def tails(model, weights, offset):
    """A function that gives each class's mass above a score, and the density of class 1."""
    spread = np.sqrt(weights @ AR @ weights)
    if model is GAUSSIAN:
        zero, one = norm(offset, spread), norm(offset + 0.8 * weights.sum(), spread)
        return lambda s: (0.7 * zero.sf(s), 0.3 * one.sf(s)), lambda s: 0.3 * one.pdf(s)
    slope = weights @ AR @ SLOPES / spread**2
    rest, (z, w) = np.sqrt(SLOPES @ AR @ SLOPES - (slope * spread) ** 2), HERMITE
    x, mass = np.polynomial.legendre.leggauss(80)

    def density(s):
        risk = expit(np.add.outer(slope * (s - offset) - 1.2, rest * z)) @ w / w.sum()
        return np.exp(-(((s - offset) / spread) ** 2) / 2) / (spread * np.sqrt(2 * np.pi)) * risk

    def above(s):
        half = (offset + 9 * spread - s) / 2
        ones = half * mass @ density(s + half * (x + 1))
        return norm.sf(s, offset, spread) - ones, ones

    return above, density


HERMITE = np.polynomial.hermite_e.hermegauss(40)


class Benefit(SimpleMeasure):
    needs = "probabilities"

    def value_one(self, y, response, weights):
        return weights @ ((response[:, 1] > 0.2) * (y - (1 - y) / 4))


@pytest.mark.parametrize("model", [LOGISTIC, GAUSSIAN], ids=lambda model: model["kind"])
def test_thresholds_and_precisions_are_integrated_to_the_stated_accuracy(model):
    spec = study(model, [BENEFIT, Benefit(), "average_precision"])
    fit, found = fits(spec, 2), simulate_in_memory(spec, 2)["true_measure"][0]
    for weights, offset, values in zip(fit.weights[:, 0], fit.offset[:, 0], found.T, strict=True):
        above, density = tails(model, weights, offset)
        zeros, ones = above(logit(0.2))
        reach = offset + 7.5 * np.sqrt(weights @ AR @ weights) * np.array([-1, 1.1])
        area, _ = quad(lambda s, a=above, f=density: f(s) * a(s)[1] / sum(a(s)), *reach)
        assert values[:2] == pytest.approx(ones - zeros / 4, abs=1e-7)
        assert values[2] == pytest.approx(area / above(reach[0])[1], abs=1e-6)


@pytest.mark.parametrize("model", [LOGISTIC, GAUSSIAN], ids=lambda model: model["kind"])
def test_a_constant_score_has_the_prevalence_as_its_average_precision(model):
    spec = study(model, ["average_precision"], n=1)
    prevalence = 1 - prepare(spec).cells[0].model.class_probability
    assert simulate_in_memory(spec, 6)["true_measure"] == pytest.approx(prevalence, abs=1e-6)


def test_just_the_thresholds_of_a_users_measure_are_found():
    class Binned(SimpleMeasure):
        needs = "probabilities"

        def value_one(self, y, response, weights):
            p = response[:, 1]
            return abs(np.bincount((10 * p).astype(int).clip(max=9), weights * (y - p))).sum()

    class Pairs(SimpleMeasure):
        needs = "scores"

        def value_one(self, y, response, weights):
            return (weights * y) @ (response[:, None] > response) @ (weights * (1 - y))

    assert expit(Binned().response_jumps) == pytest.approx(np.r_[1:5, 6:10] / 10)
    assert Pairs().response_jumps == Gap().response_jumps == ()


def test_what_cannot_give_the_mape_is_named():
    table = {"kind": "dataset", "path": "sklearn:breast_cancer", "top_variance": 2}
    with pytest.raises(InputError, match=r"measures.0.: `mape` needs the true risks.*`dataset`"):
        prepare(study(table, ["mape"]))
    with pytest.raises(InputError, match="`mape` needs the true risks, so it has no interval"):
        prepare(study(LOGISTIC, [], intervals=[{"kind": "wald", "measure": "mape"}]))
    tuned = {"kind": "tuned", "base": "logistic", "grid": {"l2": [1, 2]}, "measure": "mape"}
    with pytest.raises(InputError, match="has no meaning for the mape"):
        prepare(study(LOGISTIC, [], [tuned]))
    with pytest.warns(UserWarning, match="`mape` has no meaning for `cv`"):
        found = simulate_in_memory(study(LOGISTIC, ["mape"], estimators=["cv"]), 2)
    assert np.isnan(found["estimated_measure"]).all()
    assert np.isfinite(found["true_measure"]).all()


PUBLISHED = {"kind": "logistic", "features": 10, "auc": 0.85, "prevalence": 0.2}


@pytest.mark.parametrize(("n", "mean", "spread"), [(309, 0.0509, 0.0117), (535, 0.0383, 0.0081)])
def test_the_mape_of_samplesizedev(n, mean, spread):
    (found,) = simulate_in_memory(study(PUBLISHED, ["mape"], n=n), 1000)["true_measure"][0]
    assert_mean(found, mean, spread / np.sqrt(1000))
    assert found.std() == pytest.approx(spread, rel=4 / np.sqrt(1000))


@pytest.mark.parametrize(
    ("n", "slope", "spread", "share", "auc", "brier"),
    [(309, 0.837, 0.123, 0.43, 0.836, 0.118), (535, 0.907, 0.096, 0.71, 0.842, 0.115)],
)
def test_the_table_of_samplesizedev(n, slope, spread, share, auc, brier):
    spec = study(PUBLISHED, ["calibration_slope", "auc", "brier"], n=n)
    slopes, areas, scores = simulate_in_memory(spec, 1000)["true_measure"][0]
    assert_mean(slopes, slope, spread / np.sqrt(1000))
    assert slopes.std() == pytest.approx(spread, rel=4 / np.sqrt(1000))
    assert_mean(abs(slopes - 1) <= 0.15, share, 0.016)
    assert_mean(areas, auc, 0.0005)  # they are printed to three places
    assert_mean(scores, brier, 0.0003)


BACKWARD = {"kind": "pipeline", "steps": ["backward"], "base": "logistic"}


@pytest.mark.parametrize(
    ("rule", "mape", "mape_se", "brier", "benefit"),
    [
        ("logistic", 0.0509, 0.0004, 0.1184, 0.1011),
        ({"kind": "logistic", "firth": True}, 0.0497, 0.0003, 0.1180, 0.1013),
        ({"kind": "logistic", "shrinkage": "heuristic"}, 0.0493, 0.0003, 0.1179, 0.1012),
        (BACKWARD, 0.0549, 0.0005, 0.1196, 0.0998),
    ],
)
def test_the_reference_fits(rule, mape, mape_se, brier, benefit):
    spec = study(PUBLISHED, ["mape", "brier", BENEFIT], [rule], 309)
    found = simulate_in_memory(spec, 600)["true_measure"][0]
    assert_mean(found[0], mape, mape_se)
    assert_mean(found[1], brier, 0.0001)
    assert_mean(found[2], benefit, 0.0001)


@pytest.mark.slow
def test_cv_pools_the_average_precision_and_lpo_has_none():
    spec = study(GAUSSIAN, ["average_precision"], ["lda"], 100, estimators=["cv", "lpo"])
    with pytest.warns(UserWarning, match="`average_precision` has no meaning for `lpo`"):
        found = simulate_in_memory(spec, 100)
    by_folds, by_pairs = found["estimated_measure"][0, :, 0]
    assert_mean(by_folds - found["true_measure"][0, 0], 0)
    assert np.isnan(by_pairs).all()
