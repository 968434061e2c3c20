"""What a model must provide."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np

from simlab.errors import InputError
from simlab.science.core.classifiers import Form
from simlab.science.core.fields import RandomShares, class_count
from simlab.science.core.kinds import Kind
from simlab.science.core.responses import Need
from simlab.science.core.samples import Sample
from simlab.science.core.sampling import Labels, Sampling, Space, label_type
from simlab.science.core.setting import Subjects
from simlab.science.models.distributions import TEST_POINTS, Distributions
from simlab.science.numerics.arrays import Floats
from simlab.science.numerics.streams import Streams


class Model(Kind):
    """Where distributions and their samples come from."""

    role: ClassVar[str] = "model"

    @property
    @abstractmethod
    def space(self) -> Space:
        """Whether the features are discrete, and the number of bins or of features."""

    @property
    @abstractmethod
    def class_probability(self) -> RandomShares:
        """P(class 0) of two classes, or the probability of each of more; or a prior on that."""

    @abstractmethod
    def draw(
        self, sampling: Sampling, distribution_streams: Streams, sample_streams: Streams
    ) -> tuple[Distributions, Sample]:
        """Each trial's distribution, and a sample from it that carries `sample_streams`.

        Trials that share a distribution have equal `distribution_streams`.
        """

    def check(self, sampling: Sampling) -> None:
        """Raise `InputError` if this cannot be sampled so."""

    def subjects_in(self, sampling: Sampling) -> Subjects | None:
        """Those of its samples, if these have `groups`."""
        return None

    def in_subjects(self, size: int, icc: float) -> "Model":
        """What `clustered` makes of this model."""
        raise InputError(
            f"`{self.kind}` does not say how the points of a subject are alike; take "
            "`gaussian`, `mixture` or `logistic`, or define `subject_points` in a `SimpleModel`"
        )

    @property
    def has_optimal_error(self) -> bool:
        """Whether the Bayes error is known. It is then always stored."""
        return False

    @property
    def knows_risks(self) -> bool:
        """Whether the distributions that it draws are `KnownRisks`."""
        return False

    @property
    def declared_levels(self) -> tuple[int, ...]:
        """Each feature's number of categories, or 0 for a number, if any is categorical."""
        return ()

    @property
    def may_have_gaps(self) -> bool:
        return False

    @property
    def points_tested(self) -> int:
        """Roughly how many points stand for a trial's distribution. It sizes the batches."""
        return (
            class_count(self.class_probability) * self.space.size
            if self.space.discrete
            else TEST_POINTS
        )

    def approximation(self, form: type[Form], need: Need) -> str | None:
        """A note for the result, if the truth about such classifiers is not found exactly."""
        return None


def draw_labels(sampling: Sampling, c: RandomShares, drawn_c: Floats, streams: Streams) -> Labels:
    """(trials, n). Stratified sizes follow the model's `c`, and full sampling each trial's own."""
    classes = class_count(c)
    if sampling.stratified:
        labels = np.repeat(np.arange(classes), sampling.class_sizes(c)).astype(label_type(classes))
        return np.tile(labels, (len(streams), 1))
    ends = drawn_c[:-1, :, None].cumsum(axis=0)
    passed = streams.child("labels").uniform(sampling.n) >= ends
    return passed[0] if classes == 2 else passed.sum(axis=0, dtype=np.uint8)
