"""Ways to choose the features that a rule sees."""

from abc import abstractmethod
from typing import Annotated, ClassVar

import numpy as np
from pydantic import BeforeValidator, Field, SerializeAsAny

from simlab.errors import InputError
from simlab.science.classifiers.mapped import Columns
from simlab.science.core.classifiers import Form
from simlab.science.core.fields import FeatureCount
from simlab.science.core.samples import Sample, TrainingSets
from simlab.science.core.setting import Setting
from simlab.science.methods import Rule
from simlab.science.numerics.arrays import Ints, packed
from simlab.science.numerics.shapiro_wilk import gaussian_p_values
from simlab.science.steps import selection_kernels as kernels
from simlab.science.steps.base import Transform
from simlab.science.steps.features import spreads


class Selector(Transform):
    """A step that keeps some of the features. It can also be a rule's `select`."""

    keeps_forms = (Form,)

    features: FeatureCount
    """The number of features to keep."""

    @abstractmethod
    def choose(self, training: TrainingSets, setting: Setting, rest: Rule) -> Ints:
        """(trials, sets, features) feature numbers, from each set's own points alone."""

    def learn(self, training: TrainingSets, setting: Setting, rest: Rule) -> Columns:
        return Columns(self.choose(training, setting, rest))

    def check(self, setting: Setting) -> None:
        super().check(setting)
        if self.features > setting.space.size:
            raise InputError(
                f"{self.features} is more than the {setting.space.size} features that it sees",
                ("features",),
            )

    def after(self, setting: Setting) -> Setting:
        return setting.selecting(self.features)

    def working_bytes(self, setting: Setting) -> int:
        return super().working_bytes(setting) * (self.learns and not self.once)


class First(Selector):
    """Keeps the first features, in the model's order, whatever the sample.

    Examples
    --------
    >>> from simlab.kinds import First, Lda
    >>> rules = [Lda(select=First(features=5))]
    """

    kind: ClassVar[str] = "first"
    takes_gaps = True
    learns = False

    skip: Annotated[int, Field(ge=0)] = 0
    """The number of features to pass over before those that are kept."""

    def check(self, setting: Setting) -> None:
        super().check(setting)
        if (left := setting.space.size - self.skip) < self.features:
            raise InputError(f"leaves {max(left, 0)} features, not {self.features}", ("skip",))

    def choose(self, training: TrainingSets, setting: Setting, rest: Rule) -> Ints:
        return np.tile(self.skip + np.arange(self.features), (training.shape[0], 1, 1))


class Variance(Selector):
    """Keeps the features that vary most in the training set, whatever the classes.

    Examples
    --------
    >>> from simlab.kinds import Lda, Variance
    >>> rules = [Lda(select=Variance(features=5))]
    """

    kind: ClassVar[str] = "variance"

    def choose(self, training: TrainingSets, setting: Setting, rest: Rule) -> Ints:
        return np.argsort(-spreads(training)[1], kind="stable")[..., : self.features].copy()

    def working_bytes(self, setting: Setting) -> int:
        return super().working_bytes(setting) + 32 * setting.space.size


class Ttest(Selector):
    """Keeps the features whose class means differ most, by the t test with pooled variance.

    With more than two classes it uses the F statistic of the analysis of variance.

    Examples
    --------
    >>> from simlab.kinds import Lda, Ttest
    >>> rules = [Lda(select=Ttest(features=5))]
    """

    kind: ClassVar[str] = "ttest"

    def choose(self, training: TrainingSets, setting: Setting, rest: Rule) -> Ints:
        return _best(training.sample, training.weights, self.features)


def _best(sample: Sample, weights: Ints, count: int) -> Ints:
    tiles = sample.of_whole_batch("tiled", lambda whole: kernels.tiled(packed(whole.features)))
    labels = np.ascontiguousarray(sample.labels).view(np.uint8)
    return kernels.highest_f(
        packed(sample.features), tiles, labels, np.ascontiguousarray(weights), count, sample.classes
    )


class ShapiroWilk(Selector):
    """Keeps the features of highest |t| among those that look Gaussian in every class.

    A Shapiro-Wilk test decides that. If too few features pass it, the failing ones of highest |t|
    make up the number.

    Examples
    --------
    >>> from simlab.kinds import Lda, ShapiroWilk
    >>> rules = [Lda(select=ShapiroWilk(features=5, alpha=0.01))]
    """

    kind: ClassVar[str] = "shapiro_wilk"

    alpha: Annotated[float, Field(gt=0, lt=1)] = 0.05
    """The chance that a Gaussian feature fails, in the tests of all the classes together."""

    def choose(self, training: TrainingSets, setting: Setting, rest: Rule) -> Ints:
        selected = np.empty((*training.shape, self.features), np.int64)
        for trial, weights in enumerate(training.weights):
            sample = training.sample[trial : trial + 1]
            selected[trial] = [self._screened(sample, each) for each in weights.T]
        return selected

    def _screened(self, sample: Sample, weights: Ints) -> Ints:
        """Only the head of the ranking is tested, and more of it only if need be."""
        points, labels, classes = sample.features[0], sample.labels[0], sample.classes
        # A bootstrap's copies would be ties, which no Gaussian has.
        rows, size, count = np.flatnonzero(weights), points.shape[1], self.features
        while True:
            count = min(4 * count, size)
            ranked = _best(sample, weights[None, :, None], count)
            head = ranked[0, 0]
            fails = (
                gaussian_p_values(points[np.ix_(rows, head)], labels[rows], classes) < self.alpha
            )
            if count - fails.sum() >= self.features or count == size:
                return head[np.argsort(fails, kind="stable")[: self.features]]


AnySelector = Annotated[SerializeAsAny[Selector], BeforeValidator(Selector.parse)]
