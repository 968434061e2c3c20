"""`Kind(x="$axis")` in Python means what `{kind: …, x: $axis}` does in YAML."""

import copy
from pathlib import Path

import cloudpickle
import pytest
import xarray as xr
from pydantic import ValidationError

import simlab
from simlab import kinds
from simlab.determination import true_cod
from simlab.extending import SimpleRule, check_rule
from simlab.kinds import Bagging, Cv, Dirichlet, Gaussian, Histogram, Knn, Lda, Sampling, Zipf
from simlab.spec.document import parse_yaml
from simlab.spec.provenance import definitions, resolved_spec
from simlab.spec.study import prepare

BASE = {
    "sweep": {"k": [2, 3]},
    "model": {"kind": "gaussian", "features": 4, "bayes_error": 0.1},
    "sample": {"n": 12},
    "rules": ["lda"],
}
RIDGE = "sklearn.linear_model.RidgeClassifier"
TWINS = {
    "estimators: [{kind: cv, folds: $k}]": {"estimators": [Cv(folds="$k")]},
    "estimators: {kind: cv, folds: $k}": {"estimators": Cv(folds="$k")},
    "sample: {n: $k}": {"sample": Sampling(n="$k")},
    "sample: {sizes: [$k, 5], scheme: stratified}": {
        "sample": Sampling(sizes=["$k", 5], scheme="stratified")
    },
    "model: {kind: gaussian, features: 4, mean1: 1, covariance: {block: $k, rho: 0.5}}": {
        "model": Gaussian(features=4, mean1=1, covariance={"block": "$k", "rho": 0.5})
    },
    "prior: {kind: normal_wishart, c: {beta: [$k, 1]}}": {
        "prior": kinds.NormalWishart(c=kinds.Beta(beta=("$k", 1)))
    },
    "rules: [{kind: bagging, base: {kind: knn, select: {kind: ttest, features: $k}}}]": {
        "rules": [Bagging(base=Knn(select=kinds.Ttest(features="$k")))]
    },
    "rules: [{kind: bagging, base: lda, members: $k}]": {
        "rules": [Bagging(base=Lda(), members="$k")]
    },
    "rules: [{kind: bagging, base: {kind: knn, neighbors: $k}}]": {
        "rules": [{"kind": "bagging", "base": Knn(neighbors="$k")}]
    },
    "rules: [{kind: tuned, base: knn, grid: {neighbors: [1, $k]}}]": {
        "rules": [kinds.Tuned(base="knn", grid={"neighbors": [1, "$k"]})]
    },
    "rules: [{kind: tuned, base: {kind: knn, neighbors: $k}, grid: {standardize: [true]}}]": {
        "rules": [kinds.Tuned(base=Knn(neighbors="$k"), grid={"standardize": [True]})]
    },
    f"rules: [{{kind: sklearn, estimator: {RIDGE}, params: {{alpha: $k}}}}]": {
        "rules": [kinds.Sklearn(estimator=RIDGE, params={"alpha": "$k"})]
    },
    "measures: [{kind: cost, matrix: [[0, 1], [$k, 0]]}]": {
        "measures": [kinds.Cost(matrix=[[0, 1], ["$k", 0]])]
    },
    "intervals: [{kind: wald, folds: $k, measure: brier}]": {
        "intervals": [kinds.Wald(folds="$k", measure="brier")]
    },
    "{sweep: {k: [2], e: {a: {kind: cv, name: x, folds: $k}}}, estimators: [$e]}": {
        "sweep": {"k": [2], "e": {"a": Cv(name="x", folds="$k")}},
        "estimators": ["$e"],
    },
}


@pytest.mark.parametrize("as_spec", [dict, simlab.Experiment])
@pytest.mark.parametrize("text", TWINS)
def test_objects_give_the_cells_and_the_stored_spec_of_yaml(text, as_spec):
    written = prepare(BASE | parse_yaml(text, "spec")[0])
    made = prepare(as_spec(**BASE | TWINS[text]))
    assert made.cells == written.cells
    assert resolved_spec(made) == resolved_spec(written)
    assert definitions(made) == definitions(written)


