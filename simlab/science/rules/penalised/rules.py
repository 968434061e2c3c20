"""Logistic regression and the linear support vector machine."""

from abc import abstractmethod
from dataclasses import replace
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from simlab.science.classifiers.linear import LinearClassifiers, LogisticClassifiers
from simlab.science.core.classifiers import Classifiers, Form, Linear
from simlab.science.core.samples import Sample, TrainingSets
from simlab.science.numerics.arrays import Bools, Floats, Ints, packed
from simlab.science.priors.setting import Setting
from simlab.science.rules.features import FeatureRule, spreads
from simlab.science.rules.penalised import lasso_kernels, newton_kernels
from simlab.science.rules.penalised.newton_kernels import DOUBLE, SINGLE
from simlab.science.rules.span import fit_in_span

_Penalty = Annotated[float, Field(ge=0, le=1e12)]
# Without any ridge, separable data has no best fit. This one moves other fits by about a billionth.
_LEAST_RIDGE = 1e-8


class Penalised(FeatureRule):
    """The intercept is free. A training set with one class gives the constant classifier."""

    promised_form: ClassVar[type[Form]] = Linear

    @abstractmethod
    def minimise(self, training: TrainingSets, standardize: bool = False) -> LinearClassifiers:
        """To standardize a feature is to multiply the penalty on its weight by its spread."""

    def works_in_span(self, training: TrainingSets) -> bool:
        return training.sample.features.shape[2] > training.sample.n

    def check(self, setting: Setting) -> None:
        self.require_space(setting, discrete=False)
        self.require_points(setting, 1)
        self.require_two_classes(setting)
        super().check(setting)

    def fit_features(
        self, training: TrainingSets, setting: Setting, selected: Ints | None
    ) -> Classifiers:
        if self.works_in_span(training):
            return fit_in_span(training, self.minimise)
        return self.minimise(training)

    def fit_standardized(
        self, training: TrainingSets, setting: Setting, selected: Ints | None
    ) -> Classifiers:
        if self.works_in_span(training):
            return super().fit_standardized(training, setting, selected)
        return self.minimise(training, standardize=True)

    def working_bytes(self, n: int, d: int) -> int:
        return 16 * n + 32 * d


class Logistic(Penalised):
    """Logistic regression. It can take ridge and lasso penalties.

    The weights w minimise the summed log loss + l2/2·‖w‖² + l1·‖w‖₁. The intercept is not
    penalised.

    Examples
    --------
    >>> from simlab.kinds import Logistic
    >>> rules = [Logistic(), Logistic(name="lasso", l1=1, standardize=True)]
    """

    kind: ClassVar[str] = "logistic"

    l2: _Penalty = 0.0
    """The strength of the ridge penalty, which is 1/C in scikit-learn."""
    l1: _Penalty = 0.0
    """The strength of the lasso penalty."""

    def works_in_span(self, training: TrainingSets) -> bool:
        return not self.l1 and super().works_in_span(training)

    def minimise(self, training: TrainingSets, standardize: bool = False) -> LinearClassifiers:
        def fit_whole(sample: Sample) -> Floats:
            zeros = np.zeros((len(sample), 1, sample.features.shape[2] + 1))
            return self._improved(zeros, sample.whole(), standardize)

        # Each set starts from the whole sample's fit. Its minimum is unique, so that leaks nothing.
        start = training.sample.of_original((self.l1, self.l2, standardize), fit_whole)
        fits = start.repeat(training.shape[1], axis=1)
        if training.resampled is not None or training.sample.origin:
            fits = self._improved(fits, training, standardize)
        weights = fits[..., :-1]
        offset = fits[..., -1] - np.einsum("tsd,td->ts", weights, _centre(training.sample))
        return LogisticClassifiers(weights, _unless_one_class(offset, training))

    def _improved(self, fits: Floats, training: TrainingSets, standardize: bool) -> Floats:
        signed, weights, wanted = _problem(training)
        units = _units(training, standardize)
        ridge = self.l2 * units if self.l2 else _LEAST_RIDGE * _variances(training, not self.l1)
        if self.l1:
            lasso = self.l1 * np.sqrt(units)
            lasso_kernels.improve_logistic(signed, weights, wanted, ridge, lasso, fits)
            return fits
        # Single precision takes half the time, and settles nearly every refit.
        if training.shape[1] > 1:
            with np.errstate(over="ignore"):
                single = signed.astype(np.float32)
            newton_kernels.improve_logistic(single, weights, wanted, ridge, SINGLE, fits)
        newton_kernels.improve_logistic(signed, weights, wanted, ridge, DOUBLE, fits)
        return fits


