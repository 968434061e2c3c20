"""The conjugate prior for Gaussian classes."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from simlab.errors import InputError
from simlab.science.fields import FeatureCount, expecting
from simlab.science.models.base import Belief, Distributions, Prior
from simlab.science.samples import Sample
from simlab.science.setting import ClassPrior, Sampling, Space
from simlab.science.streams import Streams

Mean = Annotated[float | tuple[float, ...], expecting("a number, or one for each feature")]
Nu = Annotated[float, Field(ge=0, le=1e12)]
Kappa = Annotated[float, Field(ge=-1e12, le=1e12)]
Scale = Annotated[
    float | tuple[float, ...] | tuple[tuple[float, ...], ...],
    expecting("a number, one for each feature, or a matrix"),
]


class NormalWishart(Prior):
    """Normal-inverse-Wishart priors on the means and covariances of two Gaussian classes."""

    kind: ClassVar[str] = "normal_wishart"

    features: FeatureCount | None = None
    covariance: Literal["known", "scaled_identity", "general"] = "general"
    shared: bool = False
    mean: Mean = 0.0
    mean0: Mean | None = None
    mean1: Mean | None = None
    nu: Nu = 0.0
    nu0: Nu | None = None
    nu1: Nu | None = None
    kappa: Kappa | None = None
    kappa0: Kappa | None = None
    kappa1: Kappa | None = None
    scale: Scale | None = None
    scale0: Scale | None = None
    scale1: Scale | None = None

    @property
    def space(self) -> Space:
        if self.features is None:
            raise InputError("needs `features`")
        return Space(discrete=False, size=self.features)

    def draw(
        self, sampling: Sampling, distribution_streams: Streams, sample_streams: Streams
    ) -> tuple[Distributions, Sample]:
        raise NotImplementedError

    def belief(self, space: Space, class_prior: ClassPrior) -> Belief:
        raise NotImplementedError
