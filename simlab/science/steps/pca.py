"""Principal component analysis."""

from typing import ClassVar

import numpy as np

from simlab.errors import InputError
from simlab.science.classifiers.mapped import Projection
from simlab.science.core.classifiers import Constant, Linear
from simlab.science.core.fields import FeatureCount
from simlab.science.core.samples import TrainingSets
from simlab.science.core.sampling import Space
from simlab.science.core.setting import Setting
from simlab.science.methods import Rule
from simlab.science.numerics.arrays import Floats, packed
from simlab.science.steps.base import Transform
from simlab.science.steps.features import spreads

_ROUNDING = 1e-13  # of a variance, as a share of the greatest


class Pca(Transform):
    """Projects the points on the first principal axes of the training set.

    If a training set spans fewer dimensions than there are components, the others are 0.

    Examples
    --------
    >>> from simlab.kinds import Pca, Pipeline
    >>> rules = [Pipeline(steps=[Pca(components=3)], base="lda")]
    """

    kind: ClassVar[str] = "pca"
    keeps_forms = (Constant, Linear)

    components: FeatureCount
    """The number of axes."""

    def check(self, setting: Setting) -> None:
        super().check(setting)
        n, d = setting.sampling.n, setting.space.size
        if self.components > min(d, n - 1):
            limit = f"the {d} features" if d < n else f"the {max(n - 1, 0)} that {n} points span"
            raise InputError(f"{self.components} is more than {limit}", ("components",))

    def learn(self, training: TrainingSets, setting: Setting, rest: Rule) -> Projection:
        centre, features = spreads(training)[0], training.sample.features
        weights = packed(training.weights.transpose(0, 2, 1))
        if features.shape[2] <= features.shape[1]:
            points = (features[:, None] - centre[:, :, None]) * np.sqrt(weights)[..., None]
            axes = _leading_eigenvectors(points.mT @ points, self.components)[1]
        else:
            axes = _from_inner_products(features, weights, self.components)
        # As in scikit-learn, an axis has its greatest entry positive.
        greatest = np.take_along_axis(axes, abs(axes).argmax(axis=3, keepdims=True), axis=3)
        return Projection(centre, axes * np.sign(greatest))

    def after(self, setting: Setting) -> Setting:
        return setting.with_new_features(Space(discrete=False, size=self.components))

    def working_bytes(self, setting: Setting) -> int:
        n, d = setting.sampling.n, setting.space.size
        return 16 * self.components * (n + d) + 24 * n * min(n, d)


def _from_inner_products(features: Floats, weights: Floats, count: int) -> Floats:
    """With more features than points, a trial's sets share their n × n inner products."""
    points = features - features[:, :1]
    products, roots = points @ points.mT, np.sqrt(weights)
    shares = weights / weights.sum(axis=2, keepdims=True).clip(min=1)
    with_mean = shares @ products
    with_mean -= (with_mean * shares).sum(axis=2, keepdims=True) / 2
    centred = products[:, None] - with_mean[..., None]
    centred -= with_mean[..., None, :]
    centred *= roots[..., None]
    centred *= roots[..., None, :]
    squares, vectors = _leading_eigenvectors(centred, count)
    parts = vectors * roots[:, :, None] / np.sqrt(np.where(squares > 0, squares, 1))[..., None]
    return (parts.reshape(len(parts), -1, parts.shape[3]) @ points).reshape(*squares.shape, -1)


def _leading_eigenvectors(matrices: Floats, count: int) -> tuple[Floats, Floats]:
    """(…, count) eigenvalues, falling, and (…, count, size) vectors; 0 past a matrix's rank."""
    from scipy.linalg.lapack import dsyevr  # NumPy would find them all, in thrice the time

    shape, size = matrices.shape[:2], matrices.shape[2]
    values, vectors = np.zeros((*shape, count)), np.zeros((*shape, count, size))
    found = min(count, size)
    for at in np.ndindex(shape if found else 0):
        own = dsyevr(matrices[at].T, range="I", il=size - found + 1, iu=size, overwrite_a=True)
        values[at][:found], vectors[at][:found] = own[0][:found][::-1], own[1].T[:found][::-1]
    is_spanned = values > _ROUNDING * values[..., :1]
    return values * is_spanned, vectors * is_spanned[..., None]
