"""Steps before every sort of rule, under every estimator, and what a chain declares."""

import numpy as np
import pytest
from sklearn.linear_model import RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from simlab.errors import InputError
from simlab.extending import SimpleEstimator, Wrapper
from simlab.science.batch import Batch
from simlab.science.core.classifiers import NotGivenError
from simlab.science.core.kinds import built_in_kinds
from simlab.science.core.responses import NEEDS
from simlab.science.estimators.base import Estimator
from simlab.science.estimators.trained import Trained
from simlab.science.measures.base import ERROR_RATE
from simlab.science.methods import Rule
from simlab.spec.provenance import approximations
from simlab.spec.study import prepare
from tests.helpers import simulate_in_memory
from tests.science.steps.chains import (
    PCA,
    PLATT,
    STEPS,
    TTEST,
    Clip,
    Covariation,
    Jitter,
    Nearest,
    fitted,
    kind,
    name_of,
    once,
    pipeline,
    points,
    sets_of,
    setting_for,
)

pytestmark = pytest.mark.filterwarnings("ignore:.*(has no meaning|will be optimistic):UserWarning")

GAUSSIAN = kind("gaussian", features=4, mean0=9, mean1=[10, 10, 9, 9], c=0.65, test_points=60)
THREE = kind("dataset", path="sklearn:wine", classes="all", top_variance=4)
BINS = kind("zipf", bins=4, alpha=1, c=0.65)
CV = kind("cv", folds=3)
OWN_STEPS = [Clip(), Jitter(), StandardScaler()]
slow = pytest.mark.slow
EVERY_STEP = [*STEPS, *OWN_STEPS, *(pytest.param(once(step), marks=slow) for step in STEPS)]


def spec_of(rule, model=GAUSSIAN, n=18, **more):
    sample = n if isinstance(n, dict) else {"n": n}
    return {"model": model, "sample": sample, "rules": [rule], "estimators": [CV]} | more


def assert_runs(spec):
    """The last trial has the same values in a batch of its own."""
    together, alone = simulate_in_memory(spec, 3), simulate_in_memory(spec, 1, first=2)
    assert np.isfinite(together["true_error"]).all()
    for name, values in alone.items():
        np.testing.assert_allclose(values, together[name][..., 2:], 1e-6, 1e-6, err_msg=name)


def assert_runs_or_is_refused(spec, reasons):
    try:
        prepare(spec)
    except InputError as error:
        assert any(reason in str(error) for reason in reasons)  # noqa: PT017
    else:
        assert_runs(spec)


BASES = ["lda", Covariation()]
MORE_BASES = [
    kind("bagging", base="lda", members=2),
    kind("tuned", candidates=["lda", "dlda"], by=kind("cv", folds=2)),
    *("qda", "knn", "logistic", "svm", "tree", "majority", "obc", "plug_in", "binned"),
    kind("obc", prior=kind("normal_wishart", nu=1, kappa=8, scale=3)),
    kind("jackknife", base="nearest_mean"),
    Nearest(),
    RidgeClassifier(),
]
WITHOUT_THE_RESPONSE = {
    ("threshold", "covariation"),
    ("threshold", "nearest"),
    ("recalibrate", "nearest"),
}


@pytest.mark.parametrize("step", STEPS + OWN_STEPS, ids=name_of)
@pytest.mark.parametrize(
    "base", BASES + [pytest.param(each, marks=slow) for each in MORE_BASES], ids=name_of
)
def test_each_step_works_before_each_rule(step, base):
    spec = spec_of(pipeline(step, base=base), estimators=[kind("boot632", resamples=2)])
    reads = name_of(step).split("_")[0]
    if (reads, name_of(base)) in WITHOUT_THE_RESPONSE:
        with pytest.raises(AssertionError, match="NotGivenError"):
            assert_runs(spec)
    else:
        assert_runs_or_is_refused(spec, ["gives probabilities"] * (reads == "threshold"))


@pytest.mark.parametrize("step", EVERY_STEP, ids=name_of)
@pytest.mark.parametrize("wrapper", ["bagging", "tuned"])
def test_each_step_works_inside(step, wrapper):
    rule = kind("bagging", base=pipeline(step), members=2)
    if wrapper == "tuned":
        rule = kind("tuned", base=pipeline(step), grid={"priors": ["equal", "estimated"]}, by=CV)
    assert_runs(spec_of(rule, estimators=[kind("boot0", resamples=2)]))


