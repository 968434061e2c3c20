"""The conjugate prior for Gaussian classes."""

from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

from simlab.errors import InputError
from simlab.science.core.classifiers import Form
from simlab.science.core.fields import FeatureCount, expecting, per_item
from simlab.science.core.responses import Need
from simlab.science.core.samples import Sample
from simlab.science.core.sampling import Sampling, Space
from simlab.science.models.distributions import TEST_POINTS, PointCount
from simlab.science.models.gaussian.covariances import LARGEST_BLOCK, Coordinate, Variance
from simlab.science.models.gaussian.distributions import GaussianDistributions
from simlab.science.models.gaussian.errors import tested_note
from simlab.science.numerics.arrays import Floats
from simlab.science.numerics.normals import BlockNormals
from simlab.science.numerics.streams import Streams
from simlab.science.priors.base import ClassPrior, Prior
from simlab.science.priors.normal_wishart.belief import NormalWishartBelief
from simlab.science.priors.normal_wishart.draws import draw_states
from simlab.science.priors.normal_wishart.hyperparameters import (
    CovariancePrior,
    Hyperparameters,
    Structure,
    degrees_of_freedom,
    least_kappa,
    scale_matrix,
)

Mean = Annotated[
    Coordinate | tuple[Coordinate, ...], expecting("a number, or one for each feature")
]
Nu = Annotated[float, Field(ge=0, le=1e12)]
Kappa = Annotated[float, Field(ge=-1e12, le=1e12)]
Scale = Annotated[
    Annotated[float, Field(ge=0, le=1e60)]
    | tuple[Variance, ...]
    | tuple[tuple[Coordinate, ...], ...],
    expecting("a number from 0, a positive number for each feature, or a matrix"),
]


