import json
import os
import shutil
import subprocess
import sys
import threading

import cloudpickle
import numpy as np
import pytest

import simlab
from simlab.errors import InputError, RunError
from simlab.extending import SimpleRule
from simlab.runner.run import run_study
from simlab.science.core.kinds import kinds_of
from simlab.spec.plugins import names_user_code
from simlab.spec.provenance import definitions, resolved_spec
from simlab.spec.study import prepare
from simlab.store.location import locate
from simlab.store.reading import open_result
from tests.helpers import cli, simulate_in_memory

PLUGIN = """\
from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

import neighbour
from simlab.extending import SimpleEstimator, SimpleModel, SimpleRule

SHIFT = 1.0

@dataclass
class Cut:
    at: float

    def predict(self, X):
        return X[:, 0] > self.at

class Base(SimpleRule):
    how: Literal["mean", "median"] = "mean"
    unused: list[int] = [1]

class Lda(Base):
    kind = "cut"

    def train(self, X, y, rng):
        assert self.how in {"mean", "median", "mode"}
        return Cut(neighbour.centre(X[:, 0]))

class Apparent(SimpleEstimator):
    def estimate_one(self, X, y, predict, refit, rng):
        return np.mean(refit(X, y)(X) != y)

class Shifted(SimpleModel):
    def points(self, label, count, rng):
        return rng.normal(label * SHIFT, size=(count, 1))
"""
NEIGHBOUR = "def centre(values):\n    return values.mean()\n"
SPEC = """\
plugins: [mine.py]
trials: 24
model: {kind: shifted, test_points: 100}
sample: {n: 8}
rules: [{kind: cut, how: median}]
estimators: [apparent, loo]
"""


@pytest.fixture
def spec(tmp_path):
    folder = tmp_path / "study"
    folder.mkdir()
    for name, text in {"mine.py": PLUGIN, "neighbour.py": NEIGHBOUR, "spec.yaml": SPEC}.items():
        (folder / name).write_text(text)
    return folder / "spec.yaml"


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def fingerprints(spec):
    return definitions(prepare(spec))["fingerprints"]


def assert_runs_without_the_files(spec, out, **where):
    expected, study = simulate_in_memory(spec, 24), prepare(spec)
    shutil.rmtree(spec.parent)
    run_study(study, locate(out), **where)
    for name, values in expected.items():
        assert np.array_equal(open_result(out)[name], values.astype(np.float32))


@pytest.mark.slow
def test_plugins_reach_worker_processes(spec, tmp_path):
    assert_runs_without_the_files(spec, tmp_path / "out.zarr", workers=2)


def test_plugins_reach_a_cluster(spec, tmp_path, client):
    with client.as_current():
        assert_runs_without_the_files(spec, tmp_path / "out.zarr", client=client)


def test_a_class_made_in_a_function_survives_pickling():
    lock = threading.Lock()  # noqa: F841  (a local that cannot be pickled)

    class Local(SimpleRule):
        level: int = 1

        def train(self, X, y, rng):
            return None

    assert cloudpickle.loads(cloudpickle.dumps(Local(level=2))) == Local(level=2)
    assert kinds_of("rule")["local"] is Local


@pytest.mark.parametrize(
    ("file", "old", "new", "changed"),
    [
        ("mine.py", "> self.at", ">= self.at", {"rule `cut`"}),
        ("mine.py", "SHIFT = 1.0", "SHIFT = 2.0", {"model `shifted`"}),
        ("neighbour.py", "mean()", "max()", {"rule `cut`"}),
        ("mine.py", "class Apparent", "# A comment.\n\nclass Apparent", set()),
        ("mine.py", "SHIFT = 1.0", "SHIFT = 1.0\nclass Another(SimpleRule): pass", set()),
    ],
)
def test_fingerprints_follow_the_code_that_a_kind_uses(spec, file, old, new, changed):
    before = fingerprints(spec)
    edit(spec.parent / file, old, new)
    after = fingerprints(spec)
    assert {key.removeprefix("the code of the ") for key in after if after[key] != before[key]} == (
        changed
    )


@pytest.mark.slow
def test_definitions_are_the_same_in_another_process(spec, capsys):
    script = f"""if True:
        import json
        import numpy as np
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import FunctionTransformer
        from sklearn.svm import SVC
        from simlab.spec.provenance import definitions
        from simlab.spec.study import prepare
        pipeline = make_pipeline(FunctionTransformer(lambda X: np.tanh(X)), SVC())
        spec = dict(model="shifted", sample=dict(n=8), rules=["cut", pipeline])
        spec["plugins"] = [{str(spec.parent / "mine.py")!r}]
        print(json.dumps(definitions(prepare(spec))))
    """
    environment = os.environ | {"PYTHONHASHSEED": "1"}
    there = subprocess.check_output([sys.executable, "-c", script], env=environment)
    exec(script, {"__name__": "__main__"})
    assert json.loads(there) == json.loads(capsys.readouterr().out)
    assert len(json.loads(there)["fingerprints"]) == 3


