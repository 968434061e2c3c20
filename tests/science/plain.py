"""Samples for tests, and the rules written plainly for one sample at a time."""

from dataclasses import replace

import numpy as np

from simlab.science.core.refits import Shortcut
from simlab.science.core.samples import Sample, TrainingSets
from simlab.science.estimators.trained import Trained
from simlab.science.methods import Rule
from simlab.science.numerics.streams import Streams
from simlab.spec.study import prepare


def spec(rules=("lda",), estimators=(), n=20, scheme="stratified", **model):
    if "mean1" not in model:
        model.setdefault("bayes_error", 0.2)
    return {
        "name": "test",
        "seed": 1,
        "trials": 10,
        "model": {"kind": "gaussian", "features": 3, **model},
        "sample": {"n": n, "scheme": scheme},
        "rules": list(rules),
        "estimators": estimators if isinstance(estimators, str) else list(estimators),
    }


def streams(count):
    return Streams.at("test", np.arange(count))


def random_sample(n0, n1, d, trials=1, seed=0):
    """Correlated features on unlike scales, away from the origin, with the labels shuffled."""
    rng = np.random.default_rng(seed)
    labels = rng.permuted(np.tile(np.arange(n0 + n1) >= n0, (trials, 1)), axis=1)
    x = rng.normal(size=(trials, n0 + n1, d)) * (1 + labels[..., None] / 2) + labels[..., None] / 2
    x += x[..., :1] / 2
    return Sample(x * rng.uniform(0.2, 5, d) + 10, labels, streams(trials))


def trained(rule, sample):
    cell = prepare(spec(features=sample.features.shape[2], n=sample.n)).cells[0]
    return Trained(Rule.parse(rule), sample, cell.setting)


def fit(rule, sample, weights=None):
    fitted = trained(rule, sample)
    training = TrainingSets(sample, weights, lambda: streams(len(sample) * weights.shape[2]))
    return fitted.classifiers if weights is None else fitted.rule.fit(training, fitted.setting)


def points_of(sample, weights, trial, column):
    """One training set, with its repeats written out."""
    rows = np.repeat(np.arange(sample.n), weights[trial, :, column])
    return sample.features[trial, rows], sample.labels[trial, rows]


def lda(x, y, covariance=None):
    """Weights and offset, with equal priors."""
    mean0, mean1 = x[~y].mean(axis=0), x[y].mean(axis=0)
    if covariance is None:
        centred = x - np.where(y[:, None], mean1, mean0)
        covariance = centred.T @ centred / max(len(x) - 2, 1)
    weights = np.linalg.pinv(covariance, rtol=1e-12, hermitian=True) @ (mean1 - mean0)
    return weights, -weights @ (mean0 + mean1) / 2


def refitted_mistakes(fitted, splits):
    """By the general route, whatever shortcut the rule has."""
    return replace(fitted.refits(splits), shortcut=Shortcut()).mistakes
