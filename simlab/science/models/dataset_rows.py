"""The rows of a table, of which each trial draws some and is tested on the others."""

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
from simlab.science.models import dataset_kernels as kernels
from simlab.science.models.dataset_subjects import SubjectRows
from simlab.science.models.distributions import Distributions, TestPoints
from simlab.science.numerics.arrays import Bools, Ints
from simlab.science.numerics.streams import Streams
from simlab.tables import Coding, Table

# Rows are tested this many samples' worth at a time, so that a long table takes no more memory.
_SAMPLES_AT_ONCE = 32


@dataclass(frozen=True)
class TableRows:
    digest: str
    space: Space
    points: NDArray[Any] = field(compare=False, repr=False)
    """(rows, dimensions), or (rows,) bin numbers."""
    labels: Labels = field(compare=False, repr=False)
    coding: Coding = field(compare=False, repr=False)
    has_gaps: bool
    subjects: SubjectRows | None = field(compare=False, repr=False)

    @classmethod
    def of(cls, table: Table) -> "TableRows":
        assert table.labels is not None
        points: NDArray[Any] = table.values
        size, has_gaps, numbers = len(table.features), table.has_gaps, table.subject_numbers
        if table.is_discrete:
            if has_gaps:
                raise InputError(
                    "a bin cannot have a gap; drop them, or do not discretize", ("missing",)
                )
            points, size = table.bins()
        elif size > limits.FEATURES:
            raise InputError(
                f"{size:,} features are past the limit of {limits.FEATURES:,}; "
                "keep fewer with `top_variance`"
            )
        subjects = None if numbers is None else SubjectRows(numbers, table.labels, table.grouped_by)
        space = Space(table.is_discrete, size)
        return cls(table.digest, space, points, table.labels, table.coding, has_gaps, subjects)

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

    def pools(self, sampling: Sampling) -> list[tuple[Ints, int]]:
        """The rows to draw from, and how many to draw: of each class, or of them all."""
        if sampling.stratified:
            return list(zip(self.class_rows, sampling.class_sizes(self.c), strict=True))
        return [(np.arange(len(self.labels)), sampling.n)]

    def draw(self, sampling: Sampling, streams: Streams) -> tuple["OtherRows", Sample]:
        if self.subjects and sampling.n:
            rows, groups = self.subjects.draw(self.pools(sampling), streams)
        else:
            parts = [
                kernels.choose(pool, streams.child(f"rows {index}").uniform(size))
                for index, (pool, size) in enumerate(self.pools(sampling))
            ]
            rows, groups = np.hstack(parts), None
        points, labels = self.points.take(rows, axis=0), self.labels[rows]
        sample = Sample(points, labels, streams, len(self.class_rows), groups=groups)
        sample = sample.but(bins=self.space.size) if self.space.discrete else sample
        if groups is not None:  # counts of the bins would lose the subjects
            return OtherSubjects(self, rows, sample), sample
        sample = CountedSample.of(sample) if self.space.discrete else sample
        return OtherRows(self, rows, sample), sample


class OtherRows(Distributions):
    """The rows that each trial's sample leaves, as its true distribution."""

    def __init__(self, population: TableRows, drawn: Ints, sample: Sample) -> None:
        self.population, self.drawn, self.sample = population, drawn, sample
        self.sizes = np.array(population.class_sizes)[:, None] - self._spent()
        self.c = self.sizes / self.sizes.sum(axis=0).clip(min=1)

    def exact(self, form: Form, need: Need) -> Law | None:
        if need != "labels" or not self.population.space.discrete:
            return None
        left = self.population.bin_counts - sample_counts(self.sample).stacked()
        return misclassified(form, len(self.drawn), left, self.sizes).weighted(self.c)

    def test_points(self, selected: Ints | None) -> Iterator[TestPoints]:
        points, labels = self.population.points, self.population.labels
        trials, at_once = len(self.drawn), _SAMPLES_AT_ONCE * max(self.sample.n, 4)
        for start in range(0, len(labels), at_once):
            part = slice(start, min(start + at_once, len(labels)))
            shared = np.broadcast_to(points[part], (trials, *points[part].shape))
            yield TestPoints(columns(shared, selected), labels[None, part], self._left(part))

    def describe(self) -> dict[str, Any]:
        return super().describe() | {"training_rows": np.sort(self.drawn[0])}

    def _spent(self) -> Ints:
        """(classes, trials): how many rows do not test."""
        return self.sample.class_sizes

    def _left(self, part: slice) -> Bools:
        """(trials, rows): which of these rows test."""
        is_left = np.ones((len(self.drawn), part.stop - part.start), bool)
        trial, place = np.nonzero((self.drawn >= part.start) & (self.drawn < part.stop))
        is_left[trial, self.drawn[trial, place] - part.start] = False
        return is_left


class OtherSubjects(OtherRows):
    """The rows of the subjects that have none in the sample."""

    def __init__(self, population: TableRows, drawn: Ints, sample: Sample) -> None:
        assert population.subjects is not None
        self.subjects = population.subjects
        self.is_drawn = np.zeros((len(drawn), len(self.subjects.sizes)), bool)
        np.put_along_axis(self.is_drawn, self.subjects.of_rows[drawn], True, axis=1)
        super().__init__(population, drawn, sample)

    def exact(self, form: Form, need: Need) -> None:
        return None

    def _spent(self) -> Ints:
        return self.subjects.class_sizes @ self.is_drawn.T

    def _left(self, part: slice) -> Bools:
        return ~self.is_drawn[:, self.subjects.of_rows[part]]
