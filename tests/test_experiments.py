"""The bundled studies that go beyond the papers show what they say they show."""

import pytest

import simlab
from simlab.spec.loading import bundled_experiments, load
from simlab.spec.study import prepare

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("name", sorted(set(bundled_experiments()) - {"nki_regression"}))
def test_each_is_valid_and_named_for_its_file(name):
    assert prepare(name).experiment.name == name


def test_the_right_prior_is_best():
    summary = simlab.exact("prior_mismatch").sel(rule="obc", estimator="bayes")
    assert (summary.true_mean.sel(belief="right") <= summary.true_mean + 1e-12).all()
    assert summary.rms.sel(belief="overconfident", n=160) > 1.5 * summary.rms.sel(
        belief="right", n=160
    )
    assert abs(summary.bias.sel(belief="right")).max() < 1e-12


def test_separate_sampling_misleads_whatever_ignores_c(tmp_path):
    summary = simlab.summarize(simlab.run("separate_sampling", tmp_path / "s", trials=1000))
    wrong = summary.sel(fraction0=0.2)
    estimated, known = wrong.true_mean
    assert estimated > known + 0.1
    assert (abs(wrong.bias.sel(estimator="loo")) > 0.1).all()
    mended = summary.sel(rule="lda_known_c", estimator="loo_known_c")
    assert (abs(mended.bias) < 4 * mended.bias_se).all()


def test_the_error_peaks_under_selection(tmp_path):
    result = simlab.run("selection_peaking", tmp_path / "s", trials=100).sel(n=40, rule="lda")
    summary = simlab.summarize(result)
    gaps = simlab.difference(result, selected=summary.true_mean.idxmin().item())
    ends = gaps.sel(selected=[1, 30])
    assert (ends.true_mean > 4 * ends.true_mean_se).all()
    assert (summary.estimate_mean.sel(estimator="resub").diff("selected") < 0).all()


def test_pooling_biases_the_auc_and_pairs_do_not(tmp_path):
    spec = load("pooled_auc", settings=["sweep.n=[24]", "sweep.shift=[0]"], trials=2000)
    summary = simlab.summarize(simlab.run(spec, tmp_path / "s"), "auc").squeeze()
    z = summary.bias / summary.bias_se
    assert (z.sel(estimator=["loo", "cv_pooled"]) < -4).all()
    assert (abs(z.sel(estimator=["lpo", "cv_averaged"])) < 4).all()


def test_the_error_rate_hides_a_rare_class(tmp_path):
    result = simlab.run("class_imbalance", tmp_path / "s", trials=500).sel(c=0.9)
    error, sensitivity, auc = (
        simlab.difference(result, rule="equal_shares", measure=each).true_mean.item()
        for each in (None, "sensitivity", "auc")
    )
    assert error < -0.1
    assert sensitivity < -0.3
    assert auc == pytest.approx(0, abs=1e-6)


def summary_of(name, tmp_path, trials, *settings):
    spec = load(name, settings=settings, trials=trials)
    return simlab.summarize(simlab.run(spec, tmp_path / "s")).squeeze()


def is_below(a, b, metric):
    return a[metric] + 3 * (a[f"{metric}_se"] ** 2 + b[f"{metric}_se"] ** 2) ** 0.5 < b[metric]


def test_the_bootstrap_beats_leave_one_out_in_a_small_sample(tmp_path):
    summary = summary_of("cv_small_samples", tmp_path, 1000, "sweep.n=[20]")
    assert is_below(summary.sel(estimator="boot632"), summary.sel(estimator="loo"), "rms").all()


def test_more_samples_afford_more_features(tmp_path):
    summary = summary_of("best_feature_count", tmp_path, 100, "sweep.n=[20, 160]")
    best = summary.true_mean.idxmin("features")
    assert (best.sel(n=20) < best.sel(n=160)).sel(rule=["lda", "svm"]).all()
    assert is_below(summary.sel(features=6), summary.sel(features=24), "true_mean").sel(n=20).all()


def test_selecting_once_finds_a_signal_in_noise(tmp_path):
    summary = summary_of("selection_bias", tmp_path, 60, "sweep.genes=[32]", "sweep.shift=[0]")
    assert (summary.estimate_mean.sel(rule="selected_once") < 0.1).all()
    honest = summary.sel(rule="selected_in_each_refit")
    assert (honest.bias > -4 * honest.bias_se).all()


