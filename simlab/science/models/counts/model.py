"""The model of read counts."""

from functools import lru_cache
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

from simlab.errors import InputError
from simlab.science.core.classifiers import Constant, Form
from simlab.science.core.fields import (
    ClassCount,
    FeatureCount,
    KnownClassProbability,
    Shares,
    class_count,
    expecting,
    per_item,
)
from simlab.science.core.responses import Need
from simlab.science.core.samples import Sample
from simlab.science.core.sampling import Sampling, Space, class_shares
from simlab.science.models.base import Model, draw_labels
from simlab.science.models.class_blocks import shares_for
from simlab.science.models.counts.distributions import CountDistributions, Genes
from simlab.science.models.counts.table import CountTable
from simlab.science.models.distributions import TEST_POINTS, Distributions, PointCount
from simlab.science.models.subjects import OneClassEach
from simlab.science.numerics.arrays import Floats, Ints
from simlab.science.numerics.streams import Streams

_LARGEST_MEAN = 1e9
_WELL_READ = 10  # the mean count from which a real gene may be made informative

_Fold = Annotated[float, Field(ge=1e-3, le=1e3)]
_Mean = Annotated[float, Field(ge=0, le=_LARGEST_MEAN)]
_Dispersion = Annotated[float, Field(ge=0, le=100)]
Folds = Annotated[_Fold | tuple[_Fold, ...], expecting("from 0.001 to 1,000, or a list of such")]
Means = Annotated[_Mean | tuple[_Mean, ...], expecting("from 0 to 1e9, or a list of such")]
Dispersions = Annotated[
    _Dispersion | tuple[_Dispersion, ...], expecting("from 0 to 100, or a list of such")
]


class Counts(Model):
    """Read counts of genes, as from RNA sequencing.

    A count is negative binomial, with the variance μ + dispersion · μ². Its mean μ is the gene's
    `mean` times the point's depth. Given the depth and the class, the genes are independent.
    Under `clustered`, `icc` is the correlation of a gene's true levels within a subject, and each
    point has its own depth.

    Examples
    --------
    >>> from simlab.kinds import Counts
    >>> model = Counts(genes=2000, informative=20, fold_change=2, mean=50, dispersion=0.3)
    """

    kind: ClassVar[str] = "counts"

    genes: FeatureCount | None = None
    """The number of genes. With `like`, the default is all the table's, and fewer are taken evenly
    from the least read to the most.
    """
    informative: Annotated[int, Field(ge=0)] = 10
    """The number of genes, counted from the first, that class 1 changes. Each further class changes
    as many of the next. With `like`, they are spread evenly over the genes of 10 reads or more.
    """
    fold_change: Folds = 2.0
    """The factor by which their means change, or a list with one for each of them."""
    mean: Means = 50.0
    """A gene's mean count in class 0 at the depth 1, or a list with one for each gene."""
    dispersion: Dispersions = 0.1
    """The squared coefficient of variation of a gene's true level, or a list with one for each
    gene. With 0, the counts are Poisson.
    """
    depth: Annotated[float, Field(ge=1e-9, le=1e6)] = 1.0
    """The median depth of a point. With `like`, 0.5 is half as many reads as the table has."""
    depth_sd: Annotated[float, Field(ge=0, le=2)] | None = None
    """The standard deviation of the natural logarithm of the depth, which is normal. By default, it
    is 0, or that of the table.
    """
    like: CountTable | None = None
    """A table of real counts, to which the means and dispersions are fitted. Give its path, or a
    mapping such as {path: counts.tsv, genes_in_rows: true, labels: samples.csv, label: group}.
    """
    classes: ClassCount | None = None
    """The number of classes. By default, there are two, or as many as `c` lists."""
    c: KnownClassProbability = 0.5
    """The probability of class 0, or a list with that of each class. By default, the classes are
    equally likely.
    """
    test_points: PointCount = TEST_POINTS
    """The number of fresh points that measure a true error."""

    @model_validator(mode="after")
    def _check_genes(self) -> Self:
        if self.like is None and self.genes is None:
            raise InputError("needs the number of `genes`, or a table of counts to be `like`")
        for key in ("mean", "dispersion") if self.like else ():
            if getattr(self, key) != type(self).model_fields[key].default:
                advice = "; scale the means with `depth`" * (key == "mean")
                raise InputError(f"is fitted to the table of `like`{advice}", (key,))
        _genes(self)
        return self

    @property
    def space(self) -> Space:
        return Space(discrete=False, size=_genes(self).means.shape[1])

    @property
    def class_probability(self) -> Shares:
        return shares_for(self.c, self.classes)

    def identity(self) -> dict[str, Any]:
        found = super().identity() | ({"like": self.like.digest} if self.like else {})
        return {key: value for key, value in found.items() if key != "test_points"}

    def fingerprints(self) -> dict[str, str]:
        return self.like.fingerprint("counts") if self.like else {}

    def in_subjects(self, size: int, icc: float) -> OneClassEach:
        return OneClassEach(base=self, size=size, icc=icc)

    def draw(
        self, sampling: Sampling, distribution_streams: Streams, sample_streams: Streams
    ) -> tuple[Distributions, Sample]:
        c, genes, streams = class_shares(self.class_probability), _genes(self), sample_streams
        depth_sd = self.like.fit.depth_sd if self.like and self.depth_sd is None else self.depth_sd
        truth = CountDistributions(c, genes, depth_sd or 0.0, streams, self.test_points)
        labels = draw_labels(sampling, self.class_probability, c, streams)
        each = streams.child("points").split(range(sampling.n))
        points = genes.draw(each, labels, truth.depth_sd)
        return truth, Sample(
            points.reshape(*labels.shape, points.shape[1]), labels, streams, len(c)
        )

    @property
    def points_tested(self) -> int:
        return self.test_points

    def approximation(self, form: type[Form], need: Need) -> str | None:
        note = (
            f"True values come from {self.test_points:,} test points, equally many of each class."
        )
        return None if form is Constant else note


