import json
from pathlib import Path

import jsonschema
import numpy as np
import pytest

import simlab
from simlab.kinds import Cv, Histogram, Zipf
from simlab.science.priors.base import belief_in
from simlab.spec.document import read_yaml
from simlab.spec.loading import bundled_experiments
from simlab.spec.provenance import definitions, resolved_spec
from simlab.spec.study import prepare
from tests.helpers import cli

GOOD = """\
name: small
trials: 100
sweep:
  n: [10, 20]
model:
  kind: dirichlet
  bins: 4
sample: {n: $n}
rules: [histogram, obc]
estimators:
  - resub
  - {kind: cv, folds: 5}
"""
BOMB = "a: &a [1, 1, 1, 1, 1, 1, 1, 1]\n" + "".join(
    f"{new}: &{new} [{', '.join([f'*{old}'] * 8)}]\n"
    for old, new in zip("abcdefghi", "bcdefghij", strict=True)
)


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(text, encoding="utf-8"):
        (tmp_path / "spec.yaml").write_bytes(text.encode(encoding))
        return "spec.yaml"

    return write


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("trials:", "trails:", 2, "did you mean 'trials'"),
        ("  bins: 4", "  bins: 4\n  alpah: 2", 8, "did you mean 'alpha'"),
        ("  bins: 4", "  bins: 4\n  bins: 8", 8, "repeated key 'bins', first given on line 7"),
        ("dirichlet", "dirichelt", 6, "did you mean 'dirichlet'"),
        ("obc]", "ocb]", 9, "did you mean 'obc'"),
        ("obc]", "histogram]", 9, "listed twice"),
        ("obc]", "lda]", 9, "needs continuous features"),
        ("obc]", "{kind: bagging, base: {kind: histogram, tie: 1}}]", 9, "did you mean 'ties'"),
        ("obc]", "{kind: obc, prior: {kind: dirichlet, bins: 5}}]", 9, "the model has 4 bins"),
        ("trials: 100", "trials: 100,000", 2, "write numbers as"),
        ("trials: 100", "trials: 0", 2, "greater than or equal to 1"),
        ("trials: 100", "trials: 2.5", 2, "integer"),
        ("trials: 100", "trials: true", 2, "cannot be true"),
        ("trials: 100", "trials: 1e12", 2, "GB free"),
        ("[10, 20]", "[10, 1,000]", 4, "the comma splits 1,000"),
        ("[10, 20]", "[10, 10]", 4, "listed twice"),
        ("[10, 20]", "[]", 4, "needs from 1"),
        ("[10, 20]", "[[1, 2]]", 4, "give other values labels"),
        ("[10, 20]", "{from: 9, to: 5}", 4, "is below `from`"),
        ("[10, 20]", "{from: 5, to: 9, stpe: 2}", 4, "did you mean 'step'"),
        ("[10, 20]", "{from: 5, to: 1e15}", 4, "limit of 100,000 cells"),
        ("[10, 20]", "{a: $n}", 4, "refers to itself"),
        ("[10, 20]", "{small: 10,\n    bad: -1}", 5, "(where n = bad)"),
        (
            "[10, 20]",
            "[4, 20]",
            12,
            "5 folds are more than the 4 points of the sample (where n = 4)",
        ),
        ("[10, 20]", "[1e7]", 8, "less than or equal to 1000000"),
        ("[10, 20]", "[10]\n  m: [1]", 5, "nothing refers to $m"),
        ("[10, 20]", "[10]\n  rms: [1]", 5, "rename the axis"),
        ("[10, 20]", "{from: 5, to: 999}\n  m: {from: 1, to: 999}", 3, "past the limit"),
        ("$n}", "$nn}", 8, "unknown sweep axis 'nn'; did you mean 'n'"),
        ("$n}", "$n, n0: 3}", 8, "needs `scheme: stratified`"),
        ("$n}", "$n, scheme: stratified, n0: 11}", 8, "more than the 10 points"),
        (
            "4\nsample: {",
            "4\n  c: {beta: [1, 1]}\nsample: {scheme: stratified, ",
            9,
            "would reveal it",
        ),
        ("bins: 4", "bins: 4\n  c: 1.5", 8, "must be a probability"),
        ("bins: 4", "bins: 4\n  alpha: .nan", 8, "must be a number"),
        ("bins: 4", "bins: 4\n  alpha0: [1, 2]", 8, "has 2 values for 4 bins"),
        ("bins: 4", "bins: 1e9", 7, "less than or equal to 1048576"),
        ("bins: 4", "alpha: 1", 5, "needs `bins`"),
        ("dirichlet", "zipf\n  bayes_error: 0.7", 7, "out of reach"),
        ("  bins", "\tbins", 7, "not tabs"),
        ("name: small", "record: [conditional_rsm]", 1, "did you mean 'conditional_rms'"),
        ("name: small", "record: [holdout_true_error]", 1, "exactly one `holdout`"),
        ("name: small", "precision: {metric: rmse, se: 0.1}", 1, "did you mean 'rms'"),
        ("name: small", "name: !!python/object/apply:os.getcwd []", 1, "constructor"),
        ("name: small", "name: &loop [*loop]", 1, "nested deeper"),
    ],
)
def test_bad_input_is_refused_with_its_line_and_touches_nothing(
    write, tmp_path, old, new, line, cause
):
    assert old in GOOD
    outcome = cli("run", write(GOOD.replace(old, new)))
    assert outcome.status == 2
    assert outcome.err.startswith(f"error: spec.yaml, line {line}: ")
    assert cause in outcome.err
    assert outcome.err.count("\n") == 1
    assert [path.name for path in tmp_path.iterdir()] == ["spec.yaml"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "a spec is a mapping"),
        ("rules: [obc]\nsample: {n: 3}", "needs `model`"),
        ("#" * 1_000_001, "limit of 1,000,000 bytes"),
        (BOMB, "limit of 500,000 values"),
        ("a: " + "[" * 500 + "]" * 500, "depth"),
    ],
    ids=range(5),
)
def test_files_that_are_no_spec(write, text, cause):
    with pytest.raises(simlab.InputError, match=cause):
        prepare(write(text))


