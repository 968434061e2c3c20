"""Steps that give every class equally many training points. A class that has none is left so."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from simlab import limits
from simlab.science.classifiers.mapped import FeatureMap, Mapped
from simlab.science.core.classifiers import Constant, Form, Linear, Quadratic
from simlab.science.core.samples import TrainingSets
from simlab.science.core.setting import Setting
from simlab.science.methods import Rule
from simlab.science.numerics.arrays import Floats, Ints, packed
from simlab.science.steps import rebalancing_kernels as kernels
from simlab.science.steps.base import Handed, Resampler


class Undersample(Resampler):
    """Draws every class down to the size of the smallest, without replacement.

    Examples
    --------
    >>> from simlab.kinds import Pipeline, Undersample
    >>> rules = [Pipeline(steps=[Undersample()], base="logistic")]
    """

    kind: ClassVar[str] = "undersample"

    def hand_on(self, training: TrainingSets, setting: Setting, rest: Rule) -> Handed:
        sizes = training.class_sizes
        smallest = np.where(sizes > 0, sizes, sizes.max(axis=0)).min(axis=0)
        return _redrawn(training, setting, np.minimum(sizes, smallest), "undersample")


class Oversample(Resampler):
    """Keeps every point, and adds random copies to each class up to the size of the largest.

    Examples
    --------
    >>> from simlab.kinds import Oversample, Pipeline
    >>> leaky = Pipeline(steps=[Oversample(once=True)], base="knn")
    """

    kind: ClassVar[str] = "oversample"

    def hand_on(self, training: TrainingSets, setting: Setting, rest: Rule) -> Handed:
        return _redrawn(training, setting, _largest(training), "oversample")


def _largest(training: TrainingSets) -> Ints:
    """(classes, trials, sets): the size of the largest class, for each class that has points."""
    sizes = training.class_sizes
    return sizes.max(axis=0) * (sizes > 0)


def _redrawn(training: TrainingSets, setting: Setting, wanted: Ints, purpose: str) -> Handed:
    streams, labels = training.streams.child(purpose), training.sample.strata(stratify=True)
    counts = kernels.redrawn(training.weights, labels, wanted, streams.seeds)
    return Handed(training.reweighted(counts, streams.child("fit")), setting, lambda fit: fit)


class Smote(Resampler):
    """Adds new points to each class, up to the size of the largest (Chawla et al. 2002).

    Each lies between a random training point of the class and one of its nearest neighbours there.
    A small class uses all the neighbours that it has, and a class of one point gets copies of it.

    Examples
    --------
    >>> from simlab.kinds import Pipeline, Smote
    >>> rules = [Pipeline(steps=["standardize", Smote(neighbors=3)], base="logistic")]
    """

    kind: ClassVar[str] = "smote"
    keeps_forms = (Constant, Linear, Quadratic)
    takes_gaps = False

    neighbors: Annotated[int, Field(ge=1, le=limits.SAMPLE_SIZE)] = 5
    """The number of nearest points, among which the other end is drawn."""

    def check(self, setting: Setting) -> None:
        self.require_continuous(setting)

    def hand_on(self, training: TrainingSets, setting: Setting, rest: Rule) -> Handed:
        sample, streams = training.sample, training.streams.child("smote")
        added = _largest(training) - training.class_sizes
        # The rows that a set has must not depend on the other sets of the batch.
        rows = sample.n + max((sample.classes - 1) * sample.n, added.sum(axis=0).max())
        points, parents, weights = kernels.interpolated(
            packed(sample.features),
            sample.strata(stratify=True),
            training.weights,
            added,
            streams.seeds,
            self.neighbors,
            rows,
        )
        later = streams.child("fit")
        grown = sample.take(training.trial_of_each, parents, features=points, streams=later)
        wrap = partial(Mapped, mapping=_Repeated(np.empty((*training.shape, 0))))
        return Handed(TrainingSets(grown, weights, lambda: later), setting, wrap)

    def working_bytes(self, setting: Setting) -> int:
        return 2 * setting.classes * super().working_bytes(setting)


@dataclass(frozen=True)
class _Repeated(FeatureMap):
    """Each set sees the points as they are."""

    treats_features_apart = True

    layout: Floats

    def __call__(self, features: Floats) -> Floats:
        return features if self.sets == 1 else features.repeat(self.sets, axis=0)

    def on_columns(self, selected: Ints) -> "_Repeated":
        return _Repeated(np.empty((selected[..., 0].size, 1, 0)))

    def undone(self, form: Form) -> Form:
        return form
