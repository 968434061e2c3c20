"""`like`: counts that are fitted to a table."""

import pickle

import numpy as np
import pandas as pd
import pytest

import simlab
from simlab.errors import InputError
from simlab.kinds import Counts
from simlab.science.batch import Batch
from simlab.science.models.counts.fitting import fit_counts
from simlab.spec.study import prepare
from tests.helpers import shared_data

# Quartiles on the mov10 counts from edgeR 3.40, by calcNormFactors and then estimateDisp with the
# three classes. The dispersions are those of the genes with up to ten times each mean.
MEANS = [10.55, 303.2, 1195.0]
DISPERSIONS = {
    10: [0.003335, 0.004549, 0.006679],
    100: [0.002109, 0.002493, 0.003084],
    1000: [0.001738, 0.00193, 0.002254],
    10000: [0.001653, 0.001818, 0.00207],
}


def simulated(samples, genes, spread=0.5):
    """Counts whose classes differ threefold in a tenth of the genes, and what they came from."""
    rng = np.random.default_rng(3)
    means, labels = rng.lognormal(5, 1.5, genes), np.arange(samples) % 2
    dispersions = (0.1 + 1 / means) * rng.lognormal(0, spread, genes)
    depths = rng.lognormal(0, 0.4, samples)
    depths /= np.exp(np.log(depths).mean())
    folds = np.where(np.arange(genes) % 10, 1, np.resize([3] * 10 + [1 / 3] * 10, genes))
    expected = depths[:, None] * means * folds ** labels[:, None]
    counts = rng.negative_binomial(1 / dispersions, 1 / (1 + dispersions * expected))
    return counts.astype(float), labels, expected.sum(axis=0) / depths.sum(), dispersions, depths


# A gene alone would miss its log dispersion by √(2/4) with 6 samples, and by √(2/58) with 60 and
# endless reads. The trend alone would miss it by the spread.
@pytest.mark.parametrize(
    ("samples", "spread", "error"), [(6, 0, 0.2), (6, 0.5, 0.48), (60, 0.5, 0.22)]
)
def test_the_fit_finds_what_the_counts_came_from(samples, spread, error):
    counts, labels, means, dispersions, depths = simulated(samples, 2000, spread)
    fit = fit_counts(counts, labels)
    assert np.median(fit.means / means) == pytest.approx(1, abs=0.03)
    assert fit.dispersions.mean() == pytest.approx(dispersions.mean(), rel=0.1)
    assert np.log(fit.dispersions / dispersions).std() < error
    assert fit.depth_sd == pytest.approx(np.log(depths).std(ddof=1), abs=0.02)


def test_classes_are_not_taken_for_dispersion():
    counts, labels, _, dispersions, _ = simulated(40, 1000)
    known, unknown = (fit_counts(counts, each).dispersions / dispersions for each in (labels, None))
    assert np.median(known[::10]) == pytest.approx(1, abs=0.1)
    assert np.median(unknown[::10]) > 2


@pytest.mark.slow
def test_mov10_agrees_with_edger():
    files = {"path": shared_data("mov10_counts.txt.gz"), "labels": shared_data("mov10_samples.txt")}
    fit = Counts(like=files | {"genes_in_rows": True, "label": "sampletype"}).like.fit
    assert np.quantile(fit.means[fit.means > 0], [0.25, 0.5, 0.75]) == pytest.approx(MEANS, 0.005)
    for least, quartiles in DISPERSIONS.items():
        own = fit.dispersions[(least <= fit.means) & (fit.means < 10 * least)]
        # A difference of 0.01/mean is 1% of the variance that a Poisson count has in any case.
        expected = pytest.approx(quartiles, rel=0.12, abs=0.01 / least)
        assert np.quantile(own, [0.25, 0.5, 0.75]) == expected
    assert fit.depth_sd < 0.005


@pytest.fixture
def frame():
    counts, labels, *_ = simulated(8, 60)
    genes = pd.DataFrame(counts.astype(int), [f"s{i}" for i in range(8)]).add_prefix("g")
    return genes.assign(g3=0, label=labels)


def spec(like, **keys):
    model = {"kind": "counts", "like": like, "test_points": 50} | keys
    return {"seed": 1, "trials": 4, "model": model, "sample": {"n": 10}, "rules": ["nearest_mean"]}


def described(like, **keys):
    return Batch(prepare(spec(like, **keys)).cells[0], range(1)).truth.describe()


def test_every_layout_gives_the_same_model(frame, tmp_path):
    frame.to_csv(rows := tmp_path / "rows.csv", index=False)
    frame.drop(columns="label").T.to_csv(genes := tmp_path / "genes.csv", index_label="gene")
    frame["label"].rename("group").to_csv(sheet := tmp_path / "sheet.csv", index_label="sample")
    transposed = {"path": genes, "genes_in_rows": True, "labels": sheet, "label": "group"}
    fit = fit_counts(frame.to_numpy(float)[:, :-1], frame.label.to_numpy())
    models = [Counts(like=like) for like in (frame, rows, transposed)]
    for model in pickle.loads(pickle.dumps(models)):
        assert model.identity() == models[0].identity()
        assert model.like.fit.dispersions == pytest.approx(fit.dispersions)
    with pytest.raises(ValueError, match=r"60 rows and 8 columns.*genes_in_rows: true"):
        Counts(like=genes)


def test_the_other_keys_change_the_fitted_model(frame):
    plain = described(frame)
    base, changed = plain["means"]
    assert base[changed != base].min() >= 10
    assert (changed == 2 * base).sum() == 10 + 1
    assert plain["depth_sd"] > 0.1
    other = described(frame, genes=20, depth=0.5, depth_sd=0, classes=3, informative=4)
    assert sorted(2 * other["means"][0]) == sorted(base)[1::3]
    assert np.bincount((other["means"] > other["means"][0]).sum(axis=0)).tolist() == [12, 8]
    assert other["depth_sd"] == 0


def test_a_store_knows_its_table(frame, tmp_path):
    frame.to_csv(path := tmp_path / "reads.csv", index=False)
    simlab.run(spec(str(path)), tmp_path / "store", workers=1)
    assert simlab.run(spec(str(path)), tmp_path / "store", trials=6, workers=1).sizes["trial"] == 6
    frame.assign(g0=frame.g0 + 1).to_csv(path, index=False)
    with pytest.raises(InputError, match=r"reads\.csv.* has changed"):
        simlab.run(spec(str(path)), tmp_path / "store", trials=8, workers=1)


@pytest.mark.parametrize(
    ("change", "keys", "message"),
    [
        (lambda x: x.assign(g5=-x.g5), {}, "'g5' is -.*no count is negative"),
        (lambda x: np.log2(x + 1), {}, "look like logarithms"),
        (lambda x: x.mul([0] + [1] * 7, axis=0), {}, "every count of .* is 0"),
        (lambda x: x.assign(sex=["f", "m"] * 4), {}, "'sex' holds text"),
        (lambda x: x[:2], {}, "needs two samples of one class"),
        (lambda x: x, {"mean": 5}, "mean.*scale the means with `depth`"),
        (lambda x: x, {"genes": 61}, "61 is more than the table's 60"),
    ],
)
def test_what_cannot_be_fitted_is_refused(frame, change, keys, message):
    with pytest.raises(InputError, match=message):
        prepare(spec(change(frame), **keys))
