"""A table as a finite population: some of its rows train a classifier, and the others test it."""

import json
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BeforeValidator, Field, PrivateAttr, ValidationInfo, model_validator

from simlab import limits
from simlab.caching import cached_property
from simlab.errors import InputError
from simlab.science.classifiers.mapped import columns
from simlab.science.classifiers.tables import misclassified
from simlab.science.core.bins import CountedSample, sample_counts
from simlab.science.core.classifiers import Form
from simlab.science.core.fields import FeatureCount, Shares, expecting
from simlab.science.core.responses import Law, Need
from simlab.science.core.samples import Sample
from simlab.science.core.sampling import Labels, Sampling, Space
from simlab.science.models import dataset_kernels as kernels
from simlab.science.models.base import Model
from simlab.science.models.distributions import Distributions, TestPoints
from simlab.science.numerics.arrays import Ints
from simlab.science.numerics.streams import Streams
from simlab.tables import Table, read_table
from simlab.tables.sources import SKLEARN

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


_FRAME = "<DataFrame>"


def _as_text(given: Any) -> Any:
    return str(given) if isinstance(given, int | float | np.generic) else given


def _as_list(given: Any) -> Any:
    return [given] if isinstance(given, str | int) else given


Name = Annotated[str, BeforeValidator(_as_text)]
Names = Annotated[tuple[Name, ...], BeforeValidator(_as_list)]


class Dataset(Model):
    """A real table, which stands for the population.

    Each trial trains on n of its rows, and the error on the other rows counts as the true error.

    Examples
    --------
    >>> from simlab.kinds import Dataset
    >>> model = Dataset(path="sklearn:breast_cancer", top_variance=5)
    """

    kind: ClassVar[str] = "dataset"

    path: str
    """The table's file, or a name such as `sklearn:breast_cancer`. In Python, it may be a
    DataFrame.
    """
    label: Name = "label"
    """The name of the column that holds the classes."""
    features: Annotated[Names, Field(min_length=1)] | None = None
    """The feature columns. By default, they are all but the label and the identifiers."""
    exclude: Names = ()
    """Columns that are not features."""
    top_variance: FeatureCount | None = None
    """Keep this many features, those of highest variance in the whole table."""
    discretize: Annotated[Literal[2, 3, "distinct"], expecting("2, 3 or `distinct`")] | None = None
    """Cut each feature into 2 or 3 levels, or give each of its `distinct` values a level. Each
    combination of levels is then a bin.
    """
    class0: Annotated[str | bool, BeforeValidator(_as_text)] | None = None
    """The label of class 0. By default, it is the first in sorted order."""
    classes: Annotated[
        Annotated[tuple[Name, ...], Field(min_length=2)] | Literal["all"] | None,
        expecting("`all`, or a list of two labels or more"),
    ] = None
    """Keep only the samples with these labels, of which the first is class 0. With `all`, every
    label is a class.
    """
    genes_in_rows: bool = False
    """Set this if the first column names the features, and each other column is a sample."""
    sheet: Name | None = None
    """The sheet to read, if the file is an Excel workbook."""
    labels: str | None = None
    """A sample sheet or a CLS file that has the `label` column. In Python, a DataFrame will do."""
    positive: Annotated[str | bool, BeforeValidator(_as_text)] | None = None
    """The label of class 1."""
    missing: Literal["drop"] | None = None
    """With `drop`, the file's rows that have a missing value are left out. By default, a missing
    value is an error.
    """
    transform: Literal["log2", "log_cpm"] | None = None
    """`log2` takes log2(x + 1) of each value. `log_cpm` first turns each sample's values into
    counts per million.
    """
    no_header: bool = False
    """Set this if the first row is data. The columns are then named 1, 2 and so on."""

    _population: Population = PrivateAttr()

    @model_validator(mode="wrap")
    @classmethod
    def _read(cls, given: Any, validate: Any, info: ValidationInfo) -> Self:
        """The rows are read now and travel with the object, so that workers need no file."""
        if not isinstance(given, Mapping):
            return validate(given)
        if given.get("path") is None:
            raise InputError(
                "needs the `path` of a table; write it here, or add --set model.path=FILE"
            )
        folder = (info.context or {}).get("folder")
        files = [key for key in ("path", "labels") if given.get(key) is not None]
        sources = {key: _located(given[key], folder, key) for key in files}
        # The paths stay as they were written, so that a study can move with its table.
        written = {
            key: str(given[key]) if isinstance(sources[key], str) else _FRAME for key in files
        }
        model = validate({**given, **written})
        options = dict(model) | sources
        try:
            table = read_table(options.pop("path"), **options)
        except InputError as error:
            raise (error if error.place else error.under("path")) from None
        model._population = Population.of(table)
        return model

    def identity(self) -> dict[str, Any]:
        return {"kind": self.kind, "content": self._population.digest}

    def fingerprints(self) -> dict[str, str]:
        # A sweep may hold several tables, or several views of one.
        options = {key: value for key, value in super().identity().items() if key != "kind"}
        name = options.pop("path")
        view = f" with {json.dumps(options)}" if options else ""
        return {f"the table {name}{view}": self._population.digest}

    @property
    def space(self) -> Space:
        return self._population.space

    @property
    def class_probability(self) -> Shares:
        return self._population.c

    def check(self, sampling: Sampling) -> None:
        sizes = self._population.class_sizes
        if sampling.n >= sum(sizes):
            raise InputError(
                f"n is {sampling.n:,}, but the table has {sum(sizes):,} samples, "
                "and one at least must be left to test"
            )
        needed = sampling.class_sizes(self.class_probability) if sampling.stratified else ()
        for label in range(len(needed)):
            if needed[label] > sizes[label]:
                raise InputError(
                    f"the sample needs {needed[label]:,} points of class {label}, "
                    f"but the table has {sizes[label]:,}"
                )

    def draw(
        self, sampling: Sampling, distribution_streams: Streams, sample_streams: Streams
    ) -> tuple[Distributions, Sample]:
        return self._population.draw(sampling, sample_streams)

    @property
    def declared_levels(self) -> tuple[int, ...]:
        return self._population.levels

    @property
    def points_tested(self) -> int:
        return sum(self._population.class_sizes)

    def approximation(self, form: type[Form], need: Need) -> str:
        rows = self.points_tested
        return f"True errors are those on the table's {rows:,} rows less the n that train."


def _located(source: Any, folder: Path | None, key: str) -> Any:
    """Where a file is, or any other source as it is."""
    if not isinstance(source, str | os.PathLike) or str(source).startswith(SKLEARN):
        return source
    if source == _FRAME:
        raise InputError("was a DataFrame, which a store does not keep; give it again", (key,))
    return str((folder or Path()) / Path(source).expanduser())
