"""Selection that adds or drops one feature at a time, by how a fit fares."""

from dataclasses import replace
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from simlab.errors import InputError, within
from simlab.science.classifiers.mapped import Projection
from simlab.science.core.classifiers import Constant, Linear
from simlab.science.core.samples import Sample, TrainingSets
from simlab.science.core.setting import Setting
from simlab.science.estimators.base import AnyEstimator
from simlab.science.estimators.resubstitution import Resub
from simlab.science.estimators.trained import Trained
from simlab.science.measures.base import ERROR_RATE
from simlab.science.methods import Rule
from simlab.science.numerics.arrays import BATCH_BYTES, Floats, Ints
from simlab.science.rules.penalised.rules import Logistic
from simlab.science.steps.base import Transform
from simlab.science.steps.features import Standardize
from simlab.science.steps.selection import Selector

_LEAST_CURVATURE = 1e-8  # so that a feature which adds nothing has a huge standard error


class Forward(Selector):
    """Adds, one at a time, the feature that most lowers an estimate of the error of what follows.

    Equally good features are chosen among at random.

    Examples
    --------
    >>> from simlab.kinds import Forward, Pipeline
    >>> rules = [Pipeline(steps=[Forward(features=3, by="loo")], base="lda")]
    """

    kind: ClassVar[str] = "forward"

    by: AnyEstimator = Resub()
    """The estimator that judges each set of features, on the training set alone."""

    def check_rest(self, rest: Rule, setting: Setting) -> None:
        for count in range(1, self.features + 1):
            narrow = setting.selecting(count)
            try:
                rest.check(narrow)
            except InputError as error:
                raise InputError(f"what follows it cannot be tried on {count}: {error}") from None
        with within("by"):
            self.by.check_for(rest, ERROR_RATE, self.after(setting))

    def choose(self, training: TrainingSets, setting: Setting, rest: Rule) -> Ints:
        selected = np.empty((len(training.streams), self.features), np.int64)
        for places, sample in training.as_samples():
            luck = 1e-11 * sample.streams.child("forward").uniform(setting.space.size)
            for count in range(self.features):
                earlier = selected[places, :count]
                errors = self._errors(sample, earlier, setting, rest).round(10) + luck
                errors[np.isnan(errors)] = 2
                np.put_along_axis(errors, earlier, np.inf, axis=1)
                selected[places, count] = errors.argmin(axis=1)
        return selected.reshape(*training.shape, -1)

    def working_bytes(self, setting: Setting) -> int:
        return 8 * setting.sampling.n * setting.space.size

    def _errors(self, sample: Sample, earlier: Ints, setting: Setting, rest: Rule) -> Floats:
        """(trials, d): each feature beside the earlier ones is a trial, with the same splits."""
        errors = np.zeros((len(sample), setting.space.size))
        narrow = setting.selecting(earlier.shape[1] + 1)
        at_once = max(1, BATCH_BYTES // (8 * max(sample.n, 1) * narrow.space.size))
        for first in range(0, errors.size if sample.n else 0, at_once):
            places = np.arange(first, min(first + at_once, errors.size))
            trials, added = np.divmod(places, errors.shape[1])
            chosen = np.column_stack([earlier[trials], added])
            points = sample.features[trials[:, None], :, chosen].transpose(0, 2, 1).copy()
            if sample.columns is not None:
                chosen = sample.columns[trials[:, None], chosen]
            tried = sample.take(trials, features=points, columns=chosen, origin=None)
            errors.flat[places] = self.by.estimate_of(Trained(rest, tried, narrow), ERROR_RATE)
        return errors


class Backward(Transform):
    """Drops the feature of the highest Wald p-value in a logistic regression, again and again.

    It stops when no p-value is above `alpha`. What follows sees 0 for each dropped feature.

    Examples
    --------
    >>> from simlab.kinds import Backward, Pipeline
    >>> rules = [Pipeline(steps=[Backward(alpha=0.05)], base="logistic")]
    """

    kind: ClassVar[str] = "backward"
    keeps_forms = (Constant, Linear)

    alpha: Annotated[float, Field(gt=0, lt=1)] = 0.157
    """The highest p-value that a feature may have. The default matches Akaike's criterion."""

    def check(self, setting: Setting) -> None:
        super().check(setting)
        if setting.classes > 2:
            raise InputError(f"`backward` is for two classes, but there are {setting.classes}")
        if (d := setting.space.size) >= (n := setting.sampling.n):
            raise InputError(f"needs more points than features, but there are {n:,} and {d:,}")

    def learn(self, training: TrainingSets, setting: Setting, rest: Rule) -> Projection:
        from scipy.special import ndtri

        each, d = Standardize().hand_on(training, setting, rest).training, setting.space.size
        kept, places = np.ones((len(each.sample), d), bool), np.arange(len(each.sample))
        while len(places):
            points = each.sample.features[places] * kept[places, None]
            sample = each.sample.take(places, features=points, origin=None)
            still = replace(each, sample=sample, resampled=each.weights[places])
            sizes = np.where(kept[places], _wald_sizes(still, setting), np.inf)
            drops = sizes.min(axis=1) < ndtri(1 - self.alpha / 2)
            places = places[drops]
            kept[places, sizes[drops].argmin(axis=1)] = False
        axes = np.eye(d) * kept.reshape(*training.shape, d, 1)
        return Projection(np.zeros((*training.shape, d)), axes)

    def after(self, setting: Setting) -> Setting:
        return replace(setting, levels=())

    def working_bytes(self, setting: Setting) -> int:
        return 8 * super().working_bytes(setting)


def _wald_sizes(training: TrainingSets, setting: Setting) -> Floats:
    """(trials, d): each weight over its standard error, for one set a trial."""
    fit, features = Logistic().fit(training, setting), training.sample.features
    curvature = fit.probabilities(features).prod(axis=3) * training.weights
    design = np.concatenate([features, np.ones(curvature.shape)], axis=2)
    information = (design * curvature).mT @ design + _LEAST_CURVATURE * np.eye(design.shape[2])
    variances = np.linalg.inv(information).diagonal(axis1=1, axis2=2)[:, :-1]
    form = fit.form()
    assert isinstance(form, Linear)
    return abs(form.weights[:, 0]) / np.sqrt(variances)
