"""`--test`: the finished classifier on a table that it has not seen."""

import numpy as np
import pytest
from scipy import optimize, stats
from sklearn.metrics import confusion_matrix, roc_auc_score

import simlab
from benchmarks.assess import reads
from tests.helpers import cli
from tests.workflows.assessment.tables import clinic, gaussian, saved

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def wilson(hits):
    return tuple(stats.binomtest(int(hits.sum()), len(hits)).proportion_ci(method="wilson"))


def test_the_figures_are_those_of_the_classifier_on_columns_matched_by_name():
    new = clinic(150, seed=1).assign(remark="late").iloc[:, ::-1]
    found = simlab.assess(clinic(), "outcome", missing="impute", test=new)
    y, called = new["outcome"], found.classifier.predict(new)
    assert found.test["confusion"] == confusion_matrix(y, called).tolist()
    assert found.test["intervals"]["error"] == pytest.approx(wilson(called != y))
    assert found.test["intervals"]["sensitivity"] == pytest.approx(
        wilson((called == y)[y == "poor"])
    )
    auc, (n0, n1) = roc_auc_score(y, found.classifier.decision_function(new)), y.value_counts()
    assert found.test["measures"]["auc"] == pytest.approx(auc)

    def excess(a):
        variance = a * (1 - a) * (1 + 74 * ((1 - a) / (2 - a) + a / (1 + a))) / (n0 * n1)
        return (auc - a) ** 2 - stats.norm.ppf(0.975) ** 2 * variance

    ends = optimize.brentq(excess, 0, auc), optimize.brentq(excess, auc, 1)
    assert found.test["intervals"]["auc"] == pytest.approx(ends)
    assert f"of the test table, its error is {np.mean(called != y):.3f}" in str(found)
    assert "On a separate test set of 150 samples" in found.methods
    assert not found.warnings


def test_a_subject_counts_once():
    new = gaussian(30, seed=1).assign(patient=range(100, 130))
    table = gaussian().assign(patient=np.arange(40) // 2)
    once, thrice = (
        simlab.assess(table, groups="patient", test=new.loc[new.index.repeat(times)]).test
        for times in (1, 3)
    )
    assert (thrice["n"], thrice["subjects"]) == (90, 30)
    for name, interval in once["intervals"].items():
        assert thrice["intervals"][name] == pytest.approx(interval)


def test_counts_are_scaled_alike():
    counts, sheet = reads(300, 40)
    first, second = counts.iloc[:, ::2], counts.iloc[::-1, 1::2]
    plain, deeper = (
        simlab.assess(first, labels=sheet, test=second * depth, select=10).test for depth in (1, 7)
    )
    assert deeper["measures"] == pytest.approx(plain["measures"])
    assert plain["n"] == 20


def test_a_table_of_one_class_gives_what_it_can():
    found = simlab.assess(gaussian(), test=gaussian(seed=1)[20:])
    assert set(found.test["measures"]) == {"error", "sensitivity"}
    assert "–" in str(found)


def test_training_samples_in_it_are_pointed_out():
    (warning,) = simlab.assess(gaussian(), test=gaussian()[15:25]).warnings
    assert warning.startswith("10 of the test table's 10 samples")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table.drop(columns=["g0", "g2"]), "lack the features g0, g2"),
        (lambda table: table.replace("ill", "dead"), "'dead'"),
        (lambda table: table.assign(g1=table["g1"].shift()), "--missing"),
    ],
)
def test_a_table_that_does_not_match_is_refused(tmp_path, change, message):
    change(gaussian(seed=1)).to_csv(tmp_path / "new.csv", index=False)
    outcome = cli("assess", saved(gaussian(), tmp_path), "--test", tmp_path / "new.csv")
    assert (outcome.status, outcome.out) == (2, "")
    assert outcome.err.startswith("error: --test: ")
    assert message in outcome.err