def test_the_winners_own_estimate_is_too_low(tmp_path):
    summary = summary_of("tuning_bias", tmp_path, 300, "sweep.n=[20]", "sweep.shift=[0]")
    z = summary.bias / summary.bias_se
    assert z.sel(estimator="inner") < -4
    assert abs(z.sel(estimator="cv")) < 4


def test_knowing_the_costs_trades_mistakes_for_cost(tmp_path):
    result = simlab.run("costs", tmp_path / "s", trials=500)
    errors, costs = (simlab.summarize(result, measure=each).true_mean for each in (None, "cost"))
    assert costs.sel(miss=1).values.tolist() == pytest.approx([errors[0, 0].item()] * 2)
    assert costs.sel(miss=20, rule="least_cost") < costs.sel(miss=20, rule="fewest_mistakes") / 2
    assert (
        errors.sel(miss=20, rule="least_cost") > errors.sel(miss=20, rule="fewest_mistakes") + 0.1
    )


def test_copies_and_labels_leak_but_the_features_alone_hardly_do(tmp_path):
    summary = simlab.summarize(simlab.run("leaks", tmp_path / "s", trials=150), "auc").squeeze()
    z = (summary.estimate_mean - 0.5) / summary.estimate_mean_se
    assert (abs(z.isel(once=0)) < 4).all()
    assert (summary.estimate_mean.isel(once=1).sel(rule=["oversampling", "selection"]) > 0.6).all()
    assert (abs(z.isel(once=1).sel(rule=["pca", "imputation", "scaling"])) < 4).all()


def test_folds_by_row_flatter_and_folds_by_subject_do_not(tmp_path):
    bias = summary_of("subjects", tmp_path, 300, "sweep.icc=[0.5]").bias
    assert (bias.sel(estimator="by_row") < -0.15).all()
    assert (abs(bias.sel(estimator="by_subject")) < 0.04).all()


def test_a_confounded_batch_looks_better_and_is_worse(tmp_path):
    summary = summary_of("confounded_batch", tmp_path, 300, "sweep.batch_effect=[0, 1]")
    clean, confounded = (summary.sel(batch_effect=each) for each in (0, 1))
    assert is_below(clean, confounded, "true_mean")
    assert is_below(confounded, clean, "estimate_mean")


def test_what_gaps_cost_follows_their_cause(tmp_path):
    summary = summary_of("gaps", tmp_path, 100, "sweep.share=[0.5]")
    at_random, by_class, by_value = (summary.isel(depends_on=place) for place in range(3))
    assert is_below(at_random, by_value, "true_mean").sel(rule="lda")
    assert is_below(by_value, by_class, "true_mean").sel(rule="lda")
    assert is_below(by_class, at_random, "true_mean").sel(rule="qda")


def test_twice_the_samples_beat_twice_the_depth(tmp_path):
    summary = summary_of(
        "sequencing_depth", tmp_path, 20, "sweep.n=[40, 80]", "sweep.reads=[32, 64]"
    )
    assert is_below(summary.sel(n=80, reads=32), summary.sel(n=40, reads=64), "true_mean")


def rates_of(name, tmp_path, *settings):
    spec = load(name, settings=settings, trials=2000)
    found = simlab.power(simlab.run(spec, tmp_path / "s"))
    return found.assign(excess=(found.power - 0.05) / (0.05 * 0.95 / 2000) ** 0.5).squeeze()


def test_the_binomial_test_is_liberal_and_the_permutation_test_is_not(tmp_path):
    found = rates_of("chance_tests", tmp_path, "sweep.n=[100]", "sweep.shift=[0]", "rules=[lda]")
    assert (found.excess.sel(test=["binomial_loo", "binomial_cv"]) > 3).all()
    assert (found.excess.sel(test=["binomial_holdout", "permutation"]) < 3).all()


def test_the_corrected_t_test_holds_its_size_under_a_true_null(tmp_path):
    settings = "sweep.n=[50]", "sweep.shift=[0.7]", "sweep.method=[lda]"
    found = rates_of("comparison_tests", tmp_path, *settings).sel(rule="second")
    assert (abs(found.true_difference) < 4 * found.true_difference_se).all()
    assert found.power.sel(test="resampled_t") > 0.5
    assert (found.excess.sel(test=["corrected_t", "mcnemar"]) < 3).all()