class NormalWishart(Prior):
    """Normal-inverse-Wishart priors on two Gaussian classes; non-informative by default.

    μ | Σ ~ N(mean, Σ/nu), and π(Σ) ∝ |Σ|^−(kappa + features + 1)/2 · exp(−tr(scale·Σ⁻¹)/2).
    """

    kind: ClassVar[str] = "normal_wishart"

    features: FeatureCount | None = None
    """Number of features. A `prior` takes the model's."""
    covariance: Structure = "general"
    """Σ is `scale` (`known`), σ²I (`scaled_identity`) or any matrix (`general`)."""
    shared: bool = False
    """Whether the classes have one Σ."""
    mean: Mean = 0.0
    """Expected mean of both classes: a number, or one for each feature."""
    mean0: Mean | None = None
    """Expected mean of class 0."""
    mean1: Mean | None = None
    """Expected mean of class 1."""
    nu: Nu = 0.0
    """How many points `mean` is worth in both classes; 0 is a flat prior."""
    nu0: Nu | None = None
    """`nu` of class 0."""
    nu1: Nu | None = None
    """`nu` of class 1."""
    kappa: Kappa | None = None
    """Degrees of freedom of Σ in both classes; Jeffreys' prior by default."""
    kappa0: Kappa | None = None
    """`kappa` of class 0."""
    kappa1: Kappa | None = None
    """`kappa` of class 1."""
    scale: Scale | None = None
    """In both classes: a multiple of I, a diagonal or a matrix. Default 0, or 1 if Σ is known."""
    scale0: Scale | None = None
    """`scale` of class 0."""
    scale1: Scale | None = None
    """`scale` of class 1."""
    test_points: PointCount = TEST_POINTS
    """Points that test a classifier whose error, true or expected, has no closed form."""

    @model_validator(mode="after")
    def _check_structure(self) -> Self:
        for key in ("kappa", "kappa0", "kappa1", "scale", "scale0", "scale1"):
            value = getattr(self, key)
            if value is None:
                continue
            if self.covariance == "known" and key.startswith("kappa"):
                raise InputError("has no meaning under `covariance: known`", (key,))
            if self.covariance == "known" and value == 0:
                raise InputError("must be above 0: it is the known covariance", (key,))
            if self.shared and key[-1].isdigit():
                raise InputError(f"the covariance is `shared`, so give one `{key[:-1]}`", (key,))
        return self

    def identity(self) -> dict[str, Any]:
        return {key: value for key, value in super().identity().items() if key != "test_points"}

    @property
    def space(self) -> Space:
        keys = [self._key(name, label) for name in ("mean", "scale") for label in (0, 1)]
        vectors = [
            value for key in keys if isinstance(value := getattr(self, key), tuple) and value
        ]
        if self.features is None and not vectors:
            raise InputError("needs `features`")
        return Space(discrete=False, size=self.features or len(vectors[0]))

    @property
    def has_optimal_error(self) -> bool:
        return True

    @property
    def points_tested(self) -> int:
        return self.test_points

    def approximation(self, form: type[Form], need: Need) -> str | None:
        return tested_note(form, need, self.test_points)

    def check(self, sampling: Sampling) -> None:
        size = self.space.size
        matrices = any(isinstance(self._value("scale", label), tuple) for label in (0, 1))
        if size > LARGEST_BLOCK and (self.covariance == "general" or matrices):
            message = f"can be at most {LARGEST_BLOCK:,}, unless Σ is a multiple of the identity"
            raise InputError(message, ("features",))
        prior = self.hyperparameters(size)
        needs = {self._key("nu", y): 0.0 for y in (0, 1) if prior.nu[y] == 0}
        for each in prior.covariances:
            if each.dof is None or each.dof <= 0:
                needs[self._key("kappa", each.classes[0])] = least_kappa(self.covariance, size)
            if each.trace == 0:
                needs[self._key("scale", each.classes[0])] = 0
        if needs:
            listed = ", ".join(f"`{key}` above {least:g}" for key, least in needs.items())
            raise InputError(f"only a proper prior can be drawn from: it needs {listed}")

    def draw(
        self, sampling: Sampling, distribution_streams: Streams, sample_streams: Streams
    ) -> tuple[GaussianDistributions, Sample]:
        prior = self.hyperparameters(self.space.size)
        truth = GaussianDistributions(
            self.draw_c(distribution_streams),
            tuple(map(BlockNormals, *draw_states(prior, distribution_streams))),
            sample_streams,
            self.test_points,
        )
        return truth, truth.sample(sampling, self.c, sample_streams)

    def belief(self, space: Space, class_prior: ClassPrior) -> NormalWishartBelief:
        if space.discrete:
            raise InputError("`normal_wishart` is a prior on continuous features, not on bins")
        if self.features not in (None, space.size):
            message = f"is {self.features}, but the model has {space.size} features"
            raise InputError(message, ("features",))
        return NormalWishartBelief(class_prior, self.hyperparameters(space.size), self.test_points)

    def hyperparameters(self, size: int) -> Hyperparameters:
        scales = [self._value("scale", label) for label in (0, 1)]
        shared = self.shared or (self.covariance == "known" and scales[0] == scales[1])
        groups = [(0, 1)] if shared else [(0,), (1,)]
        return Hyperparameters(
            self.covariance,
            np.stack([self._mean(label, size) for label in (0, 1)]).reshape(2, 1, 1, size),
            np.array([self._value("nu", label) for label in (0, 1)]).reshape(2, 1, 1),
            tuple(self._covariance_prior(classes, size) for classes in groups),
        )

    def _mean(self, label: int, size: int) -> Floats:
        return per_item(self._value("mean", label), size, "features", self._key("mean", label))

    def _covariance_prior(self, classes: tuple[int, ...], size: int) -> CovariancePrior:
        key, given = self._key("scale", classes[0]), self._value("scale", classes[0])
        scale = scale_matrix(
            float(self.covariance == "known") if given is None else given, size, key
        )
        dof = degrees_of_freedom(self.covariance, self._value("kappa", classes[0]), size)
        return CovariancePrior(classes, dof, scale, scale.diagonal.sum() + (scale.rows**2).sum())

    def _key(self, name: str, label: int) -> str:
        """The field that sets `name` in one class."""
        return name if getattr(self, f"{name}{label}") is None else f"{name}{label}"

    def _value(self, name: str, label: int) -> Any:
        return getattr(self, self._key(name, label))
