"""Nothing leaks between a refit and its test points, and the report says what was measured."""

import pickle
from functools import partial
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.metrics import confusion_matrix, roc_auc_score
from sklearn.model_selection import LeaveOneGroupOut, LeaveOneOut, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import simlab
from simlab.extending import SimpleRule
from simlab.science.intervals.recommended import partitions
from simlab.science.measures.base import ERROR_RATE
from simlab.tables import Table
from simlab.workflows.assessment.options import read_rule
from simlab.workflows.assessment.performance import Performance
from simlab.workflows.assessment.problem import Problem
from simlab.workflows.assessment.procedure import Procedure
from tests.helpers import cli
from tests.workflows.assessment.tables import assessed, gaussian, one_sample, saved

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

EQUAL_LDA = partial(LinearDiscriminantAnalysis, priors=[0.5, 0.5])


def patients(sizes, features=4, spread=0.3, seed=0):
    """Each has a class and a profile of their own, which have nothing to do with each other."""
    rng, subject = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    values = rng.normal(size=(len(sizes), features))[subject]
    values += spread * rng.normal(size=values.shape)
    return pd.DataFrame(values).add_prefix("g").assign(patient=subject, label=subject % 2)


@pytest.mark.parametrize(
    ("rule", "plain"), [("lda", EQUAL_LDA()), ("knn", KNeighborsClassifier(3))]
)
def test_leaving_one_subject_out(rule, plain):
    table = patients([1, 6, 2, 3, 9, 2, 4, 1, 3, 5, 2, 2])
    X, y = table.filter(like="g"), table["label"]
    called = cross_val_predict(plain, X, y, groups=table["patient"], cv=LeaveOneGroupOut())
    found = simlab.assess(table, groups="patient", rule=rule)
    assert found.estimates["loo"] == pytest.approx(np.mean(called != y))


class WholeSubjects(SimpleRule):
    """The first feature is the subject, who has that many samples."""

    fits: ClassVar[list] = []
    side: int = 0

    def train(self, X, y, rng):
        for subject in np.unique(X[:, 0]):
            _, copies = np.unique(X[X[:, 0] == subject], axis=0, return_counts=True)
            self.fits.append(len(copies) == subject and len(set(copies)) == 1)
        return lambda new: new[:, 1] > self.side


@pytest.mark.parametrize("missing", [None, "impute"])
def test_every_split_resample_and_inner_split_keeps_subjects_whole(missing):
    table = patients(range(1, 7), 3)
    table["g0"] = table["patient"] + 1
    table.loc[3, "g2"] = np.nan if missing else 0
    bagged = {"kind": "bagging", "members": 1, "base": WholeSubjects()}
    rule = {
        "kind": "tuned",
        "candidates": [WholeSubjects(), bagged],
        "by": {"kind": "cv", "folds": 2},
    }
    WholeSubjects.fits.clear()
    simlab.assess(table, groups="patient", rule=rule, missing=missing)
    assert len(WholeSubjects.fits) > 1000
    assert all(WholeSubjects.fits)


