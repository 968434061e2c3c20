import json
import warnings

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectKBest, f_classif
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils import all_estimators

import simlab
from simlab.errors import InputError
from simlab.science.adapters.sklearn_objects import Unfitted
from simlab.science.batch import Batch
from simlab.science.core.classifiers import Linear
from simlab.spec.provenance import definitions, resolved_spec
from simlab.spec.study import prepare
from tests.helpers import simulate_in_memory

GAUSSIAN = {"kind": "gaussian", "features": 4, "bayes_error": 0.2}
CANCER = {"kind": "dataset", "path": "sklearn:breast_cancer"}
TTEST = {"kind": "ttest", "features": 2}


def spec(*rules, model=GAUSSIAN, estimators=("resub", "loo"), **sample):
    sample = sample or {"n": 12, "scheme": "stratified"}
    return {"model": model, "sample": sample, "rules": rules, "estimators": estimators}


def rule(estimator, **params):
    return {"kind": "sklearn", "estimator": estimator, "params": params}


def assert_rules_agree(study, trials):
    results = simulate_in_memory(study, trials)
    for variable in ("true_error", "estimated_error"):
        first, *others = results[variable]
        assert first.std() > 0
        for other in others:
            np.testing.assert_allclose(other, first, atol=1e-9)


def test_a_linear_classifier_has_its_exact_true_error():
    theirs = rule("sklearn.discriminant_analysis.LinearDiscriminantAnalysis", priors=[0.5, 0.5])
    assert_rules_agree(spec("lda", theirs), 4)


def test_selection_by_simlab_and_by_a_pipeline():
    steps = [
        {"estimator": "sklearn.feature_selection.SelectKBest", "params": {"k": 2}},
        "sklearn.neighbors.NearestCentroid",
    ]
    rules = (
        {"kind": "nearest_mean", "select": TTEST},
        rule(NearestCentroid()) | {"select": TTEST},
        rule(steps) | {"name": "steps"},
        make_pipeline(SelectKBest(k=2), NearestCentroid()),
    )
    assert_rules_agree(spec(*rules, model=CANCER), 4)


def test_a_full_tree_on_bins_is_the_histogram_rule():
    model = {"kind": "discrete", "p": [3, 2, 2], "q": [2, 2, 3]}
    tree = rule("sklearn.tree.DecisionTreeClassifier")
    assert_rules_agree(spec("histogram", tree, model=model, estimators=["cv", "bayes"], n=60), 5)


def test_one_class_gives_the_constant_classifier():
    lopsided = GAUSSIAN | {"c": 0.3}
    study = spec("majority", SVC(), LogisticRegression(), model=lopsided, estimators=[], n=1)
    majority, *others = simulate_in_memory(study, 20)["true_error"]
    assert set(majority.round(9)) == {0.3, 0.7}
    np.testing.assert_allclose(others, [majority, majority])


def test_random_classifiers_follow_the_trial():
    forest = make_pipeline(StandardScaler(), RandomForestClassifier(2))
    study = spec(forest, model=CANCER, estimators=["holdout"])
    whole, late = simulate_in_memory(study, 5), simulate_in_memory(study, 2, first=3)
    assert all(np.array_equal(whole[name][..., 3:], late[name]) for name in whole)
    assert forest[-1].random_state is None


def test_every_nested_random_state_is_set():
    pipeline = make_pipeline(RandomForestClassifier(random_state=0))
    search = GridSearchCV(pipeline, {"step": [SVC()]}, cv=KFold(shuffle=True))

    def states(seed):
        copy = Unfitted(search).seeded(np.random.default_rng(seed))
        return [
            each.random_state for each in (copy.estimator[0], *copy.param_grid["step"], copy.cv)
        ]

    assert states(1) == states(1)
    assert len({*states(1), *states(2)}) == 6


