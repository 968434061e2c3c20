"""A normal-inverse-Wishart prior, laid out for a number of features."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from simlab.science.core.fields import per_item
from simlab.science.models.gaussian.covariances import repeated_block
from simlab.science.numerics.arrays import Floats, Ints
from simlab.science.priors.normal_wishart.spread import Spread

Structure = Literal["known", "scaled_identity", "general"]


@dataclass(frozen=True)
class CovariancePrior:
    """The belief about one covariance matrix. A calibrated one has values for each set."""

    classes: tuple[int, ...]
    """Those that have it."""
    dof: float | Floats | None
    """Degrees of freedom of the variance along any one direction; None in Jeffreys' prior.

    Unlike κ, this is the same in every marginal. The prior can be proper only above 0.
    """
    scale: Spread
    """S, with axes of length 1 for trials and sets."""
    trace: float | Floats
    """Of S over all the features, in a marginal too."""


@dataclass(frozen=True)
class Hyperparameters:
    structure: Structure
    mean: Floats
    """(classes, trials or 1, sets or 1, features)"""
    nu: Floats
    """(classes, trials or 1, sets or 1)"""
    covariances: tuple[CovariancePrior, ...]
    """One that the classes share, or one each."""

    def marginal(self, selected: Ints) -> "Hyperparameters":
        """The prior on each set's `selected` features, (trials, sets, k)."""
        return replace(
            self,
            mean=np.take_along_axis(self.mean, selected[None], -1),
            covariances=tuple(
                replace(each, scale=each.scale.marginal(selected)) for each in self.covariances
            ),
        )


def degrees_of_freedom(structure: Structure, kappa: float | None, features: int) -> float | None:
    if structure == "known":
        return np.inf
    if kappa is None:
        return None
    return kappa - features + 1 if structure == "general" else (kappa + features + 1) * features - 2


def least_kappa(structure: Structure, features: int) -> float:
    """The κ at which no degree of freedom is left."""
    return features - 1 if structure == "general" else 2 / features - features - 1


def scale_matrix(given: float | tuple[Any, ...], size: int, key: str) -> Spread:
    """What the field `key` stands for: a multiple of the identity, a diagonal or a matrix."""
    if not (isinstance(given, tuple) and given and isinstance(given[0], tuple)):
        diagonal = per_item(given, size, "features", key)
        return Spread(diagonal[None, None], np.empty((1, 1, 0, size)))
    rows = np.linalg.cholesky(repeated_block(given, size, key)).mT.copy()
    return Spread(np.zeros((1, 1, size)), rows[None])
