"""Outputs that are vectors: the risks of fixed people, and users' own."""

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import norm

import simlab
from simlab import InputError
from simlab.extending import SimpleOutput
from simlab.science.batch import Batch
from simlab.spec.study import prepare
from tests.helpers import cli, simulate_in_memory

MODEL = {"kind": "logistic", "features": 1, "coefficients": 1.5, "intercept": -1}
SPEC = {
    "sweep": {"n": [30, 300]},
    "model": MODEL,
    "sample": {"n": "$n"},
    "rules": ["logistic", "lda"],
    "record": [{"kind": "predicted_risks", "people": 20}],
}
LEVELS = (np.arange(20) + 0.5) / 20


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    path = tmp_path_factory.mktemp("risks") / "risks.zarr"
    simlab.run(SPEC | {"record": []}, path, trials=20, workers=1)
    simlab.run(SPEC, path, trials=50, workers=1)  # so it has grown
    return path


def test_each_fit_gives_its_risks_to_the_same_people(store):
    result = simlab.open_result(store).load()
    assert result.predicted_risks.dims == ("n", "rule", "person", "trial")
    assert result.person.values.tolist() == [*range(20)]
    true = result.true_risks.isel(n=0, trial=0)
    assert (result.true_risks == true).all()
    x = (np.log(true / (1 - true)).values + 1) / 1.5
    assert norm.cdf(x) == pytest.approx(LEVELS, abs=4 * 0.5 / np.sqrt(10_000))
    fit = Batch(prepare(SPEC).cells[1], range(50)).trained(0).classifiers
    expected = expit(fit.weights[:, 0] * x + fit.offset).T
    assert result.predicted_risks.sel(n=300, rule="logistic").values == pytest.approx(
        expected, 1e-4
    )


@pytest.mark.parametrize(
    ("model", "rule", "expected"),
    [
        ({"kind": "discrete", "p": [3, 1], "q": [1, 3], "c": 0.75}, "histogram", None),
        ({"kind": "gaussian", "features": 1, "mean1": 1, "c": 1 - 1e-9}, "lda", norm.ppf(LEVELS)),
    ],
)
def test_people_come_in_their_shares_of_the_population(model, rule, expected):
    spec = SPEC | {"sweep": {}, "model": model, "sample": {"n": 9}, "rules": [rule]}
    true = simulate_in_memory(spec, 1)["true_risks"][:, 0]
    if expected is None:  # the first bin has 5/8 of the people
        assert [*true[:12], *true[13:]] == pytest.approx([0.1] * 12 + [0.5] * 7)
    else:
        assert norm.cdf(np.log(true / 1e-9) + 0.5) == pytest.approx(LEVELS, abs=2 / np.sqrt(5000))


def test_people_have_no_gaps():
    rules = [{"kind": "pipeline", "steps": ["impute"], "base": "lda"}]
    whole, with_gaps = (
        simulate_in_memory(SPEC | {"model": model, "rules": rules}, 1)["true_risks"]
        for model in (MODEL, {"kind": "incomplete", "base": MODEL, "share": 0.3})
    )
    assert (whole == with_gaps).all()


def test_the_instability_plot_has_each_persons_quantiles(store):
    cell = simlab.open_result(store).sel(n=30, rule="lda")
    (panel,) = simlab.plot(store, "instability", at={"n": 30, "rule": "lda"}).axes
    expected = np.quantile(cell.predicted_risks, [0.5, 0.025, 0.975], 1, method="inverted_cdf")
    for line, values in zip(panel.lines, expected, strict=False):
        assert line.get_xdata() == pytest.approx(cell.true_risks.values[:, 0])
        assert line.get_ydata() == pytest.approx(values, abs=1e-6)
    assert len(panel.collections[0].get_offsets()) == 20 * 50
    assert len(simlab.plot(cell, "instability").axes) == 1


@pytest.mark.slow
def test_commands_take_a_store_with_vectors(store, tmp_path):
    assert "person" not in simlab.summarize(store).dims
    for command in ["status"], ["replay", "--at", "n=30"], ["report", "--out", tmp_path / "r.html"]:
        assert cli(command[0], store, *command[1:]).status == 0
    with pytest.raises(InputError, match=r"record.predicted_risks.people: was 20, now 100"):
        simlab.run(SPEC | {"record": ["predicted_risks"]}, store, trials=50, workers=1)


def test_what_cannot_give_risks_is_named():
    with pytest.raises(InputError, match="needs probabilities, which `svm` does not give"):
        prepare(SPEC | {"rules": ["svm"]})
    with pytest.raises(InputError, match="`predicted_risks` needs the true risks"):
        prepare(SPEC | {"model": {"kind": "dataset", "path": "sklearn:breast_cancer"}})
    with pytest.raises(InputError, match="the result has a 'person' of its own"):
        prepare(SPEC | {"sweep": {"person": [9]}, "sample": {"n": "$person"}})


class Fitted(SimpleOutput):
    def record_one(self, X, y, classifier, distribution):
        if y.sum() == 5:
            raise ValueError("unlucky")
        return {"weights": classifier.weights, "offset": classifier.offset}


@pytest.mark.slow
def test_a_users_vector_is_as_long_as_its_longest(tmp_path):
    spec = {
        "sweep": {"d": [3, 2]},
        "model": {"kind": "gaussian", "features": "$d", "mean1": 1},
        "sample": {"n": 12},
        "rules": ["lda"],
        "record": [Fitted()],
    }
    with pytest.warns(UserWarning, match="had a failure"):
        result = simlab.run(spec, tmp_path / "own.zarr", trials=20, workers=1)
    assert result["weights"].dims == ("d", "rule", "weights_entry", "trial")
    for d, cell in zip((2, 3), prepare(spec).cells, strict=True):
        batch, expected = Batch(cell, range(20)), np.full((20, 3), np.nan)
        expected[:, :d] = batch.trained(0).classifiers.weights[:, 0]
        expected[batch.sample.labels.sum(axis=1) == 5] = np.nan
        np.testing.assert_allclose(result["weights"].sel(d=d, rule="lda").T, expected, rtol=1e-6)
    assert "offset_mean" in simlab.summarize(result)
    assert simlab.quantiles(result, 0.5, "weights").sizes == {"d": 2, "rule": 1, "weights_entry": 3}
