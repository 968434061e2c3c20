"""`assess` on tables of more than two classes."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline

import simlab
from simlab.spec.study import prepare
from tests.helpers import cli, shared_data
from tests.workflows.assessment.tables import assessed, saved

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::RuntimeWarning:sklearn")


def plain_loo(classifier, X, y):
    return np.mean(cross_val_predict(classifier, X, y, cv=LeaveOneOut()) != y)


def equal_lda(classes):
    return LinearDiscriminantAnalysis(priors=[1 / classes] * classes)


def test_wine(tmp_path):
    wine = load_wine()
    found = simlab.assess("sklearn:wine", classes="all", rule="lda")
    assert found.estimates["loo"] == pytest.approx(plain_loo(equal_lda(3), wine.data, wine.target))
    assert found.classes == {"class_0": 59, "class_1": 71, "class_2": 48}
    assert found.baseline == pytest.approx(2 / 3)
    np.testing.assert_allclose(np.sum(found.confusion, axis=1), [59, 71, 48])
    assert 1 - np.trace(found.confusion) / 178 == pytest.approx(found.estimates["cv"])
    assert "truly class_2" in str(found)
    assert found.classifier.predict(wine.data).tolist() == wine.target_names[wine.target].tolist()
    assert "called class_2" in simlab.report(found, tmp_path / "a.html").read_text()
    found.write_spec(tmp_path / "more.yaml")
    assert prepare(tmp_path / "more.yaml").cells[0].setting.classes == 3


def test_cleveland():
    table = pd.read_csv(path := shared_data("cleveland.tsv"), sep="\t", na_values="?")
    found = assessed(
        path, "--label", "diagnosis", "--classes", "all", "--missing", "impute", "--rule", "lda"
    )
    plain = make_pipeline(SimpleImputer(), equal_lda(5))
    y = table.pop("diagnosis")
    assert found["estimates"]["loo"] == pytest.approx(plain_loo(plain, table, y))


def test_mov10():
    counts, sheet = shared_data("mov10_counts.txt.gz"), shared_data("mov10_samples.txt")
    options = "--label sampletype --classes all --transform log_cpm --select 20 --rule nearest_mean"
    found = assessed(counts, "--labels", sheet, *options.split())
    X, y = pd.read_csv(counts, sep="\t", index_col=0).T, pd.read_csv(sheet, sep="\t")["sampletype"]
    X = X.loc[:, X.mean() >= 10]
    X = np.log2(1e6 * X.div(X.sum(axis=1), axis=0) + 1)
    plain = make_pipeline(SelectKBest(k=20), NearestCentroid())
    assert found["estimates"]["loo"] == pytest.approx(plain_loo(plain, X.to_numpy(), y))
    assert any("'MOV10_knockdown' (2)" in warning for warning in found["warnings"])


def test_a_list_of_classes_in_the_users_order_and_shares():
    options = "--classes virginica,setosa,versicolor --c 0.2,0.1,0.7 --discretize 3"
    found = assessed("sklearn:iris", *options.split())
    assert list(found["classes"]) == ["virginica", "setosa", "versicolor"]
    errors = list(found["class_errors"].values())
    assert found["estimates"]["cv"] == pytest.approx(np.dot(errors, [0.2, 0.1, 0.7]))
    assert found["baseline"] == pytest.approx(0.3)


@pytest.mark.parametrize(
    ("odd", "options", "message"),
    [
        ("c", (), "choose two with --classes, or set --classes to all"),
        ("d", ("--classes", "all"), "too small to assess, with one sample: 'd'"),
        ("C", ("--classes", "all"), "'C' is nearly 'c'"),
        ("c", ("--classes", "all", "--positive", "c"), "--positive: is for two classes"),
        ("c", ("--classes", "all", "--c", "0.4"), "--c: is for 2 classes, but there are 3"),
        ("c", ("--classes", "all", "--rule", "svm"), "`svm` is for two classes"),
    ],
)
def test_refusals(tmp_path, odd, options, message):
    table = pd.DataFrame({"x": np.sqrt(np.arange(13)), "label": [*"abc" * 4, odd]})
    outcome = cli("assess", saved(table, tmp_path), *options)
    assert outcome.status == 2
    assert message in outcome.err
