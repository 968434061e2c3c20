"""Chains, and the awkward training sets on which they are tried."""

import numpy as np

from simlab.extending import LinearClassifiers, Rule, SimpleRule, SimpleStep
from simlab.science.core.samples import Sample, TrainingSets
from simlab.science.core.sampling import Sampling, Space, label_type
from simlab.science.core.setting import Setting
from simlab.science.core.splits import Bootstrap
from simlab.science.numerics.streams import Streams
from simlab.science.steps.base import Step


def kind(kind, **parameters):
    return {"kind": kind, **parameters}


def pipeline(*steps, base="lda", **more):
    return kind("pipeline", steps=list(steps), base=base, **more)


def once(step):
    return (kind(step) if isinstance(step, str) else step) | {"once": True}


def name_of(block):
    if isinstance(block, list | tuple):
        return "-".join(map(name_of, block))
    if isinstance(block, dict):
        return "_".join(name_of(value) for value in block.values())
    return block if isinstance(block, str) else getattr(block, "kind", str(block))


class Clip(SimpleStep):
    def transformer(self, X, y, rng):
        low, high = np.nanmin(X, axis=0), np.nanmax(X, axis=0)
        return lambda points: points.clip(low, high)


class Jitter(SimpleStep):
    def resample(self, X, y, rng):
        return np.vstack([X, X + 0.1 * rng.normal(size=X.shape)]), np.tile(y, 2)


class Nearest(SimpleRule):
    def train(self, X, y, rng):
        return lambda points: y[((points[:, None] - X) ** 2).sum(axis=2).argmin(axis=1)]


class Covariation(Rule):
    def fit(self, training, setting):
        signs, X = np.where(training.sample.labels, 1.0, -1.0), training.sample.features
        weights = np.einsum("tns,tn,tnd->tsd", training.weights, signs, X)
        return LinearClassifiers(weights, offset=np.full(weights.shape[:2], 1e-3))


PCA, TTEST = kind("pca", components=2), kind("ttest", features=2)
PLATT = kind("recalibrate", slope=True, by=kind("cv", folds=3))
STEPS = [
    *("standardize", "impute", kind("impute", by="median"), "one_hot", "log2", "log_cpm", PCA),
    kind("min_reads", mean=1),
    *(kind(name, features=2) for name in ("ttest", "shapiro_wilk", "first", "variance", "forward")),
    *("backward", "undersample", "oversample", "smote", "recalibrate", PLATT),
    *(kind("threshold", at=0.3), kind("threshold", at="prevalence")),
]
"""Every built-in step on real features."""


def points(n=30, d=4, classes=2, trials=2, seed=0):
    """Positive, correlated features of unequal spreads, in classes of unequal sizes."""
    rng = np.random.default_rng(seed)
    y = np.array([rng.permutation(np.arange(n) % (classes + 1) % classes) for _ in range(trials)])
    X = rng.normal(size=(trials, n, d)) * np.geomspace(1, 2, d) + rng.normal(size=(trials, n, 1))
    return X + 20 + y[..., None] * (np.arange(d) < 2), y


def sets_of(X, y, sort="mixed", **more):
    """Each whole sample; or else that, a set with held-out points, and two bootstrap samples."""
    classes, streams = max(2, y.max() + 1), Streams.at("tests", np.arange(len(y)))
    sample = Sample(X, y.astype(label_type(classes)), streams, int(classes), **more)
    if sort == "whole":
        return sample.whole()
    held_out = sample.whole().weights * (np.arange(sample.n) % 4 > 0)[:, None]
    drawn = Bootstrap(2, stratify=True).weights(sample, range(2))
    weights = np.dstack([sample.whole().weights, held_out, drawn])
    return TrainingSets(sample, weights, lambda: streams.split(range(4)))


def setting_for(training, **more):
    sample = training.sample
    c = 0.5 if sample.classes == 2 else (1 / sample.classes,) * sample.classes
    return Setting(Space(False, sample.features.shape[2]), Sampling(n=sample.n), c, c, **more)


def written_out(training):
    """The trial, the set, X and y of each training set, with its copies written out."""
    for trial, place in np.ndindex(training.shape):
        rows = np.repeat(np.arange(training.sample.n), training.weights[trial, :, place])
        X, y = training.sample.features[trial, rows], training.sample.labels[trial, rows]
        yield trial, place, X, y.astype(int)


def handed_on(step, training, rest="lda", **more):
    setting = setting_for(training, **more)
    return Step.parse(step).hand_on(training, setting, Rule.parse(rest)).training


def fitted(rule, training, **more):
    return Rule.parse(rule).fit(training, setting_for(training, **more))
