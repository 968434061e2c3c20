"""What the models with Gaussian features share."""

from simlab.science.core.classifiers import Form
from simlab.science.core.fields import FeatureCount, class_count
from simlab.science.core.responses import Need
from simlab.science.core.sampling import Space
from simlab.science.models.base import Model
from simlab.science.models.distributions import TEST_POINTS, PointCount
from simlab.science.models.gaussian.covariances import Covariance
from simlab.science.models.gaussian.distributions import tested_note


class NormalModel(Model):
    features: FeatureCount
    """The number of features."""
    covariance: Covariance = 1.0
    """The covariance of the features. A number is the variance of independent features, and a list
    of rows is the whole matrix. {block: 5, rho: 0.8} correlates the features in groups of five, and
    {ar: 0.5} correlates them less as they lie further apart.
    """
    informative: FeatureCount | None = None
    """The number of features, counted from the first, that depend on the class. By default, all of
    them do.
    """
    test_points: PointCount = TEST_POINTS
    """The number of fresh points that measure a true error for which there is no formula."""

    @property
    def space(self) -> Space:
        return Space(discrete=False, size=self.features)

    def identity(self) -> dict[str, object]:
        # The accuracy of true errors has no bearing on the samples.
        return {key: value for key, value in super().identity().items() if key != "test_points"}

    @property
    def points_tested(self) -> int:
        return self.test_points

    def approximation(self, form: type[Form], need: Need) -> str | None:
        return tested_note(form, need, self.test_points, class_count(self.class_probability))
