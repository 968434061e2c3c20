"""Stratified sampling never loses a class to rounding."""

import pytest

import simlab
from simlab import hughes
from simlab.runner.replay import replay
from simlab.runner.run import run_study
from simlab.spec.study import prepare
from simlab.store.location import locate
from tests.helpers import cli


def spec(c, **sample):
    model = {"kind": "dirichlet", "bins": 2, "c": c}
    return {"model": model, "sample": {"scheme": "stratified", **sample}, "rules": ["obc"]}


@pytest.mark.parametrize(
    ("study", "message"),
    [
        (spec(0.98, n=20), "sample.n: class 1 would have no points"),
        (spec(0.02, n=20), "sample.n: class 0 would have no points"),
        (spec(0.5, n=20, fraction0=0.01), "sample.fraction0: class 0 would have no points"),
        (spec([0.6, 0.01, 0.39], n=20), "sample.n: class 1 would have no points"),
    ],
)
def test_a_class_that_rounds_to_no_points_is_refused(study, message):
    with pytest.raises(simlab.InputError, match=message):
        prepare(study)


def test_the_message_names_the_line_and_the_way_on(tmp_path):
    (tmp_path / "s.yaml").write_text(
        "sweep:\n  n: [100, 20]\nmodel: {kind: dirichlet, bins: 2, c: 0.98}\n"
        "sample: {n: $n, scheme: stratified}\nrules: [obc]\n"
    )
    status, _, message = cli("check", tmp_path / "s.yaml")
    assert status == 2
    assert all(part in message for part in ("line 4", "Raise `n`", "`sizes`", "n = 20"))


@pytest.mark.parametrize(
    "sample", [{"n": 0}, {"n": 5, "n0": 0}, {"sizes": [5, 0]}, {"n": 5, "fraction0": 1}, {"n": 26}]
)
def test_no_points_may_be_asked_for(sample):
    assert len(prepare(spec(0.98, **sample)).cells) == 1


def test_hughes_curves_begin_at_one_point():
    assert hughes.mean_accuracy(1, 1, 0.2) == pytest.approx(0.8)


def test_a_store_with_such_a_class_still_opens_and_replays(tmp_path):
    run_study(prepare(spec(0.98, n=20), trials=5, is_stored=True), locate(tmp_path / "s"))
    assert simlab.summarize(tmp_path / "s").trials == 5
    shown = replay(tmp_path / "s")
    assert shown["errors"] == shown["stored"]
    assert cli("verify", tmp_path / "s").status == 0
