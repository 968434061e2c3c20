"""Every split keeps a subject together, and every interval counts subjects."""

from dataclasses import replace

import numpy as np
import pytest

from simlab.errors import InputError
from simlab.science.core.refits import Shortcut
from simlab.science.core.samples import Sample, TrainingSets
from simlab.science.core.sampling import Sampling, Space
from simlab.science.core.setting import Setting
from simlab.science.core.splits import Bootstrap, Folds, keeping_subjects
from simlab.science.estimators.base import Estimator
from simlab.science.estimators.trained import Trained
from simlab.science.intervals.base import Interval
from simlab.science.measures.base import ERROR_RATE, Measure
from simlab.science.methods import Rule
from simlab.science.numerics.streams import Streams
from simlab.spec.study import prepare
from tests.helpers import assert_mean, simulate_in_memory

REFITTING = ["loo", "lpo", "holdout", "subsampling", "boot0", {"kind": "cv", "folds": 4}]
INTERVALS = ["wald", "holdout", "corrected_t", "nested_cv", "recommended"]
NEAREST = {"kind": "knn", "neighbors": 1}


def noise(classes=2, subjects=12, **more):
    base = {"kind": "gaussian", "features": 10, "classes": classes, "test_points": 30}
    model = {"kind": "clustered", "base": base, "size": 3, "icc": 0.9}
    sample = {"n": 3 * subjects, "scheme": "stratified"}
    return {"model": model, "sample": sample, "rules": [NEAREST]} | more


def by_row(block):
    block = block if isinstance(block, dict) else {"kind": block}
    return block | {"ignore_groups": True, "name": f"{block['kind']} by row"}


def is_no_better_than_chance(errors, classes=2):
    return errors.mean() > 1 - 1 / classes - 4 * errors.std() / np.sqrt(len(errors))


@pytest.mark.parametrize("classes", [2, 3])
def test_noise_is_at_chance_unless_the_groups_are_ignored(classes):
    estimators = [*REFITTING, *map(by_row, REFITTING)]
    found = simulate_in_memory(noise(classes, estimators=estimators), 200)["estimated_error"][0]
    for block, kept, parted in zip(REFITTING, *np.split(found, 2), strict=True):
        assert is_no_better_than_chance(kept, classes), block
        assert np.nanmean(parted) < 0.2, block


def test_tuning_keeps_subjects_unless_its_judge_ignores_them():
    tuned = {"kind": "tuned", "candidates": [NEAREST, "majority"]}
    judge = {"kind": "cv", "folds": 3}
    rules = [tuned | {"by": judge}, tuned | {"by": by_row(judge), "name": "leaky"}]
    spec = noise(rules=rules, estimators=[judge, "bbc", "inner"])
    (nested, corrected, inner), (leaky_nested, leaky_corrected, leaky_inner) = simulate_in_memory(
        spec, 300
    )["estimated_error"]
    assert all(map(is_no_better_than_chance, (nested, leaky_nested, corrected)))
    assert inner.mean() > 0.35
    assert max(leaky_inner.mean(), leaky_corrected.mean()) < 0.15


def test_holdout_reports_the_classifier_that_it_tests():
    """Whole subjects of copies train as single points do."""
    single, copied = twins("nearest_mean")
    holdout = Estimator.parse("holdout")
    scores = (holdout.classifiers(each).scores(single.sample.features) for each in (single, copied))
    np.testing.assert_allclose(*scores, atol=1e-9)


def twins(rule, trials=20, n=16):
    """A rule on single points, and on subjects of three copies of those, which lie apart."""
    streams = Streams.at("twins", np.arange(trials))
    labels = np.tile(np.arange(n) % 2 == 1, (trials, 1))
    single = Sample(streams.normal(n, 2) + labels[..., None], labels, streams)
    groups = np.tile(np.arange(n), (trials, 3))
    copied = single.take(slice(None), groups, origin=None).but(groups=groups)
    setting = Setting(Space(False, 2), Sampling(n=n), 0.5, 0.5)
    return [Trained(Rule.parse(rule), sample, setting) for sample in (single, copied)]


@pytest.mark.parametrize("measure", [ERROR_RATE, Measure.parse("auc")], ids=["error", "auc"])
@pytest.mark.parametrize("block", [*REFITTING, "boot632", "boot632plus", "optimism"], ids=str)
def test_copies_of_a_point_change_no_estimate(block, measure):
    estimator = Estimator.parse(block)
    found = (estimator.estimate_of(each, measure) for each in twins(NEAREST))
    np.testing.assert_allclose(*found, atol=1e-9)


@pytest.mark.parametrize(
    "block",
    [*INTERVALS, *({"kind": kind, "measure": "auc"} for kind in ("corrected_t", "recommended"))],
    ids=str,
)
def test_copies_of_a_point_change_no_interval(block):
    interval, (single, copied) = Interval.parse(block), twins(NEAREST)
    np.testing.assert_allclose(interval.clipped(copied), interval.clipped(single), atol=1e-9)
    naive = Interval.parse(by_row(block)).clipped(copied)
    assert np.nanmean(naive[1] - naive[0]) < 0.8 * np.nanmean(
        np.diff(interval.clipped(copied), axis=0)
    )


