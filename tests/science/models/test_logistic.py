"""The logistic model's keys, against plain draws with the coefficients that it arrives at."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import norm
from sklearn.metrics import roc_auc_score

import simlab
from simlab import InputError
from simlab.science.batch import Batch
from simlab.spec.provenance import resolved_spec
from simlab.spec.study import prepare
from tests.helpers import assert_mean, simulate_in_memory

AR = 2 * 0.5 ** abs(np.subtract.outer(np.arange(4), np.arange(4)))
AIMS = {"kind": "logistic", "auc": 0.75, "prevalence": 0.15}
NORMAL = AIMS | {
    "features": 4,
    "strengths": [1, -2, 3, 2],
    "covariance": {"ar": 0.5, "variance": 2},
}
_rng = np.random.default_rng(0)
COHORT = pd.DataFrame(
    {
        "age": _rng.normal(60, 9, 300).round(),
        "crp": _rng.lognormal(1, 1, 300).round(2),
        "smokes": _rng.integers(2, size=300),
        "label": _rng.integers(2, size=300),
    }
)


def normal_features(*shares):
    def draw(count, rng):
        X = rng.multivariate_normal(np.zeros(4), AR, count)
        cut = X[:, 4 - len(shares) :]
        cut[:] = cut > np.sqrt(2) * norm.isf(shares)
        return X

    return draw


def rows(count, rng):
    return COHORT.to_numpy()[rng.integers(300, size=count), :3]


MODELS = {
    "normal": (NORMAL, normal_features()),
    "cut": (NORMAL | {"binary": {"features": 2, "share": [0.2, 0.6]}}, normal_features(0.2, 0.6)),
    "all cut": (NORMAL | {"binary": {"features": 4, "share": 0.3}}, normal_features(*[0.3] * 4)),
    "like": (AIMS | {"like": COHORT, "strengths": [2, 1, -1]}, rows),
}
each_model = pytest.mark.parametrize("name", MODELS)


def batch_of(model, trials=1, **sample):
    spec = {"model": model, "sample": sample or {"n": 80}, "rules": ["logistic"]}
    return Batch(prepare(spec).cells[0], range(trials))


def plain(name, count, spread=0):
    """Features, their mean risk over centres with that spread, and classes."""
    model, features = MODELS[name]
    truth, rng = batch_of(model).truth.describe(), np.random.default_rng(1)
    X = features(count, rng)
    log_odds = X @ truth["coefficients"] + truth["intercept"]
    z, w = np.polynomial.hermite_e.hermegauss(20 if spread else 1)
    risks = expit(log_odds[:, None] + spread * z) @ w / w.sum()
    return X, risks, rng.random(count) < expit(log_odds + rng.normal(0, spread, count))


@each_model
def test_the_auc_and_the_prevalence_are_met(name):
    _, risks, _ = plain(name, 200_000)
    assert_mean(risks, 0.15)
    areas = [
        roc_auc_score(np.repeat([0, 1], len(p)), np.r_[p, p], sample_weight=np.r_[1 - p, p])
        for p in risks.reshape(20, -1)
    ]
    assert_mean(areas, 0.75)


def test_strengths_are_the_ratios_of_the_coefficients():
    found = batch_of(MODELS["cut"][0]).truth.describe()["coefficients"]
    assert found / found[0] == pytest.approx([1, -2, 3, 2])
    found = batch_of(MODELS["like"][0]).truth.describe()["coefficients"] * COHORT.std().values[:3]
    assert found / found[1] == pytest.approx([2, 1, -1])


@pytest.mark.parametrize("name", ["cut", "like"])
@pytest.mark.parametrize("scheme", ["full", "stratified"])
def test_samples_have_the_moments_of_plain_draws(name, scheme):
    batch = batch_of(MODELS[name][0], 200, n=100, scheme=scheme)
    X, _, y = plain(name, 100_000)
    for label in (False, True):
        ours = batch.sample.features[batch.sample.labels == label]
        for own, other in zip(ours.T, X[y == label].T, strict=True):
            assert_mean(own, other.mean(), other.std() / np.sqrt(len(other)))
    assert_mean(batch.sample.labels.ravel(), 0.15)
    assert (Batch(batch.cell, range(7, 8)).sample.features == batch.sample.features[7]).all()


@each_model
@pytest.mark.parametrize("icc", [None, 0.3])
def test_true_values_are_those_on_plain_draws(name, icc):
    model = MODELS[name][0] | {"test_points": 50_000}
    model = {"kind": "clustered", "base": model, "size": 8, "icc": icc} if icc else model
    spec = {"model": model, "sample": {"n": 80}, "rules": ["logistic"]}
    found = simulate_in_memory(spec | {"measures": ["brier", "mape"]}, 2)
    X, risks, y = plain(name, 50_000, np.pi / np.sqrt(7) if icc else 0)
    batch = batch_of(model, 2)
    p = batch.trained(0).classifiers.probabilities(np.stack([X, X]))[1, :, 0, 1]
    ours = [found["true_error"][0, 1], *found["true_measure"][0, :, 1], found["optimal_error"][1]]
    terms = [(p > 0.5) != y, (p - y) ** 2, abs(p - risks), np.minimum(risks, 1 - risks), 1 - risks]
    for own, each in zip([*ours, batch.truth.c[0, 0]], terms, strict=True):
        assert_mean(each, own, each.std() / np.sqrt(len(each)))


def test_centres_have_the_icc_on_the_latent_scale():
    base = {"kind": "logistic", "features": 1, "coefficients": 0}
    sample = batch_of({"kind": "clustered", "base": base, "size": 2, "icc": 0.3}, 500).sample
    assert (sample.groups == np.arange(80) // 2).all()
    both = norm.expect(lambda z: expit(z * np.pi / np.sqrt(7)) ** 2)
    assert_mean(sample.labels.reshape(-1, 2).all(axis=1), both)


@pytest.mark.parametrize("base", [NORMAL, {"kind": "incomplete", "base": NORMAL, "share": 0.1}])
def test_an_icc_of_1_is_refused_at_its_own_key(base):
    with pytest.raises(InputError, match=r"model\.icc: can be 0\.99 at most"):
        batch_of({"kind": "clustered", "base": base, "size": 2, "icc": 1})


def test_gaps_in_a_tables_rows_cost_nothing_where_there_are_none():
    rules = [{"kind": "pipeline", "steps": ["impute"], "base": "logistic"}]
    like = MODELS["like"][0] | {"prevalence": 0.4}
    exact, tested = (
        simulate_in_memory({"model": model, "sample": {"n": 50}, "rules": rules}, 100)["true_error"]
        for model in (like, {"kind": "incomplete", "base": like, "share": 0})
    )
    assert_mean(tested[0], exact.mean(), exact.std() / 10)


def test_a_table_is_read_beside_its_spec_and_known_by_its_content(tmp_path):
    COHORT.rename(columns={"label": "died"}).to_csv(tmp_path / "cohort.csv", index=False)
    model = MODELS["like"][0] | {"like": {"path": "cohort.csv", "label": "died"}}
    spec = {"model": model, "sample": {"n": 80}, "rules": ["logistic"]}
    (path := tmp_path / "study.yaml").write_text(json.dumps(spec))
    found = Batch(prepare(path).cells[0], range(1)).sample.features
    assert (found == batch_of(MODELS["like"][0]).sample.features).all()
    simlab.run(path, tmp_path / "study.zarr", trials=2, workers=1)
    COHORT[1:].rename(columns={"label": "died"}).to_csv(tmp_path / "cohort.csv", index=False)
    with pytest.raises(InputError, match=r"the table of predictors .* has changed"):
        simlab.run(path, tmp_path / "study.zarr", trials=4, workers=1)


def test_a_category_becomes_indicators():
    wards = np.array(["a", "b", "c"])[np.arange(300) % 3]
    model = AIMS | {"like": COHORT.assign(ward=wards), "strengths": [0, 0, 0, 0, 1]}
    batch = batch_of(model | {"auc": 0.7}, events_per_variable=3)
    assert batch.truth.describe()["features"] == ["age", "crp", "smokes", "ward=b", "ward=c"]
    assert batch.sample.n == 100
    assert {*map(tuple, batch.sample.features[0, :, 3:])} == {(0, 0), (1, 0), (0, 1)}


def test_a_prevalence_gives_the_samples_of_its_c():
    by_c = {"kind": "logistic", "features": 2, "auc": 0.75, "c": 0.85}
    ours, theirs = (batch_of(each).sample for each in (AIMS | {"features": 2}, by_c))
    assert (ours.features == theirs.features).all()
    assert (ours.labels == theirs.labels).all()


def test_events_per_variable_settle_the_size():
    spec = {
        "sweep": {"p": [0.15, 0.8], "epv": [2.5, 10]},
        "model": AIMS | {"features": 6, "prevalence": "$p"},
        "sample": {"events_per_variable": "$epv"},
        "rules": ["logistic"],
    }
    for given in (spec, resolved_spec(prepare(spec))):
        assert [cell.setting.sampling.n for cell in prepare(given).cells] == [100, 400, 75, 300]


@pytest.mark.parametrize(
    ("model", "sample", "message"),
    [
        (AIMS, {"n": 9}, "needs the number of `features`"),
        (NORMAL | {"c": 0.5}, {"n": 9}, "model.c: is 1 minus `prevalence`"),
        (NORMAL | {"strengths": [0] * 4}, {"n": 9}, "whose strength is not 0"),
        (NORMAL | {"binary": {"features": 5}}, {"n": 9}, "model.binary.features: 5 is more"),
        (AIMS | {"features": 1, "binary": {"features": 1}, "auc": 0.9}, {"n": 9}, "0.7941 at most"),
        (AIMS | {"like": COHORT, "strengths": [1]}, {"n": 9}, "3 features: age, crp, smokes"),
        (AIMS | {"like": COHORT, "features": 2}, {"n": 9}, "model.features: the table has 3"),
        (AIMS | {"like": "nowhere.csv"}, {"n": 9}, "model.like.path: .*nowhere.csv"),
        (NORMAL, {"n": 9, "events_per_variable": 5}, "sample.n: give `n` or"),
        (NORMAL, {"events_per_variable": 1e300}, "sample.events_per_variable: gives"),
        ({"kind": "dirichlet", "bins": 4}, {"events_per_variable": 5}, "this model has bins"),
    ],
)
def test_a_faulty_model_is_named(model, sample, message):
    with pytest.raises(InputError, match=message):
        batch_of(model, **sample)
