"""A prior that each sample sets for itself."""

from typing import ClassVar, NoReturn

from simlab.errors import InputError
from simlab.science.core.sampling import Sampling, Space
from simlab.science.models.distributions import TEST_POINTS, PointCount
from simlab.science.numerics.streams import Streams
from simlab.science.priors.base import ClassPrior, Prior
from simlab.science.priors.normal_wishart.calibration import LEAST_FEATURES, CalibratedBelief
from simlab.science.priors.normal_wishart.prior import NormalWishart

_NO_MODEL = "`calibrated` is fitted to each sample, so it can be a `prior` but not a `model`"


class Calibrated(Prior):
    """A normal-inverse-Wishart prior that is fitted to the features that a rule discards.

    It suits a rule that selects a few of many similar features. It cannot be a study's `model`.

    Examples
    --------
    >>> from simlab.kinds import Calibrated, Obc, Ttest
    >>> prior, rules = Calibrated(), [Obc(select=Ttest(features=2))]
    """

    kind: ClassVar[str] = "calibrated"

    test_points: PointCount = TEST_POINTS
    """The number of points that measure an expected error for which there is no formula."""

    @property
    def space(self) -> Space:
        raise InputError(_NO_MODEL)

    def check(self, sampling: Sampling) -> None:
        raise InputError(_NO_MODEL)

    def draw(
        self, sampling: Sampling, distribution_streams: Streams, sample_streams: Streams
    ) -> NoReturn:
        raise InputError(_NO_MODEL)

    def belief(self, space: Space, class_prior: ClassPrior) -> CalibratedBelief:
        if space.discrete:
            raise InputError("`calibrated` is a prior on continuous features, not on bins")
        if class_prior.classes > 2:
            raise InputError(f"`calibrated` is for two classes, not {class_prior.classes}")
        if space.size < LEAST_FEATURES:
            raise InputError(
                f"`calibrated` needs {LEAST_FEATURES} features or more to take moments over, "
                f"not {space.size}"
            )
        structure = NormalWishart(shared=True).hyperparameters(space.size)
        return CalibratedBelief(class_prior, structure, self.test_points)