def test_copies_of_a_point_leave_the_halves_of_conservative_z_as_far_apart():
    ends = (Interval.parse("conservative_z").bounds(each) for each in twins(NEAREST, 200))
    (low, high), (copied_low, copied_high) = ends
    np.testing.assert_allclose(low + high, copied_low + copied_high)
    assert_mean(high - copied_high, 0)  # the halves have other streams


@pytest.mark.parametrize("kind", ["bagging", "jackknife"])
def test_copies_of_a_point_change_no_vote(kind):
    single, copied = twins({"kind": kind, "base": "nearest_mean"})
    votes = (each.classifiers.probabilities(single.sample.features) for each in (single, copied))
    np.testing.assert_allclose(*votes)


def unequal_and_mixed(trials=30):
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(9), np.arange(9) % 4 + 1)
    groups = rng.permuted(np.tile(groups, (trials, 1)), axis=1)
    labels = (groups % 3 == 1) & (rng.random(groups.shape) < 0.7)
    streams = Streams.at("mixed", np.arange(trials))
    return Sample(streams.normal(groups.shape[1], 2), labels, streams, groups=groups)


def test_the_standard_error_of_unequal_subjects_is_the_cluster_robust_one():
    sample = unequal_and_mixed()
    trained = Trained(
        Rule.parse(NEAREST), sample, Setting(Space(False, 2), Sampling(n=21), 0.5, 0.5)
    )
    low, high = Interval.parse({"kind": "wald", "folds": 3}).bounds(trained)
    said = trained.refits(Folds(3, 1, False)).held_out("labels").values[..., 0]
    for trial, wrong in enumerate(said != sample.labels):
        gaps = np.bincount(sample.groups[trial], wrong - wrong.mean())
        margin = 1.959964 * np.linalg.norm(gaps) / sample.n
        assert (low[trial], high[trial]) == pytest.approx(
            wrong.mean() + np.array([-1, 1]) * margin, abs=1e-6
        )


def test_strata_spread_the_subjects_that_hold_the_rare_class():
    sample = unequal_and_mixed()
    weights = keeping_subjects(Folds(3, 1, stratify=True), sample).weights(sample, range(3))
    for groups, labels, out in zip(sample.groups, sample.labels, weights == 0, strict=True):
        assert all(len(set(groups[fold & labels])) <= 1 for fold in out.T)
        assert not any(set(groups[fold]) & set(groups[~fold]) for fold in out.T)


def test_a_set_holds_as_many_copies_of_a_subject_as_divide_its_weights():
    sample = unequal_and_mixed()
    weights = np.random.default_rng(1).choice(np.uint8([0, 2, 3, 6, 12]), (*sample.labels.shape, 5))
    expected = np.zeros((len(sample), 9, 5), np.uint8)
    np.gcd.at(expected, (np.arange(len(sample))[:, None], sample.groups), weights)
    copies = [
        votes for _, votes in TrainingSets(sample, weights, lambda: sample.streams).jackknifed()
    ]
    np.testing.assert_array_equal(np.stack(copies, axis=1), expected)


@pytest.mark.parametrize(
    ("part", "message"),
    [
        ({"estimators": ["cv"]}, "10 folds are more than the 6 subjects"),
        ({"estimators": [{"kind": "holdout", "test_fraction": 0.05}]}, "0 of 6 subjects to test"),
        ({"intervals": ["nested_cv"]}, "5 folds need two subjects each"),
        ({"intervals": ["bayes"]}, "`bayes` cannot allow for the model's subjects"),
    ],
)
def test_what_the_subjects_cannot_serve_is_refused(part, message):
    with pytest.raises(InputError, match=message):
        prepare(noise(subjects=6, **part))
    prepare(noise(subjects=6, **{key: [by_row(part[key][0])] for key in part}))


@pytest.mark.parametrize(("rule", "features"), [("lda", 2), ("lda", 11), ("lda", 30), ("qda", 2)])
def test_shortcuts_serve_resamples_that_outgrow_the_sample(rule, features):
    groups = np.tile(np.arange(20).clip(max=9), (40, 1))  # the last subject has 11 points
    streams = Streams.at("outgrown", np.arange(40))
    sample = Sample(streams.normal(20, features), groups % 2 == 1, streams, groups=groups)
    setting = Setting(Space(False, features), Sampling(n=20), 0.5, 0.5)
    refits = Trained(Rule.parse(rule), sample, setting).refits(Bootstrap(30, stratify=False))
    plain = replace(refits, shortcut=Shortcut())
    np.testing.assert_array_equal(refits.mistakes.wrong, plain.mistakes.wrong)
    np.testing.assert_array_equal(refits.mistakes.tested, plain.mistakes.tested)
