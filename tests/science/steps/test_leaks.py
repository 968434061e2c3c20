"""Nothing leaks from held-out points, unless `once` asks for it."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA as PlainPca
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import StandardScaler

from simlab.kinds import Loo
from simlab.science.core.samples import TrainingSets
from simlab.science.estimators.trained import Trained
from simlab.science.measures.base import ERROR_RATE
from simlab.science.methods import Rule
from tests.helpers import assert_mean, simulate_in_memory
from tests.science.steps.chains import (
    PCA,
    PLATT,
    STEPS,
    TTEST,
    Clip,
    Jitter,
    fitted,
    handed_on,
    kind,
    name_of,
    once,
    pipeline,
    points,
    sets_of,
    setting_for,
    written_out,
)

NOISE = kind("gaussian", features=20, mean0=9, mean1=9, test_points=400)
UNBALANCED = {"sizes": [20, 8], "scheme": "stratified"}
NEAREST = kind("knn", neighbors=1)


def scores_of_two_samples(rule):
    """The samples differ only in the points that the training sets leave out."""
    (X, y), new = points(n=40), points(seed=1)[0]
    weights = sets_of(X, y).weights[..., 1:] * (np.arange(40) % 4 > 0)[:, None]
    other_X, other_y = X.copy(), y.copy()
    other_X[:, ::4], other_y[:, ::4] = points(n=10, seed=2)[0] * [3, 2, 1, 1], 1 - y[:, ::4]
    for sample in (sets_of(X, y).sample, sets_of(other_X, other_y).sample):
        streams = sample.streams.split(range(3))
        yield fitted(rule, TrainingSets(sample, weights, lambda: streams)).scores(new)  # noqa: B023


@pytest.mark.parametrize("step", [*STEPS, Clip(), Jitter(), PlainPca(2)], ids=name_of)
def test_held_out_points_change_no_fit(step):
    np.testing.assert_allclose(*scores_of_two_samples(pipeline(step, base="dlda")), atol=1e-6)


@pytest.mark.parametrize(
    "rule",
    [
        pipeline(PLATT, "standardize", "smote", PCA, "undersample"),
        pipeline("smote", base=kind("bagging", base=pipeline(PCA), members=3)),
        kind("tuned", base=pipeline("oversample", PCA), grid={"pca.components": [1, 3]}, by="loo"),
    ],
)
def test_held_out_points_change_no_nested_fit(rule):
    np.testing.assert_allclose(*scores_of_two_samples(rule), atol=1e-6)


@pytest.mark.parametrize(
    "step",
    [
        *("standardize", PCA, TTEST, "backward", "recalibrate", kind("threshold", at="prevalence")),
        *(kind(name, features=2) for name in ("shapiro_wilk", "variance", "forward")),
        kind("clip"),
    ],
    ids=name_of,
)
def test_with_once_they_do(step):
    step = Clip(once=True) if step == kind("clip") else once(step)
    one, other = scores_of_two_samples(pipeline(step, base="nearest_mean"))
    assert not np.allclose(one, other, atol=1e-3)


def loo(rule, training, **more):
    trained = Trained(Rule.parse(rule), training.sample, setting_for(training, **more))
    return Loo().estimate_of(trained, ERROR_RATE)


def nearest_point(X, y, new):
    return y[cdist(new, X).argmin(axis=1)]


def nearest_mean(X, y, new):
    return cdist(new, [X[y == label].mean(axis=0) for label in (0, 1)]).argmin(axis=1)


def plain_loo(classify, X, y):
    labels = [classify(X[~out], y[~out], X[out])[0] for out in np.eye(len(y), dtype=bool)]
    return np.mean(labels != y)


@pytest.mark.parametrize(
    ("step", "twin"),
    [
        ("standardize", StandardScaler()),
        ("impute", SimpleImputer()),
        (PCA, PlainPca(2)),
        (TTEST, SelectKBest(k=2)),
        (kind("sklearn", estimator=PlainPca(2)), PlainPca(2)),
    ],
)
def test_once_is_the_step_done_before_the_loop(step, twin):
    X, y = points(n=15, d=12)
    if has_gaps := step == "impute":
        X[:, ::3, :6] = np.nan
    expected = [
        plain_loo(nearest_mean, twin.fit_transform(*each), each[1])
        for each in zip(X, y, strict=True)
    ]
    found = loo(pipeline(once(step), base="nearest_mean"), sets_of(X, y), has_gaps=has_gaps)
    assert found == pytest.approx(expected)


@pytest.mark.parametrize("step", ["undersample", "oversample", "smote"])
@pytest.mark.parametrize("then", [[], [once(TTEST)]], ids=name_of)
def test_estimators_split_the_changed_sample_and_later_steps_see_it_whole(step, then):
    whole = sets_of(*points(n=15, d=30, trials=3), "whole")
    rule, new = pipeline(once(step), *then, base=NEAREST), points(d=30, trials=3, seed=1)[0]
    estimates, labels = loo(rule, whole), fitted(rule, whole).predict(new)
    for trial, _, X, y in written_out(handed_on(step, whole)):
        kept = SelectKBest(k=2 if then else "all").fit(X, y).get_support()
        assert estimates[trial] == pytest.approx(plain_loo(nearest_point, X[:, kept], y))
        assert np.array_equal(
            labels[trial, :, 0], nearest_point(X[:, kept], y, new[trial][:, kept])
        )


def test_the_members_of_a_vote_share_the_sample_that_is_changed_once():
    whole, new = sets_of(*points(), "whole"), points(seed=1)[0]
    inside = kind("bagging", base=pipeline(once("undersample")), members=5)
    around = pipeline(once("undersample"), base=kind("bagging", base="lda", members=5))
    assert np.array_equal(*(fitted(rule, whole).scores(new) for rule in (inside, around)))
    assert np.array_equal(loo(inside, whole), loo(around, whole))


def test_copies_that_are_made_once_stay_with_their_subject():
    X, y = points(n=15)
    whole = sets_of(X.repeat(2, axis=1), y.repeat(2, axis=1), "whole")
    grouped = replace(whole, sample=whole.sample.but(groups=np.tile(np.arange(30) // 2, (2, 1))))
    rule = pipeline(once("oversample"), base=NEAREST)
    assert not loo(rule, whole).any()
    assert (loo(rule, grouped) > 0.2).all()


def on_noise(rules, trials, **more):
    spec = {"model": NOISE, "sample": UNBALANCED, "measures": ["balanced_error"]}
    spec |= {"rules": [rule | {"name": str(place)} for place, rule in enumerate(rules)]}
    return simulate_in_memory(
        spec | {"estimators": [kind("cv", folds=4, stratify=True)]} | more, trials
    )


@pytest.mark.parametrize("step", STEPS, ids=name_of)
def test_on_noise_no_chain_estimates_an_error_below_chance(step):
    model = NOISE | {"features": 6}
    found = on_noise([pipeline(step, base="dlda")], 200, model=model)
    assert_mean(found["estimated_measure"].ravel(), 0.5)


@pytest.mark.parametrize(
    ("step", "base"),
    [
        ("oversample", NEAREST),
        ("smote", NEAREST),
        (TTEST, "dlda"),
        (kind("forward", features=2), "dlda"),
    ],
    ids=name_of,
)
def test_on_noise_once_flatters_the_estimate_and_leaves_the_truth(step, base):
    rules = [pipeline(step, base=base), pipeline(once(step), base=base)]
    found = on_noise(rules, 60, intervals=[kind("wald", folds=4)], model=NOISE | {"c": 5 / 7})
    honest, leaky = found["estimated_measure"][:, 0, 0]
    assert_mean(honest, 0.5)
    assert leaky.mean() < 0.5 - 4 * stats.sem(leaky)
    assert np.array_equal(*found["true_error"])
    gain = np.subtract(*found["interval_high"][:, 0])
    assert gain.mean() > 4 * stats.sem(gain)