def test_subjects_on_bins():
    table = one_sample().assign(patient=np.arange(40) // 4)
    wrong = 0
    for _, own in table.groupby("patient"):
        counts = (
            pd.crosstab(table.drop(own.index)["bin"], table["label"]).reindex(range(8)).fillna(0)
        )
        wrong += ((counts[1] > counts[0])[own["bin"]].to_numpy() != own["label"]).sum()
    assert simlab.assess(table, groups="patient", rule="histogram").estimates["loo"] == wrong / 40


@pytest.mark.parametrize(
    ("sizes", "rule"),
    [
        ([4] * 12, "lda"),
        ([10] * 6, "lda"),
        ([1, 2, 3, 12] * 5, "knn"),
        ([3] * 30, {"kind": "lda", "select": {"kind": "ttest", "features": 1}}),
    ],
)
def test_on_noise_the_interval_holds_a_half(sizes, rule):
    holds = []
    for seed in range(200):
        frame = patients(sizes, 8, seed=seed)
        table = Table(
            values=frame.filter(like="g").to_numpy(),
            features=tuple(frame.filter(like="g")),
            levels=(None,) * 8,
            labels=frame["label"].to_numpy(bool),
            classes=("0", "1"),
            groups=tuple(frame["patient"].astype(str)),
        )
        procedure = Procedure.of(table, read_rule(rule), None, None, seed)
        problem = Problem(table, procedure, procedure.cell(table))
        low, high = Performance(problem).interval(ERROR_RATE, 0.95)
        holds.append(low <= 0.5 <= high)
    assert np.mean(holds) >= 0.93


def with_gaps(table, seed=0):
    X = table.drop(columns="label")
    return X.mask(np.random.default_rng(seed).random(X.shape) < 0.2).assign(label=table["label"])


def test_imputation_selection_and_scaling_are_redone_in_every_refit():
    table = with_gaps(gaussian(30, 12, gap=0.6))
    X, y = table.drop(columns="label"), table["label"]
    plain = make_pipeline(
        SimpleImputer(), SelectKBest(k=3), StandardScaler(), KNeighborsClassifier(3)
    )
    found = simlab.assess(
        table, missing="impute", select=3, rule={"kind": "knn", "standardize": True}
    )
    called = cross_val_predict(plain, X, y, cv=LeaveOneOut())
    assert found.estimates["loo"] == pytest.approx(np.mean(called != y))
    new = with_gaps(gaussian(200, 12, seed=1)).drop(columns="label")
    np.testing.assert_allclose(
        found.classifier.predict_proba(new), plain.fit(X, y).predict_proba(new)
    )


def test_the_measures_are_those_of_a_plain_loop_over_the_same_folds():
    table = gaussian(36, 8, gap=0.7)[5:]
    found = simlab.assess(table, select=2, rule="lda")
    sample = found._performance.problem.trained.sample
    X, y = sample.features[0], sample.labels[0]
    plain, chosen = make_pipeline(SelectKBest(k=2), EQUAL_LDA()), np.zeros(8)
    called, areas = np.empty((10, len(y))), []
    for number in range(100):
        train = partitions(sample).weights(sample, range(100))[0, :, number] > 0
        called[number // 10, ~train] = plain.fit(X[train], y[train]).predict(X[~train])
        chosen += plain[0].get_support()
        train = partitions(sample, "scores").weights(sample, range(100))[0, :, number] > 0
        scores = plain.fit(X[train], y[train]).decision_function(X[~train])
        areas.append(roc_auc_score(y[~train], scores))
    confusion = np.mean([confusion_matrix(y, each) for each in called], axis=0)
    np.testing.assert_allclose(found.confusion, confusion)
    assert found.measures == pytest.approx(
        {
            "sensitivity": called[:, y].mean(),
            "specificity": 1 - called[:, ~y].mean(),
            "balanced_error": (1 - called[:, y].mean() + called[:, ~y].mean()) / 2,
            "auc": np.mean(areas),
        },
        abs=0.002,  # scikit-learn's covariance has another divisor
    )
    assert found.selection == {f"g{i}": count / 100 for i, count in enumerate(chosen) if count}
    np.testing.assert_allclose(found.predictions["missed"], (called != y).mean(axis=0))
    assert found.predictions["label"].tolist() == table["label"].tolist()


@pytest.mark.parametrize("table", [gaussian(), one_sample()])
def test_predictions_follow_the_rows(table):
    table = table.assign(id=[f"p{each}" for each in range(40)]).sample(frac=1, random_state=0)
    found = simlab.assess(table)
    rows = found.predictions
    assert rows["sample"].tolist() == table["id"].tolist()
    assert rows["missed"].mean() == pytest.approx(found.estimates["cv"])
    # A sample that its own classifier gets wrong is seldom right when it is held out.
    assert rows["missed"][found.classifier.predict(table) != rows["label"]].min() > 0.5


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"rule": "knn", "select": 2, "transform": "log_cpm", "positive": "healthy"},
        {"discretize": 3, "features": ["g0", "sex"]},
        {"discretize": 2, "select": 2},
        {
            "rule": {
                "kind": "tuned",
                "base": {"kind": "lda", "select": {"kind": "ttest"}},
                "grid": {"select.features": [1, 2]},
            }
        },
    ],
)
def test_the_classifier_takes_samples_as_the_file_has_them(options):
    table = gaussian(gap=1).assign(sex=["f", "m"] * 20)
    table[["g0", "g1", "g2"]] = 3 ** table[["g0", "g1", "g2"]]
    found = simlab.assess(table, **options)
    X, y = table.drop(columns="label"), table["label"]
    classifier = pickle.loads(pickle.dumps(found.classifier))
    assert classifier.classes_.tolist() == ["healthy", "ill"]
    assert 1 - classifier.score(X[X.columns[::-1]], y) == pytest.approx(found.estimates["resub"])
    assert roc_auc_score(y, classifier.decision_function(X)) > 0.6
    assert roc_auc_score(y, classifier.predict_proba(X)[:, 1]) > 0.6
    assert clone(classifier).fit(X, y).predict(X).tolist() == classifier.predict(X).tolist()
    with pytest.raises(simlab.InputError, match="lack the features"):
        classifier.predict(X[["sex"]].add_prefix("other "))


