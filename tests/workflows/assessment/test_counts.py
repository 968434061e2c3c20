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


def assessed(**options):
    with pytest.warns(UserWarning, match="."):
        return simlab.assess("counts.csv", labels="samples.csv", select=2, **options)


@pytest.mark.parametrize("transform", [None, "log_cpm"])
def test_raw_counts_are_pointed_out(transform):
    warned = any("look like raw counts" in each for each in assessed(transform=transform).warnings)
    assert warned == (transform is None)


def test_subjects_hide_neither_the_warning_of_selection_nor_the_true_scheme():
    found = assessed(transform="log_cpm", groups="patient")
    assert any("`resub` and `plug_in` tend to be too low" in each for each in found.warnings)
    assert "by leave-one-out cross-validation, with each subject's" in found.methods
    assert "We chose 2 of them by a method that keeps the features whose" in found.methods


@pytest.mark.parametrize("option", ["--labels", "--prior"])
@pytest.mark.parametrize("name", ["labels.csv", "sheet.csv", "prior.yaml", "rule.txt", "c.csv"])
def test_a_file_that_is_named_like_an_option_keeps_its_name(tmp_path, option, name):
    (tmp_path / name).write_bytes("sample,label\nZürich,a\n".encode("cp1252"))
    outcome = cli("assess", "counts.csv", "--labels", "samples.csv", option, name)
    assert outcome.status == 2
    assert name in outcome.err
    assert f"--{name}" not in outcome.err
