"""Priors, samples and a textbook posterior for the tests of Bayesian kinds."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from simlab.science.core.classifiers import Classifiers
from simlab.science.core.samples import Sample
from simlab.science.core.sampling import Sampling, Space
from simlab.science.core.setting import Setting
from simlab.science.methods import Rule
from simlab.science.numerics.streams import Streams
from simlab.science.priors.base import Prior

STRUCTURES = [
    (covariance, shared)
    for covariance in ("known", "scaled_identity", "general")
    for shared in (False, True)
]


def proper_prior(covariance, shared, features, **more):
    """Unequal classes and, where the structure allows, correlated features."""
    matrix = 0.6 ** abs(np.subtract.outer(range(features), range(features)))
    prior = {"kind": "normal_wishart", "features": features, "c": 0.4, "covariance": covariance}
    prior |= {"shared": shared, "mean1": np.linspace(1, 0.2, features).tolist(), "nu0": 5, "nu1": 2}
    kappa = {"general": features + 4, "scaled_identity": 8 / features - features - 1}.get(
        covariance
    )
    size = {"known": 1, "general": 4, "scaled_identity": 5 / features}[covariance]
    if shared:
        return prior | {"kappa": kappa, "scale": (size * matrix).tolist()} | more
    scales = {"scale0": (size * matrix).tolist(), "scale1": 0.6 * size}
    return prior | {"kappa0": kappa, "kappa1": kappa and kappa + 1} | scales | more


def setting_of(prior, features, n):
    parsed = Prior.parse(prior)
    return Setting(Space(False, features), Sampling(n=n), parsed.c, parsed.c, model_prior=parsed)


def sample_of(class0, class1, copies=1):
    """One sample; its copies differ in their streams alone."""
    features = np.vstack([class0, class1]).astype(float)
    labels = np.arange(len(features)) >= len(class0)
    streams = Streams.at("test", np.arange(copies))
    return Sample(np.tile(features, (copies, 1, 1)), np.tile(labels, (copies, 1)), streams)


def random_classes(n0, n1, features, seed=0):
    random = np.random.default_rng(seed)
    return random.normal(size=(n0, features)), 0.7 + 0.8 * random.normal(size=(n1, features))


def fit(rule, sample, setting):
    return Rule.parse(rule).fit(sample.whole(), setting)


@dataclass
class Opaque(Classifiers):
    """Hides what type of classifier it is."""

    hidden: Classifiers

    def predict(self, features):
        return self.hidden.predict(features)


def textbook_posterior(prior, classes):
    """For each class of a proper prior: ν*, m*, the degrees of freedom k and S*/k."""
    d = prior["features"]

    def value(name, y):
        return prior.get(f"{name}{y}", prior.get(name, 0))

    nus, means, scales, gains = [], [], [], []
    for y, x in enumerate(classes):
        nu, mean, scale = value("nu", y), np.full(d, value("mean", y)), np.array(value("scale", y))
        nus.append(nu + len(x))
        means.append((nu * mean + x.sum(axis=0)) / nus[y])
        scales.append(scale if scale.ndim else scale * np.eye(d))
        gains.append(x.T @ x + nu * np.outer(mean, mean) - nus[y] * np.outer(means[y], means[y]))
    for y in (0, 1):
        if prior["covariance"] == "known":
            yield nus[y], means[y], np.inf, scales[y]
            continue
        group = (0, 1) if prior["shared"] else (y,)
        kappa = value("kappa", y) + sum(len(classes[g]) for g in group)
        scale = scales[y] + sum(gains[g] for g in group)
        if prior["covariance"] == "general":
            yield nus[y], means[y], kappa - d + 1, scale / (kappa - d + 1)
        else:
            k = (kappa + d + 1) * d - 2
            yield nus[y], means[y], k, np.trace(scale) / k * np.eye(d)


def effective_laws(prior, classes):
    return [
        stats.multivariate_t(mean, spread * (nu + 1) / nu, df=min(k, 1e8))
        for nu, mean, k, spread in textbook_posterior(prior, classes)
    ]