def test_a_store_refuses_changed_code(spec, tmp_path):
    simlab.run(spec, tmp_path / "out.zarr", workers=1)
    assert simlab.run(spec, tmp_path / "out.zarr", trials=30, workers=1).done.sum() == 30
    edit(spec.parent / "mine.py", "> self.at", "< self.at")
    with pytest.raises(InputError, match="the code of the rule `cut`"):
        simlab.run(spec, tmp_path / "out.zarr", trials=40, workers=1)


def test_a_study_where_everything_fails_stops_and_says_why(spec, tmp_path):
    edit(spec.parent / "mine.py", "X[:, 0] > self.at", "X[:, 5] > self.at")
    with pytest.raises(RunError, match="index 5 is out of bounds"):
        simlab.run(spec, tmp_path / "out.zarr", trials=10**6, workers=1)


def test_reading_a_store_runs_none_of_its_code(spec, tmp_path):
    out, mark = tmp_path / "out.zarr", tmp_path / "ran"
    edit(spec, "mine.py", str(spec.parent / "mine.py"))
    simlab.run(spec, out, workers=1)
    (spec.parent / "mine.py").write_text(f"open({str(mark)!r}, 'w').close()")
    for command in (["summary"], ["status"], ["verify"], ["replay", "--trial", 0]):
        cli(command[0], out, *command[1:])
    assert not mark.exists()
    cli("check", spec)
    assert mark.exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x = 1\ndef f(:\n", r"mine.py, line 2: invalid syntax"),
        ("\n\nimport absent\n", r"mine.py, line 3: ModuleNotFoundError"),
        ("def f():\n    1 / 0\nf()\n", r"mine.py, line 2: ZeroDivisionError"),
        ("raise SystemExit(0)", r"mine.py, line 1: SystemExit"),
        (PLUGIN.replace("def train", "def select"), r"mine.py, line 24: `select` of Lda clashes"),
        (None, r"mine.py: No such file"),
    ],
)
def test_a_fault_in_a_plugin_names_its_line(spec, text, message):
    path = spec.parent / "mine.py"
    path.unlink() if text is None else path.write_text(text)
    with pytest.raises(InputError, match=r"spec.yaml, line 1: plugins\[0\]: .*" + message):
        prepare(spec)


def test_an_entry_point(tmp_path, monkeypatch):
    (info := tmp_path / "lab-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: lab\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[simlab.kinds]\nlab = lab_kinds\n")
    (tmp_path / "lab_kinds.py").write_text(PLUGIN.replace("import neighbour", ""))
    monkeypatch.syspath_prepend(tmp_path)
    cell = prepare({"model": "shifted", "sample": {"n": 8}, "rules": ["lda"]}).cells[0]
    assert b"normal" in cloudpickle.dumps(cell.model)  # the code, and not its name alone
    cloudpickle.unregister_pickle_by_value(sys.modules.pop("lab_kinds"))


def test_an_installed_kind_keeps_a_name_that_simlab_has_too(tmp_path, monkeypatch):
    (info := tmp_path / "lab-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: lab\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[simlab.kinds]\nlab = lab_knn\nbroken = absent\n")
    code = PLUGIN.replace("import neighbour", "").replace('"cut"', '"knn"')
    (tmp_path / "lab_knn.py").write_text(code)
    monkeypatch.syspath_prepend(tmp_path)
    study = {"model": {"kind": "gaussian", "features": 1, "mean1": 1}, "sample": {"n": 8}}
    assert type(prepare(study | {"rules": ["knn"]}).cells[0].rules[0]).__module__ == "lab_knn"
    with pytest.raises(InputError, match="the installed plugin absent failed"):
        prepare(study | {"rules": ["unheard_of"]})
    cloudpickle.unregister_pickle_by_value(sys.modules.pop("lab_knn"))


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, False),
        ({"estimators": "all", "description": "mine"}, False),
        ({"rules": ["$r"], "sweep": {"r": {"mine": "obc", "base": "histogram"}}}, False),
        ({"rules": [{"kind": "pipeline", "steps": [{"kind": "impute", "by": "mean"}]}]}, False),
        ({"rules": [{"kind": "pipeline", "steps": ["$s"]}], "sweep": {"s": ["mine"]}}, True),
        ({"model": {"kind": "shifted", "test": "$m"}, "sweep": {"m": ["mine"]}}, True),
        ({"rules": ["mean"]}, True),
        ({"plugins": ["mine.py"]}, True),
        ({"rules": ["mine"]}, True),
        ({"rules": [{"kind": "bagging", "base": {"kind": "sklearn"}}]}, True),
        ({"rules": [{"kind": "$r"}], "sweep": {"r": ["obc", "sklearn"]}}, True),
        ({"rules": ["$r"], "sweep": {"r": {"a": "$s"}, "s": {"b": {"kind": "mine"}}}}, True),
        ({"rules": ["$r"], "sweep": {"r": {"a": "$s"}, "s": ["mine"]}}, True),
    ],
)
def test_names_user_code(change, expected):
    assert names_user_code(resolved_spec(prepare("compare_estimators")) | change) is expected
