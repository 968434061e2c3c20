"""What a model must provide."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np

from simlab.science.core.classifiers import Form
from simlab.science.core.fields import Beta
from simlab.science.core.kinds import Kind
from simlab.science.core.responses import Need
from simlab.science.core.samples import Sample
from simlab.science.core.sampling import CLASSES, Sampling, Space
from simlab.science.models.distributions import TEST_POINTS, Distributions
from simlab.science.numerics.arrays import Bools, Floats
from simlab.science.numerics.streams import Streams


class Model(Kind):
    """Where distributions and their samples come from."""

    role: ClassVar[str] = "model"

    @property
    @abstractmethod
    def space(self) -> Space: ...

    @property
    @abstractmethod
    def class_probability(self) -> float | Beta:
        """P(class 0), or its prior."""

    @abstractmethod
    def draw(
        self, sampling: Sampling, distribution_streams: Streams, sample_streams: Streams
    ) -> tuple[Distributions, Sample]:
        """Each trial's distribution, and a sample from it that carries `sample_streams`.

        Trials that share a distribution have equal `distribution_streams`.
        """

    def check(self, sampling: Sampling) -> None:
        """Raise `InputError` if this cannot be sampled so."""

    @property
    def has_optimal_error(self) -> bool:
        """Whether the Bayes error is known. It is then always stored."""
        return False

    @property
    def points_tested(self) -> int:
        """Roughly how many points stand for a trial's distribution. It sizes the batches."""
        return len(CLASSES) * self.space.size if self.space.discrete else TEST_POINTS

    def approximation(self, form: type[Form], need: Need) -> str | None:
        """A note for the result, if the truth about such classifiers is not found exactly."""
        return None


def draw_labels(sampling: Sampling, c: float | Beta, drawn_c: Floats, streams: Streams) -> Bools:
    """(trials, n). Stratified sizes follow the model's `c`, and full sampling each trial's own."""
    if sampling.stratified:
        return np.tile(np.arange(sampling.n) >= sampling.class_sizes(c)[0], (len(streams), 1))
    return streams.child("labels").uniform(sampling.n) >= drawn_c[:, None]
