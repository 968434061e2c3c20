"""Principal component analysis."""

from typing import ClassVar

import numpy as np

from simlab.errors import InputError
from simlab.science.classifiers.mapped import Projection, each_set
from simlab.science.core.classifiers import Constant, Linear
from simlab.science.core.fields import FeatureCount
from simlab.science.core.samples import TrainingSets
from simlab.science.core.sampling import Space
from simlab.science.core.setting import Setting
from simlab.science.methods import Rule
from simlab.science.numerics.arrays import Floats, packed
from simlab.science.steps import pca_kernels
from simlab.science.steps.base import Transform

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
        first, weights = training.sample.features[:, :1], packed(training.weights.mT)
        points = training.sample.features - first  # so that a far origin costs no digits
        shares = weights / weights.sum(axis=2, keepdims=True).clip(min=1)
        centre, roots = shares @ points, np.sqrt(weights)
        if points.shape[2] <= points.shape[1]:
            centred = (points[:, None] - centre[:, :, None]) * roots[..., None]
            axes = _leading_eigenvectors(centred.mT @ centred, self.components)[1]
        else:
            axes = _from_inner_products(points, shares, roots, self.components)
        # As in scikit-learn, an axis has its greatest entry positive.
        greatest = np.take_along_axis(axes, abs(axes).argmax(axis=3, keepdims=True), axis=3)
        return Projection(first + centre, axes * np.sign(greatest))

    def after(self, setting: Setting) -> Setting:
        return setting.with_new_features(Space(discrete=False, size=self.components))

    def working_bytes(self, setting: Setting) -> int:
        n, d = setting.sampling.n, setting.space.size
        return 16 * self.components * (n + d) + 24 * n * min(n, d)


def _from_inner_products(points: Floats, shares: Floats, roots: Floats, count: int) -> Floats:
    """With more features than points, a trial's sets share their n × n inner products."""
    products = points @ points.mT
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
    shape, size = matrices.shape[:2], matrices.shape[2]
    values, vectors = np.zeros((*shape, count)), np.zeros((*shape, count, max(size, count)))
    if size < count:  # a training set inside `tuned` may be that small
        matrices = np.pad(matrices, [(0, 0), (0, 0), (0, count - size), (0, count - size)])
    pca_kernels.leading(*map(each_set, (packed(matrices), values, vectors)))
    is_spanned = values > _ROUNDING * values[..., :1]
    return values * is_spanned, vectors[..., :size] * is_spanned[..., None]
