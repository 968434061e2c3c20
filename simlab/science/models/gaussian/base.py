"""What the models with Gaussian features share."""

from simlab.science.core.classifiers import Form
from simlab.science.core.fields import FeatureCount, class_count
from simlab.science.core.responses import Need
from simlab.science.core.sampling import Space
from simlab.science.models.base import Model
from simlab.science.models.distributions import TEST_POINTS, PointCount
from simlab.science.models.gaussian.covariances import Covariance
from simlab.science.models.gaussian.errors import tested_note


class NormalModel(Model):
    features: FeatureCount
    """Dimensions."""
    covariance: Covariance = 1.0
    """A multiple of the identity, a matrix, {block: 5, rho: 0.8} or {ar: 0.5}."""
    informative: FeatureCount | None = None
    """How many features, from the first, tell of the class; all by default."""
    test_points: PointCount = TEST_POINTS
    """Points that find a true error where it has no closed form."""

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
