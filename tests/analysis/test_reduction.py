"""Pieces are reduced where they are read, and merge into the numbers of one whole pass."""

import shutil
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

import simlab
from simlab.analysis import pieces
from simlab.analysis.moments import PairSums
from simlab.analysis.workers import map_in_order
from simlab.runner.precision import imprecise_cells
from simlab.spec.loading import load
from simlab.store.location import locate
from simlab.store.reading import CheckedFiles
from tests.helpers import cli

SPEC = {
    "trials": 600,
    "samples_per_distribution": 7,
    "sweep": {"bins": [2, 4], "n": [10, 14, 20]},
    "model": {"kind": "dirichlet", "bins": "$bins"},
    "sample": {"n": "$n"},
    "rules": ["histogram", "obc"],
    "estimators": ["loo", "bayes"],
    "intervals": ["bayes"],
    "record": ["conditional_rms"],
}
ANALYSES = {
    "summarize": {},
    "coverage": {},
    "difference": {"n": 14},
    "worst_case": {"over": "bins"},
    "conditional": {},
    "tail_probability": {"tolerance": 0.1},
    "quantiles": {"of": "estimator_rms"},
    "joint_law": {},
}


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    path = tmp_path_factory.mktemp("reduction") / "study.zarr"
    simlab.run(SPEC, path)
    return path


@pytest.fixture
def no_trials_here(monkeypatch):
    """From now on, this process may read a store's metadata and labels alone."""
    read = CheckedFiles.read

    def metadata_only(self, key):
        name, is_chunk, _ = key.partition("/c/")
        assert not is_chunk or name in self.store.layout.coordinates, key
        return read(self, key)

    return lambda: monkeypatch.setattr(CheckedFiles, "read", metadata_only)


def assert_identical(first, second):
    if isinstance(first, pd.DataFrame):
        pd.testing.assert_frame_equal(first, second, check_exact=True)
    else:
        xr.testing.assert_identical(first, second)


@given(st.integers(0, 2**32), st.sets(st.integers(1, 39), max_size=8), st.integers(1, 25))
def test_parts_merge_into_the_clustered_error_however_they_are_cut(seed, cuts, shared):
    rng = np.random.default_rng(seed)
    x, cluster, done = rng.normal(5, 1, (3, 40)), np.arange(40) // shared, rng.random(40) < 0.9
    x[rng.random(x.shape) < 0.2] = np.nan
    parts = [
        PairSums.of(x[:, each], x[:, each], done[None, each], cluster[each])
        for each in np.split(np.arange(40), sorted(cuts))
    ]
    while len(parts) > 1:  # neighbours merge in any order
        at = rng.integers(len(parts) - 1)
        parts[at : at + 2] = [parts[at].then(parts[at + 1])]
    variance, se = parts[0].estimate(lambda m: m.variance_x)
    for series, values in enumerate(x):
        valid = done & np.isfinite(values)
        squares = (values[valid] - values[valid].mean()) ** 2
        sums = pd.Series(squares - squares.mean()).groupby(cluster[valid]).sum()
        assert variance[series] == pytest.approx(squares.mean())
        assert se[series] == pytest.approx(len(sums) ** 0.5 * sums.std() / valid.sum(), nan_ok=True)
        assert parts[0].failed[series] == done.sum() - valid.sum()


def test_what_is_constant_has_no_variance_across_pieces(monkeypatch):
    monkeypatch.setattr(pieces, "_PIECE_VALUES", 50)
    monkeypatch.setattr("simlab.analysis.pieces._ENOUGH_TASKS", 4)
    true = np.stack([np.full(999, 0.3), np.random.default_rng(0).random(999)]).astype("f4")
    true[:, :120] = np.nan
    result = xr.Dataset(dict.fromkeys(["true_error", "estimated_error"], (("n", "trial"), true)))
    summary = simlab.summarize(result)
    assert summary.true_variance[0] == summary.true_mean_se[0] == 0
    assert summary.true_variance[1] == pytest.approx(np.nanvar(true[1], dtype=float))
    assert summary.rms.values.tolist() == [0, 0]


def test_laws_keep_their_order_where_chunks_span_cells(monkeypatch):
    monkeypatch.setattr(pieces, "_MOST_CHUNKS", 1)
    true = np.random.default_rng(0).random((3, 5, 41))
    result = xr.Dataset({"true_error": (("a", "b", "trial"), true)}).chunk(a=2, b=2, trial=30)
    np.testing.assert_allclose(simlab.quantiles(result, 0.5), np.median(true, -1), atol=1e-7)