def test_bayes_leads_only_under_the_users_prior():
    assert simlab.assess(gaussian()).recommended["estimator"] == "cv"
    found = simlab.assess(gaussian(), prior="normal_wishart")
    assert found.recommended["estimator"] == "bayes"
    assert found.recommended["estimate"] == found.estimates["bayes"]
    assert str(found).startswith("Under your prior")


@pytest.mark.parametrize("options", [{}, {"prior": "normal_wishart"}, {"select": 2}])
def test_the_errors_one_interval_is_that_of_the_first_sentence(options):
    found = simlab.assess(gaussian(), **options)
    quoted = "interval {:.3f} to {:.3f}).".format(*found.interval)
    assert " ".join(str(found).split()).split(". ")[0].endswith(quoted[:-1])
    assert [key for key in found.to_dict() if "interval" in key] == ["interval", "intervals"]
    assert found.recommended["interval"] == found.interval
    assert (found.intervals["error"] == found.interval) == (found.recommended["estimator"] == "cv")


def test_no_bound_that_says_nothing_is_printed():
    found = simlab.assess(one_sample(), rule="histogram")
    assert found.bounds["resub"] > 1
    assert [f"{bound:.3f}" in str(found) for bound in found.bounds.values()] == [True, False, False]


def test_an_oddly_named_subject_is_noticed():
    table = patients([3] * 10).assign(tag=lambda t: t.pop("patient").map("abcdefghij".__getitem__))
    assert simlab.assess(table).subjects == 10
    assert simlab.assess(gaussian().assign(id=range(40))).subjects is None


def test_users_text_stays_text(tmp_path):
    table = gaussian().rename(columns={"g0": "<script>$\\frac$"})
    table = table.assign(id=[f"=1+{each}" for each in range(40)]).replace("ill", "@<b>ill")
    page, rows = tmp_path / "a.html", tmp_path / "a.csv"
    found = assessed(saved(table, tmp_path), "--select", 2, "--report", page, "--predictions", rows)
    html = page.read_text()
    assert "<script>" not in html
    assert "<b>" not in html
    assert html.count("data:image/png") == 3
    assert f"the AUC was {found['measures']['auc']:.3f}" in html
    assert rows.read_text().splitlines()[-1].startswith("'=1+39,'@<b>ill,")


@pytest.mark.parametrize("option", ["--report", "--predictions"])
def test_an_output_never_replaces_an_input(tmp_path, option):
    path = saved(gaussian(), tmp_path)
    outcome = cli("assess", path, option, path)
    assert outcome.status == 2
    assert "is an input" in outcome.err
