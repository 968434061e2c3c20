"""Steps that put the same features on another scale, or fill their gaps."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from simlab import limits
from simlab.errors import InputError
from simlab.science.classifiers.mapped import Binning, FeatureMap, Rescaling, each_set
from simlab.science.core.classifiers import Constant, Form, Linear, Quadratic
from simlab.science.core.faults import FitError
from simlab.science.core.samples import TrainingSets
from simlab.science.core.sampling import Space
from simlab.science.core.setting import Setting
from simlab.science.methods import Rule
from simlab.science.numerics.arrays import Floats, Ints, packed, row_sums
from simlab.science.numerics.spreads_kernels import class_moments
from simlab.science.steps.base import Transform

Cuts = Annotated[tuple[float, ...], Field(min_length=1)]


class Standardize(Transform):
    """Gives each feature the mean 0 and the variance 1 in the training set.

    Examples
    --------
    >>> from simlab.kinds import Pipeline, Standardize
    >>> rules = [Pipeline(steps=[Standardize()], base="knn")]
    """

    kind: ClassVar[str] = "standardize"
    keeps_forms = (Constant, Linear, Quadratic)

    def learn(self, training: TrainingSets, setting: Setting, rest: Rule) -> Rescaling:
        centre, variance = spreads(training)
        return Rescaling(centre, np.sqrt(np.where(variance > 0, variance, 1)))

    def after(self, setting: Setting) -> Setting:
        return replace(setting, levels=())


def spreads(training: TrainingSets) -> tuple[Floats, Floats]:
    """Each feature's mean and variance, (trials, sets, d). The divisor is the size of the set."""
    sample = training.sample
    one_class = sample.strata(stratify=False)
    sizes, means, squares = class_moments(packed(sample.features), one_class, training.weights, 1)
    return means[:, :, 0], squares / sizes.clip(min=1)


class Impute(Transform):
    """Fills each gap with the feature's mean or median in the training set.

    A feature of which the training set has no value is filled with 0.

    Examples
    --------
    >>> from simlab.kinds import Impute, Pipeline
    >>> rules = [Pipeline(steps=[Impute(by="median")], base="lda")]
    """

    kind: ClassVar[str] = "impute"
    keeps_forms = (Constant, Linear, Quadratic)
    takes_gaps = True

    by: Literal["mean", "median"] = "mean"
    """Which of the known values' averages fills a gap."""

    def learn(self, training: TrainingSets, setting: Setting, rest: Rule) -> "Filling":
        features, weights = training.sample.features, training.weights.transpose(0, 2, 1)
        if self.by == "median":
            return Filling(_medians(features, weights), setting.has_gaps)
        shared = training.sample.of_whole_batch
        values = shared("gaps as 0", lambda whole: np.nan_to_num(whole.features))
        is_known = shared("known", lambda whole: (~np.isnan(whole.features)).astype(np.float32))
        sums, counts = weights.astype(float) @ values, weights.astype(np.float32) @ is_known
        return Filling(sums / counts.clip(min=1), setting.has_gaps)

    def after(self, setting: Setting) -> Setting:
        return replace(setting, has_gaps=False)


@dataclass(frozen=True)
class Filling(FeatureMap):
    treats_features_apart = True

    fill: Floats
    meets_gaps: bool

    def __call__(self, features: Floats) -> Floats:
        points = features[:, None]
        return each_set(np.where(np.isnan(points), self.fill[:, :, None], points))

    def undone(self, form: Form) -> Form | None:
        return None if self.meets_gaps else form


def _medians(features: Floats, weights: Ints) -> Floats:
    """(trials, sets, d), for (trials, sets, n) weights."""
    order = features.argsort(axis=1)[:, None]
    values = np.take_along_axis(features[:, None], order, axis=2)
    counted = np.take_along_axis(weights[..., None], order, axis=2) * ~np.isnan(values)
    passed = counted.cumsum(axis=2, dtype=np.int32)
    total = passed[:, :, -1:]
    low, high = (
        np.take_along_axis(values, is_past.argmax(axis=2, keepdims=True), axis=2)
        for is_past in (2 * passed >= total, 2 * passed > total)
    )
    return np.where(total > 0, (low + high) / 2, 0)[:, :, 0]


class Log2(Transform):
    """Takes log2(x + 1) of each value. A negative value fails the trial.

    Examples
    --------
    >>> from simlab.kinds import Log2, Pipeline
    >>> rules = [Pipeline(steps=[Log2()], base="dlda")]
    """

    kind: ClassVar[str] = "log2"
    takes_gaps = True
    learns = False

    def learn(self, training: TrainingSets, setting: Setting, rest: Rule) -> FeatureMap:
        return Logarithms()

    def after(self, setting: Setting) -> Setting:
        return replace(setting, levels=())


