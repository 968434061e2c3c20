"""What a user with a counts file and a sample sheet is told."""

import numpy as np
import pandas as pd
import pytest

import simlab
from tests.helpers import cli

SHEET = pd.DataFrame(
    {
        "sample": [f"S{number}" for number in range(8)],
        "patient": np.repeat(list("ABCD"), 2),
        "label": np.repeat(["sick", "well"], 4),
    }
)
COUNTS = pd.DataFrame(
    np.random.default_rng(0).negative_binomial(1, 0.003, (250, 8)), columns=SHEET["sample"]
).rename(index="gene{}".format)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    COUNTS.to_csv("counts.csv")
    SHEET.to_csv("samples.csv", index=False)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_methods_say_all_that_was_done():
    methods = simlab.assess("counts.csv", labels="samples.csv", select=2, groups="patient").methods
    for words in (
        "from 4 subjects",
        "log2(counts per million + 1).",
        "{kind: ttest, features: 2} (keeps the features whose",
        "by leave-one-out cross-validation, with each subject's",
        "shown to beat",
    ):
        assert words in methods


def test_chosen_genes_are_scaled_by_the_total_of_all():
    genes = ["gene3", "gene7"]
    found = simlab.assess("counts.csv", labels="samples.csv", features=genes, groups="none")
    logs = np.log2(1 + 1e6 * COUNTS / COUNTS.sum()).T[genes].assign(label=SHEET["label"].values)
    assert found.estimates == pytest.approx(simlab.assess(logs).estimates)


@pytest.mark.parametrize("option", ["--labels", "--prior"])
@pytest.mark.parametrize("name", ["labels.csv", "sheet.csv", "prior.yaml", "rule.txt", "c.csv"])
def test_a_file_that_is_named_like_an_option_keeps_its_name(tmp_path, option, name):
    (tmp_path / name).write_bytes("sample,label\nZürich,a\n".encode("cp1252"))
    outcome = cli("assess", "counts.csv", "--labels", "samples.csv", option, name)
    assert outcome.status == 2
    assert name in outcome.err
    assert f"--{name}" not in outcome.err


def test_a_costly_table_gets_fewer_repeats_and_says_so(monkeypatch):
    rng = np.random.default_rng(1)
    table = pd.DataFrame(rng.normal(size=(30, 40))).add_prefix("x").assign(label=["a", "b"] * 15)
    named = simlab.assess(table, rule={"kind": "lda", "shrinkage": "auto"})
    monkeypatch.setattr("simlab.workflows.assessment.problem.AFFORDABLE", 1)
    quick = simlab.assess(table)
    assert "repeated 10 times" in named.methods
    assert "repeated 2 times" in quick.methods
    assert any("only 2 times" in note for note in quick.notes)
    assert quick.interval[0] < named.estimates["cv"] < quick.interval[1]
    simlab.report(quick, "page.html")