def test_an_unknown_name_offers_the_nearest_experiment():
    assert "did you mean 'obc_vs_histogram'" in cli("run", "obc_vs_histogam").err


@pytest.mark.parametrize("number", ["1e5", "100_000", "1.0e+5", "'100000'"])
def test_spellings_of_a_count(write, number):
    assert prepare(write(GOOD.replace("100", number))).experiment.trials == 100_000


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them(write, encoding):
    saved = resolved_spec(prepare(write(GOOD.replace("\n", "\r\n"), encoding)))
    assert saved == resolved_spec(prepare(write(GOOD)))


def test_a_legacy_encoding_is_named(write):
    with pytest.raises(simlab.InputError, match="save it as UTF-8"):
        prepare(write(GOOD.replace("small", "café"), "cp1252"))


def test_set(write):
    settings = ["estimators.cv.folds=3", "rules.0.ties=1", "sweep.n=[7]", "model.c={beta: [2, 2]}"]
    (cell,) = prepare(write(GOOD), settings=settings).cells
    assert (cell.estimators[1].folds, cell.rules[0].ties, cell.setting.sampling.n) == (3, 1, 7)
    assert cell.model.c.beta == (2, 2)
    for setting, cause in [
        ("model.bin=3", "did you mean 'bins'"),
        ("seed", "key=value"),
        ("rules.ob.x=1", "'obc'"),
    ]:
        with pytest.raises(simlab.InputError, match=f"^--set {setting}: .*{cause}"):
            prepare(write(GOOD), settings=[setting])


SWEPT = {
    "sweep": {
        "belief": {"sharp": {"kind": "dirichlet", "alpha": "$weight"}, "flat": "dirichlet"},
        "c": {"from": 0.1, "to": 0.3, "step": 0.1},
        "weight": np.array([9, 2]),
    },
    "model": {"kind": "zipf", "bins": 4, "alpha": 1, "c": "$c"},
    "sample": {"n": 6},
    "prior": "$belief",
    "rules": ["obc"],
    "estimators": "all",
}


def test_axes_are_sorted_labelled_and_may_use_each_other():
    study = prepare(SWEPT)
    assert study.axes == {"belief": ("sharp", "flat"), "c": (0.1, 0.2, 0.3), "weight": (2, 9)}
    assert [cell.setting.prior.alpha for cell in study.cells] == [2, 9] * 3 + [1] * 6
    assert [cell.model.c for cell in study.cells[:6]] == [0.1, 0.1, 0.2, 0.2, 0.3, 0.3]


def test_the_resolved_spec_is_the_same_study():
    for spec in (SWEPT, "obc_vs_histogram", "compare_estimators"):
        study = prepare(spec)
        again = prepare(json.loads(json.dumps(resolved_spec(study))))
        assert again.cells == study.cells
        assert definitions(again) == definitions(study)