class LogCpm(Log2):
    """Takes log2(x + 1) of counts per million, so that a point's total count does not matter.

    Examples
    --------
    >>> from simlab.kinds import LogCpm, Pipeline, Ttest
    >>> rules = [Pipeline(steps=[LogCpm(), Ttest(features=10)], base="dlda")]
    """

    kind: ClassVar[str] = "log_cpm"

    def learn(self, training: TrainingSets, setting: Setting, rest: Rule) -> FeatureMap:
        return LogarithmsOfShares()


@dataclass(frozen=True)
class Logarithms(FeatureMap):
    treats_features_apart: ClassVar[bool] = True

    def __call__(self, features: Floats) -> Floats:
        if (features < 0).any():
            raise FitError("a value is negative, so `log2` and `log_cpm` cannot take its logarithm")
        return np.log2(1 + self.scaled(features))

    def scaled(self, features: Floats) -> Floats:
        return features


class LogarithmsOfShares(Logarithms):
    treats_features_apart = False
    reads_total = True

    def scaled(self, features: Floats) -> Floats:
        totals = row_sums(np.nan_to_num(features))[..., None]
        return features / np.where(totals > 0, totals, 1) * 1e6


class OneHot(Transform):
    """Puts an indicator for each level in the place of each categorical feature.

    A level that the training set lacks is all zeros, and so is a gap. On bins, this gives real
    features, so any rule can follow. Put it before other steps that change the features, after
    which none is categorical.

    Examples
    --------
    >>> from simlab.kinds import OneHot, Pipeline
    >>> rules = [Pipeline(steps=[OneHot()], base={"kind": "logistic", "l2": 1})]
    """

    kind: ClassVar[str] = "one_hot"
    takes_gaps = True

    def check(self, setting: Setting) -> None:
        if (size := self.after(setting).space.size) > limits.FEATURES:
            raise InputError(f"makes {size:,} features; the limit is {limits.FEATURES:,}")

    def learn(self, training: TrainingSets, setting: Setting, rest: Rule) -> "Indicators":
        levels, weights = _levels(setting), training.weights.transpose(0, 2, 1).astype(float)
        is_present = _indicators(training.sample.features, levels) != 0
        is_number = np.repeat(np.equal(levels, 0), np.maximum(levels, 1))
        return Indicators((weights @ is_present > 0) | is_number, levels)

    def after(self, setting: Setting) -> Setting:
        size = sum(max(count, 1) for count in _levels(setting))
        later = setting.with_new_features(Space(discrete=False, size=size))
        return replace(later, has_gaps=setting.has_gaps and 0 in _levels(setting))


def _levels(setting: Setting) -> tuple[int, ...]:
    space = setting.space
    return setting.levels or ((space.size,) if space.discrete else (0,) * space.size)


@dataclass(frozen=True)
class Indicators(FeatureMap):
    is_seen: NDArray[np.bool_]
    levels: tuple[int, ...]

    def __call__(self, features: NDArray[Any]) -> Floats:
        return each_set(_indicators(features, self.levels)[:, None] * self.is_seen[:, :, None])


def _indicators(features: NDArray[Any], levels: tuple[int, ...]) -> Floats:
    if features.ndim == 2:
        features = np.stack(np.unravel_index(features, levels), axis=-1)
    widths = np.maximum(levels, 1)
    source = np.repeat(np.arange(len(levels)), widths)
    level = np.arange(len(source)) - (widths.cumsum() - widths)[source]
    values = features[..., source]
    return packed(np.where(np.array(levels)[source] > 0, values == level, values))


class Discretize(Transform):
    """Cuts each feature into levels. Each combination of the levels is a bin.

    Examples
    --------
    >>> from simlab.kinds import Discretize, Pipeline
    >>> rules = [Pipeline(steps=["standardize", Discretize(cuts=[-1, 1])], base="histogram")]
    """

    kind: ClassVar[str] = "discretize"
    keeps_forms = ()
    learns = False

    cuts: Cuts = (0.0,)
    """The values at which each feature is cut, in rising order. A value that equals a cut belongs
    to the lower level.
    """

    def check(self, setting: Setting) -> None:
        super().check(setting)
        if any(low >= high for low, high in pairwise(self.cuts)):
            raise InputError("must be in rising order", ("cuts",))
        if (levels := len(self.cuts) + 1) ** setting.space.size > limits.BINS:
            raise InputError(
                f"{setting.space.size:,} features of {levels} levels make more than the limit of "
                f"{limits.BINS:,} bins; `select` fewer"
            )

    def learn(self, training: TrainingSets, setting: Setting, rest: Rule) -> Binning:
        return Binning(self.cuts)

    def after(self, setting: Setting) -> Setting:
        levels, features = len(self.cuts) + 1, setting.space.size
        later = setting.with_new_features(Space(discrete=True, size=levels**features))
        return replace(later, levels=(levels,) * features)

    def working_bytes(self, setting: Setting) -> int:
        return 16 * setting.sampling.n * setting.space.size