def test_a_warning_is_given_once():
    slow = rule("sklearn.linear_model.LogisticRegression", max_iter=1) | {"name": "hasty"}
    with warnings.catch_warnings(record=True, action="always") as caught:
        simulate_in_memory(spec(slow, model=CANCER), 2)
    assert [each.category.__name__ for each in caught] == ["ConvergenceWarning"]


def test_an_object_is_stored_as_a_spec_that_tells_its_parameters():
    def study(c):
        return prepare(spec(make_pipeline(StandardScaler(), SVC(C=c))))

    assert study(1).rules == ("SVC",)
    assert definitions(study(1)) == definitions(study(1)) != definitions(study(2))
    again = prepare(json.loads(json.dumps(resolved_spec(study(2)))))
    assert again.cells[0].rules[0]._template.classifier[-1].C == 2


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (rule("sklearn.svm.SVR"), "not a classifier"),
        (rule(["sklearn.preprocessing.StandardScaler"]), "StandardScaler is not a classifier"),
        (LinearRegression(), r"rules\[0\].*LinearRegression is not a classifier"),
        (rule("sklearn.svm.Svc"), "did you mean 'SVC'"),
        (rule("SVC"), "needs a full name"),
        (rule("no_such_package.Thing"), "cannot import no_such_package"),
        (rule("sklearn.svm.SVC", kernl="rbf"), "params.kernl: .* did you mean 'kernel'"),
        (rule("sklearn.svm.SVC", C=-1), "'C' parameter of SVC"),
    ],
)
def test_refusals(given, message):
    with pytest.raises(InputError, match=message):
        prepare(spec(given))


def test_only_estimators_are_ever_called(tmp_path):
    maker = {"estimator": "os.mkdir", "params": {"path": str(tmp_path / "made")}}
    for given in ({"kind": "sklearn", **maker}, rule("sklearn.svm.SVC", kernel=maker)):
        with pytest.raises(InputError, match="not a scikit-learn estimator"):
            prepare(spec(given))
    assert not (tmp_path / "made").exists()


LINEAR = [
    "LinearDiscriminantAnalysis",
    "LinearSVC",
    "LogisticRegression",
    "LogisticRegressionCV",
    "NearestCentroid",
    "NuSVC",
    "Perceptron",
    "RidgeClassifier",
    "RidgeClassifierCV",
    "SGDClassifier",
    "SVC",
]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", [*LINEAR, "pipeline"])
def test_every_linear_classifier_has_its_hyperplane(name):
    if name == "pipeline":
        steps = make_pipeline(StandardScaler(), SelectKBest(k=2), LogisticRegression())
        given = rule(steps) | {"linear": True}
    else:
        kernel = {"kernel": "linear"} if name in ("SVC", "NuSVC") else {}
        given = dict(all_estimators("classifier"))[name](**kernel)
    classifiers = Batch(prepare(spec(given)).cells[0], range(1)).trained(0).classifiers
    form, new = classifiers.form(), np.random.default_rng(0).normal(size=(500, 4))
    assert isinstance(form, Linear)
    said = new @ form.weights[0, 0] + form.offset[0, 0] > 0
    np.testing.assert_array_equal(said, classifiers.own_object(0).predict(new))


class Shifted(LogisticRegression):
    def decision_function(self, X):
        return super().decision_function(X) + X[:, 0] ** 2


class Wary(LogisticRegression):
    def predict(self, X):
        return (self.decision_function(X) > 0.05).astype(int)


class Tempered(LogisticRegression):
    def predict_proba(self, X):
        return (super().predict_proba(X) + 0.5) / 2


class TemperedSteps(Pipeline):
    def predict_proba(self, X):
        return (super().predict_proba(X) + 0.5) / 2


class Cubed(SVC):
    def decision_function(self, X):
        return super().decision_function(X) ** 3


