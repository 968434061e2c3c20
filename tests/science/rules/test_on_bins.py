"""Every rule and estimator equals its point-by-point twin, on samples small enough to tie."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from simlab.kinds import (
    Bagging,
    Bayes,
    Beta,
    Boot0,
    Boot632,
    Boot632Plus,
    Cv,
    Dirichlet,
    Histogram,
    Holdout,
    Jackknife,
    Loo,
    Majority,
    MaxMeanAccuracy,
    Obc,
    PlugInEstimate,
    Resub,
    Sampling,
)
from simlab.science import methods
from simlab.science.classifiers.votes import vote
from simlab.science.core.bins import CountedSample
from simlab.science.core.samples import Sample
from simlab.science.core.sampling import Space
from simlab.science.core.setting import Setting
from simlab.science.core.splits import Bootstrap, Folds, LeaveOneOut, RandomSplits
from simlab.science.estimators.trained import Trained
from simlab.science.models.discrete import DiscreteDistributions
from simlab.science.numerics.streams import Streams
from simlab.science.priors.base import belief_in
from tests.science import plain_bins as plain
from tests.science.plain import refitted_mistakes

BINS = 3
RULES = ["histogram", "ties to 1", "obc", "hughes", "majority", "jackknife", "jackknife of obc"]
tenths = st.integers(1, 9).map(lambda k: Fraction(k, 10))
alphas = st.lists(
    st.sampled_from([Fraction(1), Fraction(1, 10), Fraction(3, 10)]), min_size=BINS, max_size=BINS
)
points = st.tuples(st.integers(0, BINS - 1), st.integers(0, 1))
FLAT = [[Fraction(1)] * BINS] * 2


class Case:
    """A batch of samples with a prior, in both simlab's terms and the plain ones."""

    def __init__(self, samples, alpha=FLAT, c=Fraction(1, 2), learns=True):
        drawn = np.array(samples, np.int32).reshape(len(samples), -1, 2)
        streams = Streams.at("test", np.arange(len(samples)))
        self.sample = CountedSample.of(
            Sample(drawn[..., 0].copy(), drawn[..., 1] == 1, streams, bins=BINS)
        )
        self.samples = [sorted(each, key=lambda point: point[::-1]) for each in samples]
        self.prior, self.n = (alpha, c, learns), len(samples[0])
        prior = Dirichlet(
            alpha0=[*map(float, alpha[0])],
            alpha1=[*map(float, alpha[1])],
            c=Beta(beta=tuple(map(float, c))) if isinstance(c, tuple) else float(c),
        )
        sampling = Sampling(n=self.n, scheme="full" if learns else "stratified")
        self.setting = Setting(Space(True, BINS), sampling, 0.3, prior.c, model_prior=prior)

    def __repr__(self):
        return f"Case({self.samples}, *{self.prior})"

    def rule(self, name):
        rule, twin = {
            "histogram": (Histogram(), plain.histogram(BINS)),
            "ties to 1": (Histogram(ties=1), plain.histogram(BINS, ties=1)),
            "obc": (Obc(), plain.obc(*self.prior)),
            "hughes": (MaxMeanAccuracy(), plain.obc(FLAT, Fraction(3, 10), False)),
            "majority": (Majority(), plain.majority(BINS)),
            "jackknife": (Jackknife(), plain.jackknife(plain.histogram(BINS), BINS)),
            "jackknife of obc": (
                Jackknife(base=Obc()),
                plain.jackknife(plain.obc(*self.prior), BINS),
            ),
        }[name]
        return Trained(rule, self.sample, self.setting), twin

    def splits(self, splits):
        weights = splits.weights(self.sample, range(splits.count(self.n)))
        return [
            [plain.split(sample, column) for column in each.T]
            for sample, each in zip(self.samples, weights, strict=True)
        ]


@st.composite
def cases(draw, least=1):
    n = draw(st.integers(least, 8))
    samples = draw(st.lists(st.lists(points, min_size=n, max_size=n), min_size=1, max_size=3))
    c = draw(tenths | st.tuples(tenths, tenths))
    return Case(samples, [draw(alphas), draw(alphas)], c, draw(st.booleans()))


def labels_of(classifiers):
    return classifiers.labels[..., 0].T.astype(int).tolist()


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, np.array(expected, float), atol=1e-12)


@pytest.mark.parametrize("name", RULES)
@given(cases(), st.none() | st.just(0.3))
@example(Case([[(0, 1)]]), None)
@example(Case([[(0, 0), (0, 0), (1, 0)], [(2, 1), (2, 1), (2, 1)]]), 0.3)
@example(Case([[(0, 0), (0, 1), (1, 1), (1, 0)]]), None)
def test_classifiers_and_estimators_without_randomness(name, case, c):
    trained, twin = case.rule(name)
    assert labels_of(trained.classifiers) == [twin(each) for each in case.samples]
    resub = [plain.error_rate(twin, [(each, each)], c) for each in case.samples]
    assert_close(Resub(c=c).estimate(trained), resub)
    assert_close(PlugInEstimate(c=c).estimate(trained), resub)
    loo = [plain.error_rate(twin, plain.leave_one_out(each), c) for each in case.samples]
    assert_close(Loo(c=c).estimate(trained), loo)
    assert_close(refitted_mistakes(trained, LeaveOneOut()).weighted(Loo(c=c).shares).rate(), loo)

    mean, variance = zip(
        *(plain.true_error_moments(twin(each), each, *case.prior) for each in case.samples),
        strict=True,
    )
    assert_close(Bayes().estimate(trained), mean)
    rms = belief_in(case.setting).conditional_rms(case.sample, trained.classifiers)
    assert_close(rms**2, variance)