@pytest.mark.parametrize("step", STEPS + OWN_STEPS, ids=name_of)
def test_each_step_works_with_three_classes(step):
    is_for_two = step in ("backward", PLATT, kind("threshold", at=0.3))
    spec = spec_of(pipeline(step), THREE, measures=["brier"])
    assert_runs_or_is_refused(spec, ["two classes"] * is_for_two)


@pytest.mark.parametrize("step", EVERY_STEP, ids=name_of)
@pytest.mark.parametrize("sizes", [[6, 0], [5, 1], pytest.param([1, 1], marks=slow)], ids=str)
def test_each_step_works_with_hardly_any_points(step, sizes):
    sample = {"sizes": sizes, "scheme": "stratified"}
    estimators = ["loo", kind("boot0", resamples=3), kind("cv", folds=sum(sizes)), "holdout"]
    spec = spec_of(pipeline(step), n=sample, estimators=estimators)
    assert_runs_or_is_refused(spec, ["points span", "more points than", "folds"] * (sizes[0] == 1))


@pytest.mark.parametrize("base", ["histogram", "obc", "jackknife"])
@pytest.mark.parametrize(
    "step",
    ["undersample", "oversample", once("oversample"), PLATT, kind("threshold", at=0.3)],
    ids=name_of,
)
def test_steps_on_bins(step, base):
    spec = spec_of(pipeline(step, base=base), BINS, measures=["auc"])
    assert_runs(spec | {"estimators": ["resub", "loo", CV, "bayes"]})


def test_one_hot_lets_any_rule_follow_bins():
    assert_runs(spec_of(pipeline("one_hot", "smote", PCA), BINS, estimators=["loo", "bayes"]))


class SplitHalf(SimpleEstimator):
    def estimate_one(self, X, y, predict, refit, rng):
        return np.mean(refit(X[::2], y[::2])(X) != predict(X))


ESTIMATORS = [
    *("resub", "loo", "lpo", "holdout", CV, SplitHalf(), kind("subsampling", repeats=2)),
    *(kind(name, resamples=3) for name in ("boot0", "boot632", "boot632plus", "optimism")),
]
WITHOUT_GAPS = [kind("bolstered", draws=5), kind("plug_in", test_points=50), "bayes"]
INTERVALS = [
    *("holdout", kind("wald", folds=3), kind("nested_cv", folds=3, repeats=2)),
    kind("corrected_t", repeats=3, test_fraction=0.3),
    kind("conservative_z", repeats=2, halvings=2, test_fraction=0.2),
]
CHAINS = [
    ["standardize", PCA],
    [PLATT, "smote", TTEST],
    [once("smote"), once(PCA), kind("threshold", at="prevalence")],
    [once("undersample")],
    [once(TTEST), Clip()],
    [Jitter(once=True)],
]


@pytest.mark.parametrize("steps", CHAINS, ids=name_of)
def test_every_estimator_and_interval(steps):
    intervals = [*INTERVALS, "recommended", kind("bayes", draws=100)]
    spec = spec_of(pipeline(*steps), estimators=ESTIMATORS + WITHOUT_GAPS, intervals=intervals)
    assert_runs(spec | {"measures": ["auc", "brier"], "sample": {"n": 24, "scheme": "stratified"}})


@pytest.mark.parametrize("steps", [["impute"], [Clip(), once("impute")], ["oversample", "impute"]])
def test_every_estimator_and_interval_with_gaps(steps):
    model = kind("incomplete", base=GAUSSIAN, share=0.05)
    assert_runs(spec_of(pipeline(*steps), model, estimators=ESTIMATORS, intervals=INTERVALS))