def test_all_estimators_are_those_that_apply_in_every_cell():
    def study(sizes):
        return prepare(SWEPT | {"sweep": SWEPT["sweep"] | {"n": sizes}, "sample": {"n": "$n"}})

    cells = study([4, 30]).cells[:2]
    assert [each.folds for cell in cells for each in cell.estimators if each.kind == "cv"] == [
        4,
        10,
    ]
    assert len(cells[0].estimators) == 9
    assert study([1, 30]).estimators == ("bayes", "loo", "plug_in", "resub")
    assert study([0]).estimators == ("bayes",)


@pytest.mark.parametrize(
    ("model", "scheme", "prior", "c"),
    [
        ({"kind": "zipf", "alpha": 1}, "full", None, {"beta": (1, 1)}),
        ({"kind": "zipf", "alpha": 1}, "stratified", None, 0.3),
        ({"kind": "zipf", "alpha": 1}, "full", {"kind": "dirichlet", "c": 0.5}, 0.5),
        ({"kind": "dirichlet"}, "full", {"kind": "dirichlet", "alpha": 2}, 0.3),
    ],
)
def test_what_is_believed_of_c(model, scheme, prior, c):
    spec = {"model": model | {"bins": 2, "c": 0.3}, "sample": {"n": 4, "scheme": scheme}}
    (cell,) = prepare(spec | {"rules": ["obc"], "prior": prior}).cells
    believed = belief_in(cell.setting).class_prior.c
    assert (believed if isinstance(believed, float) else dict(believed)) == c


def test_python_objects_and_mappings_are_one_spec():
    objects = simlab.Experiment(
        model=Zipf(bins=4, alpha=1), sample={"n": 8}, rules=[Histogram()], estimators=[Cv(folds=2)]
    )
    mapping = {
        "model": {"kind": "zipf", "bins": 4, "alpha": 1.0, "c": 0.5},
        "sample": {"n": 8},
        "rules": "histogram",
        "estimators": [{"kind": "cv", "folds": 2}],
    }
    assert resolved_spec(prepare(objects)) == resolved_spec(prepare(mapping))


def test_the_schema_accepts_every_bundled_spec_and_catches_slips(write):
    schema = json.loads(cli("schema").out)
    jsonschema.Draft202012Validator.check_schema(schema)
    validator = jsonschema.Draft202012Validator(schema)
    for name, path in bundled_experiments().items():
        spec = read_yaml(path)[0]
        if name == "nki_regression":
            spec["model"]["path"] = "given_by_the_user.csv"
        assert validator.is_valid(spec), name
    assert validator.is_valid(read_yaml(Path(write(GOOD)))[0])
    for old, new in [
        ("bins", "bin"),
        ("obc", "ocb"),
        ("folds: 5", "folds: 1"),
        ("trials", "trails"),
    ]:
        assert not validator.is_valid(read_yaml(Path(write(GOOD.replace(old, new))))[0]), new


def test_check_and_list(write, tmp_path):
    estimate = json.loads(cli("check", write(GOOD), "--trials", 1_000_000, "--format", "json").out)
    assert (estimate["cells"], estimate["disk_megabytes"]) == (2, 56)
    assert estimate["estimated_seconds"] > 0
    assert not (tmp_path / "results").exists()
    listed = json.loads(cli("list", "--format", "json").out)
    assert {"obc_vs_histogram", "zipf", "obc", "boot632plus"} <= {each["name"] for each in listed}
    assert all(each["about"] for each in listed if each["is"] == "experiment")
    assert "folds" in cli("list", "cv").out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("trials: 10.000", "line 2: the point in 10.000 is ambiguous"),
        ("trials:\xa010", "line 2: has a no-break space"),
        ("trials:10", "line 2: put a space after the colon"),
        ("```", "line 2: remove the ``` lines"),
        ("estimators: resub, loo", r"line 2: estimators: a list needs brackets: \[resub, loo\]"),
    ],
)
def test_slips_of_typing_are_named(tmp_path, line, message):
    path = tmp_path / "slip.yaml"
    rest = "model: {kind: dirichlet, bins: 2}\nsample: {n: 4}\nrules: [histogram]\n"
    path.write_text(f"seed: 1\n{line}\n{rest}", encoding="utf-8")
    with pytest.raises(simlab.InputError, match=message):
        prepare(path)
