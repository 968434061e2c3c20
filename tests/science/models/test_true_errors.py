from dataclasses import dataclass

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.linalg import block_diag
from scipy.stats import multivariate_normal, ncx2, norm

from simlab.errors import InputError
from simlab.science.batch import Batch
from simlab.science.core.classifiers import Classifiers
from simlab.science.numerics.quadratic_kernels import chance_positive
from simlab.spec.provenance import approximations
from simlab.spec.study import prepare
from tests.helpers import assert_mean, simulate_in_memory
from tests.science.plain import spec

UNEQUAL = {
    "features": 5,
    "c": 0.3,
    "covariance0": {"block": 2, "rho": 0.8},
    "covariance1": {"block": 3, "rho": -0.3, "variance": 2},
}
COVARIANCES = (
    block_diag(*[[[1, 0.8], [0.8, 1]]] * 2, 1),
    2 * block_diag(1.3 * np.eye(3) - 0.3, 1.3 * np.eye(2) - 0.3),
)


@dataclass(frozen=True)
class Opaque(Classifiers):
    """Hides the form of classifiers, so that only test points can find their error."""

    hidden: Classifiers

    def predict(self, features):
        return self.hidden.predict(features)


def batch(trials=1, **given):
    return Batch(prepare(spec(**given)).cells[0], range(trials))


def chance(squares, slopes, offset):
    return chance_positive(*(np.array([each], float) for each in (squares, slopes, offset)))[0]


def one_term(square, slope, offset):
    """P(square·z² + slope·z + offset > 0), from the roots."""
    if (discriminant := slope**2 - 4 * square * offset) <= 0:
        return float(square > 0)
    q = -(slope + np.copysign(np.sqrt(discriminant), slope)) / 2
    between = abs(norm.cdf(q / square) - norm.cdf(offset / q))
    return 1 - between if square > 0 else between


def test_forms_of_one_term_on_every_scale():
    rng = np.random.default_rng(0)
    for terms in rng.normal(size=(1000, 3)) * 10 ** rng.uniform(-8, 2, (1000, 3)):
        assert chance(terms[:1], terms[1:2], terms[2]) == pytest.approx(one_term(*terms), abs=1e-7)


@pytest.mark.parametrize("terms", [2, 7, 3000])
@pytest.mark.parametrize("tail", [1e-6, 0.1, 0.5, 0.99])
def test_noncentral_chi_square(terms, tail):
    offset = terms / 4 - ncx2.isf(tail, terms, terms / 4)
    assert chance(np.ones(terms), np.ones(terms), offset) == pytest.approx(tail, abs=1e-8)


def test_indefinite_forms():
    rng = np.random.default_rng(1)
    for a, b, p, q, offset in rng.normal(size=(8, 5)) * 10 ** rng.uniform(-1.5, 0.5, (8, 5)):

        def given(z, a=a, b=b, p=p, q=q, offset=offset):
            return np.exp(-z * z / 2) * one_term(a, p, offset + b * z * z + q * z)

        kinks = np.roots([b, q, offset - p * p / (4 * a)])
        kinks = kinks[np.isreal(kinks) & (abs(kinks) < 8)].real
        expected = quad(given, -8, 8, points=[0, *kinks], epsabs=1e-7)[0] / np.sqrt(2 * np.pi)
        assert chance([a, b], [p, q], offset) == pytest.approx(expected, abs=1e-6)


def test_samples_have_the_stated_law():
    sample = batch(n=100_000, scheme="full", mean1=[1, 2, 3, 4, 5], **UNEQUAL).sample
    x, y = sample.features[0], sample.labels[0]
    assert_mean(~y, 0.3)
    for own, mean, covariance in zip((x[~y], x[y]), (0, np.arange(1, 6)), COVARIANCES, strict=True):
        centred = own - mean
        for j, k in np.ndindex(5, 5):
            assert_mean(centred[:, j], 0)
            assert_mean(centred[:, j] * centred[:, k], covariance[j, k])