@pytest.mark.parametrize("name", ["histogram", "obc", "majority", "jackknife"])
@given(cases(least=2), st.booleans(), st.none() | st.just(0.3))
def test_resampling_estimators(name, case, stratify, c):
    trained, twin = case.rule(name)
    for estimator, splits in [
        (Cv(folds=2, repeats=3, stratify=stratify, c=c), Folds(2, 3, stratify)),
        (Holdout(test_fraction=0.5, stratify=stratify, c=c), RandomSplits(0.5, stratify)),
        (Boot0(resamples=5, stratify=stratify, c=c), Bootstrap(5, stratify)),
    ]:
        expected = [plain.error_rate(twin, each, c) for each in case.splits(splits)]
        assert_close(estimator.estimate(trained), expected)

    resub = np.array([plain.error_rate(twin, [(each, each)], c) for each in case.samples])
    blend = Boot632(resamples=5, stratify=stratify, c=c).estimate(trained)
    assert_close(blend, 0.368 * resub + 0.632 * np.array(expected))
    resamples = case.splits(Bootstrap(5, stratify))
    plus = [plain.boot632plus(twin, *each) for each in zip(case.samples, resamples, strict=True)]
    assert_close(Boot632Plus(resamples=5, stratify=stratify).estimate(trained), plus)


@given(cases(), st.integers(1, 4), st.booleans())
def test_bagging_is_the_vote_of_its_resamples(case, members, stratify):
    rule = Bagging(members=members, stratify=stratify)
    resamples = [sets.weights[..., 0] for sets, _ in rule.perturb(case.sample.whole())]
    for trial, labels in enumerate(labels_of(rule.fit(case.sample.whole(), case.setting))):
        trainings = [plain.split(case.samples[trial], each[trial])[0] for each in resamples]
        assert labels == plain.vote([plain.histogram(BINS)(each) for each in trainings], BINS)
        assert {len(each) for each in trainings} == {case.n}
        if stratify:
            assert all(plain.sizes(each) == plain.sizes(case.samples[trial]) for each in trainings)


@given(cases(least=2))
def test_a_refit_of_an_ensemble_sees_only_its_own_points(case):
    training = Bootstrap(4, False).training_sets(case.sample, range(4))
    member = training.bootstrapped("member", stratify=False).weights
    assert not member[training.weights == 0].any()
    assert (member.sum(axis=1) == case.n).all()
    general = [Histogram().fit(sets, case.setting) for sets, _ in Jackknife().perturb(training)]
    votes = [votes for _, votes in Jackknife().perturb(training)]
    voted = vote(zip(general, votes, strict=True), 2)
    assert (voted.labels == Jackknife().fit(training, case.setting).labels).all()


@given(cases(), st.integers(0, 2**32 - 1), st.booleans())
def test_true_and_bayes_errors(case, seed, is_shared):
    trained, twin = case.rule("histogram")
    trials, rng = len(case.samples), np.random.default_rng(seed)
    columns = 1 if is_shared else trials
    c, (p, q) = rng.random(columns), rng.dirichlet(np.ones(BINS), (2, columns))
    truth = DiscreteDistributions(trials, np.stack([c, 1 - c]), [p.T.copy(), q.T.copy()])
    errors = truth.confusion(trained.classifiers).rate()
    for trial, sample in enumerate(case.samples):
        t = trial % columns
        mass = [(c[t] * p[t, i], (1 - c[t]) * q[t, i]) for i in range(BINS)]
        assert_close(errors[trial], sum(mass[i][1 - y] for i, y in enumerate(twin(sample))))
        assert_close(truth.optimal_error()[t], sum(map(min, mass)))


def test_a_tie_that_floating_point_blurs_goes_to_class_0():
    # On paper 0.3 · 7/10 = 0.7 · 3/10; and the same with tenths that sum inexactly.
    for scale in (Fraction(1), Fraction(1, 10), Fraction(3, 10), Fraction(7, 10)):
        alpha = [[7 * scale, 2 * scale, scale], [3 * scale, 3 * scale, 4 * scale]]
        trained, twin = Case([[]], alpha, Fraction(3, 10)).rule("obc")
        assert labels_of(trained.classifiers) == [twin([])] == [[0, 1, 1]]


@pytest.mark.parametrize("splits", [LeaveOneOut(), Folds(3, 4, True), Bootstrap(11, False)])
def test_splits_do_not_depend_on_how_many_are_made_at_once(splits, monkeypatch):
    case = Case(np.random.default_rng(0).integers(0, 2, (6, 9, 2)).tolist())
    trained = Trained(Bagging(base=Histogram(ties="random"), members=3), case.sample, case.setting)
    at_once = refitted_mistakes(replace(trained), splits).rate()
    monkeypatch.setattr(methods, "BATCH_BYTES", 5 * trained.rule.working_bytes(case.setting))
    assert (refitted_mistakes(trained, splits).rate() == at_once).all()
