"""One point of a sweep: everything that its trials depend on."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from simlab.caching import cached_property
from simlab.science.core.kinds import Kind
from simlab.science.core.samples import Sample
from simlab.science.estimators.base import Estimator
from simlab.science.models.base import Distributions, Model
from simlab.science.numerics.streams import Streams
from simlab.science.priors.setting import Setting
from simlab.science.rules.base import Rule
from simlab.variables import RESULTS


class Column(NamedTuple):
    """One number of a trial: a variable, at the positions of its rule and estimator."""

    variable: str
    position: tuple[int, ...] = ()


@dataclass(frozen=True)
class Cell:
    seed: int
    samples_per_distribution: int
    model: Model
    setting: Setting
    rules: tuple[Rule, ...]
    estimators: tuple[Estimator, ...]

    def parts(self) -> Iterator[Kind]:
        """Every kind that the cell uses, nested ones too."""
        for kind in (self.model, self.setting.prior, *self.rules, *self.estimators):
            if kind is not None:
                yield from kind.with_parts()

    def columns(self, variables: tuple[str, ...]) -> list[Column]:
        sizes = {"rule": len(self.rules), "estimator": len(self.estimators)}
        return [
            Column(variable, position)
            for variable in variables
            for position in np.ndindex(*(sizes[dim] for dim in RESULTS[variable].dims))
        ]

    def draw(self, trials: range) -> tuple[Distributions, Sample]:
        numbers = np.arange(trials.start, trials.stop)
        shared = self.samples_per_distribution
        return self.model.draw(
            self.setting.sampling,
            Streams.at(f"distribution {self._key}", numbers // shared if shared > 1 else numbers),
            Streams.at(f"sample {self._key}", numbers),
        )

    @cached_property
    def _key(self) -> str:
        """Names the cell's streams. Cells that differ only in prior or methods share samples."""
        sampling = self.setting.sampling
        sizes = sampling.class_sizes(self.setting.c) if sampling.stratified else sampling.n
        key = [self.seed, self.model.identity(), sizes, self.samples_per_distribution]
        return json.dumps(key, sort_keys=True)
