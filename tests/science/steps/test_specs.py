"""Pipelines as users write them: in specs, in stores, and with steps of their own."""

import jsonschema
import numpy as np
import pytest
from sklearn.decomposition import PCA as PlainPca
from sklearn.preprocessing import StandardScaler

import simlab
from simlab.errors import InputError, RunError
from simlab.extending import Estimator, SimpleStep, check_step
from simlab.kinds import Pca, Pipeline, Smote, Tuned
from simlab.science.classifiers.mapped import Rescaling
from simlab.science.core.kinds import built_in_kinds
from simlab.science.methods import Rule
from simlab.science.steps.base import Step, Transform
from simlab.science.usual_names import _STEPS
from simlab.spec.provenance import definitions
from simlab.spec.schema import json_schema
from simlab.spec.study import prepare
from tests.helpers import cli, simulate_in_memory
from tests.science.steps.chains import (
    PCA,
    PLATT,
    STEPS,
    Clip,
    Jitter,
    Nearest,
    kind,
    name_of,
    once,
    pipeline,
)

MODEL = kind("gaussian", features=6, mean1=0.6, c=0.7, test_points=100)
SPEC = {"model": MODEL, "sample": {"n": 20}, "estimators": [kind("cv", folds=3)]}
YAML = """\
model: {kind: gaussian, features: 30, mean1: 1}
sample: {n: 10}
rules:
  - kind: pipeline
    base: %s
    steps:
      - impute
      - %s
"""


@pytest.mark.parametrize(
    ("step", "base", "line", "message"),
    [
        ("{kind: pca, components: 10}", "lda", 8, "10 is more than the 9 that 10 points span"),
        ("{kind: variance, features: 31}", "lda", 8, "31 is more than the 30 features"),
        ("backward", "lda", 8, "needs more points than features"),
        ("{kind: threshold, at: 2}", "lda", 8, "a probability strictly between"),
        ("{kind: threshold, at: 0.2}", "svm", 8, "put `recalibrate` after it"),
        ("{kind: recalibrate, by: bolstered}", "lda", 8, "an estimator with splits"),
        ("{kind: recalibrate, by: {kind: cv, folds: 11}}", "lda", 8, "folds"),
        ("{kind: oversample, once: true}", "lda", 7, "give it `once: true` too"),
        ("{kind: pca, components: 2}", "histogram", 5, "needs discrete features"),
        ("{kind: pca, components: 2}", "{kind: lda, select: {kind: first, features: 3}}", 5,
         "3 is more than the 2"),
        ("{kind: first, features: 2}", "{kind: binned, base: {kind: pipeline, base: histogram, "
         "steps: [{kind: oversample, once: true}]}}", 5, "whose `base` is `binned`"),
        ("{kind: sklearn, estimator: sklearn.svm.SVC}", "lda", 8, "neither a transformer"),
        ("smot", "lda", 8, "smote"),
    ],
)  # fmt: skip
def test_a_chain_that_cannot_work_is_refused_at_its_line(step, base, line, message, tmp_path):
    (path := tmp_path / "spec.yaml").write_text(YAML % (base, step))
    with pytest.raises(InputError, match=message) as caught:
        prepare(path)
    assert f"spec.yaml, line {line}:" in str(caught.value)


def test_the_chain_is_checked_past_a_users_sampler():
    with pytest.raises(InputError, match="7 is more than the 6"):
        prepare(SPEC | {"rules": [pipeline(Jitter(), kind("pca", components=7))]})


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (pipeline(PlainPca(1), PCA), "2 is more than the 1 features"),
        (pipeline("log2"), "a value is negative"),
        (pipeline("recalibrate", base=Nearest()), "predict_proba|decision_function|probabilities"),
    ],
)
def test_what_only_a_trial_can_show_stops_the_study(rule, message, tmp_path):
    with pytest.raises(RunError, match=message):
        simlab.run(SPEC | {"rules": [rule]}, tmp_path / "out.zarr", trials=4, workers=1)


