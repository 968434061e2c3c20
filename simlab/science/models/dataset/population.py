"""A finite population: some of its rows train a classifier, and the others test it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simlab import limits
from simlab.caching import cached_property
from simlab.errors import InputError
from simlab.science.classifiers.mapped import columns
from simlab.science.classifiers.tables import misclassified
from simlab.science.core.bins import CountedSample, sample_counts
from simlab.science.core.classifiers import Form
from simlab.science.core.fields import Shares
from simlab.science.core.responses import Law, Need
from simlab.science.core.samples import Sample
from simlab.science.core.sampling import Labels, Sampling, Space
from simlab.science.models.dataset import kernels as kernels
from simlab.science.models.distributions import Distributions, TestPoints
from simlab.science.numerics.arrays import Ints
from simlab.science.numerics.streams import Streams
from simlab.tables import Table

# Rows are tested this many samples' worth at a time, so that a long table takes no more memory.
_SAMPLES_AT_ONCE = 32


@dataclass(frozen=True)
class Population:
    digest: str
    space: Space
    points: NDArray[Any] = field(compare=False, repr=False)
    """(rows, dimensions), or (rows,) bin numbers."""
    labels: Labels = field(compare=False, repr=False)
    levels: tuple[int, ...] = ()
    """Of each feature, if they make bins."""

    @classmethod
    def of(cls, table: Table) -> "Population":
        assert table.labels is not None
        if table.is_discrete:
            bins, count = table.bins()
            levels = tuple(len(each or ()) for each in table.levels)
            return cls(table.digest, Space(discrete=True, size=count), bins, table.labels, levels)
        if (size := len(table.features)) > limits.FEATURES:
            raise InputError(
                f"{size:,} features are past the limit of {limits.FEATURES:,}; "
                "keep fewer with `top_variance`"
            )
        return cls(table.digest, Space(discrete=False, size=size), table.values, table.labels)

    @cached_property
    def class_rows(self) -> tuple[Ints, ...]:
        return tuple(np.flatnonzero(self.labels == label) for label in np.unique(self.labels))

    @property
    def class_sizes(self) -> tuple[int, ...]:
        return tuple(map(len, self.class_rows))

    @property
    def c(self) -> Shares:
        shares = tuple(size / len(self.labels) for size in self.class_sizes)
        return shares[0] if len(shares) == 2 else shares

    @cached_property
    def bin_counts(self) -> Ints:
        """(classes, bins, 1)"""
        bins = (self.points[rows] for rows in self.class_rows)
        return np.stack([np.bincount(each, minlength=self.space.size) for each in bins])[..., None]

    def draw(self, sampling: Sampling, streams: Streams) -> tuple["OtherRows", Sample]:
        pools: Any = [np.arange(len(self.labels))], [sampling.n]
        if sampling.stratified:
            pools = self.class_rows, sampling.class_sizes(self.c)
        rows = np.hstack(
            [
                kernels.choose(pool, streams.child(f"rows {index}").uniform(size))
                for index, (pool, size) in enumerate(zip(*pools, strict=True))
            ]
        )
        points, labels = self.points.take(rows, axis=0), self.labels[rows]
        sample = Sample(points, labels, streams, len(self.class_rows))
        if self.space.discrete:
            sample = CountedSample.of(sample.but(bins=self.space.size))
        return OtherRows(self, rows, sample), sample


class OtherRows(Distributions):
    """The rows that each trial's sample leaves, as its true distribution."""

    def __init__(self, population: Population, drawn: Ints, sample: Sample) -> None:
        self.population, self.drawn, self.sample = population, drawn, sample
        self.sizes = np.array(population.class_sizes)[:, None] - sample.class_sizes
        self.c = self.sizes / self.sizes.sum(axis=0)

    def exact(self, form: Form, need: Need) -> Law | None:
        if need != "labels" or not self.population.space.discrete:
            return None
        left = self.population.bin_counts - sample_counts(self.sample).stacked()
        return misclassified(form, len(self.drawn), left, self.sizes).weighted(self.c)

    def test_points(self, selected: Ints | None) -> Iterator[TestPoints]:
        points, labels = self.population.points, self.population.labels
        trials, at_once = len(self.drawn), _SAMPLES_AT_ONCE * max(self.sample.n, 4)
        for start in range(0, len(labels), at_once):
            part = slice(start, start + at_once)
            untrained = np.ones((trials, len(labels[part])), bool)
            trial, place = np.nonzero((self.drawn >= start) & (self.drawn < part.stop))
            untrained[trial, self.drawn[trial, place] - start] = False
            shared = np.broadcast_to(points[part], (trials, *points[part].shape))
            yield TestPoints(columns(shared, selected), labels[None, part], untrained)

    def describe(self) -> dict[str, Any]:
        return super().describe() | {"training_rows": np.sort(self.drawn[0])}