def test_objects_extend_a_store_that_mappings_began(tmp_path):
    shared = {"sweep": {"b": [2, 4]}, "sample": {"n": 6}, "rules": ["histogram"]}
    written = shared | {"model": {"kind": "dirichlet", "bins": "$b"}}
    made = shared | {"model": Dirichlet(bins="$b")}
    simlab.run(written, tmp_path / "a.zarr", trials=4, workers=1)
    grown = simlab.run(made, tmp_path / "a.zarr", trials=8, workers=1)
    whole = simlab.run(written, tmp_path / "b.zarr", trials=8, workers=1)
    xr.testing.assert_equal(grown.true_error, whole.true_error)


def own_rule():
    class Mine(SimpleRule):
        power: float = 1
        unit: str = "m"
        table: Path = Path()

        def train(self, X, y, rng):
            return lambda points: points[:, 0] > self.power

    return Mine


def test_a_users_kind_keeps_its_class_though_another_takes_its_name():
    first, second = own_rule(), own_rule()
    study = prepare(BASE | {"rules": [first(power="$k"), second(power="$k", name="other")]})
    assert study.cells[1].rules == (first(power=3), second(power=3, name="other"))


def test_a_field_that_takes_any_text_is_swept_too():
    mine = own_rule()
    rule = Bagging(base=mine(unit="$u", table="$u"))
    study = prepare(BASE | {"sweep": {"u": ["a", "b"]}, "rules": [rule]})
    assert study.cells[1].rules[0].base == mine(unit="b", table="b")


def test_text_that_names_no_axis_stays_text():
    rules = [Lda(name="$price"), Knn(name="$k$-NN")]
    study = prepare(BASE | {"rules": rules, "estimators": [Cv(folds="$k")]})
    assert study.rules == ("$price", "$k$-NN")


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"repeats": 0}, "repeats\n.*must be a number from 1"),
        ({"c": "half"}, "c\n.*must be a probability"),
        ({"fold": 3}, "did you mean 'folds'"),
        ({"repeats": True}, "cannot be true"),
    ],
)
@pytest.mark.parametrize("folds", [5, "$k"])
def test_other_bad_values_are_refused_at_once(fields, cause, folds):
    with pytest.raises(ValidationError, match=cause) as caught:
        Cv(folds=folds, **fields)
    assert caught.value.error_count() == 1


def test_the_keys_of_an_experiment_itself_are_not_swept():
    with pytest.raises(ValidationError, match="trials"):
        simlab.Experiment(**BASE, trials="$k")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"estimators": [Cv(folds="$kk")]}, r"estimators\[0\].folds: unknown sweep axis 'kk'"),
        ({"sweep": {}, "estimators": [Cv(folds="$k")]}, "unknown sweep axis 'k'; there are none"),
        ({"sweep": {"k": [1]}, "estimators": [Cv(folds="$k")]}, r"folds: .*not 1 \(where k = 1\)"),
        ({"intervals": [kinds.Holdout(test_fraction="$k")]}, "Holdout is not a kind of interval"),
    ],
)
def test_a_fault_in_the_sweep_names_its_place(change, message):
    with pytest.raises(simlab.InputError, match=message):
        prepare(BASE | change)


@pytest.mark.parametrize(
    "use",
    [
        lambda: check_rule(Histogram(ties="$t")),
        lambda: simlab.assess("sklearn:breast_cancer", rule=Knn(neighbors="$k")),
        lambda: true_cod(Zipf(bins="$b", alpha=1)),
    ],
)
def test_outside_a_sweep_it_is_refused(use):
    with pytest.raises(simlab.InputError, match=r"\w\(\w+='\$\w'.*\) refers to a sweep axis"):
        use()


def test_it_shows_its_fields_and_survives_copying():
    swept = Cv(folds="$k", repeats=2)
    for each in (swept, copy.deepcopy(swept), cloudpickle.loads(cloudpickle.dumps(swept))):
        assert (repr(each), each.folds) == ("Cv(folds='$k', repeats=2)", "$k")
    with pytest.raises(AttributeError, match="refers to a sweep axis"):
        swept.estimate(None)