@pytest.mark.parametrize(
    ("name", "meant"),
    [("sfs", "forward"), ("rus", "undersample"), ("ROS", "oversample"), ("platt", "recalibrate")],
)
def test_usual_names_lead_to_the_step(name, meant):
    with pytest.raises(InputError, match=f"did you mean .*{meant}"):
        prepare(SPEC | {"rules": [pipeline(name)]})
    listed = cli("list", name)
    assert meant in listed.out + listed.err


@pytest.mark.parametrize("block", _STEPS)
def test_what_is_suggested_is_a_step(block, tmp_path):
    base = "histogram" if block == "discretize" else "lda"
    text = (YAML % (base, block)).replace("n: 10", "n: 40").replace("features: 30", "features: 10")
    (path := tmp_path / "spec.yaml").write_text(text)
    assert isinstance(prepare(path).cells[0].rules[0].steps[1], Step)


@pytest.mark.parametrize(
    ("key", "values", "made"),
    [
        ("pca.components", [1, 3], lambda k: pipeline("smote", kind("pca", components=k))),
        ("steps.1.components", [1, 3], lambda k: pipeline("smote", kind("pca", components=k))),
        ("steps.pca.components", [1, 3], lambda k: pipeline("smote", kind("pca", components=k))),
        ("smote.neighbors", [1, 3], lambda k: pipeline(kind("smote", neighbors=k), PCA)),
        ("steps.0", ["oversample", "undersample"], lambda step: pipeline(step, PCA)),
        ("priors", ["estimated"], lambda p: pipeline("smote", PCA, base=kind("lda", priors=p))),
        (
            "base.priors",
            ["estimated"],
            lambda p: pipeline("smote", PCA, base=kind("lda", priors=p)),
        ),
    ],
)
@pytest.mark.parametrize(
    "base", [pipeline("smote", PCA), Pipeline(steps=[Smote(), Pca(components=2)], base="lda")]
)
def test_a_grid_reaches_into_a_pipeline(base, key, values, made):
    expected = tuple(Rule.parse(made(value)) for value in values)
    assert Tuned(base=base, grid={key: values})._options == expected


def test_a_grid_reaches_into_a_scikit_learn_step():
    tuned = Tuned(base=pipeline(PlainPca()), grid={"sklearn.n_components": [1, 2]})
    assert [rule.steps[0].params for rule in tuned._options] == [
        {"n_components": k} for k in (1, 2)
    ]


@pytest.mark.parametrize(
    "rule",
    [
        pipeline(kind("pca", components="$k")),
        pipeline(Pca(components="$k")),
        Pipeline(steps=[Pca(components="$k")], base="lda"),
    ],
)
def test_an_axis_inside_a_step(rule):
    cells = prepare(SPEC | {"sweep": {"k": [1, 3]}, "rules": [rule]}).cells
    assert [cell.rules[0].steps[0].components for cell in cells] == [1, 3]


def test_an_axis_of_steps():
    cells = prepare(SPEC | {"sweep": {"s": ["smote", "impute"]}, "rules": [pipeline("$s")]}).cells
    assert [cell.rules[0].steps[0].kind for cell in cells] == ["smote", "impute"]


def test_the_schema_knows_steps():
    validator = jsonschema.Draft202012Validator(json_schema())
    steps = [*STEPS, once("smote"), kind("pca", components="$k"), kind("sklearn", estimator="a.B")]
    validator.validate(SPEC | {"rules": [kind("bagging", base=pipeline(*steps))]})
    for wrong in ("lda", kind("pca", features=2), kind("recalibrate", by="smote")):
        assert not validator.is_valid(SPEC | {"rules": [pipeline(wrong)]})


def test_a_store_grows_and_replays(tmp_path):
    rules = [pipeline(PLATT, "smote", PCA), pipeline(once("oversample"), name="leaky")]
    spec, out = SPEC | {"rules": rules}, tmp_path / "out.zarr"
    simlab.run(spec | {"rules": rules[:1]}, out, trials=3, workers=1)
    simlab.run(spec, out, trials=6, workers=1)
    result = simlab.run(spec, out, trials=6, workers=1)
    for name, values in simulate_in_memory(spec, 6).items():
        np.testing.assert_allclose(result[name], values, rtol=1e-6)
    replayed = cli("replay", out, "--trial", 4)
    assert replayed.status == 0
    assert "axes" in replayed.out
    with pytest.raises(InputError, match="pipeline"):
        simlab.run(spec | {"rules": [pipeline(PLATT, "smote")]}, out, trials=6, workers=1)


