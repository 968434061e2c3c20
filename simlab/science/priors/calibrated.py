"""A prior that each sample sets for its selected features, by the moments of the others."""

from dataclasses import dataclass
from functools import cache
from typing import ClassVar, NoReturn

import numpy as np

from simlab.errors import InputError
from simlab.science.classifiers.mapped import Columns
from simlab.science.core.samples import Sample, TrainingSets
from simlab.science.core.sampling import Sampling, Space
from simlab.science.models.distributions import TEST_POINTS, PointCount
from simlab.science.numerics.arrays import Floats, Ints, packed
from simlab.science.numerics.streams import Streams
from simlab.science.priors.base import ClassPrior, Prior
from simlab.science.priors.normal_wishart import kernels
from simlab.science.priors.normal_wishart.belief import NormalWishartBelief
from simlab.science.priors.normal_wishart.hyperparameters import CovariancePrior, Hyperparameters
from simlab.science.priors.normal_wishart.posterior import Posterior, Update
from simlab.science.priors.normal_wishart.prior import NormalWishart
from simlab.science.priors.normal_wishart.spread import Spread

LEAST_FEATURES = 20

# Where the moments show no spread beyond sampling noise, ν or the degrees of freedom are infinite.
_MOST = 1e4


@dataclass(frozen=True)
class Calibration:
    """Hyperparameters, each (trials, sets), of a prior with one covariance for both classes."""

    nu: Floats
    dof: Floats
    """Of any one feature's variance: κ − D + 1."""
    scale: Floats
    """S is this multiple of the identity."""
    centres: Floats
    """(trials, sets, features): the prior mean of both classes."""

    @classmethod
    def of(cls, training: TrainingSets, selected: int) -> "Calibration":
        """From all but the `selected` features of highest |t|; from all, if too few are left."""
        sample, sizes = training.sample, training.class_sizes
        means, squares = kernels.class_sums(
            packed(sample.features), sample.labels, training.weights, 2
        )
        # A training set too small for these moments takes the formulas of the least that is not.
        freedom = np.maximum(sizes.sum(axis=0) - 2.0, 3)
        variances = squares.sum(axis=0) / freedom[..., None]
        used = variances > 0
        variances, varying = np.where(used, variances, 1), used.sum(axis=-1)
        gaps = (means[1] - means[0]) ** 2 / variances * used
        if selected and used.shape[-1] - selected >= LEAST_FEATURES:
            highest = np.argpartition(-gaps, selected - 1)[..., :selected]
            np.put_along_axis(used, highest, False, axis=-1)
        count = np.maximum(used.sum(axis=-1), 1)

        def mean(values: Floats) -> Floats:
            return (values * used).sum(axis=-1) / count

        # (x̄₁ − x̄₀)/s is Student's t times √(2/ν + 1/n₀ + 1/n₁), and its largest values are gone.
        excess = mean(gaps) / _trimmed_mean_square(freedom, count / np.maximum(varying, 1))
        excess -= (1 / np.maximum(sizes, 1)).sum(axis=0)
        nu = 2 / np.maximum(excess * (sizes > 0).all(axis=0), 2 / _MOST)
        logs = np.log(variances)
        centre = mean(logs)
        dof, scale = _variance_prior(centre, mean((logs - centre[..., None]) ** 2), freedom)
        present = (sizes > 0)[..., None]
        return cls(nu, dof, scale, (means * present).sum(axis=0) / present.sum(axis=0).clip(min=1))

    def hyperparameters(self, selected: Ints | None) -> Hyperparameters:
        """Of all the features; or of the `selected`, with each set as a trial."""
        centres, shape = self.centres, self.nu.shape
        if selected is not None:
            centres, shape = np.take_along_axis(centres, selected, -1), (self.nu.size, 1)
        size = centres.shape[-1]
        scale, dof = self.scale.reshape(shape), self.dof.reshape(shape)
        spread = Spread(np.repeat(scale[..., None], size, -1), np.empty((1, 1, 0, size)))
        return Hyperparameters(
            "general",
            np.stack([centres.reshape(*shape, size)] * 2),
            np.stack([self.nu.reshape(shape)] * 2),
            (CovariancePrior((0, 1), dof, spread, scale * size),),
        )


@dataclass(frozen=True)
class CalibratedBelief(NormalWishartBelief):
    """Each training set has a prior of its own. `prior` gives only their structure."""

    @property
    def allows_for_selection(self) -> bool:
        return True

    def posterior(self, training: TrainingSets) -> Posterior:
        return self._updated(Calibration.of(training, 0).hyperparameters(None), training)

    def selected_posterior(self, training: TrainingSets, selected: Ints) -> Posterior:
        prior = Calibration.of(training, selected.shape[-1]).hyperparameters(selected)
        return self._updated(prior, Columns(selected).seen_by(training))

    def _updated(self, prior: Hyperparameters, training: TrainingSets) -> Posterior:
        update = Update(prior, training, used=prior.mean.shape[-1])
        return update.posterior(self.class_prior.shares(training.class_sizes))

    def posterior_on(self, sample: Sample, selected: Ints | None) -> Posterior:
        if selected is None:
            return self.posterior(sample.whole())
        return self.selected_posterior(sample.whole(), selected)


def _trimmed_mean_square(dof: Floats, share: Floats) -> Floats:
    """E[t²] over that `share` of Student's law which is nearest to 0."""
    from scipy.special import betainc, betaincinv

    edge = betaincinv(0.5, dof / 2, share)
    return dof / (dof - 2) * betainc(1.5, dof / 2 - 1, edge) / share


def _variance_prior(mean: Floats, variance: Floats, freedom: Floats) -> tuple[Floats, Floats]:
    """k and S such that σ² ~ S/χ²ₖ gives log s² this mean and variance.

    The moments of s² itself would be set by a few wild features.
    """
    from scipy.special import digamma, polygamma

    trigammas, dofs = _trigamma_table()
    excess = np.maximum(variance - polygamma(1, freedom / 2), 1e-300)
    dof = np.exp(np.interp(np.log(excess), trigammas, dofs))
    return dof, freedom * np.exp(mean - digamma(freedom / 2) + digamma(dof / 2))


@cache
def _trigamma_table() -> tuple[Floats, Floats]:
    """log ψ′(k/2), rising, and log k."""
    from scipy.special import polygamma

    dofs = np.geomspace(_MOST, 0.01, 2000)
    return np.log(polygamma(1, dofs / 2)), np.log(dofs)


_NO_MODEL = "`calibrated` is fitted to each sample, so it can be a `prior` but not a `model`"


class Calibrated(Prior):
    """A normal-inverse-Wishart prior that is fitted to the features that a rule discards.

    It suits a rule that selects a few of many similar features. It cannot be a study's `model`.

    If the rule keeps k features, the prior is fitted to all but the k that a t test ranks highest,
    or to all of them if that leaves fewer than 20. The classes share one general covariance, and
    their `mean` is the midpoint of each feature's class means. `nu` matches the mean squared gap
    between those means, in pooled variances, less its k largest values. `kappa` and a multiple of
    the identity as `scale` match the mean and the variance of the pooled variances' logarithms.
    These moments allow for sampling noise. If they show nothing beyond it, `nu` or the degrees of
    freedom are 10,000.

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