class Svm(Penalised):
    """The linear support vector machine.

    The weights w minimise ‖w‖²/2 + cost · the summed hinge loss. The intercept is not penalised.

    Examples
    --------
    >>> from simlab.kinds import Svm
    >>> rules = [Svm(cost=0.1, standardize=True)]
    """

    kind: ClassVar[str] = "svm"

    cost: Annotated[float, Field(ge=1e-12, le=1e12)] = 1.0
    """The weight of the loss, which is C in scikit-learn."""

    def minimise(self, training: TrainingSets, standardize: bool = False) -> LinearClassifiers:
        features, ridge = training.sample.features, _units(training, standardize) / self.cost
        fits = np.zeros((*training.shape, features.shape[2] + 1))
        newton_kernels.find_hinge(*_problem(training), ridge, fits)
        through_origin = LinearClassifiers(fits[..., :-1], np.zeros(training.shape))
        offset = _middle_offset(through_origin.scores(features), training)
        return replace(through_origin, offset=_unless_one_class(offset, training))


def _problem(training: TrainingSets) -> tuple[Floats, Ints, Bools]:
    """The kernels' `signed`, `weights` and `wanted`."""
    sample = training.sample
    signed = newton_kernels.signed_points(packed(sample.features), sample.labels, _centre(sample))
    return signed, training.weights, training.class_sizes.all(axis=0)


def _centre(sample: Sample) -> Floats:
    """Measured from the first point, so that a constant feature centres to exactly 0."""
    first = sample.features[:, 0]
    return sample.cached(
        _centre, lambda: first + np.einsum("tnd->td", sample.features - first[:, None]) / sample.n
    )


def _units(training: TrainingSets, standardize: bool) -> Floats:
    """(trials, sets, d): the variance that counts as 1 in each weight's penalty."""
    if standardize:
        return _variances(training)
    return np.ones((*training.shape, training.sample.features.shape[2]))


def _variances(training: TrainingSets, may_be_rotated: bool = False) -> Floats:
    """Of each feature in each set. Where the axes are those of the span, only their mean counts."""
    sample, variances = training.sample, spreads(training)[1]
    if may_be_rotated and variances.shape[2] >= sample.n:
        variances[:] = variances.mean(axis=2, keepdims=True)
    if variances.all():
        return variances
    # Any penalty gives a constant feature no weight. One of its own size keeps the sums sound.
    whole = ((sample.features - _centre(sample)[:, None]) ** 2).mean(axis=1, keepdims=True)
    return np.where(variances > 0, variances, np.where(whole > 0, whole / _LEAST_RIDGE, 1))


def _unless_one_class(offset: Floats, training: TrainingSets) -> Floats:
    n0, n1 = training.class_sizes
    return np.where(n1 == 0, -np.inf, np.where(n0 == 0, np.inf, offset))


def _middle_offset(scores: Floats, training: TrainingSets) -> Floats:
    """The middle of the offsets of least hinge loss, which may be a whole interval.

    The loss has the slope −n₁ at first, and each point adds 1 to it where its own hinge bends.
    """
    bends = np.where(training.sample.labels[..., None], 1, -1) - scores
    order = bends.argsort(axis=1)
    passed = np.take_along_axis(training.weights, order, axis=1).cumsum(axis=1, dtype=np.int32)
    n1 = training.class_sizes[1][:, None]
    places = np.stack([(passed >= n1).argmax(axis=1), (passed > n1).argmax(axis=1)], axis=1)
    return np.take_along_axis(bends, np.take_along_axis(order, places, axis=1), axis=1).mean(axis=1)