@pytest.mark.parametrize("shape", [(100_000, 1), (100, 1000), (1, 100_000)])
def test_a_task_takes_many_small_blocks(shape):
    values = xr.Variable(("n", "trial"), np.broadcast_to(0.0, (shape[0], 10 * shape[1])))
    values.encoding["preferred_chunks"] = {"n": 1, "trial": 10}
    cells, trials = pieces.cuts(xr.Dataset({"true_error": values}), ["true_error"])
    assert 1000 < len(cells) * len(trials) < 2000
    assert all(each.start % 10 == 0 for each in trials)


def test_few_tasks_are_under_way_at_once(client):
    items = iter(range(100_000))
    with closing(map_in_order(abs, items, client)) as outcomes:
        assert [next(outcomes) for _ in range(3)] == [0, 1, 2]
    assert next(items) < 100


@pytest.mark.parametrize("name", ANALYSES)
def test_workers_give_the_same_bits_and_the_driver_reads_no_trial(
    name, store, client, no_trials_here
):
    analyse, options = getattr(simlab, name), ANALYSES[name]
    expected = analyse(store, **options)
    no_trials_here()
    assert_identical(analyse(store, **options, client=client), expected)


def test_a_selection_in_many_pieces_on_a_cluster(store, client, monkeypatch, no_trials_here):
    monkeypatch.setattr(pieces, "_MOST_CHUNKS", 1)
    result = simlab.open_result(store).sel(bins=4, n=[20, 10]).isel(trial=slice(3, None, 2))
    masked = result.where(result.optimal_error > 0.2).chunk(trial=(100, 9, 190))
    expected = simlab.summarize(masked)
    plain = masked.true_error.astype(float).mean("trial").compute()
    xr.testing.assert_allclose(expected.true_mean, plain)
    no_trials_here()
    assert_identical(masked.simlab.summarize(client=client.cluster), expected)


def test_shuffled_trials_on_a_cluster(store, client):
    result = simlab.open_result(store).sel(bins=4, n=10)
    backwards = simlab.summarize(result.isel(trial=slice(None, None, -1)), client=client)
    xr.testing.assert_allclose(backwards, simlab.summarize(result), rtol=1e-9)


def test_precision_is_judged_on_the_workers(store, client, no_trials_here):
    se = simlab.summarize(simlab.open_result(store).isel(trial=slice(350))).rms_se
    worst = se.max(["rule", "estimator"]).values
    experiment = load(SPEC | {"precision": {"metric": "rms", "se": float(np.median(worst))}})
    no_trials_here()
    found = imprecise_cells(experiment, locate(store), 350, client)
    assert found.tolist() == (worst > np.median(worst)).tolist()


@pytest.mark.parametrize("command", ["summary", "coverage"])
def test_the_commands_take_a_scheduler(command, store, client, no_trials_here):
    expected = cli(command, store, "--format", "csv")
    no_trials_here()
    assert (
        cli(command, store, "--format", "csv", "--scheduler", client.scheduler.address) == expected
    )


@pytest.mark.slow
def test_runs_figures_and_reports_read_on_the_workers(store, client, tmp_path, no_trials_here):
    no_trials_here()
    (spec := tmp_path / "study.yaml").write_text(str(SPEC))
    for arguments in (
        ["run", spec, "--out", tmp_path / "study.zarr"],
        ["report", store, "--out", tmp_path / "study.html"],
        ["plot", store, "--kind", "box", "--at", "n=10", "--out", tmp_path / "box.png"],
    ):
        assert cli(*arguments, "--scheduler", client.scheduler.address).status == 0


def test_a_worker_that_cannot_see_the_store_says_so(store, client, tmp_path):
    result = simlab.open_result(shutil.copytree(store, tmp_path / "gone.zarr"))
    shutil.rmtree(tmp_path / "gone.zarr")
    with pytest.raises(simlab.RunError, match=r"a worker finds no store at .*gone"):
        simlab.summarize(result, client=client)


def test_an_address_is_not_a_client(store):
    with pytest.raises(simlab.InputError, match="client: must be a dask"):
        simlab.summarize(store, client="tcp://127.0.0.1:8786")
