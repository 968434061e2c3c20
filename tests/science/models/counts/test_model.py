"""The `counts` model. The reference values were computed in plain NumPy."""

import numpy as np
import pytest
from scipy import stats

from simlab.errors import InputError
from simlab.science.batch import Batch
from simlab.science.models.counts import distributions
from simlab.spec.loading import load
from simlab.spec.study import prepare
from tests.helpers import assert_mean, simulate_in_memory

COUNTS = {"kind": "counts", "genes": 200, "dispersion": 0.3, "depth_sd": 0.5, "test_points": 200}
UNEVEN = COUNTS | {
    "mean": np.random.default_rng(0).lognormal(3, 2, 200).tolist(),
    "dispersion": np.random.default_rng(1).lognormal(-2, 1, 200).tolist(),
}
TTEST = {"kind": "ttest", "features": 4}


def study(model, *steps, base="nearest_mean", n=20, **more):
    rule = {"kind": "pipeline", "steps": steps, "base": base} if steps else base
    sample = {"n": n, "scheme": "stratified"}
    return {"seed": 1, "model": model, "sample": sample, "rules": [rule]} | more


def batch(spec, trials=1):
    return Batch(prepare(spec).cells[0], range(trials))


@pytest.mark.slow
@pytest.mark.parametrize(("steps", "mean", "se"), [((), 0.365, 3e-3), (["log_cpm"], 0.2203, 12e-4)])
def test_reference_values(steps, mean, se):
    assert_mean(simulate_in_memory(study(COUNTS, *steps), 600)["true_error"][0], mean, se)


def test_each_class_changes_its_own_genes_and_the_depth_moves_them_all():
    model = {"kind": "counts", "genes": 5, "informative": 2, "fold_change": [3, 0.5], "classes": 3}
    model |= {"mean": [10, 20, 30, 40, 0.5], "dispersion": 0.2, "depth": 2, "depth_sd": 0.3}
    sample = batch(study(model, n=60_000)).sample
    means = 2 * np.array([[10, 20, 30, 40, 0.5], [30, 10, 30, 40, 0.5], [10, 20, 90, 20, 0.5]])
    for label, own in enumerate(means):
        points = sample.features[0, sample.labels[0] == label]
        for gene, mean in zip(points.T, own, strict=True):
            assert_mean(gene, mean * np.exp(0.3**2 / 2))
            assert_mean(gene * (gene - 1), 1.2 * mean**2 * np.exp(2 * 0.3**2))
        assert_mean(points[:, 0] * points[:, 3], own[0] * own[3] * np.exp(2 * 0.3**2))


def test_selected_genes_have_the_counts_that_they_have_among_all():
    truth, selected = batch(study(UNEVEN), 2).truth, np.array([[[7, 0, 199]], [[3, 150, 4]]])
    for few, whole in zip(truth.test_points(selected), truth.test_points(None), strict=True):
        assert np.array_equal(few.features, np.take_along_axis(whole.features, selected, 2))


@pytest.mark.parametrize("steps", [(), (TTEST,), ("log_cpm", TTEST)])
def test_a_trial_does_not_depend_on_its_batch_or_on_the_parts_of_its_points(steps, monkeypatch):
    spec = study(UNEVEN, *steps, measures=["auc"])
    whole = simulate_in_memory(spec, 7)
    monkeypatch.setattr("simlab.science.models.distributions._POINT_BYTES", 5000)
    for name, last in simulate_in_memory(spec, 2, first=5).items():
        assert np.array_equal(whole[name][..., 5:], last)


def tuned(*sizes):
    rules = [{"kind": "dlda", "select": {"kind": "ttest", "features": size}} for size in sizes]
    return {"kind": "tuned", "candidates": rules}


@pytest.mark.parametrize(
    ("steps", "base"),
    [
        (["log_cpm", TTEST], "dlda"),
        ([{"kind": "min_reads", "mean": 30}, "log_cpm", "standardize", TTEST], "nearest_mean"),
        ([{"kind": "ttest", "features": 30}, "log_cpm", TTEST], "dlda"),
        pytest.param(["log_cpm"], tuned(2, 4), marks=pytest.mark.slow),
    ],
)
def test_shares_of_a_few_genes_need_no_more_draws_and_give_the_same_truth(steps, base, monkeypatch):
    spec = study(UNEVEN | {"test_points": 1000, "fold_change": 3}, *steps, base=base)
    widths, draw = [], distributions.Genes.draw

    def noting(genes, streams, *others):
        widths.extend([genes.means.shape[1]] * (len(streams) > 20 * 40))
        return draw(genes, streams, *others)

    monkeypatch.setattr(distributions.Genes, "draw", noting)
    quick = simulate_in_memory(spec, 40)["true_error"][0]
    assert max(widths) == 4 + distributions.POOLS
    monkeypatch.setattr(distributions, "few_and_total", lambda *_: None)
    plain = simulate_in_memory(spec, 40)["true_error"][0]
    assert_mean(quick - plain, 0)
    assert abs(quick - plain).max() < 4 * np.sqrt(2 * 0.25 / 1000)