@pytest.mark.parametrize("step", EVERY_STEP, ids=name_of)
def test_each_step_works_with_subjects(step):
    X, y = points(n=10)
    X, y = X.repeat(2, axis=1) + points(n=20, seed=1)[0] / 9, y.repeat(2, axis=1)
    whole = sets_of(X, y, "whole", groups=np.tile(np.arange(20) // 2, (2, 1)))
    inner = kind("tuned", candidates=["lda", kind("bagging", base="lda", members=2)], by=CV)
    rule, setting = Rule.parse(pipeline(step, base=inner)), setting_for(whole)
    for estimator in map(Estimator.parse, [CV, kind("boot0", resamples=2)]):
        together, alone = (
            estimator.estimate_of(Trained(rule, sample, setting), ERROR_RATE)
            for sample in (whole.sample, whole.sample[1:].but(origin=None))
        )
        assert 0 <= together[1] == alone[0] <= 1


@pytest.mark.parametrize("by", ["loo", "holdout", kind("boot0", resamples=3), CV | {"repeats": 2}])
def test_recalibrate_by_any_splits_of_a_resample(by):
    rule = pipeline(kind("recalibrate", by=by))
    assert_runs(spec_of(rule, estimators=[kind("boot0", resamples=2)], measures=["brier"]))


def test_the_classifier_that_tests_a_changed_sample_has_no_recorded_truth():
    rules = [pipeline(once("smote")), pipeline("smote", name="honest")]
    spec = spec_of(None, rules=rules, estimators=["holdout"], record=["holdout_true_error"])
    assert np.isnan(simulate_in_memory(spec, 1)["holdout_true_error"]).ravel().tolist() == [1, 0]


def test_members_that_fill_gaps_vote_on_the_filled_points():
    X, y = points()
    X[:, ::2, 0] = np.nan
    whole, member = sets_of(X, y, "whole"), pipeline("impute")
    found = fitted(kind("bagging", base=member, members=3), whole, has_gaps=True).scores(X)
    drawn = (whole.bootstrapped(f"member {place}", False) for place in range(3))
    votes = [fitted(member, each, has_gaps=True).predict(X) for each in drawn]
    assert found == pytest.approx(np.mean(votes, axis=0))


def test_scikit_learns_rules_take_gaps_if_they_say_so():
    model = kind("incomplete", base=GAUSSIAN, share=0.2)
    assert_runs(spec_of(DecisionTreeClassifier(), model))
    with pytest.raises(InputError, match="impute"):
        prepare(spec_of(GaussianNB(), model))


def test_gaps_that_pass_a_users_step_are_noticed_though_the_sample_has_none():
    with pytest.raises(InputError, match="impute"):
        fitted(pipeline(Clip()), sets_of(*points(), "whole"), has_gaps=True)


@pytest.mark.parametrize("step", ["standardize", PCA, "smote", "log2"], ids=name_of)
def test_a_constant_classifier_stays_what_it_is(step):
    model = kind("dataset", path="sklearn:breast_cancer", top_variance=3)
    rules = [pipeline(step, base="majority"), "majority"]
    if step == "smote":
        rules[1] = pipeline("oversample", base="majority", name="copies")
    found = simulate_in_memory(spec_of(None, model, rules=rules, measures=["brier"]), 3)
    assert np.array_equal(*found["true_measure"])


class Hidden(Wrapper):
    def __init__(self, inner):
        self.inner = inner

    def respond(self, need, features):
        return self.inner.respond(need, features)


CUT = kind("threshold", at=0.3)
EXACT = [
    pipeline("standardize", PCA),
    pipeline(TTEST, "standardize", kind("pca", components=1)),
    pipeline(kind("pca", components=3), TTEST, base="dlda"),
    pipeline("impute", "smote", kind("forward", features=2)),
    pipeline("standardize", "oversample", once(TTEST), "undersample"),
    pipeline(CUT, "backward"),
    pipeline(PLATT, "smote", TTEST, base="logistic"),
    pipeline(PCA, CUT, PLATT, "oversample", base="svm"),
    pipeline("recalibrate", CUT, TTEST),
    pipeline(PLATT, PCA, base=kind("tuned", candidates=["lda", "dlda"])),
]
MEASURES = ["auc", "brier", "calibration_slope", "calibration_intercept"]


@pytest.mark.parametrize("rule", EXACT, ids=name_of)
def test_linear_chains_have_exact_true_values(rule):
    model = GAUSSIAN | {"test_points": 100_000}
    study = prepare(spec_of(rule, model, 60, measures=MEASURES))
    assert not approximations(study)
    few, more = (
        simulate_in_memory(
            spec_of(rule, GAUSSIAN | {"test_points": count}, 60, measures=MEASURES), 2
        )
        for count in (20, 50)
    )
    assert all(np.array_equal(few[name], more[name]) for name in few)
    (cell,) = study.cells
    batch = Batch(cell, range(2))
    exact, tested = (
        batch.truth.laws(wrap(batch.trained(0).classifiers), NEEDS)
        for wrap in (lambda x: x, Hidden)
    )
    error_se = 0.5 / np.sqrt(50_000)
    assert exact["labels"].errors == pytest.approx(tested["labels"].errors, abs=4 * error_se)
    for measure in cell.measures:
        # A logistic regression's terms vary several times as much as a share does.
        scale = 1 if measure.kind in ("auc", "brier") else 5
        found, expected = (measure.of(laws[measure.needs]) for laws in (exact, tested))
        assert found == pytest.approx(expected, abs=4 * scale * error_se, rel=4 * scale * error_se)


@pytest.mark.parametrize("base", ["lda", "qda", "majority"])
@pytest.mark.parametrize("measures", [[], ["brier"]], ids=name_of)
@pytest.mark.parametrize("steps", [[each] for each in STEPS] + [[PCA, TTEST]], ids=name_of)
def test_true_values_without_a_note_need_no_test_points(steps, base, measures):
    few, more = (
        spec_of(pipeline(*steps, base=base), GAUSSIAN | {"test_points": count}, 30)
        | {"measures": measures, "estimators": []}
        for count in (50, 202)
    )
    if not approximations(prepare(few)):
        for name, values in simulate_in_memory(few, 2).items():
            assert values == pytest.approx(simulate_in_memory(more, 2)[name]), name
    else:
        is_linear = not name_of(steps).startswith(("log", "one_hot"))
        assert not (base == "lda" and is_linear)


def test_a_pipeline_gives_the_numbers_of_the_short_forms():
    rules = [
        kind("lda", select=TTEST, standardize=True),
        pipeline(TTEST, "standardize"),
        pipeline(TTEST, "standardize", kind("impute"), name="unfolded"),
    ]
    estimators = ["loo", CV, kind("bolstered"), kind("boot632", resamples=5)]
    found = simulate_in_memory(
        spec_of(None, rules=rules, estimators=estimators, measures=["auc"]), 9
    )
    for name in ("true_error", "estimated_error", "true_measure", "estimated_measure"):
        np.testing.assert_array_equal(found[name][0], found[name][1])
        np.testing.assert_allclose(found[name][0], found[name][2], atol=1e-9)


@pytest.mark.parametrize(
    "between",
    ["impute", "undersample", "smote"],
)
def test_a_prior_follows_the_selected_features(between):
    """In classes of one size, these steps change nothing."""
    X = points()[0]
    prior = kind("normal_wishart", features=4, nu=9, mean0=[20, 0, 9, 5], mean1=[0, 21, 9, 5])
    training = sets_of(X, np.tile([0, 1], (2, 15)), "whole")
    rule = kind("obc", prior=prior | {"covariance": "known", "scale": 1})
    found = fitted(pipeline(TTEST, between, base=rule), training).scores(X)
    assert found == pytest.approx(fitted(rule | {"select": TTEST}, training).scores(X))


def test_the_terms_of_each_step_are_described():
    X, y = points(trials=1)
    found = fitted(pipeline("standardize", "smote", PCA), sets_of(X, y, "whole")).describe()
    assert found["centre"] == pytest.approx(X[0].mean(axis=0))
    assert found["then"]["axes"].shape == (2, 4)


NEEDING_KEYS = {
    "pipeline": [pipeline(CUT), pipeline("recalibrate"), pipeline("recalibrate", base="svm")],
    "tuned": [kind("tuned", candidates=["lda", "svm"]), kind("tuned", candidates=["lda", "qda"])],
    "sklearn": [GaussianNB(), RidgeClassifier()],
    "bagging": ["bagging", kind("bagging", base="lda", members=2)],
    "obc": ["obc", kind("obc", linear=True), kind("obc", costs=[[0, 1], [2, 0]])],
}
QUICK = {"lda", "dlda", "histogram", "majority", "pipeline", "tuned", "sklearn", "binned"}


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=() if name in QUICK else slow) for name in built_in_kinds("rule")],
)
def test_rules_declare_the_responses_that_they_give(name):
    tried = 0
    for model in (GAUSSIAN, THREE, BINS, kind("dirichlet", bins=3, c=[0.5, 0.3, 0.2])):
        for rule in NEEDING_KEYS.get(name, [name]):
            try:
                (cell,) = prepare(spec_of(rule, model, 30)).cells
            except InputError:
                continue
            trained, given = Batch(cell, range(1)).trained(0), set()
            for need in NEEDS if cell.setting.classes == 2 else ("labels", "probabilities"):
                try:
                    trained.classifiers.respond(need, trained.sample.features)
                except NotGivenError:
                    continue
                given.add(need)
            assert trained.rule.declared_responses(cell.setting) == given, (rule, model)
            tried += 1
    assert tried