@lru_cache(maxsize=16)
def _genes(model: Counts) -> Genes:
    """A row for each class."""
    classes, (means, dispersions) = class_count(model.class_probability), _baseline(model)
    if (changed := model.informative * (classes - 1)) > len(means):
        each = f" for each of {classes - 1} classes" * (classes > 2)
        message = f"{model.informative:,}{each} is more than the {len(means):,} genes"
        raise InputError(message, ("informative",))
    folds = per_item(model.fold_change, model.informative, "informative genes", "fold_change")
    chosen: Ints = np.arange(changed).reshape(classes - 1, -1)
    if model.like:
        well_read = max(changed, int((means >= _WELL_READ).sum()))
        chosen = _evenly(means, changed, well_read).reshape(-1, classes - 1).T
    rows = np.tile(means * model.depth, (classes, 1))
    rows[np.c_[1:classes], chosen] *= folds
    if rows.max() > _LARGEST_MEAN:
        message = f"makes a mean count of {rows.max():.3g}; the limit is {_LARGEST_MEAN:,.0f}"
        raise InputError(message, ("depth" if model.depth > 1 else "fold_change",))
    numbers, dispersions = (np.tile(x, (classes, 1)) for x in (range(len(means)), dispersions))
    return Genes(numbers, rows, dispersions)


def _baseline(model: Counts) -> tuple[Floats, Floats]:
    """Each gene's mean and dispersion."""
    if model.like is None:
        assert model.genes is not None
        means = per_item(model.mean, model.genes, "genes", "mean")
        return means, per_item(model.dispersion, model.genes, "genes", "dispersion")
    fit, held = model.like.fit, len(model.like.fit.means)
    if (wanted := model.genes or held) > held:
        raise InputError(f"{wanted:,} is more than the table's {held:,}", ("genes",))
    kept = np.sort(_evenly(fit.means, wanted, held))
    return fit.means[kept], fit.dispersions[kept]


def _evenly(means: Floats, count: int, among: int) -> Ints:
    """Genes of evenly spaced ranks, `among` so many of the most read."""
    return np.argsort(-means, kind="stable")[(2 * np.arange(count) + 1) * among // (2 * count or 1)]
