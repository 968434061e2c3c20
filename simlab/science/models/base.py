"""What a model must provide."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from simlab.science.core.classifiers import Classifiers, weighted_error
from simlab.science.core.fields import Beta
from simlab.science.core.kinds import Kind
from simlab.science.core.samples import Sample
from simlab.science.core.sampling import Sampling, Space
from simlab.science.numerics.arrays import Floats
from simlab.science.numerics.streams import Streams


class Distributions(ABC):
    """The true feature-label distribution of each trial of a batch."""

    c: Floats
    """P(class 0): (trials,), or (1,) where all trials share it."""

    @abstractmethod
    def class_errors(self, classifiers: Classifiers) -> Floats:
        """(2, trials): the error on each class, of one classifier a trial."""

    def optimal_error(self) -> Floats:
        """The Bayes error: (trials,) or (1,). Needed only if the model says that it has one."""
        raise NotImplementedError

    def error(self, class_errors: Floats) -> Floats:
        return weighted_error(self.c, class_errors)

    def describe(self) -> dict[str, Any]:
        """The first trial's distribution, for `replay`."""
        return {"c": self.c[0]}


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
        """Whether the Bayes error can be computed at all."""
        return False

    @property
    def optimal_error_is_exact(self) -> bool:
        """Whether it has a closed form, and is therefore always stored."""
        return self.has_optimal_error

    def approximations(self, at_most_quadratic: bool) -> list[str]:
        """Notes for the result: how such classifiers' true errors are found, if not exactly."""
        return []
