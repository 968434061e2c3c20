"""Samples that are awkward in each of the ways that a rule must survive."""

import json
from functools import cache
from pathlib import Path

import numpy as np

from simlab.science.core.samples import Sample, TrainingSets
from simlab.science.core.splits import Bootstrap, LeaveOneOut
from simlab.science.methods import Rule
from simlab.science.numerics.streams import Streams
from simlab.spec.study import prepare

CASES = ("plain", "duplicates", "constant", "separable", "wide", "units")


def draw(case, n=30, seed=0):
    """X, y and new points."""
    rng = np.random.default_rng(seed)
    d = 45 if case == "wide" else 4
    y = np.arange(n + 200) % 5 < 2
    X = rng.normal(size=(n + 200, d)) + y[:, None] * (6 if case == "separable" else 0.6)
    if case == "duplicates":
        X[5:10] = X[:5]
    if case == "constant":
        X[:n, 1] = 0.1
    if case == "units":
        X = X * [0.1, 1, 3, 10] + [50, 0, -20, 0]
    return X[:n], y[:n], X[n:]


def training_sets(X, y, resamples=6):
    """The whole sample, two sets that leave one point out, and some bootstrap samples."""
    sample = Sample(X[None], y[None], Streams.at("tests", np.arange(1)))
    weights = np.dstack(
        [
            sample.whole().weights,
            LeaveOneOut().weights(sample, range(2)),
            Bootstrap(resamples, stratify=True).weights(sample, range(resamples)),
        ]
    )
    return TrainingSets(sample, weights, lambda: sample.streams.split(range(weights.shape[2])))


def fit(rule, training):
    _, n, d = training.sample.features.shape
    model = {"kind": "gaussian", "features": d, "mean1": 1}
    setting = prepare({"model": model, "sample": {"n": n}, "rules": [rule]}).cells[0].setting
    return Rule.parse(rule).fit(training, setting)


def each_set(training):
    """The X and y of each set, with its copies written out."""
    sample = training.sample
    for weights in training.weights[0].T:
        rows = np.repeat(np.arange(sample.n), weights)
        yield sample.features[0, rows], sample.labels[0, rows]


@cache
def answers_of_r():
    """By case: a sample's x, y and folds, and R's fits to it."""
    return json.loads((Path(__file__).parent / "from_r" / "answers.json").read_text())