def test_a_silenced_gene_counts_for_nothing_even_if_it_is_selected():
    model = COUNTS | {"genes": 3, "mean": [5, 5, 1000], "informative": 2, "dispersion": 0}
    spec = study(model | {"fold_change": 1.5}, "min_reads", "log_cpm", TTEST | {"features": 3})
    assert simulate_in_memory(spec, 5)["true_error"] == pytest.approx(0.5)


def test_pools_keep_the_law_of_the_total():
    means, dispersions = np.array(UNEVEN["mean"]), np.array(UNEVEN["dispersion"])
    is_summed = np.arange(200) % 7 > 0
    _, (mean,), (dispersion,) = distributions.pooled(means, dispersions, is_summed[None])
    means, dispersions = means[is_summed], dispersions[is_summed]
    for power, tolerance in ((1, 1e-12), (2, 1e-12), (3, 0.25)):
        cumulant = (means**power * dispersions ** (power - 1)).sum()
        assert (mean**power * dispersion ** (power - 1)).sum() == pytest.approx(cumulant, tolerance)


def test_pools_of_few_sorts_of_genes_are_exact():
    means, dispersions = np.array([2, 2, 4, 2.5, 7]), np.array([0.5, 0.5, 0.25, 0.5, 0])
    pools = distributions.pooled(means, dispersions, np.ones((1, 5), bool))

    def masses(means, dispersions):
        total = [1]
        for mean, each in zip(means[means > 0], dispersions[means > 0], strict=True):
            law = stats.nbinom(1 / each, 1 / (1 + each * mean)) if each else stats.poisson(mean)
            total = np.convolve(total, law.pmf(range(60)))[:60]
        return total

    assert masses(pools.means, pools.dispersions) == pytest.approx(masses(means, dispersions))


def test_wrappers_take_it():
    model = COUNTS | {"genes": 20}
    base = simulate_in_memory(study(model, "log_cpm", TTEST), 20)["true_error"]
    same = {"kind": "shifted", "train": model, "test": model}
    assert np.array_equal(simulate_in_memory(study(same, "log_cpm", TTEST), 20)["true_error"], base)
    gaps = {"kind": "incomplete", "base": model, "share": 0}
    found = simulate_in_memory(study(gaps, "log_cpm", "impute", TTEST), 20)["true_error"]
    assert_mean((found - base)[0], 0)


@pytest.mark.parametrize("icc", [0, 0.6, 1])
def test_a_subject_shares_its_true_levels_and_each_point_keeps_its_law(icc):
    base = {"kind": "counts", "genes": 3, "informative": 1, "dispersion": [0.3, 2, 0], "mean": 20}
    base["depth_sd"] = 0.2
    model = {"kind": "clustered", "base": base, "size": 2, "icc": icc}
    pairs = batch(study(model, n=400), 200).sample.features[:, 200:].reshape(-1, 2, 3)
    single = batch(study(base, n=200), 200).sample.features[:, 100:].reshape(-1, 3)
    for gene, (mean, dispersion) in enumerate([(40, 0.3), (20, 2), (20, 0)]):
        assert stats.ks_2samp(pairs[:, 1, gene], single[:, gene]).pvalue > 1e-3
        product = mean**2 * (1 + icc * dispersion) * np.exp(0.2**2)
        assert_mean(pairs[:, :, gene].prod(axis=1), product)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("informative: 21", "21 is more than the 20 genes"),
        ("informative: 11\n  classes: 3", "11 for each of 2 classes is more than the 20 genes"),
        ("mean: [1, 2]", "has 2 values for 20 genes"),
        ("mean: -1", "must be from 0 to 1e9"),
        ("dispersion: [0.1, -1]", "must be from 0 to 100"),
        ("fold_change: 0", "must be from 0.001"),
        ("fold_change: [2, 3]", "has 2 values for 10 informative genes"),
        ("depth: 1e6\n  mean: 1e6", "makes a mean count of 2e.12"),
        ("depth_sd: -1", "0"),
        ("c: [0.2, 0.3, 0.5]\n  classes: 4", "is for 3 classes"),
        ("like: absent.csv", "absent.csv"),
    ],
)
def test_impossible_settings_name_their_line(line, message, tmp_path):
    text = f"model:\n  kind: counts\n  genes: 20\n  {line}\nsample: {{n: 12}}\nrules: [dlda]\n"
    (path := tmp_path / "spec.yaml").write_text(text)
    with pytest.raises(InputError, match=f"line 4.*{message}"):
        prepare(load(path))


@pytest.mark.parametrize(("keys", "message"), [({}, "`genes`"), ({"genes": 10**9}, "100,?000")])
def test_the_number_of_genes_is_needed_and_limited(keys, message):
    with pytest.raises(InputError, match=message):
        prepare(study({"kind": "counts"} | keys))