@pytest.mark.parametrize("kind", ["lda", "qda"])
@pytest.mark.parametrize("select", [None, {"kind": "ttest", "features": 3}], ids=["all", "three"])
def test_computed_errors_agree_with_test_points(kind, select):
    rules = [{"kind": kind, "select": select}]
    drawn = batch(4, rules=rules, n=40, mean1=0.5, test_points=200_000, **UNEQUAL)
    computed = drawn.true_law(0, "labels").errors
    tested = drawn.truth.confusion(Opaque(drawn.trained(0).classifiers)).errors
    assert (abs(tested - computed) < 4 * np.sqrt(computed * (1 - computed) / 100_000)).all()
    assert (tested != computed).all()


def test_the_result_states_the_test_points():
    bagged = {"rules": [{"kind": "bagging", "base": "lda"}]}
    assert "5,000 test points" in approximations(prepare(spec(test_points=5000) | bagged))[0]
    assert not approximations(prepare(spec() | {"rules": ["lda", "qda"]}))


def test_test_points_leave_the_samples_alone():
    np.testing.assert_array_equal(batch(test_points=50).sample.features, batch().sample.features)


@pytest.mark.parametrize("equal", [True, False])
def test_the_bayes_error_is_that_of_the_bayes_classifier(equal):
    model = UNEQUAL | ({"covariance1": UNEQUAL["covariance0"]} if equal else {})
    drawn = batch(n=200_000, scheme="full", bayes_error=0.1, informative=3, **model)
    mean1 = drawn.truth.classes[1].means[0]
    assert mean1.tolist() == [mean1[0]] * 3 + [0, 0]
    assert drawn.truth.optimal_error() == pytest.approx(0.1, abs=1e-9)
    x, y = drawn.sample.features[0], drawn.sample.labels[0]
    zero = 0.3 * multivariate_normal(np.zeros(5), COVARIANCES[0]).pdf(x)
    one = 0.7 * multivariate_normal(mean1, COVARIANCES[0 if equal else 1]).pdf(x)
    assert_mean((one > zero) != y, 0.1)


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ({"features": 4, "mean1": 1}, norm.cdf(-1)),
        ({"features": 9, "mean0": -1, "mean1": 1, "informative": 1}, norm.cdf(-1)),
        ({"mean1": 0}, 0.5),
        ({"mean1": 0, "c": 0.8}, 0.2),
        ({"mean1": 1, "c": 1, "covariance1": 2}, 0),
        (
            {"features": 1, "mean1": 0, "covariance1": 4},
            0.5 + norm.cdf(np.sqrt(np.log(4) / 3)) - norm.cdf(np.sqrt(4 * np.log(4) / 3)),
        ),
    ],
)
def test_bayes_errors_in_closed_form(model, expected):
    assert batch(**model).truth.optimal_error() == pytest.approx(expected, abs=1e-9)


def test_many_features_need_no_dense_matrix():
    model = {"features": 100_000, "covariance": {"block": 5, "rho": 0.8}, "covariance1": 1.0}
    wide = spec(["lda", "qda"], ["resub", "plug_in"], n=6, mean1=0.01, **model)
    results = simulate_in_memory(wide, 1)
    assert results["optimal_error"] < 1e-9
    assert (abs(results["true_error"] - 0.5) < 0.05).all()


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"bayes_error": None}, "needs `bayes_error`, or"),
        ({"bayes_error": 0.1, "mean1": 1}, "not both"),
        ({"bayes_error": 0.3, "c": 0.2}, r"bayes_error.*0\.2 at most"),
        ({"bayes_error": 0.5, "covariance1": 3}, "at most"),
        ({"mean1": [1, 2]}, "mean1.*2 values for 3 features"),
        ({"mean1": [1, 2, 3], "informative": 2}, "informative.*list"),
        ({"informative": 4}, "informative.*more than the 3"),
        ({"covariance": 0}, "covariance.*a positive number"),
        ({"covariance": [1, 2, 3]}, "covariance.*a matrix"),
        ({"covariance": [[1, 0], [0, 1]]}, "covariance.*3 rows of 3"),
        ({"features": 2, "covariance0": [[1, 0.5], [0, 1]]}, "covariance0.*symmetric"),
        ({"features": 2, "covariance1": [[1, 1], [1, 1]]}, "covariance1.*positive definite"),
        ({"covariance": {"block": 3, "rho": -0.5}}, "covariance.rho.*above -0.5"),
        ({"covariance": {"block": 3, "roh": 0.5}}, "did you mean 'rho'"),
    ],
)
def test_bad_models_are_named(model, message):
    with pytest.raises(InputError, match=message):
        prepare(spec(**model))