PLUGIN = """\
from simlab.extending import SimpleStep

class Powers(SimpleStep):
    mapping: list[int] = [1, 2]

    def transformer(self, X, y, rng):
        return lambda points: (points - X.mean(axis=0))[:, :2] ** self.mapping
"""


@pytest.fixture
def with_plugin(tmp_path):
    (tmp_path / "own_steps.py").write_text(PLUGIN)
    (path := tmp_path / "spec.yaml").write_text(
        "plugins: [own_steps.py]\n" + YAML % ("lda", "powers")
    )
    return path


def test_a_users_step_replays(with_plugin, tmp_path):
    result = simlab.run(with_plugin, tmp_path / "out.zarr", trials=2, workers=1)
    replayed = cli("replay", tmp_path / "out.zarr", "--trial", 1, "--spec", with_plugin)
    assert replayed.status == 0
    assert f"{result.true_error.values[0, 1]:.4f}"[:-1] in replayed.out


def test_the_code_of_a_step_is_fingerprinted(with_plugin):
    before = definitions(prepare(with_plugin))["fingerprints"]
    (with_plugin.parent / "own_steps.py").write_text(PLUGIN.replace(":2", "-2:"))
    after = definitions(prepare(with_plugin))["fingerprints"]
    assert [key for key in before if before[key] != after[key]] == ["the code of the step `powers`"]


@pytest.mark.slow
def test_a_step_from_a_plugin_runs_on_worker_processes(with_plugin, tmp_path):
    result = simlab.run(with_plugin, tmp_path / "out.zarr", trials=8, workers=2)
    expected = simulate_in_memory(with_plugin, 8)["true_error"]
    np.testing.assert_allclose(result.true_error, expected, rtol=1e-6)


CHECKED = [*STEPS, "discretize", kind("sklearn", estimator=StandardScaler()), Clip(), Jitter()]


@pytest.mark.parametrize("step", CHECKED, ids=name_of)
def test_check_step_passes(step):
    check_step(step)


def test_every_built_in_step_is_tried():
    assert {Step.parse(step).kind for step in CHECKED} >= built_in_kinds("step").keys()


class CentresNewPoints(SimpleStep):
    def transformer(self, X, y, rng):
        return lambda points: points - points.mean(axis=0)


class Unseeded(SimpleStep):
    def resample(self, X, y, rng):
        return X + 1e-4 * np.random.default_rng().normal(size=X.shape), y


class Writes(Transform):
    def learn(self, training, setting, rest):
        training.sample.features[:] += 1
        return Rescaling(*np.ones((2, len(training.sample), 1, setting.space.size)))


@pytest.mark.parametrize(
    ("step", "fault"),
    [
        (CentresNewPoints(), "depends on the other points"),
        (Unseeded(), "take all randomness from"),
        (Writes(), "writes to the sample"),
        (once(PCA), "points of weight 0"),
        (once("recalibrate"), "points of weight 0"),
    ],
)
def test_check_step_names_the_fault(step, fault):
    with pytest.raises(AssertionError, match=fault):
        check_step(step)


def test_a_simple_step_may_write_to_the_points_that_it_is_given():
    class InPlace(SimpleStep):
        def transformer(self, X, y, rng):
            X -= 1
            return lambda points: np.negative(points, out=points)

    check_step(InPlace())


def test_classes_that_define_nothing_are_told_what_to_define():
    class Idle(SimpleStep):
        pass

    class Lazy(Estimator):
        pass

    with pytest.raises(InputError, match="must define either `transformer` or `resample`"):
        prepare(SPEC | {"rules": [pipeline("idle")]})
    with pytest.raises(InputError, match="Lazy must define `estimate`"):
        prepare(SPEC | {"rules": ["lda"], "estimators": ["lazy"]})
