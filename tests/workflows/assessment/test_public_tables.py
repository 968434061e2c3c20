"""Public tables run as their owners saved them, and agree with other programs' figures."""

import shlex

import pytest

from tests.helpers import shared_data
from tests.workflows.assessment.tables import assessed

pytestmark = pytest.mark.slow


def run(command):
    """A word that begins with @ is a file."""
    words = shlex.split(command)
    return assessed(*(shared_data(word[1:]) if word[0] == "@" else word for word in words))


@pytest.mark.parametrize(
    ("command", "n"),
    [
        ("@alon.csv.gz", 62),
        ("@alon.csv.gz --select 10 --transform log2 --prior calibrated", 62),
        ("@nki295.csv.gz --select 10 --top-variance 2000", 295),
        ("@nki295_binary_median.csv.gz --select 3", 295),
        ("@spect.csv.gz", 267),
        ("@cleveland.tsv --label diagnosis --classes all --missing impute", 303),
        ("@column2C.arff --label class", 310),
        ("@mov10_counts.txt.gz --labels @mov10_samples.txt --label sampletype --classes all", 8),
        ("@Leukemia_hgu95av2.trim.gct.xz --labels @Leukemia.cls", 48),
        ("@data_set_ALL_AML_train.csv.xz --labels @actual.csv --label cancer", 38),
        ("@khan.csv.xz --label labels --classes all", 63),
        ("@breast-cancer-wisconsin.data --no-header --label 11 --groups 1 --missing impute", 699),
        ("@hepatitis.arff --label Class --missing impute", 155),
        ("@abm.dta --label abm --missing impute", 501),
    ],
)
def test_a_table_with_a_signal(command, n):
    found = run(command)
    assert (found["n"], found["beats_baseline"]) == (n, True)


@pytest.mark.parametrize(
    ("command", "n"),
    [
        ("@blood_storage.rda --label Recurrence --missing impute", 316),
        ("@omega3.sav --label b1 --missing impute", 308),
    ],
)
def test_a_file_of_a_statistics_program(command, n):
    assert run(command)["n"] == n


@pytest.mark.parametrize(
    ("command", "measure", "figure"),
    [
        ("@parkinsons.data --label status --rule lda", "cv", 0.27),
        ("@parkinsons.data --label status --rule lda --groups none", "cv", 0.18),
        ("@credit.csv --label default", "auc", 0.78),
        ("@human_cachexia.csv --label 'Muscle loss' --groups none", "cv", 0.24),
        (
            "@strep_tb.csv --label improved --exclude radiologic_6m,rad_num --missing impute "
            "--rule logistic",
            "cv",
            0.22,
        ),
    ],
)
def test_a_known_figure(command, measure, figure):
    found = run(command)
    assert (found["estimates"] | found["measures"])[measure] == pytest.approx(figure, abs=0.04)