@pytest.mark.parametrize(
    "given",
    [
        *(NearestCentroid(), NearestCentroid(shrink_threshold=0.2), LogisticRegression()),
        *(Shifted(), Wary(), Tempered(), Cubed(kernel="linear"), SVC(kernel="linear")),
        rule(NearestCentroid()) | {"select": {"kind": "ttest", "features": 4}},
        rule(TemperedSteps([("last", LogisticRegression())])) | {"linear": True},
    ],
)
def test_responses_and_their_true_laws_are_the_objects_own(given):
    model = {"kind": "gaussian", "features": 4, "mean1": 1, "test_points": 4000}
    model["covariance"] = np.diag([0.2, 1, 5, 100]).tolist()
    study = spec(given, model=model, estimators=[], n=40) | {"measures": ["auc"]}
    batch = Batch(prepare(study).cells[0], range(1))
    classifiers = batch.trained(0).classifiers
    own, y = classifiers.own_object(0), np.arange(4000) % 2
    new = y[:, None] + np.random.default_rng(0).normal(size=(4000, 4)) * np.sqrt([0.2, 1, 5, 100])
    selected = classifiers.form().features
    seen = new if selected is None else new[:, selected[0, 0]]
    methods = {"labels": "predict", "scores": "decision_function", "probabilities": "predict_proba"}
    for need, method in methods.items():
        if hasattr(own, method):
            found = classifiers.respond(need, new[None])[0, :, 0]
            np.testing.assert_allclose(found, getattr(own, method)(seen), atol=1e-9)
    truth = simulate_in_memory(study, 1)
    margin = 4 * np.sqrt(2 * 0.25 / 4000)  # four standard errors of a difference, at most
    auc = roc_auc_score(y, own.decision_function(seen))
    assert truth["true_measure"].item() == pytest.approx(auc, abs=margin)
    assert truth["true_error"].item() == pytest.approx(np.mean(own.predict(seen) != y), abs=margin)


@pytest.mark.parametrize("last", [Wary(), NearestCentroid()])
def test_a_claim_to_be_linear_must_hold_of_the_labels_too(last):
    with pytest.raises(AssertionError, match="does not predict by the sign"):
        simulate_in_memory(spec(rule(make_pipeline(last)) | {"linear": True}), 1)


def test_a_false_claim_to_be_linear_is_refused():
    with pytest.raises(AssertionError, match="is not linear"):
        simulate_in_memory(spec(rule("sklearn.svm.SVC") | {"linear": True}), 1)


def test_a_spec_can_name_a_function():
    def pipeline(score, name):
        selector = {"estimator": "sklearn.feature_selection.SelectKBest"}
        selector["params"] = {"k": 2, "score_func": score}
        return rule([selector, "sklearn.svm.SVC"]) | {"name": name}

    dotted = "sklearn.feature_selection.f_classif"
    rules = pipeline(f_classif, "a"), pipeline(dotted, "b"), pipeline({"function": dotted}, "c")
    assert_rules_agree(spec(*rules, model=GAUSSIAN | {"test_points": 100}, estimators=["resub"]), 4)
    with pytest.raises(InputError, match=r"score_func.*did you mean 'f_classif'"):
        prepare(spec(pipeline(dotted[:-1], "d")))


def test_a_class_may_come_from_a_plug_in_and_its_parameter_be_swept(tmp_path):
    (tmp_path / "centres.py").write_text(
        "from sklearn.neighbors import NearestCentroid\nclass Mine(NearestCentroid): pass\n"
    )
    rules = [
        rule(name, shrink_threshold="$shrink") | {"name": name}
        for name in ("centres.Mine", "sklearn.neighbors.NearestCentroid")
    ]
    study = spec(*rules) | {"sweep": {"shrink": [0.1, 0.5]}}
    with pytest.raises(InputError, match="list it under `plugins`"):
        prepare(study)
    study |= {"plugins": [tmp_path / "centres.py"]}
    errors = simlab.run(study, tmp_path / "out.zarr", trials=4, workers=2).true_error.values
    np.testing.assert_allclose(errors[:, 0], errors[:, 1], equal_nan=False)
    assert (errors[0] != errors[1]).any()
